import { useParams } from '@tanstack/react-router'
import clsx from 'clsx'
import { Trophy } from 'lucide-react'
import { graphql, type ResultOf } from '../../api/graphql.ts'
import { usePageQuery } from '../../api/use-api-query.ts'
import { Chip } from '../../ui/controls/chip.tsx'
import { isPendingOrRunning } from '../../ui/jobs/job-state.ts'
import { QueryBoundary } from '../../ui/layout/query-boundary.tsx'
import { EmptyState, NotFound, PageLayout, Section } from '../../ui/layout/page.tsx'
import { StatusLabel, StatusBanner, type StatusDisplay } from '../../ui/display/status.tsx'
import { RelativeTime } from '../../ui/display/text.tsx'
import { ProjectLink } from '../../ui/navigation/links.tsx'
import { useUrlState } from '../../ui/navigation/url-state.ts'
import { BenchmarkActions, EDITABLE, RemoveEntry } from './benchmark-actions.tsx'
import { ENTRY, type LeaderboardRow } from './entry.ts'
import { FrontierPlot } from './frontier-plot.tsx'
import { LeaderboardTable } from './leaderboard.tsx'
import { ALL_RANKINGS, AXIS_LABELS, RANKING_OPTIONS } from './rankings.ts'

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

const isRunning = (entries: LeaderboardRow[]) => entries.some(({ job }) => isPendingOrRunning(job))

/** The banner's status, from the ranks that the server gave. */
function getLeaderboardStatus(entries: LeaderboardRow[], isUndecided: boolean): StatusDisplay {
  const ranks = entries.flatMap(({ rank }) => rank ?? [])
  if (isRunning(entries)) return { tone: 'busy', word: 'Running' }
  if (isUndecided) return { tone: 'unknown', word: 'Cannot tell' }
  if (ranks.length < 2) return { tone: 'unknown', word: 'Nothing to compare' }
  return ranks[1] === 1 ? { tone: 'unknown', word: 'No clear leader' } : { tone: 'good', word: 'Clear leader' }
}

function BenchmarkView({ benchmark }: { benchmark: NonNullable<ResultOf<typeof BENCHMARK>['benchmark']> }) {
  const [, change] = useUrlState()
  const { name, description, axis, createdBy, createdAt } = benchmark
  const { rankBy, headline, isUndecided, alsoDiffersIn, entries } = benchmark.leaderboard
  return (
    <PageLayout
      title={name}
      parent={
        <ProjectLink page="benchmarks" className="hover:text-ink">
          Benchmarks
        </ProjectLink>
      }
      about={
        <>
          {description && <p className="whitespace-pre-line">{description}</p>}
          <div className="flex flex-wrap items-center gap-x-4">
            <span>
              Jobs differ in <span className="text-ink">{AXIS_LABELS[axis].toLowerCase()}</span>
            </span>
            {alsoDiffersIn.length > 0 && (
              <StatusLabel tone="warn" word={`Also in ${alsoDiffersIn.join(', ').toLowerCase()}`} />
            )}
            <span>
              By {createdBy.name}, <RelativeTime at={createdAt} />
            </span>
          </div>
        </>
      }
      actions={<BenchmarkActions benchmark={benchmark} entries={entries} rankBy={rankBy} />}
    >
      {entries.length === 0 ? (
        <EmptyState icon={Trophy} title="This benchmark has no job yet">
          Add two or more completed jobs, and they are ranked here.
        </EmptyState>
      ) : (
        <>
          <StatusBanner {...getLeaderboardStatus(entries, isUndecided)}>{headline}</StatusBanner>
          <Section
            title="Leaderboard"
            aside={
              <div role="group" aria-label="Rank by" className="flex flex-wrap items-center gap-0.5">
                <span className="mr-2 text-muted">Rank by</span>
                {ALL_RANKINGS.map((key) => (
                  <Chip key={key} isOn={key === rankBy} onClick={() => change({ by: key.toLowerCase() })}>
                    {RANKING_OPTIONS[key].title}
                  </Chip>
                ))}
              </div>
            }
          >
            <LeaderboardTable
              entries={entries}
              rankBy={rankBy}
              action={(entry) => <RemoveEntry benchmark={benchmark} entry={entry} />}
            />
          </Section>
          {entries.some(({ passRate }) => passRate !== null) && (
            <div
              className={clsx(
                'grid gap-4',
                entries.some(({ costUsd }) => costUsd !== null) &&
                  'xl:grid-cols-[repeat(auto-fit,minmax(min(100%,max(24rem,40%)),1fr))]',
              )}
            >
              <FrontierPlot entries={entries} price="COST" />
              <FrontierPlot entries={entries} price="LATENCY" />
            </div>
          )}
        </>
      )}
    </PageLayout>
  )
}

export function BenchmarkPage() {
  const { id } = useParams({ from: '/app/p/$org/$project/benchmarks/$id' })
  const [{ by }] = useUrlState()
  const read = usePageQuery(
    BENCHMARK,
    { id, rankBy: ALL_RANKINGS.find((key) => key.toLowerCase() === by) },
    { isLive: ({ benchmark }) => isRunning(benchmark?.leaderboard.entries ?? []) },
  )
  return (
    <QueryBoundary read={read}>
      {({ benchmark }) => (benchmark ? <BenchmarkView benchmark={benchmark} /> : <NotFound what="benchmark" />)}
    </QueryBoundary>
  )
}
