// Makes a job. Every mistake that can be known beforehand is refused here, before any call.
import * as z from 'zod'
import type { EvaluationJob, Prisma } from '../../generated/prisma/client.ts'
import { madeBy } from '../access/authorize.ts'
import { requireCallable } from '../access/targets.ts'
import { agentSettings } from '../agents/agents.ts'
import { protocolFor } from '../agents/protocols.ts'
import { datasetContent } from '../datasets/item.ts'
import { requireVariables } from '../datasets/items.ts'
import { defaultProfile, profileOf } from '../metrics/profiles.ts'
import { scorerFor } from '../metrics/scorers.ts'
import type { Context } from '../platform/context.ts'
import { inTransaction, lock } from '../platform/database.ts'
import { badInput, ForgeError } from '../platform/errors.ts'
import { fingerprint } from '../platform/fingerprint.ts'
import { newParentUuid } from '../platform/ids.ts'
import { placeholdersOf } from '../platform/template.ts'
import { count } from '../platform/text.ts'
import { text, validate } from '../platform/validation.ts'
import { templateOf } from '../prompts/prompts.ts'
import { promptTemplate } from '../prompts/render.ts'
import { requireInUse } from '../versions/artifacts.ts'
import { nounOf } from '../versions/kinds.ts'
import { requireVersion, type VersionWithArtifact } from '../versions/versions.ts'
import { planLanes } from './executor/lane-plan.ts'
import { jobOptions } from './job-schema.ts'
import { auditJob, visibleJobs } from './jobs.ts'
import type { Pins } from './pins.ts'
import { queueJob } from './queue-job.ts'

const MAX_RUNS = 10_000_000

export const startOptions = jobOptions.extend({
  model: text(200).trim().min(1).optional(),
  idempotencyKey: text(200).min(1).optional(),
})

interface Subjects {
  agent: VersionWithArtifact
  dataset: VersionWithArtifact
  prompt?: VersionWithArtifact | undefined
  profile?: VersionWithArtifact | undefined
}

async function checkTemplates({ db }: Context, { dataset, prompt }: Subjects, pins: Pins) {
  let inBody = protocolFor(pins.agent).placeholders
  if (prompt) {
    if (!inBody.some(({ name }) => name === 'input')) {
      throw badInput("The prompt would never be sent: the agent's body has no {{input}}, which stands for it.")
    }
    inBody = inBody.filter(({ name }) => name !== 'input')
    const inPrompt = placeholdersOf(promptTemplate(templateOf(prompt)))
    await requireVariables(db, dataset, inPrompt, { user: 'The prompt', withExpected: false })
  }
  await requireVariables(db, dataset, inBody, { user: "The agent's body", withExpected: false })
  for (const metric of pins.profile.metrics) {
    await requireVariables(db, dataset, scorerFor(metric).needs ?? [], {
      user: `The metric ${metric.label}`,
      withExpected: true,
    })
  }
}

async function earlierJob(ctx: Context, projectId: string, idempotencyKey: string, requestHash: string) {
  await lock(ctx.db, `job ${projectId} ${idempotencyKey}`)
  const where = { projectId, idempotencyKey }
  if ((await ctx.db.evaluationJob.count({ where })) === 0) return null
  const job = await ctx.db.evaluationJob.findFirst({ where: { ...visibleJobs(ctx), ...where, requestHash } })
  if (job) return job
  throw new ForgeError('CONFLICT', `The idempotency key "${idempotencyKey}" already started a job with other inputs.`)
}

/** Call it inside a transaction, and queue the job once that has committed. */
export async function createJob(
  ctx: Context,
  subjects: Subjects,
  options: z.output<typeof startOptions>,
): Promise<EvaluationJob> {
  const { agent, dataset, prompt, profile } = subjects
  const { organizationId, projectId } = agent.artifact
  const { model, ...settings } = options
  const versionIds = {
    agentVersionId: agent.id,
    datasetVersionId: dataset.id,
    promptVersionId: prompt?.id,
    profileVersionId: profile?.id,
  }
  const requestHash = fingerprint([versionIds, options])
  const earlier = options.idempotencyKey && (await earlierJob(ctx, projectId, options.idempotencyKey, requestHash))
  if (earlier) return earlier

  for (const { artifact } of [agent, dataset, prompt ?? [], profile ?? []].flat()) {
    if (artifact.projectId !== projectId)
      throw badInput(`The ${nounOf(artifact.kind)} is in another project than the agent.`)
    requireInUse(artifact)
  }
  const { itemCount, expectedCount } = datasetContent(dataset)
  const planned = itemCount * options.trials
  if (planned > MAX_RUNS)
    throw new ForgeError('TOO_LARGE', `A job may have at most ${count(MAX_RUNS)} runs, items times trials.`)

  const pins: Pins = {
    agent: { ...agentSettings(agent), ...(model && { model }) },
    profile: profile ? profileOf(profile) : defaultProfile(expectedCount > 0),
    profileId: profile?.artifactId,
  }
  await checkTemplates(ctx, subjects, pins)
  for (const { url } of [pins.agent, ...pins.profile.metrics.filter((metric) => metric.type === 'CUSTOM')]) {
    await requireCallable(ctx, organizationId, url)
  }

  const id = newParentUuid()
  const job = await ctx.db.evaluationJob.create({
    data: {
      id,
      organizationId,
      projectId,
      agentId: agent.artifactId,
      ...versionIds,
      ...settings,
      pins: pins as unknown as Prisma.InputJsonObject,
      planned,
      requestHash,
      correlationId: ctx.correlationId,
      ...madeBy(ctx),
    },
  })
  const lanes = planLanes(options.concurrency, planned).map((slots, number) => ({ jobId: id, number, slots }))
  await ctx.db.lane.createMany({ data: lanes })
  await auditJob(ctx, 'started', job)
  return job
}

const startSchema = startOptions.extend({
  agentVersionId: z.string(),
  datasetVersionId: z.string(),
  promptVersionId: z.string().optional(),
  profileVersionId: z.string().optional(),
})

export async function startEvaluation(request: Context, input: unknown) {
  const { agentVersionId, datasetVersionId, promptVersionId, profileVersionId, ...options } = validate(
    startSchema,
    input,
  )
  const job = await inTransaction(request, async (ctx) => {
    const subjects = {
      agent: await requireVersion(ctx, agentVersionId, 'MEMBER', 'AGENT'),
      dataset: await requireVersion(ctx, datasetVersionId, 'MEMBER', 'DATASET'),
      prompt:
        promptVersionId === undefined ? undefined : await requireVersion(ctx, promptVersionId, 'MEMBER', 'PROMPT'),
      profile:
        profileVersionId === undefined ? undefined : await requireVersion(ctx, profileVersionId, 'MEMBER', 'PROFILE'),
    }
    return createJob(ctx, subjects, options)
  })
  return queueJob(request, job)
}
