// What `forge eval` does: brings a project in line with a description and starts a job, in one transaction.
import { agentVersionInputSchema } from '@broks-forge/sdk/schema/agent'
import { datasetVersionSchema } from '@broks-forge/sdk/schema/dataset'
import { profileVersionSchema } from '@broks-forge/sdk/schema/metric'
import { promptVersionSchema } from '@broks-forge/sdk/schema/prompt'
import { providerSchema } from '@broks-forge/sdk/schema/provider'
import { name, text, validate } from '@broks-forge/sdk/schema/validation'
import * as z from 'zod'
import type { Prisma } from '../../../generated/prisma/client.ts'
import { ensureProject } from '../../access/organizations/projects.ts'
import { agents } from '../../agents/agents.ts'
import { datasets } from '../../imports/datasets.ts'
import { inImportTransaction } from '../../imports/import-queue.ts'
import { profiles } from '../../metrics/profiles.ts'
import type { Context } from '../../platform/context.ts'
import { parseUuid } from '../../platform/ids.ts'
import { prompts } from '../../prompts/prompts.ts'
import { ensureProviders } from '../../providers/providers.ts'
import { visibleJobs } from '../jobs/jobs.ts'
import { queueJob } from '../jobs/queue-job.ts'
import { createJob, startOptions } from './start.ts'

export const evaluateSchema = startOptions.extend({
  project: text(250).trim().min(1),
  agent: z.object({ name, version: agentVersionInputSchema }),
  dataset: z.object({ name, version: datasetVersionSchema }),
  providers: z.array(providerSchema).max(20).default([]),
  prompt: z.object({ name, version: promptVersionSchema }).optional(),
  profile: z.object({ name, version: profileVersionSchema }).optional(),
})

type Input = z.output<typeof evaluateSchema>

/**
 * A request that is sent again after a lost reply names an upload that its first attempt used up. `startedWith` says how
 * to find a job by the request's key.
 */
export async function findDatasetOfRepeatedRequest(
  ctx: Context,
  projectId: string,
  { idempotencyKey, dataset }: Pick<Input, 'idempotencyKey' | 'dataset'>,
  startedWith = (key: string): Prisma.EvaluationJobWhereInput => ({ idempotencyKey: key }),
) {
  const uploadId = parseUuid('upload', dataset.version.uploadId ?? '')
  if (!idempotencyKey || !uploadId || (await ctx.db.upload.count({ where: { id: uploadId } }))) return null
  const where = { ...visibleJobs(ctx), projectId, ...startedWith(idempotencyKey) }
  return ctx.db.evaluationJob.findFirst({ where }).datasetVersion({ include: { artifact: true } })
}

export async function evaluate(request: Context, input: unknown) {
  const given = validate(evaluateSchema, input)
  const { project: reference, agent, dataset, prompt, profile, providers, ...options } = given
  const imports = { project: reference, version: dataset.version, baseline: options.gate.baseline }
  const job = await inImportTransaction(request, imports, async (ctx) => {
    const project = await ensureProject(ctx, reference)
    const subjects = {
      providers: await ensureProviders(ctx, project, providers),
      dataset:
        (await findDatasetOfRepeatedRequest(ctx, project.id, given)) ??
        (await datasets.ensureVersion(ctx, project, dataset.name, dataset.version)),
      agent: await agents.ensureVersion(ctx, project, agent.name, agent.version),
      prompt: prompt && (await prompts.ensureVersion(ctx, project, prompt.name, prompt.version)),
      profile: profile && (await profiles.ensureVersion(ctx, project, profile.name, profile.version)),
    }
    return createJob(ctx, subjects, options)
  })
  return queueJob(request, job)
}
