// Observations and evidence: an ended job by itself is an observation, and for a version that it pinned is evidence.
import { count, percent, plural } from '@broks-forge/sdk/format'
import { Prisma, type EvaluationJob } from '../../generated/prisma/client.ts'
import { findJob, loadJob } from '../evaluations/jobs.ts'
import { passRate, passRateInterval, passRateRange, scoredOf } from '../evaluations/rates.ts'
import { storedSummary } from '../evaluations/summary.ts'
import type { Context } from '../platform/context.ts'
import { batched, groupBy } from '../platform/loaders.ts'
import { pageByOffset, type PageArgs } from '../platform/paging.ts'
import { HAPPENED_AT, happenedAt, HAS_ENDED, hasEnded, isVisible, jobsPinning } from './job-sql.ts'
import type { JudgedJob } from './job-state.ts'

const { sql } = Prisma

export interface Evidence {
  job: EvaluationJob
  /** The version that it is evidence for, and when that was decided. Neither is known where it was opened by its id. */
  versionId?: string | undefined
  decidedAt?: Date | undefined
}

export const TIMINGS = { AT_THE_TIME: 'The job had ended when the decision was made.', SINCE: 'It ended later.' }

export type Timing = keyof typeof TIMINGS

export const timingOf = ({ job, decidedAt }: Evidence): Timing | null =>
  decidedAt ? (happenedAt(job) <= decidedAt ? 'AT_THE_TIME' : 'SINCE') : null

/** Opens `observation:evaluation:…` and `evidence:evaluation:…`. */
export async function findEvidence(ctx: Context, id: string): Promise<Evidence | null> {
  const job = await findJob(ctx, id.slice(id.indexOf(':') + 1))
  return job && hasEnded(job) ? { job } : null
}

export const scoredItemsOf = (job: JudgedJob) => storedSummary(job)?.scoredItems ?? 0

/** Such as "91.7% (132 of 144; 95% interval 86% to 95.2%)", or a range if runs are unscored. Null if nothing was scored. */
export function measuredRate(job: JudgedJob) {
  const summary = storedSummary(job)
  const range = passRateRange(job)
  if (range && scoredOf(job) > 0)
    return `between ${percent(range.low)} and ${percent(range.high)} (${count(job.passed)} of ${count(scoredOf(job))} scored; ${plural(job.unscored, 'unscored run')})`
  const [rate, interval] = summary ? [passRate(summary), passRateInterval(summary, summary.scoredItems)] : []
  if (rate == null || !interval) return null
  const counts = `${count(job.passed)} of ${count(scoredOf(job))}`
  return `${percent(rate)} (${counts}; 95% interval ${percent(interval.low)} to ${percent(interval.high)})`
}

interface Wanted {
  versionId: string
  /** Jobs that ended up to this time, or after this one. */
  until?: Date | undefined
  since?: Date | undefined
}

const requested = (keys: readonly object[]) => sql`
  json_to_recordset(${JSON.stringify(keys.map((key, place) => ({ ...key, place })))}::json)
    AS k(place int, "versionId" uuid, until timestamptz, since timestamptz, take int, skip int)
  JOIN "Version" v ON v.id = k."versionId"`

const matching = (ctx: Context) => sql`FROM (${jobsPinning()}) j WHERE ${HAS_ENDED}
  AND ${HAPPENED_AT} <= coalesce(k.until, 'infinity') AND ${HAPPENED_AT} > coalesce(k.since, '-infinity') AND ${isVisible(ctx)}`

const loadPage = batched(async (ctx, keys: readonly (Wanted & { take: number; skip: number })[]) => {
  const rows = await ctx.db.$queryRaw<{ place: number; id: string }[]>`
    SELECT k.place, page.id FROM ${requested(keys)},
      LATERAL (SELECT j.id, ${HAPPENED_AT} AS at ${matching(ctx)} ORDER BY at DESC, j.id DESC OFFSET k.skip LIMIT k.take) page
    ORDER BY page.at DESC, page.id DESC`
  const pages = groupBy(rows, ({ place }) => place)
  return Promise.all(keys.map((_, place) => Promise.all((pages.get(place) ?? []).map(({ id }) => loadJob(ctx, id)))))
})

const loadCount = batched(async (ctx, keys: readonly Wanted[]) => {
  const rows = await ctx.db.$queryRaw<{ count: number }[]>`
    SELECT (SELECT count(*)::int ${matching(ctx)}) AS count FROM ${requested(keys)} ORDER BY place`
  return rows.map((row) => row.count)
})

/** Newest first. `timing` needs `decidedAt`. */
export function evidenceOf(
  ctx: Context,
  versionId: string,
  args: PageArgs & { timing?: Timing | null | undefined },
  decidedAt?: Date,
) {
  const wanted = { versionId, ...(args.timing && { [args.timing === 'SINCE' ? 'since' : 'until']: decidedAt }) }
  return pageByOffset<Evidence>(args, {
    load: async (take, skip) =>
      (await loadPage(ctx, { ...wanted, take, skip })).map((job) => ({ job, versionId, decidedAt })),
    count: () => loadCount(ctx, wanted),
  })
}
