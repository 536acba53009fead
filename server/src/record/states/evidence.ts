// Observations and evidence: an ended job by itself is an observation, and for a version that it pinned is evidence.
import { formatCount, formatPercent, pluralize } from '@broks-forge/sdk/format'
import { Prisma, type EvaluationJob } from '../../../generated/prisma/client.ts'
import { findJob, loadJob } from '../../evaluations/jobs/jobs.ts'
import { passRate, passRateInterval, passRateRange, countScoredRuns } from '../../evaluations/summaries/rates.ts'
import { parseSummary } from '../../evaluations/summaries/summary.ts'
import type { Context } from '../../platform/context.ts'
import { defineLoader, groupBy } from '../../platform/graphql/loaders.ts'
import { pageByOffset, type PageArgs } from '../../platform/graphql/paging.ts'
import { HAPPENED_AT, HAS_ENDED, hasEnded, isJobVisibleSql, pinningJobsSql } from '../job-sql.ts'
import type { AssessableJob } from './job-state.ts'
import { REUSED_EVERY_ANSWER } from '../../evaluations/reuse/reusable-sql.ts'

const { sql } = Prisma

export interface Evidence {
  job: EvaluationJob
  /** The version that it is evidence for, and when that was decided. Neither is known where it was opened by its id. */
  versionId?: string | undefined
  decidedAt?: Date | undefined
}

export const TIMINGS = { AT_THE_TIME: 'The job had ended when the decision was made.', SINCE: 'It ended later.' }

export type Timing = keyof typeof TIMINGS

/** Opens `observation:evaluation:…` and `evidence:evaluation:…`. */
export async function findEvidence(ctx: Context, id: string): Promise<Evidence | null> {
  const job = await findJob(ctx, id.slice(id.indexOf(':') + 1))
  return job && hasEnded(job) ? { job } : null
}

export const countScoredItems = (job: AssessableJob) => parseSummary(job)?.scoredItems ?? 0

/** Without those whose answers it reused. */
export const countFreshItems = (job: AssessableJob) =>
  parseSummary(job)?.reused?.own.scoredItems ?? countScoredItems(job)

/** Such as "91.7% (132 of 144; 95% interval 86% to 95.2%)", or a range if runs are unscored. Null if nothing was scored. */
export function formatMeasuredRate(job: AssessableJob) {
  const summary = parseSummary(job)
  const range = passRateRange(job)
  if (range && countScoredRuns(job) > 0)
    return `between ${formatPercent(range.low)} and ${formatPercent(range.high)} (${formatCount(job.passed)} of ${formatCount(countScoredRuns(job))} scored; ${pluralize(job.unscored, 'unscored run')})`
  const [rate, interval] = summary ? [passRate(summary), passRateInterval(summary, summary.scoredItems)] : []
  if (rate == null || !interval) return null
  const counts = `${formatCount(job.passed)} of ${formatCount(countScoredRuns(job))}`
  return `${formatPercent(rate)} (${counts}; 95% interval ${formatPercent(interval.low)} to ${formatPercent(interval.high)})`
}

interface EvidenceFilter {
  versionId: string
  /** Jobs that ended up to this time, or after this one. */
  until?: Date | undefined
  since?: Date | undefined
}

const filtersSql = (keys: readonly object[]) => sql`
  json_to_recordset(${JSON.stringify(keys.map((key, place) => ({ ...key, place })))}::json)
    AS k(place int, "versionId" uuid, until timestamptz, since timestamptz, take int, skip int)
  JOIN "Version" v ON v.id = k."versionId"`

const matchingJobsSql = (ctx: Context) => sql`FROM (${pinningJobsSql()}) j WHERE ${HAS_ENDED}
  AND NOT (v.kind IN ('AGENT', 'PROMPT') AND ${REUSED_EVERY_ANSWER})
  AND ${HAPPENED_AT} <= coalesce(k.until, 'infinity') AND ${HAPPENED_AT} > coalesce(k.since, '-infinity') AND ${isJobVisibleSql(ctx)}`

const loadPage = defineLoader(async (ctx, keys: readonly (EvidenceFilter & { take: number; skip: number })[]) => {
  const rows = await ctx.db.$queryRaw<{ place: number; id: string }[]>`
    SELECT k.place, page.id FROM ${filtersSql(keys)},
      LATERAL (SELECT j.id, ${HAPPENED_AT} AS at ${matchingJobsSql(ctx)} ORDER BY at DESC, j.id DESC OFFSET k.skip LIMIT k.take) page
    ORDER BY page.at DESC, page.id DESC`
  const pages = groupBy(rows, ({ place }) => place)
  return Promise.all(keys.map((_, place) => Promise.all((pages.get(place) ?? []).map(({ id }) => loadJob(ctx, id)))))
})

const loadCount = defineLoader(async (ctx, keys: readonly EvidenceFilter[]) => {
  const rows = await ctx.db.$queryRaw<{ count: number }[]>`
    SELECT (SELECT count(*)::int ${matchingJobsSql(ctx)}) AS count FROM ${filtersSql(keys)} ORDER BY place`
  return rows.map((row) => row.count)
})

/** Newest first. `timing` needs `decidedAt`. */
export function listEvidence(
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
