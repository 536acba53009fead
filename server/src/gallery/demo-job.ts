import { ForgeError } from '@broks-forge/sdk/errors'
import { cancelEvaluation, toJobId } from '../evaluations/jobs/jobs.ts'
import { isJobActive } from '../evaluations/jobs/pins.ts'
import { watchJob } from '../evaluations/progress/watch-job.ts'
import { evaluate } from '../evaluations/start/evaluate.ts'
import type { Context } from '../platform/context.ts'

const NO_WORKER_MS = 20_000

/** Starts one of the demo's jobs, and waits for its end. */
export async function runJob(ctx: Context, input: Parameters<typeof evaluate>[1]) {
  const started = await evaluate(ctx, input)
  for await (const job of await watchJob(ctx, toJobId(started))) {
    if (!isJobActive(job)) return job
    if (job.status === 'PENDING' && Date.now() - job.createdAt.getTime() > NO_WORKER_MS) break
  }
  await cancelEvaluation(ctx, toJobId(started))
  throw new ForgeError(
    'UNAVAILABLE',
    'The demo stopped because no worker ran its job. Start one, and use an empty project.',
  )
}
