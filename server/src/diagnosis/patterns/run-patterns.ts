// The patterns that only a job's failed runs can show. Nothing indexes those, so they are read only while they are few.
import type { Prisma } from '../../../generated/prisma/client.ts'
import { loadFailedRunsOfJobs } from '../../evaluations/reads/unpassed-runs.ts'
import type { Context } from '../../platform/context.ts'
import { loadSpanErrors } from '../../evaluations/spans/span-errors.ts'
import { CAUSES } from '../causes.ts'
import { classifyRun } from '../root-cause/classify-run.ts'
import { createStepExplainer } from '../root-cause/symptoms.ts'

/** Each job that meets `scope` and has a failed run's text, with the patterns of its runs' causes. Null if over the budget. */
export async function loadRunPatterns(ctx: Context, scope: Prisma.Sql) {
  const jobs = await loadFailedRunsOfJobs(ctx, scope)
  if (!jobs) return null
  return Promise.all(
    jobs.map(async ({ jobId, profile, runs }): Promise<[string, string[]]> => {
      const explain = createStepExplainer(await loadSpanErrors(ctx, jobId))
      return [jobId, [...new Set(runs.map((run) => CAUSES[explain(run, classifyRun(run, profile)).cause].pattern))]]
    }),
  )
}
