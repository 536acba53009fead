import { Link } from '@tanstack/react-router'
import { GitCompareArrows } from 'lucide-react'
import { graphql } from '../../api/graphql.ts'
import { usePageQuery } from '../../api/use-api-query.ts'
import { DeltaText } from '../../ui/jobs/bars.tsx'
import { GATE_LABELS } from '../../ui/jobs/job-state.ts'
import { VERDICT_LABELS } from '../../ui/jobs/verdicts.ts'
import { VersionCell } from '../../ui/navigation/links.tsx'
import { QueryBoundary } from '../../ui/layout/query-boundary.tsx'
import { EmptyState, PageLayout } from '../../ui/layout/page.tsx'
import { StatusLabel } from '../../ui/display/status.tsx'
import { PagedTable } from '../../ui/display/table.tsx'
import { RelativeTime } from '../../ui/display/text.tsx'
import { useUrlState } from '../../ui/navigation/url-state.ts'
import { useProject } from '../../ui/navigation/workspace.ts'
import { SaveCheck } from './check-form.tsx'

const CHECKS = graphql(`
  query Checks($project: ID!, $after: String) {
    project(id: $project) {
      regressionChecks(first: 20, after: $after) {
        totalCount
        pageInfo {
          hasNextPage
          endCursor
        }
        nodes {
          id
          name
          createdAt
          comparison {
            verdict
            delta
            deltaInterval {
              low
              high
            }
            gate {
              outcome
            }
            baseline {
              name
            }
            candidate {
              agentVersion {
                id
                number
                label
                artifact {
                  id
                  name
                }
              }
            }
          }
        }
      }
    }
  }
`)

export function RegressionChecksPage() {
  const { id, params } = useProject()
  const [{ after }] = useUrlState()
  const read = usePageQuery(CHECKS, { project: id, after })
  return (
    <PageLayout
      title="Regression checks"
      about="A check saves two jobs and the rules to compare them by."
      actions={<SaveCheck look="primary">New check</SaveCheck>}
    >
      <QueryBoundary read={read}>
        {({ project }) =>
          project?.regressionChecks.totalCount ? (
            <PagedTable
              label="Regression checks"
              list={project.regressionChecks}
              columns={[
                { title: 'Gate', cell: ({ comparison }) => <StatusLabel {...GATE_LABELS[comparison.gate.outcome]} /> },
                {
                  title: 'Name',
                  fit: 'text',
                  cell: (check) => (
                    <Link
                      to="/p/$org/$project/checks/$id"
                      params={{ ...params, id: check.id }}
                      className="row-link font-medium"
                    >
                      {check.name}
                    </Link>
                  ),
                },
                {
                  title: 'Candidate',
                  fit: 'text',
                  cell: ({ comparison }) => <VersionCell version={comparison.candidate.agentVersion} />,
                },
                {
                  title: 'Baseline',
                  fit: 'text',
                  optional: true,
                  cell: ({ comparison }) => comparison.baseline.name,
                },
                { title: 'Verdict', optional: true, cell: ({ comparison }) => VERDICT_LABELS[comparison.verdict].word },
                { title: 'Points', cell: ({ comparison }) => <DeltaText {...comparison} /> },
                { title: 'Saved', fit: 'number', cell: ({ createdAt }) => <RelativeTime at={createdAt} /> },
              ]}
            />
          ) : (
            <EmptyState icon={GitCompareArrows} title="No regression check yet">
              Press Compare on a job's page and save what you see, or make one here from two jobs.
            </EmptyState>
          )
        }
      </QueryBoundary>
    </PageLayout>
  )
}
