import { Link, useParams } from '@tanstack/react-router'
import clsx from 'clsx'
import { Trophy } from 'lucide-react'
import { graphql, type ResultOf } from '../../api/graphql.ts'
import { usePageRead } from '../../api/use-read.ts'
import { Chip } from '../../ui/chip.tsx'
import { isActive } from '../../ui/jobs/job-state.ts'
import { Loaded } from '../../ui/loaded.tsx'
import { Empty, Missing, Page, Section } from '../../ui/page.tsx'
import { StateLabel, Verdict, type State } from '../../ui/state.tsx'
import { Time } from '../../ui/text.tsx'
import { useUrlState } from '../../ui/url-state.ts'
import { useProject } from '../../ui/workspace.ts'
import { BenchmarkActions, EDITABLE, RemoveEntry } from './benchmark-actions.tsx'
import { ENTRY, type Entry } from './entry.ts'
import { FrontierPlot } from './frontier-plot.tsx'
import { Leaderboard } from './leaderboard.tsx'
import { ALL_RANKINGS, AXES, RANKINGS } from './terms.ts'

const BENCHMARK = graphql(
  `
    query Benchmark($id: ID!, $rankBy: RankBy) {
      benchmark(id: $id) {
        ...EditableBenchmark
        createdAt
        createdBy {
          name
        }
        leaderboard(rankBy: $rankBy) {
          rankBy
          headline
          isUndecided
          alsoDiffersIn
          entries {
            ...Entry
          }
        }
      }
    }
  `,
  [EDITABLE, ENTRY],
)

const isRunning = (entries: Entry[]) => entries.some(({ job }) => isActive(job))

/** The banner's status, from the ranks that the server gave. */
function stateOf(entries: Entry[], isUndecided: boolean): State {
  const ranks = entries.flatMap(({ rank }) => rank ?? [])
  if (isRunning(entries)) return { tone: 'busy', word: 'Running' }
  if (isUndecided) return { tone: 'unknown', word: 'Cannot tell' }
  if (ranks.length < 2) return { tone: 'unknown', word: 'Nothing to compare' }
  return ranks[1] === 1 ? { tone: 'unknown', word: 'No clear leader' } : { tone: 'good', word: 'Clear leader' }
}

function BenchmarkView({ benchmark }: { benchmark: NonNullable<ResultOf<typeof BENCHMARK>['benchmark']> }) {
  const { params } = useProject()
  const [, change] = useUrlState()
  const { name, description, axis, createdBy, createdAt } = benchmark
  const { rankBy, headline, isUndecided, alsoDiffersIn, entries } = benchmark.leaderboard
  return (
    <Page
      title={name}
      parent={
        <Link to="/p/$org/$project/benchmarks" params={params} className="hover:text-ink">
          Benchmarks
        </Link>
      }
      about={
        <>
          {description && <p className="whitespace-pre-line">{description}</p>}
          <div className="flex flex-wrap items-center gap-x-4">
            <span>
              Jobs differ in <span className="text-ink">{AXES[axis].toLowerCase()}</span>
            </span>
            {alsoDiffersIn.length > 0 && (
              <StateLabel tone="warn" word={`Also in ${alsoDiffersIn.join(', ').toLowerCase()}`} />
            )}
            <span>
              By {createdBy.name}, <Time at={createdAt} />
            </span>
          </div>
        </>
      }
      actions={<BenchmarkActions benchmark={benchmark} entries={entries} rankBy={rankBy} />}
    >
      {entries.length === 0 ? (
        <Empty icon={Trophy} title="This benchmark has no job yet">
          Add two or more completed jobs, and they are ranked here.
        </Empty>
      ) : (
        <>
          <Verdict {...stateOf(entries, isUndecided)}>{headline}</Verdict>
          <Section
            title="Leaderboard"
            aside={
              <div role="group" aria-label="Rank by" className="flex items-center gap-0.5">
                <span className="mr-2 text-muted">Rank by</span>
                {ALL_RANKINGS.map((key) => (
                  <Chip key={key} isOn={key === rankBy} onClick={() => change({ by: key.toLowerCase() })}>
                    {RANKINGS[key].title}
                  </Chip>
                ))}
              </div>
            }
          >
            <Leaderboard
              entries={entries}
              rankBy={rankBy}
              action={(entry) => <RemoveEntry benchmark={benchmark} entry={entry} />}
            />
          </Section>
          {entries.some(({ passRate }) => passRate !== null) && (
            <div className={clsx('grid gap-4', entries.some(({ costUsd }) => costUsd !== null) && 'xl:grid-cols-2')}>
              <FrontierPlot entries={entries} price="COST" />
              <FrontierPlot entries={entries} price="LATENCY" />
            </div>
          )}
        </>
      )}
    </Page>
  )
}

export function BenchmarkPage() {
  const { id } = useParams({ from: '/app/p/$org/$project/benchmarks/$id' })
  const [{ by }] = useUrlState()
  const read = usePageRead(
    BENCHMARK,
    { id, rankBy: ALL_RANKINGS.find((key) => key.toLowerCase() === by) },
    { isLive: ({ benchmark }) => isRunning(benchmark?.leaderboard.entries ?? []) },
  )
  return (
    <Loaded read={read}>
      {({ benchmark }) => (benchmark ? <BenchmarkView benchmark={benchmark} /> : <Missing what="benchmark" />)}
    </Loaded>
  )
}
