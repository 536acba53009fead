import { Link, useNavigate, useParams } from '@tanstack/react-router'
import { Trash2 } from 'lucide-react'
import { mutate } from '../../api/client.ts'
import { graphql } from '../../api/graphql.ts'
import { usePageQuery } from '../../api/use-api-query.ts'
import { Button } from '../../ui/controls/button.tsx'
import { ConfirmDialog } from '../../ui/overlays/dialog.tsx'
import { ExportMenu } from '../../ui/controls/export-menu.tsx'
import { JobLink, VersionName } from '../../ui/navigation/links.tsx'
import { QueryBoundary } from '../../ui/layout/query-boundary.tsx'
import { NotFound, PageLayout } from '../../ui/layout/page.tsx'
import { RelativeTime } from '../../ui/display/text.tsx'
import { useProject } from '../../ui/navigation/workspace.ts'
import { SaveCheck } from './check-form.tsx'
import { COMPARISON, hasActiveJob } from './comparison.ts'
import { ComparisonView } from './findings.tsx'

const CHECK = graphql(
  `
    query Check($id: ID!) {
      regressionCheck(id: $id) {
        id
        name
        revision
        createdAt
        createdBy {
          name
        }
        comparison {
          ...Comparison
        }
      }
    }
  `,
  [COMPARISON],
)

const DELETE = graphql('mutation DeleteCheck($id: ID!) { deleteRegressionCheck(id: $id) { id } }')

export function RegressionCheckPage() {
  const { id } = useParams({ from: '/app/p/$org/$project/checks/$id' })
  const { params, canAdminister } = useProject()
  const navigate = useNavigate()
  const read = usePageQuery(
    CHECK,
    { id },
    { isLive: ({ regressionCheck: check }) => check !== null && hasActiveJob(check.comparison) },
  )
  const list = { to: '/p/$org/$project/checks', params } as const
  return (
    <QueryBoundary read={read}>
      {({ regressionCheck: check }) => {
        if (!check) return <NotFound what="regression check" />
        const { baseline, candidate, rules } = check.comparison
        return (
          <PageLayout
            title={check.name}
            parent={
              <Link {...list} className="hover:text-ink">
                Regression checks
              </Link>
            }
            about={
              <p className="flex flex-wrap gap-x-4">
                <span>
                  <JobLink id={candidate.id}>
                    {candidate.agentVersion.artifact.name} <VersionName {...candidate.agentVersion} />
                  </JobLink>{' '}
                  against <JobLink id={baseline.id}>{baseline.name}</JobLink>
                </span>
                <span>
                  Saved by {check.createdBy.name}, <RelativeTime at={check.createdAt} />
                </span>
              </p>
            }
            actions={
              <>
                <ExportMenu id={id} />
                <SaveCheck preset={{ baseline, candidate, rules, saved: check }}>Edit</SaveCheck>
                {canAdminister && (
                  <ConfirmDialog
                    title={`Delete ${check.name}?`}
                    about="Its two jobs stay."
                    verb="Delete"
                    action={() => mutate(DELETE, { id }, { quiet: true }).then(() => navigate(list))}
                    trigger={<Button icon={Trash2}>Delete</Button>}
                  />
                )}
              </>
            }
          >
            <ComparisonView comparison={check.comparison} isCheck />
          </PageLayout>
        )
      }}
    </QueryBoundary>
  )
}
