// A benchmark's entries, ranked. Nothing of it is stored.
import { MEASURE_WORDS } from '@broks-forge/sdk/comparison-wording'
import { count, formatScore, listed, percent, plural } from '@broks-forge/sdk/format'
import type { Benchmark, EvaluationJob, RankBy } from '../../../generated/prisma/client.ts'
import { isActive, isWhole } from '../../evaluations/pins.ts'
import { passRate } from '../../evaluations/rates.ts'
import { setupOf, type Pin } from '../../evaluations/setup.ts'
import { meansOf, storedSummary } from '../../evaluations/summary.ts'
import type { Context } from '../../platform/context.ts'
import { textLoss } from '../../platform/erased.ts'
import type { Interval } from '../../statistics/wilson.ts'
import { loadSide } from '../compare.ts'
import { loadEntries } from './benchmarks.ts'
import { differencesAmong } from './differences.ts'
import { lacksTextsFor, measure, tellApart, type Measured } from './measuring.ts'
import { isOnFrontier, rankEntries, type Distinction } from './ranks.ts'

export const RANKINGS: Record<RankBy, { name: string; show(value: number): string }> = {
  PASS_RATE: { name: 'Pass rate', show: percent },
  SCORE: { name: 'Score', show: formatScore },
  ...MEASURE_WORDS,
}

export interface Entry {
  job: EvaluationJob
  label: string
  rank: number | null
  unranked: string | null
  test: Distinction['test'] | null
  value: number | null
  interval: Interval | null
  passRate: number | null
  costUsd: number | null
  latencyMs: number | null
  tokens: number | null
  isOnCostFrontier: boolean
  isOnLatencyFrontier: boolean
}

export interface Leaderboard {
  rankBy: RankBy
  headline: string
  isUndecided: boolean
  alsoDiffersIn: Pin[]
  entries: Entry[]
}

/** The few calls that it answered could make it look the cheapest or the fastest. */
const mostlyErrored = ({ errored, planned }: EvaluationJob) => 2 * errored > planned

function whyUnranked(job: EvaluationJob, rankBy: RankBy) {
  if (isActive(job)) return 'It has not finished.'
  if (!isWhole(job))
    return job.status === 'COMPLETED'
      ? 'It stopped early.'
      : `It ${job.status === 'FAILED' ? 'failed' : 'was cancelled'}.`
  if (mostlyErrored(job)) return `Most of its calls errored: ${count(job.errored)} of ${count(job.planned)}.`
  if (rankBy === 'PASS_RATE' || rankBy === 'SCORE') return 'No run was scored.'
  return `${RANKINGS[rankBy].name}: not reported for every run.`
}

function figuresOf(job: EvaluationJob) {
  const summary = isWhole(job) ? storedSummary(job) : null
  const means = summary && meansOf(summary)
  const whole = (mean: { value: number; isPartial: boolean } | null | undefined) =>
    mean && !mean.isPartial ? mean.value : null
  return {
    passRate: summary && passRate(summary),
    latencyMs: summary?.latencyMs?.mean ?? null,
    costUsd: whole(means?.costUsd),
    tokens: whole(means?.tokens),
  }
}

function headlineOf({ rankBy, alsoDiffersIn, entries }: Omit<Leaderboard, 'headline'>, untestable: EvaluationJob[]) {
  const { name, show } = RANKINGS[rankBy]
  const [ranked, waiting] = [entries.filter(({ rank }) => rank !== null), entries.filter(({ job }) => isActive(job))]
  const [best, ...tied] = ranked.filter(({ rank }) => rank === 1)
  const unscored = best?.job.unscored ? ` with ${plural(best.job.unscored, 'run')} unscored` : ''
  const on = `on ${name.toLowerCase()}, at ${show(best?.value ?? 0)}${unscored}`
  const left = entries.length - ranked.length - waiting.length - untestable.length
  let standing =
    entries.length === 0 ? 'It has no job yet.' : `No job can be ranked${waiting.length > 0 ? ' yet' : ''}.`
  if (best && ranked.length === 1) standing = `Only ${best.label} can be ranked ${on}.`
  else if (best && tied.length === 0) standing = `${best.label} leads ${on}.`
  else if (best) {
    const others = tied.length > 3 ? plural(tied.length, 'other') : listed(tied.map(({ label }) => label))
    standing = `${best.label} is highest ranked ${on}, but cannot be told apart from ${others}.`
  }
  const beside = alsoDiffersIn.map((pin) => pin.toLowerCase())
  const losses = listed([...new Set(untestable.flatMap((job) => textLoss(job) ?? []))], 'or')
  return [
    untestable.length > 0 &&
      `Cannot tell which leads: ${plural(untestable.length, 'job')} whose texts ${losses} cannot be ranked.`,
    untestable.length === 0 ? standing : ranked.length > 1 && `Of the rest, ${standing}`,
    best && left > 0 && `Not ranked: ${plural(left, 'job')}.`,
    waiting.length > 0 && `Still running: ${plural(waiting.length, 'job')}.`,
    beside.length > 0 && `The jobs also differ in ${listed(beside)}, so the axis alone may not explain the ranks.`,
  ]
    .filter(Boolean)
    .join(' ')
}

export async function leaderboardOf(
  ctx: Context,
  benchmark: Benchmark,
  rankBy = benchmark.rankBy,
): Promise<Leaderboard> {
  const jobs = await loadEntries(ctx, benchmark.id)
  const [setups, measured] = await Promise.all([
    Promise.all(jobs.map((job) => setupOf(ctx, job))),
    Promise.all(
      jobs.map(async (job) => {
        const summary = isWhole(job) && !mostlyErrored(job) ? storedSummary(job) : null
        return summary && measure(ctx, { job, summary, side: await loadSide(ctx, job) }, rankBy)
      }),
    ),
  ])
  const direction = rankBy === 'PASS_RATE' || rankBy === 'SCORE' ? -1 : 1
  const all = measured.filter((entry) => entry !== null)
  const untestable = all
    .filter((entry) => all.some((other) => lacksTextsFor(entry, other, rankBy)))
    .map(({ job }) => job)
  const sorted = all.filter(({ job }) => !untestable.includes(job)).sort((a, b) => direction * (a.value - b.value))
  const ranks = await rankEntries<Measured>(
    sorted,
    (better, entry) => tellApart(ctx, better, entry, rankBy),
    ({ sums }) => sums.n,
  )

  const { labels, alsoDiffersIn } = differencesAmong(benchmark.axis, setups)
  const figures = jobs.map(figuresOf)
  const against = (price: 'costUsd' | 'latencyMs') =>
    figures.map((entry, index) => ({
      quality: mostlyErrored(jobs[index] as EvaluationJob) ? null : entry.passRate,
      price: entry[price],
    }))
  const [byCost, byLatency] = [against('costUsd'), against('latencyMs')].map((all) =>
    all.map((point) => isOnFrontier(point, all)),
  )
  const placed = jobs.map((job, index) => {
    const place = ranks.findIndex(({ entry }) => entry.job === job)
    const { rank = null, test = null, entry } = ranks[place] ?? {}
    const row: Entry = {
      ...(figures[index] as ReturnType<typeof figuresOf>),
      job,
      label: labels[index] as string,
      rank,
      test,
      unranked: entry
        ? null
        : untestable.includes(job)
          ? `Its texts ${textLoss(job)}, so it cannot be tested against the others.`
          : whyUnranked(job, rankBy),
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
    entries: placed.sort((a, b) => a.place - b.place).map(({ row }) => row),
  }
  return { ...board, headline: headlineOf(board, untestable) }
}
