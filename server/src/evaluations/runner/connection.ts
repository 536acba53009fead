// The server's end of a runner's connection: it passes calls out and replies in, and keeps the runner's lease.
import { ForgeError } from '@broks-forge/sdk/errors'
import { validate } from '@broks-forge/sdk/schema/validation'
import type { Context } from '../../platform/context.ts'
import { groupBy } from '../../platform/graphql/loaders.ts'
import { requireJob } from '../jobs/jobs.ts'
import { hashRunnerToken } from './assign-runner.ts'
import { openMailbox, sendMail } from './mailbox.ts'
import { RUNNER_LEASE_MS } from '@broks-forge/sdk/runner'
import { repliesSchema } from '../../platform/network/runner-protocol.ts'

/** A runner's replies come hundreds of times a second, so its rights are checked only this often. */
const RECHECK_MS = 500

export const toRunnerTopic = (jobId: string) => `runner ${jobId}`

async function renewLease(ctx: Context, jobId: string, connection: string | null = null) {
  const renewed = await ctx.db.$executeRaw`
    UPDATE "Runner" SET "leaseUntil" = now() + ${RUNNER_LEASE_MS} * interval '1 ms',
      connection = coalesce(${connection}::uuid, connection)
    WHERE "jobId" = ${jobId}::uuid AND "tokenHash" = ${hashRunnerToken(ctx.runnerToken)}`
  if (renewed === 0) throw new ForgeError('CONFLICT', 'The job has ended, or another runner has it.')
}

/** From now on `deliver` gets the job's calls, each list as JSON text. The function that it gives ends that. */
export async function connectRunner(ctx: Context, id: string, deliver: (orders: string) => void) {
  const job = await requireJob(ctx, id, 'MEMBER')
  const mailbox = openMailbox(ctx, job.id, deliver)
  await renewLease(ctx, job.id, mailbox.address).catch(async (error: unknown) => {
    await mailbox.close()
    throw error
  })
  ctx.events.publish(toRunnerTopic(job.id))
  return async () => {
    await mailbox.close()
    await ctx.db.$executeRaw`
      UPDATE "Runner" SET connection = NULL, "leaseUntil" = now()
      WHERE "jobId" = ${job.id}::uuid AND connection = ${mailbox.address}::uuid`
  }
}

const recentlyChecked = new Map<string, Promise<string>>()

async function checkRunner(request: Context, id: string) {
  const ctx = { ...request, principal: await request.reauthenticate() }
  const job = await requireJob(ctx, id, 'MEMBER')
  await renewLease(ctx, job.id)
  return job.id
}

/** Gives the job's UUID, if the request is from its runner. `request` is not authenticated yet. */
export function requireRunner(request: Context, id: string, credentials: string | undefined) {
  const key = JSON.stringify([id, request.runnerToken, credentials])
  const known = recentlyChecked.get(key)
  if (known) return known
  const checking = checkRunner(request, id)
  recentlyChecked.set(key, checking)
  setTimeout(() => recentlyChecked.delete(key), RECHECK_MS).unref()
  return checking
}

/** A reply reaches only a worker of this job, which takes it only for a call that it is waiting on. */
export async function forwardReplies(ctx: Context, jobId: string, input: unknown) {
  for (const [relay, replies] of groupBy(validate(repliesSchema, input), (reply) => reply.relay))
    await sendMail(ctx, jobId, relay, JSON.stringify(replies))
}
