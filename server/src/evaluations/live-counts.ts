// Counting a job reads all its runs. While a large one is under way, its watchers share a count, or they would slow it.
import type { EvaluationJob } from '../../generated/prisma/client.ts'
import type { Context } from '../platform/context.ts'
import { oncePerRow } from '../platform/loaders.ts'
import { latencyHistogram } from './histogram.ts'
import { isActive } from './pins.ts'
import { totalOf } from './rates.ts'
import { loadRecount, storedSummary } from './summary.ts'

export const LARGE_JOB = 10_000
/** A count is cached a second for each 100,000 runs, which is about ten times as long as it takes. */
const RUNS_A_MS = 100

export function sharedWhileLarge<Value>(count: (ctx: Context, job: EvaluationJob) => Promise<Value>) {
  const recent = new Map<string, Promise<Value>>()
  return (ctx: Context, job: EvaluationJob) => {
    if (!isActive(job) || totalOf(job) < LARGE_JOB) return count(ctx, job)
    let counting = recent.get(job.id)
    if (!counting) {
      recent.set(job.id, (counting = count(ctx, job)))
      const forget = () => recent.delete(job.id)
      counting.then(() => setTimeout(forget, totalOf(job) / RUNS_A_MS).unref(), forget)
    }
    return counting
  }
}

export const liveSummary = oncePerRow(sharedWhileLarge(async (ctx, job) => storedSummary(job) ?? loadRecount(ctx, job)))

export const liveHistogram = oncePerRow(sharedWhileLarge((ctx, job) => latencyHistogram(ctx, job.id)))
