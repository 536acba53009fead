// Ties a job to the one client that may answer its calls: the one that started it, or that last resumed it.
import { createHash } from 'node:crypto'
import { badInput } from '@broks-forge/sdk/errors'
import type { EvaluationJob } from '../../../generated/prisma/client.ts'
import type { Context } from '../../platform/context.ts'
import { findRunnerNeeds } from '../jobs/pins.ts'
import { RUNNER_LEASE_MS } from '@broks-forge/sdk/runner'
import { copiesInPlace } from '../reuse/lineage.ts'

export const hashRunnerToken = (token = '') => createHash('sha256').update(token).digest('hex')

function suggestCommand({ id, resumes, sourceId, derivation }: EvaluationJob) {
  if (resumes > 0) return `forge resume evaluation:${id}`
  return copiesInPlace({ derivation })
    ? `forge ${derivation === 'RESCORE' ? 'rescore' : 'retry'} evaluation:${sourceId}`
    : 'forge eval'
}

/** Call it in the transaction that starts or resumes the job. It refuses a client that cannot run what the job needs. */
export async function assignRunner({ db, runnerToken }: Context, job: EvaluationJob) {
  const needs = findRunnerNeeds(job)
  if (!needs) return
  if (!runnerToken) {
    const what = needs.callsAgent ? 'The agent' : `The metric ${needs.scorers[0]?.label}`
    throw badInput(
      `${what} runs on your own machine, and never on the server. Run \`${suggestCommand(job)}\` in the folder of its forge.yaml, or use the SDK.`,
    )
  }
  await db.$executeRaw`
    INSERT INTO "Runner" ("jobId", "tokenHash", "leaseUntil")
    VALUES (${job.id}::uuid, ${hashRunnerToken(runnerToken)}, clock_timestamp() + ${RUNNER_LEASE_MS} * interval '1 ms')`
}

/** A job that waits its turn notices a lost runner only once it runs. Its resume need not wait for that. */
export async function replaceLostRunner(ctx: Context, job: EvaluationJob) {
  if (job.status !== 'PENDING' || !ctx.runnerToken) return
  const lost = await ctx.db.$executeRaw`DELETE FROM "Runner" WHERE "jobId" = ${job.id}::uuid AND "leaseUntil" < now()`
  if (lost > 0) await assignRunner(ctx, job)
}
