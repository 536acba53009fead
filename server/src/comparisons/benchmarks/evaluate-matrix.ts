// What `forge eval` does with a `matrix`: brings a project in line with it and starts a benchmark, in one transaction.
import { badInput, ForgeError } from '@broks-forge/sdk/errors'
import { formatList, truncate } from '@broks-forge/sdk/format'
import { matrixModelSchema } from '@broks-forge/sdk/schema/matrix'
import { validate } from '@broks-forge/sdk/schema/validation'
import * as z from 'zod'
import type { BenchmarkAxis, Project } from '../../../generated/prisma/client.ts'
import { ensureProject } from '../../access/organizations/projects.ts'
import { agents, agentSettings } from '../../agents/agents.ts'
import { toJobId } from '../../evaluations/jobs/jobs.ts'
import { parsePins } from '../../evaluations/jobs/pins.ts'
import { queueJob } from '../../evaluations/jobs/queue-job.ts'
import { parseGateRules } from '../../evaluations/jobs/stored-gate.ts'
import { evaluateSchema, findDatasetOfRepeatedRequest } from '../../evaluations/start/evaluate.ts'
import type { JobVersions } from '../../evaluations/start/resolve-pins.ts'
import { createJob, startOptions, type StartedJob } from '../../evaluations/start/start.ts'
import { datasets } from '../../imports/datasets.ts'
import { inImportTransaction } from '../../imports/import-queue.ts'
import { profiles } from '../../metrics/profiles.ts'
import type { Context } from '../../platform/context.ts'
import { findByIdempotencyKey } from '../../platform/database/idempotency.ts'
import { fingerprint } from '../../platform/fingerprint.ts'
import { newUuid } from '../../platform/ids.ts'
import { prompts } from '../../prompts/prompts.ts'
import { ensureProviders, requireProvider } from '../../providers/providers.ts'
import { fingerprintSettings } from '../../versions/secret-versions.ts'
import { addEntries, benchmarkFields, insertBenchmark } from './benchmarks.ts'
import { orNone, requireModelSent, requireRankable } from './matrix.ts'

const matrixSchema = evaluateSchema.omit({ agent: true, prompt: true }).extend({
  name: benchmarkFields.shape.name.optional(),
  rankBy: benchmarkFields.shape.rankBy.default('PASS_RATE'),
  agents: z.array(evaluateSchema.shape.agent).min(1),
  prompts: z.array(evaluateSchema.shape.prompt.unwrap()).default([]),
  models: z.array(matrixModelSchema).default([]),
})

type Matrix = z.output<typeof matrixSchema>

/** One combination. `place` names it in an error. */
type Cell = Pick<JobVersions, 'agent' | 'prompt'> & { model: string | undefined; place: string }

async function explainAt<Result>(place: string, work: () => Promise<Result>) {
  try {
    return await work()
  } catch (error) {
    throw error instanceof ForgeError ? new ForgeError(error.code, `${place}: ${error.message}`, error.details) : error
  }
}

/** Empty where the list has one entry, which sets no job apart. */
const nameEntry = (matrix: Matrix, list: 'agents' | 'prompts' | 'models', index: number, name = '') =>
  matrix[list].length > 1 ? [`${list}[${index}] (${truncate(name, 60)})`] : []

const formatPlace = (entries: string[]) => ['In the matrix', ...entries].join(', ')

/** A provider is a part of an agent version, so another's model needs a version of its own. */
async function ensureAgentFor(
  ctx: Context,
  project: Project,
  { own, given }: { own: JobVersions['agent']; given: Matrix['agents'][number] },
  { model, provider }: Partial<Matrix['models'][number]> = {},
) {
  if (provider === undefined) return own
  const current = agentSettings(own).provider
  if (current === undefined) {
    throw badInput(
      `The provider "${provider}" would never be called, because the agent ${given.name} has no provider for it to replace. Give the model's name alone.`,
      'models',
    )
  }
  const { id } = await requireProvider(ctx, project.id, provider)
  if (current === `provider:${id}`) return own
  return agents.ensureVersion(ctx, project, given.name, { ...given.version, provider, model })
}

async function ensureCells(ctx: Context, project: Project, matrix: Matrix) {
  const called = []
  for (const [index, given] of matrix.agents.entries()) {
    const ofAgent = nameEntry(matrix, 'agents', index, given.name)
    const own = await explainAt(formatPlace(ofAgent), () =>
      agents.ensureVersion(ctx, project, given.name, given.version),
    )
    for (const [position, wanted] of orNone(matrix.models).entries()) {
      const entries = [...ofAgent, ...nameEntry(matrix, 'models', position, wanted?.model)]
      const agent = await explainAt(formatPlace(entries), () => ensureAgentFor(ctx, project, { own, given }, wanted))
      called.push({ agent, model: wanted?.model, entries })
    }
  }
  const cells: Cell[] = []
  for (const [index, given] of orNone(matrix.prompts).entries()) {
    const ofPrompt = nameEntry(matrix, 'prompts', index, given?.name)
    const prompt =
      given &&
      (await explainAt(formatPlace(ofPrompt), () => prompts.ensureVersion(ctx, project, given.name, given.version)))
    for (const { entries, ...call } of called)
      cells.push({ ...call, prompt, place: formatPlace([...entries, ...ofPrompt]) })
  }
  return cells
}

type SharedVersions = Omit<JobVersions, 'agent' | 'prompt'>

async function createJobs(ctx: Context, cells: Cell[], shared: SharedVersions, given: z.output<typeof startOptions>) {
  const options = { ...given, matrixId: newUuid() }
  const places = new Map<string, string>()
  const jobs: StartedJob[] = []
  for (const { place, model, ...versions } of cells) {
    const subjects = { ...shared, ...versions }
    await explainAt(place, async () => {
      const job = await createJob(ctx, subjects, { ...options, model: model ?? options.model })
      if (model !== undefined) requireModelSent(job, subjects)
      const identity = fingerprintSettings({ ...parsePins(job).agent, ids: [job.agentId, job.promptVersionId] })
      const twin = places.get(identity)
      if (twin)
        throw badInput(
          `It is the same job as ${twin.replace('In the matrix, ', '')}. Remove one, or give it another name. To repeat a job, set trials.`,
        )
      places.set(identity, place)
      jobs.push(job)
      // An uploaded baseline is read once, and then has an id of its own.
      options.gate = parseGateRules(job)
    })
  }
  return jobs
}

function describeBenchmark(matrix: Matrix) {
  const varied = (['agents', 'models', 'prompts'] as const).filter((list) => matrix[list].length > 1)
  const isOneAgent = new Set(matrix.agents.map(({ name }) => name)).size === 1
  const axes = { agents: isOneAgent ? 'VERSION' : 'AGENT', models: 'MODEL', prompts: 'PROMPT' } as const
  const axis: BenchmarkAxis = axes[varied[0] ?? 'agents']
  const name = matrix.name ?? `${truncate(matrix.dataset.name, 60)}: ${formatList(varied) || 'one job'}`
  return { name, axis, rankBy: matrix.rankBy }
}

export async function evaluateMatrix(request: Context, input: unknown) {
  const [matrix, { idempotencyKey, ...options }] = [validate(matrixSchema, input), validate(startOptions, input)]
  const { dataset, profile } = matrix
  requireRankable([matrix.agents, matrix.prompts, matrix.models], options.gate)
  const imports = { project: matrix.project, version: dataset.version, baseline: options.gate.baseline }
  const { benchmark, jobs } = await inImportTransaction(request, imports, async (ctx) => {
    const project = await ensureProject(ctx, matrix.project)
    const { id: projectId, organizationId } = project
    const startedWith = (key: string) => ({ entries: { some: { benchmark: { idempotencyKey: key } } } })
    // In the order in which a single job locks them.
    const providers = await ensureProviders(ctx, project, matrix.providers)
    const items =
      (await findDatasetOfRepeatedRequest(ctx, projectId, matrix, startedWith)) ??
      (await datasets.ensureVersion(ctx, project, dataset.name, dataset.version))
    const cells = await ensureCells(ctx, project, matrix)
    const metrics = profile && (await profiles.ensureVersion(ctx, project, profile.name, profile.version))

    const fields = describeBenchmark(matrix)
    const ids = cells.map(({ agent, prompt, model }) => [agent.id, prompt?.id, model])
    const requestHash = fingerprint([ids, items.id, metrics?.id, fields, options])
    const identity = { projectId, idempotencyKey, requestHash }
    const earlier = await findByIdempotencyKey(ctx.db, ctx.db.benchmark, 'benchmark', identity)
    if (earlier) return { benchmark: earlier, jobs: [] }

    const created = await createJobs(ctx, cells, { providers, dataset: items, profile: metrics }, options)
    const inserted = await insertBenchmark(ctx, { organizationId, ...fields, ...identity })
    await addEntries(ctx, inserted, created.map(toJobId), { isOfMatrix: true })
    return { benchmark: inserted, jobs: created }
  })
  await Promise.all(jobs.map((job) => queueJob(request, job)))
  return { ...benchmark, replacedSecrets: [...new Set(jobs.flatMap((job) => job.replacedSecrets ?? []))] }
}
