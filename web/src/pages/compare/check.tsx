import { Link, useNavigate, useParams } from '@tanstack/react-router'
import { Trash2 } from 'lucide-react'
import { mutate } from '../../api/client.ts'
import { graphql } from '../../api/graphql.ts'
import { usePageRead } from '../../api/use-read.ts'
import { Button } from '../../ui/button.tsx'
import { Confirm } from '../../ui/dialog.tsx'
import { ExportMenu } from '../../ui/export-menu.tsx'
import { JobLink, VersionName } from '../../ui/links.tsx'
import { Loaded } from '../../ui/loaded.tsx'
import { Missing, Page } from '../../ui/page.tsx'
import { Time } from '../../ui/text.tsx'
import { useProject } from '../../ui/workspace.ts'
import { SaveCheck } from './check-form.tsx'
import { COMPARISON, isMoving } from './comparison.ts'
import { Findings } from './findings.tsx'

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
  const read = usePageRead(
    CHECK,
    { id },
    { isLive: ({ regressionCheck: check }) => check !== null && isMoving(check.comparison) },
  )
  const list = { to: '/p/$org/$project/checks', params } as const
  return (
    <Loaded read={read}>
      {({ regressionCheck: check }) => {
        if (!check) return <Missing what="regression check" />
        const { baseline, candidate, rules } = check.comparison
        return (
          <Page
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
                  Saved by {check.createdBy.name}, <Time at={check.createdAt} />
                </span>
              </p>
            }
            actions={
              <>
                <ExportMenu id={id} />
                <SaveCheck preset={{ baseline, candidate, rules, saved: check }}>Edit</SaveCheck>
                {canAdminister && (
                  <Confirm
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
            <Findings comparison={check.comparison} isCheck />
          </Page>
        )
      }}
    </Loaded>
  )
}
