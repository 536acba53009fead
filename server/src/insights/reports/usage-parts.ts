// What a job used. An amount that was not measured is said to be unknown, since leaving it out would read as none.
import { formatCount, formatDollars, pluralize } from '@broks-forge/sdk/format'
import type { EvaluationJob } from '../../../generated/prisma/client.ts'
import { parsePins } from '../../evaluations/jobs/pins.ts'
import { loadRecount, parseSummary, type Summary } from '../../evaluations/summaries/summary.ts'
import type { Context } from '../../platform/context.ts'
import type { ReportTable } from './document.ts'

export const UNKNOWN = 'Unknown'

export function describeTokens({ inputTokens, outputTokens, runsWithTokens }: Summary) {
  if ((inputTokens ?? outputTokens) === null) return UNKNOWN
  const format = (tokens: number | null) => (tokens === null ? 'unknown' : formatCount(tokens))
  return `${format(inputTokens)} in and ${format(outputTokens)} out, in ${pluralize(runsWithTokens, 'run')}`
}

/** Null for a job in which no model grades. */
export function describeJudgeCost(job: EvaluationJob, { judgeCostUsd }: Summary) {
  if (judgeCostUsd != null) return formatDollars(judgeCostUsd)
  const { metrics, checks } = parsePins(job).profile
  return [...metrics, ...(checks?.judges ?? [])].some((metric) => 'provider' in metric) ? UNKNOWN : null
}

/** For a report of several jobs. */
export async function loadUsageTable(
  ctx: Context,
  jobs: { label: string; job: EvaluationJob }[],
): Promise<ReportTable> {
  const rows = await Promise.all(
    jobs.map(async ({ label, job }) => {
      const summary = parseSummary(job) ?? (await loadRecount(ctx, job))
      return [label, describeTokens(summary), describeJudgeCost(job, summary) ?? 'No judge']
    }),
  )
  return { title: 'Usage', columns: ['Job', 'Tokens', 'Judge cost'], pages: [rows] }
}
