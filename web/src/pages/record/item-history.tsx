// Blame: one item across one agent's jobs.
import { count } from '@broks-forge/sdk/format'
import { Link, useParams } from '@tanstack/react-router'
import { graphql, type FragmentOf } from '../../api/graphql.ts'
import { usePageRead } from '../../api/use-read.ts'
import { HistorySelect } from '../../ui/history-select.tsx'
import { JOB_COLUMNS, JOB_PINS } from '../../ui/jobs/job-columns.tsx'
import { OUTCOMES } from '../../ui/jobs/job-state.ts'
import {
  ArtifactLink,
  CompareLink,
  JOB_NAME,
  JobLink,
  jobName,
  OpenLink,
  VERSION_REF,
  VersionLink,
} from '../../ui/links.tsx'
import { Loaded } from '../../ui/loaded.tsx'
import { Page, Section } from '../../ui/page.tsx'
import { Pager } from '../../ui/pager.tsx'
import { BLAMES, Grounds } from '../../ui/record.tsx'
import { StateLabel, Tag, Verdict } from '../../ui/state.tsx'
import { Table } from '../../ui/table.tsx'
import { TextBlock } from '../../ui/text.tsx'
import { useUrlState } from '../../ui/url-state.ts'
import { CHANGE, Changes } from './changes.tsx'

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
  const seen = Object.values(OUTCOMES).filter(({ key }) => trials[key] > 0)
  return seen.map(({ key, tone, word }) => (
    <StateLabel
      key={key}
      tone={tone}
      word={seen.length > 1 || trials[key] > 1 ? `${count(trials[key])} ${key}` : word}
    />
  ))
}

const Appearances = ({ history, broke }: Blame) => (
  <Section title="Its outcome in each job" aside={<span className="text-muted">Newest first</span>}>
    <Table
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
    <Page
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
            As things stood at <JobLink id={job.id}>a job of {jobName(job)}</JobLink>.{' '}
            <Link to="." search={{}} className="link">
              See how it stands today
            </Link>
          </p>
        )
      }
      actions={<HistorySelect item={item.id} dataset={item.version.artifact.id} agent={agent} />}
    >
      <Verdict {...BLAMES[blame.status]} action={<Grounds {...blame} />}>
        {blame.headline}
      </Verdict>
      <div className="grid gap-4 md:grid-cols-2">
        {item.input !== null && <TextBlock label="Input">{item.input}</TextBlock>}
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
          <Changes changes={blame.changes} />
        </Section>
      )}
      {blame.history.totalCount > 0 && <Appearances {...blame} />}
    </Page>
  )
}

export function ItemHistoryPage() {
  const { item, agent } = useParams({ from: '/app/p/$org/$project/history/$item/$agent' })
  const [{ run = '', after }] = useUrlState()
  return (
    <Loaded read={usePageRead(HISTORY, { item, agent, run, after })}>
      {(data) => (data.run && 'blame' in data.run ? <HistoryPage {...data.run} /> : <HistoryPage blame={data.blame} />)}
    </Loaded>
  )
}
