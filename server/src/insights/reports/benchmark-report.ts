import { RANKINGS } from '@broks-forge/sdk/comparison-wording'
import { formatList } from '@broks-forge/sdk/format'
import type { Benchmark, RankBy } from '../../../generated/prisma/client.ts'
import { loadBenchmarkGate } from '../../comparisons/benchmarks/benchmark-gate.ts'
import { toBenchmarkId } from '../../comparisons/benchmarks/benchmarks.ts'
import { loadLeaderboard, type LeaderboardEntry } from '../../comparisons/benchmarks/leaderboard.ts'
import { toJobId } from '../../evaluations/jobs/jobs.ts'
import { listReportedByRunner, markReportedByRunner } from '../../evaluations/jobs/runner-note.ts'
import type { Context } from '../../platform/context.ts'
import type { ReportContent, ReportDocument } from './document.ts'
import { loadReportedSlices, loadSliceTables } from './slice-parts.ts'
import { loadUsageTable } from './usage-parts.ts'

/** The values that are shown for all entries and columns together, since a pull request's comment has a limit. */
const SLICE_ROWS = 100

const flattenEntry = ({ rank, label, job, interval, ...figures }: LeaderboardEntry) => ({
  rank,
  label,
  job: toJobId(job),
  ...figures,
  low: interval?.low ?? null,
  high: interval?.high ?? null,
  unscored: job.unscored,
})

const COLUMNS = [
  'rank',
  'label',
  'job',
  'value',
  'low',
  'high',
  'test',
  'unranked',
  'passRate',
  'unscored',
  'costUsd',
  'latencyMs',
  'tokens',
  'isOnCostFrontier',
  'isOnLatencyFrontier',
] as const

const FIGURES = { PASS_RATE: 'passRate', COST: 'costUsd', LATENCY: 'latencyMs' } as const

function describeRunnerEntries(entries: LeaderboardEntry[]) {
  const labels = entries.filter(({ job }) => listReportedByRunner(job).length > 0).map(({ label }) => label)
  if (labels.length === 0) return []
  return `A runner reported outputs or scores of ${labels.length === entries.length ? 'every entry' : formatList(labels)}.`
}

async function loadEntrySlices(ctx: Context, entries: LeaderboardEntry[]) {
  const most = Math.ceil(SLICE_ROWS / entries.reduce((sum, { job }) => sum + job.slices.length, 0))
  return (await Promise.all(entries.map(({ job, label }) => loadSliceTables(ctx, job, most, label)))).flat()
}

export async function loadBenchmarkReport(ctx: Context, benchmark: Benchmark, rankBy: RankBy): Promise<ReportContent> {
  const { name, description, axis } = benchmark
  const { entries, headline, alsoDiffersIn } = await loadLeaderboard(ctx, benchmark, rankBy)
  const shown = (kind: keyof typeof RANKINGS, value: number | null) =>
    value === null ? null : RANKINGS[kind].show(value)
  const isShared = ({ rank }: LeaderboardEntry) =>
    rank !== null && entries.filter((other) => other.rank === rank).length > 1
  const others = (['PASS_RATE', 'COST', 'LATENCY'] as const).filter((kind) => kind !== rankBy)
  const toRow = (entry: LeaderboardEntry) => [
    isShared(entry) ? `${entry.rank}, shared` : entry.rank,
    entry.label,
    entry.unranked ?? shown(rankBy, entry.value),
    entry.interval && `${shown(rankBy, entry.interval.low)} to ${shown(rankBy, entry.interval.high)}`,
    entry.job.unscored,
    entry.test?.toLowerCase() ?? null,
    ...others.map((kind) => shown(kind, entry[FIGURES[kind]])),
    [entry.isOnCostFrontier && 'cost', entry.isOnLatencyFrontier && 'latency'].filter(Boolean).join(', '),
  ]
  const [ranked, ...beside] = [rankBy, ...others].map((kind) => RANKINGS[kind].name)
  const columns = ['Rank', 'Entry', ranked as string, '95% interval', 'Unscored', 'Test', ...beside, 'Frontier']
  return {
    document: async () => ({
      title: name,
      state: '',
      sentences: [headline, description ?? [], describeRunnerEntries(entries)].flat(),
      facts: [
        ['Axis', axis.toLowerCase()],
        ['Ranked by', `${RANKINGS[rankBy].name}. Entries that cannot be told apart share a rank.`],
      ],
      tables: [
        { title: 'Leaderboard', columns, pages: [entries.map(toRow)] },
        await loadUsageTable(ctx, entries),
        ...(await loadEntrySlices(ctx, entries)),
      ],
      url: `${ctx.baseUrl}/open/${toBenchmarkId(benchmark)}`,
    }),
    rows: () => ({
      title: name,
      columns: COLUMNS,
      pages: [entries.map(flattenEntry).map((entry) => COLUMNS.map((key) => entry[key]))],
    }),
    async *json() {
      const slices = await Promise.all(entries.map(({ job }) => loadReportedSlices(ctx, job)))
      const ranked = entries.map((entry, index) => ({
        ...entry,
        job: { id: toJobId(entry.job) },
        unscored: entry.job.unscored,
        slices: slices[index],
        ...markReportedByRunner(entry.job),
      }))
      const head = { id: toBenchmarkId(benchmark), name, description, axis, rankBy, headline, alsoDiffersIn }
      yield `${JSON.stringify({ ...head, entries: ranked }, null, 2)}\n`
    },
  }
}

/** For a build: the leaderboard, under the verdict of the jobs' gates. */
export async function loadBenchmarkSummary(
  ctx: Context,
  benchmark: Benchmark,
  rankBy: RankBy,
): Promise<ReportDocument> {
  const document = await (await loadBenchmarkReport(ctx, benchmark, rankBy)).document()
  const { outcome, checks, notes } = await loadBenchmarkGate(ctx, benchmark)
  const gates = checks.map((check): [string, string] => [check.outcome, check.reason])
  return {
    ...document,
    state: outcome,
    sentences: [...document.sentences, ...notes],
    facts: [...document.facts, ...gates],
  }
}
