import { formatCount } from '@broks-forge/sdk/format'
import { graphql, type FragmentOf } from '../../api/graphql.ts'
import { DeltaText } from '../../ui/jobs/bars.tsx'
import { JOB_COLUMNS, JOB_PINS } from '../../ui/jobs/job-columns.tsx'
import {
  ArtifactLink,
  CompareLink,
  formatJobName,
  InvestigationLink,
  JOB_NAME,
  JobLink,
} from '../../ui/navigation/links.tsx'
import { Section } from '../../ui/layout/page.tsx'
import { Pager, type PagerProps } from '../../ui/controls/pager.tsx'
import { RecordState } from '../../ui/record/labels.tsx'
import { DataTable } from '../../ui/display/table.tsx'
import { Dash, RelativeTime } from '../../ui/display/text.tsx'

export const CONCERNS = graphql(
  'fragment Concerns on ConcernConnection { totalCount pageInfo { hasNextPage endCursor } nodes { state reason at subject { id title } job { id } } }',
)

export const REGRESSIONS = graphql(
  `
    fragment Regressions on EvaluationJobConnection {
      totalCount
      pageInfo {
        hasNextPage
        endCursor
      }
      nodes {
        ...JobPins
        drop {
          delta
          regressed
          from {
            ...JobName
          }
        }
        comparison {
          verdict
          regressed
          improved
          delta
          deltaInterval {
            low
            high
          }
          baseline {
            name
          }
        }
      }
    }
  `,
  [JOB_NAME, JOB_PINS],
)

type Paging = Omit<PagerProps, 'list'>

export const Concerns = ({ concerns, ...paging }: Paging & { concerns: FragmentOf<typeof CONCERNS> }) =>
  concerns.totalCount > 0 && (
    <Section title="Needs attention" aside={<Pager list={concerns} {...paging} />}>
      <DataTable
        label="Needs attention"
        rows={concerns.nodes}
        keyOf={({ subject, reason }) => subject.id + reason}
        columns={[
          { title: 'State', cell: ({ state }) => <RecordState state={state} /> },
          {
            title: 'Agent',
            cell: ({ subject, job }) => (
              <ArtifactLink
                id={subject.id}
                className={`block max-w-56 truncate font-medium hover:text-accent ${job ? 'relative z-1' : 'row-link'}`}
              >
                {subject.title}
              </ArtifactLink>
            ),
          },
          {
            title: 'Why',
            fit: 'text',
            cell: ({ job, reason }) => (
              <span title={reason}>
                {job ? (
                  <JobLink id={job.id} className="row-link">
                    {reason}
                  </JobLink>
                ) : (
                  reason
                )}
              </span>
            ),
          },
          { title: 'When', fit: 'number', cell: ({ at }) => <RelativeTime at={at} /> },
          {
            title: 'Next',
            fit: 'number',
            cell: ({ job }) =>
              job && (
                <InvestigationLink id={job.id} className="link relative z-1">
                  Investigate
                </InvestigationLink>
              ),
          },
        ]}
      />
    </Section>
  )

type Regression = FragmentOf<typeof REGRESSIONS>['nodes'][number]

/** What it fell from: its gate's baseline if it regressed against that, or else the last good job. */
function describeFall({ comparison, drop }: Regression) {
  if (drop && comparison?.verdict !== 'REGRESSED')
    return {
      points: { delta: drop.delta, deltaInterval: null },
      against: drop.from?.id,
      name: drop.from && formatJobName(drop.from),
      items: `${formatCount(drop.regressed)} worse`,
    }
  if (!comparison) return {}
  const { delta, regressed, improved, baseline } = comparison
  const isCompared = delta !== null && regressed !== null && improved !== null
  const items = isCompared ? `${formatCount(regressed)} worse, ${formatCount(improved)} better` : undefined
  return { points: comparison, name: baseline.name, items }
}

export const Regressions = ({ regressions, ...paging }: Paging & { regressions: FragmentOf<typeof REGRESSIONS> }) =>
  regressions.totalCount > 0 && (
    <Section title="Regressions in the last 14 days" aside={<Pager list={regressions} {...paging} />}>
      <DataTable
        label="Regressions"
        rows={regressions.nodes.map((job) => ({ ...job, fall: describeFall(job) }))}
        keyOf={({ id }) => id}
        columns={[
          {
            title: 'Points',
            cell: ({ id, fall: { points, against } }) => (
              <CompareLink id={id} against={against} className="row-link">
                {points ? <DeltaText {...points} /> : 'Regressed'}
              </CompareLink>
            ),
          },
          JOB_COLUMNS.agent,
          { ...JOB_COLUMNS.dataset, optional: true },
          JOB_COLUMNS.prompt,
          {
            title: 'Set against',
            fit: 'text',
            cell: ({ fall }) => fall.name ?? <Dash meaning="Private" />,
          },

          {
            title: 'Items',
            fit: 'number',
            cell: ({ fall }) => fall.items ?? <Dash meaning="Not compared" />,
          },
          JOB_COLUMNS.when,
        ]}
      />
    </Section>
  )
