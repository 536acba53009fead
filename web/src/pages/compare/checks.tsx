import { Link } from '@tanstack/react-router'
import { GitCompareArrows } from 'lucide-react'
import { graphql } from '../../api/graphql.ts'
import { usePageRead } from '../../api/use-read.ts'
import { DeltaText } from '../../ui/jobs/bars.tsx'
import { GATES } from '../../ui/jobs/job-state.ts'
import { VERDICTS } from '../../ui/jobs/verdicts.ts'
import { VersionCell } from '../../ui/links.tsx'
import { Loaded } from '../../ui/loaded.tsx'
import { Empty, Page } from '../../ui/page.tsx'
import { StateLabel } from '../../ui/state.tsx'
import { PagedTable } from '../../ui/table.tsx'
import { Time } from '../../ui/text.tsx'
import { useUrlState } from '../../ui/url-state.ts'
import { useProject } from '../../ui/workspace.ts'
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
  const read = usePageRead(CHECKS, { project: id, after })
  return (
    <Page
      title="Regression checks"
      about="A check saves two jobs and the rules to compare them by."
      actions={<SaveCheck look="primary">New check</SaveCheck>}
    >
      <Loaded read={read}>
        {({ project }) =>
          project?.regressionChecks.totalCount ? (
            <PagedTable
              label="Regression checks"
              list={project.regressionChecks}
              columns={[
                { title: 'Gate', cell: ({ comparison }) => <StateLabel {...GATES[comparison.gate.outcome]} /> },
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
                { title: 'Verdict', optional: true, cell: ({ comparison }) => VERDICTS[comparison.verdict].word },
                { title: 'Points', cell: ({ comparison }) => <DeltaText {...comparison} /> },
                { title: 'Saved', fit: 'number', cell: ({ createdAt }) => <Time at={createdAt} /> },
              ]}
            />
          ) : (
            <Empty icon={GitCompareArrows} title="No regression check yet">
              Press Compare on a job's page and save what you see, or make one here from two jobs.
            </Empty>
          )
        }
      </Loaded>
    </Page>
  )
}
