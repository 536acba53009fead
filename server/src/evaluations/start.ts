import { badInput, ForgeError } from '@broks-forge/sdk/errors'
import { count } from '@broks-forge/sdk/format'
import { jobOptions } from '@broks-forge/sdk/schema/job'
import { text, validate } from '@broks-forge/sdk/schema/validation'
import * as z from 'zod'
import type { Derivation, EvaluationJob } from '../../generated/prisma/client.ts'
import { madeBy } from '../access/authorize.ts'
import { agentSettings } from '../agents/agents.ts'
import { inImportTransaction } from '../datasets/import-queue.ts'
import { datasetContent } from '../datasets/item.ts'
import type { Context } from '../platform/context.ts'
import { lock } from '../platform/database.ts'
import { fingerprint } from '../platform/fingerprint.ts'
import { newParentUuid } from '../platform/ids.ts'
import { requireInUse } from '../versions/artifacts.ts'
import { nounOf } from '../versions/kinds.ts'
import { requireVersion } from '../versions/versions.ts'
import { planLanes } from './executor/lane-plan.ts'
import { takeSecrets } from './job-secrets.ts'
import { holdTexts, lockTexts } from './job-texts.ts'
import { auditJob, visibleJobs } from './jobs.ts'
import type { Pins } from './pins.ts'
import { queueJob } from './queue-job.ts'
import { resolveGate } from './resolve-gate.ts'
import { pinAgent, pinProfile, withDropped, type Subjects } from './resolve-pins.ts'

const MAX_RUNS = 10_000_000

export const startOptions = jobOptions.extend({
  model: text(200).trim().min(1).optional(),
  idempotencyKey: text(200).min(1).optional(),
})

async function earlierJob(ctx: Context, projectId: string, idempotencyKey: string, requestHash: string) {
  await lock(ctx.db, `job ${projectId} ${idempotencyKey}`)
  const where = { projectId, idempotencyKey }
  if ((await ctx.db.evaluationJob.count({ where })) === 0) return null
  const job = await ctx.db.evaluationJob.findFirst({ where: { ...visibleJobs(ctx), ...where, requestHash } })
  if (job) return job
  throw new ForgeError('CONFLICT', `The idempotency key "${idempotencyKey}" already started a job with other inputs.`)
}

async function pinAll(ctx: Context, subjects: Subjects, model: string | undefined): Promise<Pins> {
  const calling = await pinAgent(ctx, subjects, { ...agentSettings(subjects.agent), ...(model && { model }) })
  const grading = await pinProfile(ctx, subjects)
  return withDropped({ ...calling, ...grading, providers: { ...calling.providers, ...grading.providers } })
}

export type StartedJob = EvaluationJob & { replacedSecrets?: string[] }

const replacedIn = (version: Subjects['profile']) =>
  (version?.replacedSecrets ?? []).map((secret) => `${secret} of ${version?.artifact.name} v${version?.number}`)

/** Call it inside a transaction, and queue the job once that has committed. */
export async function createJob(
  ctx: Context,
  subjects: Subjects,
  options: z.output<typeof startOptions>,
  derived?: { sourceId: string; derivation: Derivation; pins: Pins; recordsAttempts: boolean },
): Promise<StartedJob> {
  const { agent, dataset, prompt, profile } = subjects
  const { organizationId, projectId } = agent.artifact
  const { model, ...settings } = options
  const versionIds = {
    agentVersionId: agent.id,
    datasetVersionId: dataset.id,
    promptVersionId: prompt?.id,
    profileVersionId: profile?.id,
  }
  const requestHash = fingerprint([versionIds, options, ...(derived ? [derived.sourceId, derived.derivation] : [])])
  const earlier = options.idempotencyKey && (await earlierJob(ctx, projectId, options.idempotencyKey, requestHash))
  if (earlier) return earlier

  await lockTexts(ctx.db, projectId, 'shared')
  if (derived) await holdTexts(ctx.db, { id: derived.sourceId, projectId }, 'be retried or re-scored')
  // Read again, since an erasure may have held the lock.
  const artifactIds = [agent, dataset, prompt ?? [], profile ?? []].flat().map(({ artifactId }) => artifactId)
  for (const artifact of await ctx.db.artifact.findMany({
    where: { id: { in: artifactIds } },
    orderBy: { kind: 'asc' },
  })) {
    if (artifact.projectId !== projectId)
      throw badInput(`The ${nounOf(artifact.kind)} is in another project than the agent.`)
    requireInUse(artifact)
  }
  const planned = datasetContent(dataset).itemCount * options.trials
  if (planned > MAX_RUNS)
    throw new ForgeError('TOO_LARGE', `A job may have at most ${count(MAX_RUNS)} runs, items times trials.`)

  const pins = derived?.pins ?? (await pinAll(ctx, subjects, model))
  const gate = await resolveGate(ctx, subjects, pins, options.gate, model)
  const id = newParentUuid()
  const job = await ctx.db.evaluationJob.create({
    data: {
      id,
      organizationId,
      projectId,
      agentId: agent.artifactId,
      ...versionIds,
      ...settings,
      recordsAttempts: true,
      ...derived,
      ...gate,
      modelOverride: model,
      pins,
      planned,
      requestHash,
      correlationId: ctx.correlationId,
      ...madeBy(ctx),
    },
  })
  const lanes = planLanes(job).map((slots, number) => ({
    jobId: id,
    number,
    slots,
  }))
  await ctx.db.lane.createMany({ data: lanes })
  await takeSecrets(ctx, job, subjects.providers)
  await auditJob(ctx, 'started', job)
  return { ...job, replacedSecrets: [agent, profile].flatMap(replacedIn) }
}

const subjectIds = z.object({
  agentVersionId: z.string(),
  datasetVersionId: z.string(),
  promptVersionId: z.string().optional(),
  profileVersionId: z.string().optional(),
})

export async function requireSubjects(ctx: Context, ids: z.output<typeof subjectIds>): Promise<Subjects> {
  const optional = (id: string | undefined, kind: 'PROMPT' | 'PROFILE') =>
    id === undefined ? undefined : requireVersion(ctx, id, 'MEMBER', kind)
  return {
    agent: await requireVersion(ctx, ids.agentVersionId, 'MEMBER', 'AGENT'),
    dataset: await requireVersion(ctx, ids.datasetVersionId, 'MEMBER', 'DATASET'),
    prompt: await optional(ids.promptVersionId, 'PROMPT'),
    profile: await optional(ids.profileVersionId, 'PROFILE'),
  }
}

export async function startEvaluation(request: Context, input: unknown) {
  const [ids, options] = [validate(subjectIds, input), validate(startOptions, input)]
  const job = await inImportTransaction(request, { baseline: options.gate.baseline }, async (ctx) =>
    createJob(ctx, await requireSubjects(ctx, ids), options),
  )
  return queueJob(request, job)
}
