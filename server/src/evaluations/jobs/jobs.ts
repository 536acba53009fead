import { badInput, ForgeError, notFound } from '@broks-forge/sdk/errors'
import { formatExactDollars } from '@broks-forge/sdk/format'
import { jobOptionsSchema } from '@broks-forge/sdk/schema/job'
import { validate } from '@broks-forge/sdk/schema/validation'
import { Prisma, type EvaluationJob, type Role } from '../../../generated/prisma/client.ts'
import { audit } from '../../access/audit.ts'
import { requireRole, requirePrincipal } from '../../access/authorize.ts'
import type { Context } from '../../platform/context.ts'
import { inTransaction, type Db } from '../../platform/database/database.ts'
import { parseUuid } from '../../platform/ids.ts'
import { defineLoader, defineIdLoader } from '../../platform/graphql/loaders.ts'
import { requireEnabledProvider } from '../../providers/providers.ts'
import { requireActiveArtifact, visibleArtifacts } from '../../versions/artifacts.ts'
import { versionAuditTarget } from '../../versions/kinds.ts'
import type { VersionWithArtifact } from '../../versions/versions.ts'
import { assignRunner, replaceLostRunner } from '../runner/assign-runner.ts'
import { copySecretsToJob } from '../start/job-secrets.ts'
import { countFinishedRuns } from '../summaries/rates.ts'
import { endJob, lockJob } from './end-job.ts'
import { lockTexts, requireTexts } from './job-texts.ts'
import { loadJobsAhead, loadSpentByOthers, nameBudgetOwner } from './matrix-limits.ts'
import { isJobActive, hasAllRuns, parsePins } from './pins.ts'
import { queueJob } from './queue-job.ts'
import { loadCallingArtifacts } from './deleted-artifacts.ts'
import { recordSpendBeforeResume } from './earlier-spend.ts'
import { isPart } from './part.ts'
import { addStoppedTime } from './duration.ts'

export const toJobId = ({ id }: { id: string }) => `evaluation:${id}`

export const loadJob = defineIdLoader((ctx, ids) => ctx.db.evaluationJob.findMany({ where: { id: { in: ids } } }))

/** A job is as visible as its agent. */
export const visibleJobs = (ctx: Context): Prisma.EvaluationJobWhereInput => ({ agent: visibleArtifacts(ctx) })

/** Follows a key to a job whose agent may be private to someone else. */
export const loadVisibleJob = defineLoader(async (ctx, ids: readonly string[]) => {
  const jobs = await ctx.db.evaluationJob.findMany({ where: { ...visibleJobs(ctx), id: { in: [...ids] } } })
  const found = new Map(jobs.map((job) => [job.id, job]))
  return ids.map((id) => found.get(id) ?? null)
})

export async function findJob(ctx: Context, id: string) {
  const visible = visibleJobs(ctx)
  const uuid = parseUuid('evaluation', id)
  return uuid ? ctx.db.evaluationJob.findFirst({ where: { ...visible, id: uuid } }) : null
}

export async function requireJob(ctx: Context, id: string, least: Role) {
  const job = await findJob(ctx, id)
  if (!job) throw notFound('evaluation', id)
  requireRole(ctx, job, least)
  return job
}

export async function requireBaselineJob(ctx: Context, id: string, least: Role, advice = '') {
  const job = await requireJob(ctx, id, least)
  requireTexts(job, 'be a baseline')
  if (hasAllRuns(job)) return job
  if (isPart(job))
    throw new ForgeError(
      'CONFLICT',
      `The job ran only a part of its dataset, so it cannot be a baseline. Run all of it.${advice}`,
    )
  const state = job.status === 'COMPLETED' ? 'stopped early' : `is ${job.status.toLowerCase()}`
  throw new ForgeError(
    'CONFLICT',
    `Only a completed job with all its runs can be a baseline, and this one ${state}.${advice}`,
  )
}

export const loadAgentVersionWithArtifact = ({ db }: Context, job: EvaluationJob) =>
  db.version.findUniqueOrThrow({ where: { id: job.agentVersionId }, include: { artifact: true } })

/** The audit log names a job by the agent version that it runs. */
export async function auditJob(ctx: Context, verb: string, job: EvaluationJob, agent?: VersionWithArtifact) {
  const version = agent ?? (await loadAgentVersionWithArtifact(ctx, job))
  await audit(ctx, `evaluation.${verb}`, { ...versionAuditTarget(version.artifact, version), id: toJobId(job) })
}

/** A job that has already ended stays as it is. */
export async function cancelEvaluation(request: Context, id: string) {
  const found = await requireJob(request, id, 'MEMBER')
  const job = await inTransaction(request, async (ctx) => {
    const locked = await lockJob(ctx.db, found.id)
    if (!isJobActive(locked)) return locked
    await auditJob(ctx, 'cancelled', locked)
    return endJob(ctx.db, locked, 'CANCELLED', { updatedBy: requirePrincipal(ctx).actor })
  })
  request.events.publish(job.id)
  return job
}

/** A job with a budget has one lane. Workers that held a lane before the stop cannot write, since `resumes` has gone up. */
const mergeLanes = (db: Db, id: string) => db.$executeRaw`
  WITH others AS (DELETE FROM "Lane" WHERE "jobId" = ${id}::uuid AND number > 0 RETURNING slots, claimed)
  UPDATE "Lane" SET slots = slots + (SELECT coalesce(sum(slots), 0) FROM others),
    claimed = claimed || ARRAY(SELECT unnest(claimed) FROM others)
  WHERE "jobId" = ${id}::uuid AND number = 0`

export async function resumeEvaluation(request: Context, id: string, input: unknown) {
  const found = await requireJob(request, id, 'MEMBER')
  const raised = validate(jobOptionsSchema.pick({ maxCostUsd: true }), input)
  const job = await inTransaction(request, async (ctx) => {
    const { db } = ctx
    await lockTexts(db, found.projectId, 'shared')
    const stopped = await lockJob(db, found.id)
    if (isJobActive(stopped)) {
      await replaceLostRunner(ctx, stopped)
      return stopped
    }
    if (stopped.status === 'COMPLETED')
      throw new ForgeError('CONFLICT', 'The job is complete, so there is nothing to resume.')
    requireTexts(stopped, 'be resumed')
    for (const artifact of await loadCallingArtifacts(db, stopped)) requireActiveArtifact(artifact)
    const providerIds = Object.values(parsePins(stopped).providers ?? {}).map((pin) => pin.id)
    for (const provider of await db.provider.findMany({ where: { id: { in: providerIds } } }))
      requireEnabledProvider(provider)
    const maxCostUsd = raised.maxCostUsd ?? stopped.maxCostUsd
    const spentUsd = stopped.spentUsd.add(await loadSpentByOthers(db, stopped))
    if (maxCostUsd !== null && spentUsd.gte(maxCostUsd)) {
      throw badInput(
        `${nameBudgetOwner(stopped)} has spent ${formatExactDollars(spentUsd.toNumber())}. Resume it with a "Most cost" (\`maxCostUsd\`) above that.`,
        'maxCostUsd',
      )
    }
    // If nothing ever succeeded, the errors were the set-up's and say nothing about the items, so those run again.
    const startsOver = stopped.errored > 0 && stopped.errored === countFinishedRuns(stopped)
    const where = { jobId: stopped.id }
    if (startsOver) await db.run.deleteMany({ where })
    await db.lane.updateMany({ where, data: { queuedAt: new Date(), ...(startsOver && { claimed: [] }) } })
    if (maxCostUsd !== null) await mergeLanes(db, stopped.id)
    await recordSpendBeforeResume(db, stopped)
    await auditJob(ctx, 'resumed', stopped)
    const resumed = await db.evaluationJob.update({
      where: { id: stopped.id },
      data: {
        status: 'PENDING',
        stopCause: null,
        stopReason: null,
        summary: Prisma.DbNull,
        completedAt: null,
        resumes: { increment: 1 },
        stoppedMs: addStoppedTime(stopped, new Date()),
        maxCostUsd,
        updatedBy: requirePrincipal(ctx).actor,
        ...(startsOver && { cursor: 0, errored: 0 }),
      },
    })
    await assignRunner(ctx, resumed)
    await copySecretsToJob(ctx, resumed)
    return resumed
  })
  request.events.publish(job.id)
  // A command's temporary worker runs only what the command queues, and this job would wait for them for good.
  for (const ahead of await loadJobsAhead(request.db, job)) await queueJob(request, ahead)
  return queueJob(request, job)
}
