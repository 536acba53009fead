// A benchmark's entries, ranked. Nothing of it is stored.
import { RANKINGS } from '@broks-forge/sdk/comparison-wording'
import { formatCount, formatList, pluralize } from '@broks-forge/sdk/format'
import type { Benchmark, EvaluationJob, RankBy } from '../../../generated/prisma/client.ts'
import { isJobActive, hasPlannedRuns } from '../../evaluations/jobs/pins.ts'
import { passRate } from '../../evaluations/summaries/rates.ts'
import { loadJobSetup, type Pin } from '../../evaluations/baselines/job-setup.ts'
import { computeMeanUsage, parseSummary } from '../../evaluations/summaries/summary.ts'
import type { Context } from '../../platform/context.ts'
import { describeTextLoss } from '../../platform/erased.ts'
import type { Interval } from '../../statistics/wilson.ts'
import { loadSide } from '../compare.ts'
import { joinSentences } from '../wording.ts'
import { loadBenchmarkJobs } from './benchmarks.ts'
import { findEntryDifferences } from './differences.ts'
import { lacksTextsFor, measureJob, testDifference, type MeasuredJob } from './measuring.ts'
import { isOnFrontier, rankEntries, type DifferenceTest } from './ranks.ts'
import { isPart } from '../../evaluations/jobs/part.ts'

export interface LeaderboardEntry extends ReturnType<typeof computeEntryFigures> {
  job: EvaluationJob
  label: string
  rank: number | null
  unranked: string | null
  test: DifferenceTest['test'] | null
  value: number | null
  interval: Interval | null
  isOnCostFrontier: boolean
  isOnLatencyFrontier: boolean
}

export interface Leaderboard {
  rankBy: RankBy
  headline: string
  isUndecided: boolean
  hasWinner: boolean
  alsoDiffersIn: Pin[]
  entries: LeaderboardEntry[]
}

/** The few calls that it answered could make it look the cheapest or the fastest. */
const mostlyErrored = ({ errored, planned }: EvaluationJob) => 2 * errored > planned

/** The parts of one matrix ran the same items. */
const isLonePart = (job: EvaluationJob, all: EvaluationJob[]) =>
  isPart(job) && all.some(({ matrixId }) => matrixId !== job.matrixId)

function explainUnranked(job: EvaluationJob, all: EvaluationJob[], rankBy: RankBy) {
  if (isLonePart(job, all)) return 'It ran only a part of its dataset.'
  if (isJobActive(job)) return 'It has not finished.'
  if (!hasPlannedRuns(job))
    return job.status === 'COMPLETED'
      ? 'It stopped early.'
      : `It ${job.status === 'FAILED' ? 'failed' : 'was cancelled'}.`
  if (mostlyErrored(job))
    return `Most of its calls errored: ${formatCount(job.errored)} of ${formatCount(job.planned)}.`
  if (rankBy === 'PASS_RATE' || rankBy === 'SCORE') return 'No run was scored.'
  return `${RANKINGS[rankBy].name}: not reported for every run.`
}

const explainUntestable = (job: EvaluationJob) =>
  `Its texts ${describeTextLoss(job)}, so it cannot be tested against the others.`

function computeEntryFigures(job: EvaluationJob) {
  const summary = hasPlannedRuns(job) ? parseSummary(job) : null
  const means = summary && computeMeanUsage(summary)
  const whole = (mean: { value: number; isPartial: boolean } | null | undefined) =>
    mean && !mean.isPartial ? mean.value : null
  return {
    passRate: summary && passRate(summary),
    latencyMs: summary?.latencyMs?.mean ?? null,
    costUsd: whole(means?.costUsd),
    tokens: whole(means?.tokens),
  }
}

function formatHeadline(board: Omit<Leaderboard, 'headline'>, untestable: EvaluationJob[]) {
  const { rankBy, alsoDiffersIn, entries } = board
  const { name, show } = RANKINGS[rankBy]
  const [ranked, waiting] = [entries.filter(({ rank }) => rank !== null), entries.filter(({ job }) => isJobActive(job))]
  const [best, ...tied] = ranked.filter(({ rank }) => rank === 1)
  const unscored = best?.job.unscored ? ` with ${pluralize(best.job.unscored, 'run')} unscored` : ''
  const on = `on ${name.toLowerCase()}, at ${show(best?.value ?? 0)}${unscored}`
  const left = entries.length - ranked.length - waiting.length - untestable.length
  let standing =
    entries.length === 0 ? 'It has no job yet.' : `No job can be ranked${waiting.length > 0 ? ' yet' : ''}.`
  if (best && ranked.length === 1) standing = `Only ${best.label} can be ranked ${on}.`
  else if (best && tied.length === 0) standing = `${best.label} leads ${on}.`
  else if (best) {
    const others = tied.length > 3 ? pluralize(tied.length, 'other') : formatList(tied.map(({ label }) => label))
    standing = `${best.label} is highest ranked ${on}, but cannot be told apart from ${others}.`
  }
  const beside = alsoDiffersIn.map((pin) => pin.toLowerCase())
  const losses = formatList([...new Set(untestable.flatMap((job) => describeTextLoss(job) ?? []))], 'or')
  return joinSentences(
    untestable.length > 0 &&
      `Cannot tell which leads: ${pluralize(untestable.length, 'job')} whose texts ${losses} cannot be ranked.`,
    untestable.length === 0 ? standing : ranked.length > 1 && `Of the rest, ${standing}`,
    best && isPart(best.job) && 'The jobs ran only a part of the dataset, so none is the winner.',
    best && left > 0 && `Not ranked: ${pluralize(left, 'job')}.`,
    waiting.length > 0 && `Still running: ${pluralize(waiting.length, 'job')}.`,
    beside.length > 0 && `The jobs also differ in ${formatList(beside)}, so the axis alone may not explain the ranks.`,
  )
}

export async function loadLeaderboard(ctx: Context, benchmark: Benchmark, rankBy = benchmark.rankBy) {
  const jobs = await loadBenchmarkJobs(ctx, benchmark.id)
  const [setups, measured] = await Promise.all([
    Promise.all(jobs.map((job) => loadJobSetup(ctx, job))),
    Promise.all(
      jobs.map(async (job) => {
        const summary = hasPlannedRuns(job) && !mostlyErrored(job) && !isLonePart(job, jobs) ? parseSummary(job) : null
        return summary && measureJob(ctx, { job, summary, side: await loadSide(ctx, job) }, rankBy)
      }),
    ),
  ])
  const direction = rankBy === 'PASS_RATE' || rankBy === 'SCORE' ? -1 : 1
  const all = measured.filter((entry) => entry !== null)
  const untestable = all
    .filter((entry) => all.some((other) => lacksTextsFor(entry, other, rankBy)))
    .map(({ job }) => job)
  const sorted = all.filter(({ job }) => !untestable.includes(job)).sort((a, b) => direction * (a.value - b.value))
  const ranks = await rankEntries<MeasuredJob>(
    sorted,
    (better, entry) => testDifference(ctx, better, entry, rankBy),
    ({ sums }) => sums.n,
  )

  const { labels, alsoDiffersIn } = findEntryDifferences(benchmark.axis, setups)
  const figures = jobs.map(computeEntryFigures)
  const against = (price: 'costUsd' | 'latencyMs') =>
    figures.map((entry, index) => ({
      quality:
        mostlyErrored(jobs[index] as EvaluationJob) || isLonePart(jobs[index] as EvaluationJob, jobs)
          ? null
          : entry.passRate,
      price: entry[price],
    }))
  const [byCost, byLatency] = [against('costUsd'), against('latencyMs')].map((all) =>
    all.map((point) => isOnFrontier(point, all)),
  )
  const placed = jobs.map((job, index) => {
    const place = ranks.findIndex(({ entry }) => entry.job === job)
    const { rank = null, test = null, entry } = ranks[place] ?? {}
    const row: LeaderboardEntry = {
      ...(figures[index] as ReturnType<typeof computeEntryFigures>),
      job,
      label: labels[index] as string,
      rank,
      test,
      unranked: entry ? null : untestable.includes(job) ? explainUntestable(job) : explainUnranked(job, jobs, rankBy),
      value: entry?.value ?? null,
      interval: entry?.interval ?? null,
      isOnCostFrontier: byCost?.[index] ?? false,
      isOnLatencyFrontier: byLatency?.[index] ?? false,
    }
    return { row, place: entry ? place : jobs.length }
  })
  const board = {
    rankBy,
    alsoDiffersIn,
    isUndecided: untestable.length > 0,
    hasWinner: ranks.length === jobs.length && ranks[1]?.rank === 2 && !jobs.some(isPart),
    entries: placed.sort((a, b) => a.place - b.place).map(({ row }) => row),
  }
  return { ...board, headline: formatHeadline(board, untestable) }
}
