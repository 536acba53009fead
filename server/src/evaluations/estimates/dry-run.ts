// Estimates jobs without starting them.
import { validate } from '@broks-forge/sdk/schema/validation'
import type { EvaluationJob } from '../../../generated/prisma/client.ts'
import { datasetContent } from '../../datasets/items/item.ts'
import { inImportQueue, inImportTransaction } from '../../imports/import-queue.ts'
import type { Context } from '../../platform/context.ts'
import { findPart, loadPartSequences } from '../jobs/part.ts'
import { parsePins } from '../jobs/pins.ts'
import { evaluateSchema } from '../start/evaluate.ts'
import { planTrials } from '../start/plan-trials.ts'
import { resolvePart } from '../start/resolve-part.ts'
import { loadJobVersions } from '../start/retry-and-rescore.ts'
import { requireOneProject, requireSubjects, resolvePins, startOptions, subjectIds } from '../start/start.ts'
import { estimateJobs, type Estimate, type PlannedJob } from './estimate.ts'

const toPlannedJob = async (ctx: Context, job: EvaluationJob, reuse: string | undefined): Promise<PlannedJob> => ({
  ...job,
  subjects: await loadJobVersions(ctx, job),
  pins: parsePins(job),
  part: findPart(job),
  sequences: await loadPartSequences(ctx.db, job),
  reuse,
})

const ROLL_BACK = new Error('A dry run ends by rolling back.')

/**
 * Does all that a real start does, in a transaction that it rolls back, so that it refuses exactly what that would. No
 * worker ever sees the jobs, and the uploads that it read stay as they were.
 */
export async function dryRun(
  request: Context,
  input: object,
  start: (ctx: Context, input: object) => Promise<EvaluationJob[]>,
) {
  const { project, dataset, gate, reuse } = validate(evaluateSchema.omit({ agent: true, prompt: true }), input)
  let estimate: Estimate | undefined
  await inImportTransaction(request, { project, version: dataset.version, baseline: gate.baseline }, async (inner) => {
    const ctx: Context = { ...inner, loaders: new Map(), queueLanes: async () => {} }
    const jobs: PlannedJob[] = []
    for (const job of await start(ctx, { ...input, idempotencyKey: undefined }))
      jobs.push(await toPlannedJob(ctx, job, reuse))
    estimate = await estimateJobs(ctx, jobs as [PlannedJob])
    throw ROLL_BACK
  }).catch((error: unknown) => {
    if (error !== ROLL_BACK) throw error
  })
  return estimate as Estimate
}

/** For versions that exist. It only reads, so it leaves out the gate, which may name an upload. */
export async function estimateEvaluation(request: Context, input: unknown) {
  const ctx: Context = { ...request, skipsTargetChecks: true }
  const [ids, options] = [validate(subjectIds, input), validate(startOptions, input)]
  const subjects = await requireSubjects(ctx, ids, 'VIEWER')
  const { agent, dataset, prompt, profile } = subjects
  for (const version of [dataset, prompt, profile]) if (version) requireOneProject(agent.artifact, version.artifact)
  return inImportQueue(ctx, { copied: dataset }, async () => {
    const resolved = await resolvePart(ctx, subjects, options.part)
    const sequences = resolved?.sequences ?? null
    const items = sequences?.length ?? datasetContent(dataset).itemCount
    const plan = planTrials(options, items, false)
    const pins = await resolvePins(ctx, subjects, options.model)
    return estimateJobs(ctx, [
      { ...options, ...plan, subjects, pins, sequences, part: resolved && { ...resolved.part, items } },
    ])
  })
}
