// Blame: one item across one agent's jobs.
import { formatCount } from '@broks-forge/sdk/format'
import { Link, useParams } from '@tanstack/react-router'
import { graphql, type FragmentOf } from '../../api/graphql.ts'
import { usePageQuery } from '../../api/use-api-query.ts'
import { ItemHistorySelect } from '../../ui/record/item-history-select.tsx'
import { JOB_COLUMNS, JOB_PINS } from '../../ui/jobs/job-columns.tsx'
import { OUTCOME_LABELS } from '../../ui/jobs/job-state.ts'
import {
  ArtifactLink,
  CompareLink,
  JOB_NAME,
  JobLink,
  formatJobName,
  OpenLink,
  VERSION_REF,
  VersionLink,
} from '../../ui/navigation/links.tsx'
import { QueryBoundary } from '../../ui/layout/query-boundary.tsx'
import { PageLayout, Section } from '../../ui/layout/page.tsx'
import { Pager } from '../../ui/controls/pager.tsx'
import { BLAME_LABELS } from '../../ui/record/labels.tsx'
import { Provenance } from '../../ui/record/provenance.tsx'
import { StatusLabel, Tag, StatusBanner } from '../../ui/display/status.tsx'
import { DataTable } from '../../ui/display/table.tsx'
import { TextBlock } from '../../ui/display/text.tsx'
import { useUrlState } from '../../ui/navigation/url-state.ts'
import { CHANGE, ExplainedChanges } from '../../ui/record/changes.tsx'
import { MessageBlock } from '../../ui/display/message.tsx'

const BLAME = graphql(
  `
    fragment Blame on Blame {
      status
      headline
      basis
      agent {
        id
        name
      }
      item {
        id
        sequence
        input
        expected
        version {
          ...VersionRef
        }
      }
      broke {
        job {
          id
        }
      }
      lastPassed {
        job {
          id
        }
      }
      changes {
        ...ExplainedChange
      }
      history(first: 25, after: $after) {
        totalCount
        pageInfo {
          hasNextPage
          endCursor
        }
        nodes {
          runId
          passed
          failed
          errored
          unscored
          job {
            ...JobPins
          }
        }
      }
    }
  `,
  [CHANGE, JOB_PINS, VERSION_REF],
)

const HISTORY = graphql(
  `
    query ItemHistory($item: ID!, $agent: ID!, $run: ID!, $after: String) {
      blame(item: $item, agent: $agent) {
        ...Blame
      }
      run: node(id: $run) {
        ... on Run {
          job {
            ...JobName
          }
          blame {
            ...Blame
          }
        }
      }
    }
  `,
  [BLAME, JOB_NAME],
)

type Blame = FragmentOf<typeof BLAME>

function Trials(trials: Omit<Blame['history']['nodes'][number], 'job'>) {
  const seen = Object.values(OUTCOME_LABELS).filter(({ key }) => trials[key] > 0)
  return seen.map(({ key, tone, word }) => (
    <StatusLabel
      key={key}
      tone={tone}
      word={seen.length > 1 || trials[key] > 1 ? `${formatCount(trials[key])} ${key}` : word}
    />
  ))
}

const OutcomesByJob = ({ history, broke }: Blame) => (
  <Section title="Its outcome in each job" aside={<span className="text-muted">Newest first</span>}>
    <DataTable
      label="Outcomes"
      rows={history.nodes.map(({ job, ...trials }) => ({ ...job, ...trials }))}
      keyOf={({ runId }) => runId}
      columns={[
        {
          title: 'Outcome',
          cell: (row) => (
            <OpenLink id={row.runId} className="row-link flex items-center gap-3">
              <Trials {...row} /> {row.id === broke?.job.id && <Tag accent>Broke here</Tag>}
            </OpenLink>
          ),
        },
        ...Object.values(JOB_COLUMNS),
      ]}
    />
    <Pager list={history} />
  </Section>
)

/** With `job`, the blame is as things stood at that job. */
function HistoryPage({ blame, job }: { blame: Blame; job?: FragmentOf<typeof JOB_NAME> }) {
  const { item, agent, broke, lastPassed } = blame
  return (
    <PageLayout
      title={`Item ${item.sequence} with ${agent.name}`}
      parent={
        <>
          <VersionLink version={item.version} /> / History of an item
        </>
      }
      heading={
        <>
          <OpenLink id={item.id} className="hover:text-accent hover:underline">
            Item {item.sequence}
          </OpenLink>{' '}
          <span className="font-normal text-muted">with</span>{' '}
          <ArtifactLink id={agent.id} className="hover:text-accent hover:underline">
            {agent.name}
          </ArtifactLink>
        </>
      }
      about={
        job && (
          <p>
            As things stood at <JobLink id={job.id}>a job of {formatJobName(job)}</JobLink>.{' '}
            <Link to="." search={{}} className="link">
              See how it stands today
            </Link>
          </p>
        )
      }
      actions={<ItemHistorySelect item={item.id} dataset={item.version.artifact.id} agent={agent} />}
    >
      <StatusBanner {...BLAME_LABELS[blame.status]}>
        {blame.headline} <Provenance {...blame} />
      </StatusBanner>
      <div className="grid gap-4 md:grid-cols-2">
        {item.input !== null && <MessageBlock label="Input" text={item.input} />}
        {item.expected !== null && <TextBlock label="Expected">{item.expected}</TextBlock>}
      </div>
      {broke && lastPassed && (
        <Section
          title="What changed where it broke"
          aside={
            <CompareLink id={broke.job.id} against={lastPassed.job.id}>
              Compare the two jobs
            </CompareLink>
          }
        >
          <ExplainedChanges changes={blame.changes} />
        </Section>
      )}
      {blame.history.totalCount > 0 && <OutcomesByJob {...blame} />}
    </PageLayout>
  )
}

export function ItemHistoryPage() {
  const { item, agent } = useParams({ from: '/app/p/$org/$project/history/$item/$agent' })
  const [{ run = '', after }] = useUrlState()
  return (
    <QueryBoundary read={usePageQuery(HISTORY, { item, agent, run, after })}>
      {(data) => (data.run && 'blame' in data.run ? <HistoryPage {...data.run} /> : <HistoryPage blame={data.blame} />)}
    </QueryBoundary>
  )
}
