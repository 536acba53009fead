// Counting a job reads all its runs. While a large one is under way, its watchers share a count, or they would slow it.
import type { EvaluationJob } from '../../../generated/prisma/client.ts'
import type { Context } from '../../platform/context.ts'
import { memoizePerRow } from '../../platform/graphql/loaders.ts'
import { loadLatencyHistogram } from '../reads/latency-histogram.ts'
import { isJobActive } from '../jobs/pins.ts'
import { countFinishedRuns } from '../summaries/rates.ts'
import { loadRecount, parseSummary } from '../summaries/summary.ts'

export const LARGE_JOB_RUNS = 10_000
/** A count is cached a second for each 100,000 runs, which is about ten times as long as it takes. */
const RUNS_PER_CACHED_MS = 100

export function cacheWhileLarge<Value>(count: (ctx: Context, job: EvaluationJob) => Promise<Value>) {
  const recent = new Map<string, Promise<Value>>()
  return (ctx: Context, job: EvaluationJob) => {
    if (!isJobActive(job) || countFinishedRuns(job) < LARGE_JOB_RUNS) return count(ctx, job)
    let counting = recent.get(job.id)
    if (!counting) {
      recent.set(job.id, (counting = count(ctx, job)))
      const forget = () => recent.delete(job.id)
      counting.then(() => setTimeout(forget, countFinishedRuns(job) / RUNS_PER_CACHED_MS).unref(), forget)
    }
    return counting
  }
}

export const loadLiveSummary = memoizePerRow(
  cacheWhileLarge(async (ctx, job) => ({ ...(parseSummary(job) ?? (await loadRecount(ctx, job))), job })),
)

export const loadLiveHistogram = memoizePerRow(cacheWhileLarge((ctx, job) => loadLatencyHistogram(ctx, job.id)))
