import { badInput, ForgeError } from '@broks-forge/sdk/errors'
import { jobOptionsSchema } from '@broks-forge/sdk/schema/job'
import { text, validate } from '@broks-forge/sdk/schema/validation'
import * as z from 'zod'
import { partSchema } from '@broks-forge/sdk/schema/part'
import type { Artifact, Derivation, EvaluationJob, Role } from '../../../generated/prisma/client.ts'
import { creationFields } from '../../access/authorize.ts'
import { agentSettings } from '../../agents/agents.ts'
import { inImportTransaction } from '../../imports/import-queue.ts'
import { datasetContent } from '../../datasets/items/item.ts'
import type { Context, LaneTicket } from '../../platform/context.ts'
import { takeAdvisoryLock } from '../../platform/database/database.ts'
import { fingerprint } from '../../platform/fingerprint.ts'
import { newParentUuid } from '../../platform/ids.ts'
import { loadArtifactStates, requireActiveArtifact } from '../../versions/artifacts.ts'
import { kindNoun } from '../../versions/kinds.ts'
import { requireVersions, type VersionWithArtifact } from '../../versions/versions.ts'
import { createLanes } from '../executor/lanes/lane-plan.ts'
import { copySecretsToJob } from './job-secrets.ts'
import { lockAndRequireTexts, lockTexts } from '../jobs/job-texts.ts'
import { auditJob, visibleJobs } from '../jobs/jobs.ts'
import type { Pins } from '../jobs/pins.ts'
import { queueJob } from '../jobs/queue-job.ts'
import { planReuse, storeReusePlan, toReuseColumns } from '../reuse/plan-reuse.ts'
import { assignRunner } from '../runner/assign-runner.ts'
import { planTrials } from './plan-trials.ts'
import { requireSliceColumns } from '../summaries/slices.ts'
import { resolveGate } from './resolve-gate.ts'
import { requireExtractedValues } from './extracted-values.ts'
import { pinAgent, pinProfile, addDroppedParameters, type JobVersions } from './resolve-pins.ts'
import { copyPart, fitGateToPart, resolvePart, toPartColumns } from './resolve-part.ts'

export const startOptions = jobOptionsSchema.extend({
  model: text(200).trim().min(1).optional(),
  part: partSchema.optional(),
  reuse: text(200).trim().min(1).optional(),
  idempotencyKey: text(200).min(1).optional(),
})

async function findIdempotentJob(ctx: Context, projectId: string, idempotencyKey: string, requestHash: string) {
  await takeAdvisoryLock(ctx.db, `job ${projectId} ${idempotencyKey}`)
  const where = { projectId, idempotencyKey }
  if ((await ctx.db.evaluationJob.count({ where })) === 0) return null
  const job = await ctx.db.evaluationJob.findFirst({ where: { ...visibleJobs(ctx), ...where, requestHash } })
  if (job) return job
  throw new ForgeError('CONFLICT', `The idempotency key "${idempotencyKey}" already started a job with other inputs.`)
}

export async function resolvePins(ctx: Context, subjects: JobVersions, model: string | undefined): Promise<Pins> {
  const calling = await pinAgent(ctx, subjects, { ...agentSettings(subjects.agent), ...(model && { model }) })
  const grading = await pinProfile(ctx, subjects)
  requireExtractedValues(calling.agent, grading.profile.metrics, datasetContent(subjects.dataset).checks)
  return addDroppedParameters({ ...calling, ...grading, providers: { ...calling.providers, ...grading.providers } })
}

export type StartedJob = EvaluationJob & { replacedSecrets?: string[]; tickets?: LaneTicket[] }

const listReplacedSecrets = (version: JobVersions['profile']) =>
  (version?.replacedSecrets ?? []).map((secret) => `${secret} of ${version?.artifact.name} v${version?.number}`)

export function requireOneProject(agent: Artifact, { projectId, kind }: Pick<Artifact, 'projectId' | 'kind'>) {
  if (projectId !== agent.projectId) throw badInput(`The ${kindNoun(kind)} is in another project than the agent.`)
}

/** Call it inside a transaction, and queue the job once that has committed. */
export async function createJob(
  ctx: Context,
  subjects: JobVersions,
  options: z.output<typeof startOptions> & { matrixId?: string },
  derived?: { sourceId: string; derivation: Derivation; pins: Pins; recordsAttempts: boolean },
): Promise<StartedJob> {
  const { agent, dataset, prompt, profile } = subjects
  const { organizationId, projectId } = agent.artifact
  const { model, reuse, autoTrials, part: wanted, ...settings } = options
  const versionIds = {
    agentVersionId: agent.id,
    datasetVersionId: dataset.id,
    promptVersionId: prompt?.id,
    profileVersionId: profile?.id,
  }
  const source = derived && [
    derived.sourceId,
    derived.derivation,
    ...(derived.pins.keepsGrades ? ['keeps grades'] : []),
  ]
  const requestHash = fingerprint([versionIds, options, ...(source ?? [])])
  const earlier =
    options.idempotencyKey && (await findIdempotentJob(ctx, projectId, options.idempotencyKey, requestHash))
  if (earlier) return earlier

  await lockTexts(ctx.db, projectId, 'shared')
  if (derived) await lockAndRequireTexts(ctx.db, { id: derived.sourceId, projectId }, 'be retried or re-scored')
  // Read again, since an erasure may have held the lock.
  const artifactIds = [agent, dataset, prompt ?? [], profile ?? []].flat().map(({ artifactId }) => artifactId)
  for (const artifact of await loadArtifactStates(ctx.db, artifactIds)) {
    requireOneProject(agent.artifact, artifact)
    requireActiveArtifact(artifact)
  }
  if (options.matrixId && wanted?.onlyFailed === 'last')
    throw badInput(
      'The jobs of a matrix run the same items, so part.onlyFailed needs the id of one job, and not "last".',
      'part.onlyFailed',
    )
  const part = await (derived ? copyPart(ctx, derived.sourceId) : resolvePart(ctx, subjects, wanted))
  const plan = planTrials(options, part?.sequences.length ?? datasetContent(dataset).itemCount, derived !== undefined)

  const pins = derived?.pins ?? (await resolvePins(ctx, subjects, model))
  requireSliceColumns(dataset, options.slices, 'slices')
  const gate = await resolveGate(ctx, subjects, pins, fitGateToPart(options.gate, part), model)
  const runs = { trials: plan.maxTrials ?? plan.trials, sequences: part?.sequences }
  const reusing = reuse && (await planReuse(ctx, subjects, pins, { reuse, ...runs }))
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
      ...(reusing ? toReuseColumns(reusing, pins) : { pins }),
      ...plan,
      ...toPartColumns(part),
      requestHash,
      correlationId: ctx.correlationId,
      ...creationFields(ctx),
    },
  })
  const tickets = await createLanes(ctx, job)
  if (reusing) await storeReusePlan(ctx.db, id, reusing)
  await assignRunner(ctx, job)
  await copySecretsToJob(ctx, job, subjects.providers)
  await auditJob(ctx, 'started', job, agent)
  return { ...job, tickets, replacedSecrets: [agent, profile].flatMap(listReplacedSecrets) }
}

export const subjectIds = z.object({
  agentVersionId: z.string(),
  datasetVersionId: z.string(),
  promptVersionId: z.string().optional(),
  profileVersionId: z.string().optional(),
})

export async function requireSubjects(
  ctx: Context,
  ids: z.output<typeof subjectIds>,
  least: Role = 'MEMBER',
): Promise<JobVersions> {
  const names = [
    { kind: 'AGENT', id: ids.agentVersionId },
    { kind: 'DATASET', id: ids.datasetVersionId },
    { kind: 'PROMPT', id: ids.promptVersionId },
    { kind: 'PROFILE', id: ids.profileVersionId },
  ] as const
  const given = names.flatMap(({ kind, id }) => (id === undefined ? [] : { kind, id }))
  const [agent, dataset, ...others] = await requireVersions(ctx, given, least)
  return {
    agent: agent as VersionWithArtifact,
    dataset: dataset as VersionWithArtifact,
    prompt: others.find(({ kind }) => kind === 'PROMPT'),
    profile: others.find(({ kind }) => kind === 'PROFILE'),
  }
}

export async function startEvaluation(request: Context, input: unknown) {
  const [ids, options] = [validate(subjectIds, input), validate(startOptions, input)]
  const job = await inImportTransaction(request, { baseline: options.gate.baseline }, async (ctx) =>
    createJob(ctx, await requireSubjects(ctx, ids), options),
  )
  return queueJob(request, job)
}
