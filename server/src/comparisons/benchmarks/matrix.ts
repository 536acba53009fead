// Starts a job for every combination of some versions and models, and a benchmark that holds them.
import { badInput } from '@broks-forge/sdk/errors'
import type { GateRules } from '@broks-forge/sdk/schema/job'
import { explainTooManyJobs, MAX_BENCHMARK_JOBS } from '@broks-forge/sdk/schema/matrix'
import { validate } from '@broks-forge/sdk/schema/validation'
import * as z from 'zod'
import type { BenchmarkAxis, EvaluationJob } from '../../../generated/prisma/client.ts'
import { compileBody } from '../../agents/protocols/request-body.ts'
import { inImportTransaction } from '../../imports/import-queue.ts'
import { toJobId } from '../../evaluations/jobs/jobs.ts'
import { parsePins } from '../../evaluations/jobs/pins.ts'
import { queueJob } from '../../evaluations/jobs/queue-job.ts'
import type { JobVersions } from '../../evaluations/start/resolve-pins.ts'
import { createJob, requireSubjects, startOptions } from '../../evaluations/start/start.ts'
import { parseGateRules } from '../../evaluations/jobs/stored-gate.ts'
import type { Context } from '../../platform/context.ts'
import { fingerprint } from '../../platform/fingerprint.ts'
import { findByIdempotencyKey } from '../../platform/database/idempotency.ts'
import { addEntries, benchmarkFields, insertBenchmark } from './benchmarks.ts'

const createListSchema = (entry: z.ZodType<string>, least: number) =>
  z
    .array(entry)
    .min(least)
    .max(MAX_BENCHMARK_JOBS)
    .transform((list) => [...new Set(list)])

const matrixSchema = benchmarkFields.partial({ axis: true }).extend({
  agentVersionIds: createListSchema(z.string(), 1),
  datasetVersionIds: createListSchema(z.string(), 1),
  promptVersionIds: createListSchema(z.string(), 0).default([]),
  profileVersionIds: createListSchema(z.string(), 0).default([]),
  models: createListSchema(startOptions.shape.model.unwrap(), 0).default([]),
})

type Matrix = z.output<typeof matrixSchema>

export const orNone = <Entry>(list: Entry[]) => (list.length > 0 ? list : [undefined])

/** Refuses what no benchmark can run, before anything is read. */
export function requireRankable(lists: unknown[][], gate: GateRules) {
  const excess = explainTooManyJobs(lists)
  if (excess) throw badInput(`That is ${excess}.`)
  if (gate.failFast)
    throw badInput('A job that stops early cannot be ranked, so a benchmark cannot fail fast.', 'gate.failFast')
}

function listCombinations(matrix: Matrix, gate: GateRules) {
  const { agentVersionIds, datasetVersionIds, promptVersionIds, profileVersionIds, models } = matrix
  requireRankable([agentVersionIds, datasetVersionIds, promptVersionIds, profileVersionIds, models], gate)
  return agentVersionIds
    .flatMap((agentVersionId) => datasetVersionIds.map((datasetVersionId) => ({ agentVersionId, datasetVersionId })))
    .flatMap((ids) => orNone(promptVersionIds).map((promptVersionId) => ({ ...ids, promptVersionId })))
    .flatMap((ids) => orNone(profileVersionIds).map((profileVersionId) => ({ ...ids, profileVersionId })))
    .flatMap((ids) => orNone(models).map((model) => ({ ids, model })))
}

function inferAxis(matrix: Matrix, all: JobVersions[]): BenchmarkAxis {
  if (new Set(all.map(({ agent }) => agent.artifactId)).size > 1) return 'AGENT'
  const lists = [
    ['VERSION', matrix.agentVersionIds],
    ['MODEL', matrix.models],
    ['PROMPT', matrix.promptVersionIds],
    ['DATASET', matrix.datasetVersionIds],
    ['PROFILE', matrix.profileVersionIds],
  ] as const
  return lists.find(([, list]) => list.length > 1)?.[0] ?? 'VERSION'
}

/** Only the JSON protocol leaves it to the body to send the model. */
export function requireModelSent(job: EvaluationJob, { agent }: JobVersions) {
  const { protocol, body } = parsePins(job).agent
  if (protocol !== 'JSON' || compileBody({ body }).placeholders.some(({ name }) => name === 'model')) return
  throw badInput(
    `The models would never be sent: the body of ${agent.artifact.name} v${agent.number} has no {{model}}. Add it, or leave out the models.`,
    'models',
  )
}

export async function startBenchmark(request: Context, input: unknown) {
  const [matrix, { idempotencyKey, ...options }] = [validate(matrixSchema, input), validate(startOptions, input)]
  const jobs: EvaluationJob[] = []
  const started = await inImportTransaction(request, { baseline: options.gate.baseline }, async (ctx) => {
    const planned = []
    for (const { ids, model } of listCombinations(matrix, options.gate))
      planned.push({ subjects: await requireSubjects(ctx, ids), model })
    const all = planned.map(({ subjects }) => subjects)
    const { organizationId, projectId } = (all[0] as JobVersions).agent.artifact
    const identity = { projectId, idempotencyKey, requestHash: fingerprint([matrix, options]) }
    const earlier = await findByIdempotencyKey(ctx.db, ctx.db.benchmark, 'benchmark', identity)
    if (earlier) return earlier

    for (const { subjects, model = options.model } of planned) {
      const job = await createJob(ctx, subjects, { ...options, model })
      if (matrix.models.length > 0) requireModelSent(job, subjects)
      jobs.push(job)
      // An uploaded baseline is read once, and then has an id of its own.
      options.gate = parseGateRules(job)
    }
    const { name, description, rankBy, axis = inferAxis(matrix, all) } = matrix
    const benchmark = await insertBenchmark(ctx, { organizationId, name, description, axis, rankBy, ...identity })
    await addEntries(ctx, benchmark, jobs.map(toJobId))
    return benchmark
  })
  await Promise.all(jobs.map((job) => queueJob(request, job)))
  return started
}
