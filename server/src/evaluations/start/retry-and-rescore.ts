// A completed job never changes. Retrying its errors, or grading its outputs again, makes a new job that names it.
import { ForgeError } from '@broks-forge/sdk/errors'
import { gateSchema, slicesSchema } from '@broks-forge/sdk/schema/job'
import { safeValidate, validate } from '@broks-forge/sdk/schema/validation'
import * as z from 'zod'
import type { Derivation, EvaluationJob } from '../../../generated/prisma/client.ts'
import { requireProject } from '../../access/organizations/projects.ts'
import { datasets } from '../../imports/datasets.ts'
import { inImportTransaction } from '../../imports/import-queue.ts'
import { profiles } from '../../metrics/profiles.ts'
import type { Context } from '../../platform/context.ts'
import { ensureProviders, requireEnabledProvider, requireProvider } from '../../providers/providers.ts'
import { requireVersion } from '../../versions/versions.ts'
import { parseSummary } from '../summaries/summary.ts'
import { applyItemCorrections } from './corrected-items.ts'
import { findDatasetOfRepeatedRequest, evaluateSchema } from './evaluate.ts'
import { requireTexts } from '../jobs/job-texts.ts'
import { requireJob } from '../jobs/jobs.ts'
import { parsePins, type Pins } from '../jobs/pins.ts'
import { queueJob } from '../jobs/queue-job.ts'
import { pinProfile, addDroppedParameters, type JobVersions } from './resolve-pins.ts'
import { createJob, requireSubjects, startOptions } from './start.ts'

const deriveOptions = evaluateSchema.pick({ profile: true, providers: true, idempotencyKey: true }).extend({
  profileVersionId: z.string().optional(),
  dataset: evaluateSchema.shape.dataset.optional(),
  gate: gateSchema.optional(),
  slices: slicesSchema,
  regrade: z.boolean().optional(),
})

export const loadJobVersions = (ctx: Context, job: EvaluationJob) =>
  requireSubjects(ctx, {
    agentVersionId: `agent-version:${job.agentVersionId}`,
    datasetVersionId: `dataset-version:${job.datasetVersionId}`,
    promptVersionId: job.promptVersionId ? `prompt-version:${job.promptVersionId}` : undefined,
    profileVersionId: job.profileVersionId ? `profile-version:${job.profileVersionId}` : undefined,
  })

async function resolveRescorePins(
  ctx: Context,
  source: EvaluationJob,
  subjects: JobVersions,
  own: Pick<Pins, 'corrections' | 'keepsGrades'>,
) {
  const { agent, providers, promptVariables, readingRules, unsentInput, lacksHistory, hasReusedAnswers, profile } =
    parsePins(source)
  const grading = await pinProfile(ctx, subjects, profile)
  return addDroppedParameters({
    agent,
    promptVariables,
    ...own,
    hasReusedAnswers,
    readingRules,
    unsentInput,
    lacksHistory,
    ...grading,
    providers: { ...providers, ...grading.providers },
  })
}

async function requireRetryPins(ctx: Context, source: EvaluationJob) {
  const { reuse, keepsGrades, ...pins } = parsePins(source)
  for (const { id } of Object.values(pins.providers ?? {}))
    requireEnabledProvider(await requireProvider(ctx, source.projectId, `provider:${id}`))
  return pins
}

export async function startRetryOrRescore(request: Context, id: string, derivation: Derivation, input: unknown) {
  const files = safeValidate(deriveOptions, input).data
  const imports = { version: files?.dataset?.version, baseline: files?.gate?.baseline }
  const job = await inImportTransaction(request, imports, async (ctx) => {
    const source = await requireJob(ctx, id, 'MEMBER')
    requireTexts(source, 'be retried or re-scored')
    const { profileVersionId, profile, providers, dataset, regrade, ...given } = validate(deriveOptions, input)
    const subjects = await loadJobVersions(ctx, source)
    const project = await requireProject(ctx, `project:${source.projectId}`, 'MEMBER')
    subjects.providers = await ensureProviders(ctx, project, providers)
    if (profile) subjects.profile = await profiles.ensureVersion(ctx, project, profile.name, profile.version)
    else if (profileVersionId) subjects.profile = await requireVersion(ctx, profileVersionId, 'MEMBER', 'PROFILE')
    if (source.status !== 'COMPLETED') {
      throw new ForgeError(
        'CONFLICT',
        `This needs a completed job, and that one is ${source.status.toLowerCase()}. A stopped job can be resumed.`,
      )
    }
    if (source.stoppedAfter !== null)
      throw new ForgeError('CONFLICT', 'The job stopped early, so it lacks runs. Start it again without failing fast.')
    if (derivation === 'RETRY_ERRORS' && source.errored === 0 && !parseSummary(source)?.endings?.SIMULATOR_FAILED)
      throw new ForgeError('CONFLICT', 'The job has no errored run to retry. For unscored runs, re-score it.')
    const options = startOptions.parse({
      ...source,
      idempotencyKey: undefined,
      part: undefined,
      spanWaitMs: source.spanWaitMs ?? undefined,
      maxTrials: source.maxTrials ?? undefined,
      maxCostUsd: source.maxCostUsd ?? undefined,
      slices: source.slices.length > 0 ? source.slices : undefined,
      model: source.modelOverride ?? undefined,
      ...given,
    })
    // Most of its runs cost nothing, and a job that stopped early could not be the source of another.
    options.gate.failFast = undefined
    let corrections: Pins['corrections']
    if (dataset) {
      const offered =
        (await findDatasetOfRepeatedRequest(ctx, project.id, { ...given, dataset })) ??
        (await datasets.ensureVersion(ctx, project, dataset.name, dataset.version))
      const corrected = await applyItemCorrections(ctx, source, subjects.dataset, offered)
      subjects.dataset = corrected.dataset
      corrections = corrected.corrections
    }
    const pins =
      derivation === 'RESCORE'
        ? await resolveRescorePins(ctx, source, subjects, { corrections, keepsGrades: !regrade || undefined })
        : await requireRetryPins(ctx, source)
    return createJob(ctx, subjects, options, {
      sourceId: source.id,
      derivation,
      pins,
      recordsAttempts: source.recordsAttempts,
    })
  })
  return queueJob(request, job)
}
