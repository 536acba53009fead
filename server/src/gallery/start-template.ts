import { text, validate } from '@broks-forge/sdk/schema/validation'
import * as z from 'zod'
import { inImportTransaction } from '../imports/import-queue.ts'
import { queueJob } from '../evaluations/jobs/queue-job.ts'
import { createJob, startOptions } from '../evaluations/start/start.ts'
import type { Context } from '../platform/context.ts'
import { takeAdvisoryLock } from '../platform/database/database.ts'
import { requireVersion } from '../versions/versions.ts'
import { requireTemplate } from './catalog.ts'
import { ensureCopy } from './copies.ts'
import { bindMetrics } from './graders.ts'
import { NO_PROMPT, PROVENANCE, toDatasetInput } from './template.ts'

const choice = text(200).trim().min(1).optional()

const choicesSchema = z.object({
  template: z.string(),
  agentVersionId: z.string(),
  judge: choice,
  judgeModel: choice,
  embedder: choice,
  embedderModel: choice,
})

export async function startTemplate(request: Context, input: unknown) {
  const [choices, options] = [validate(choicesSchema, input), validate(startOptions, input)]
  const template = requireTemplate(choices.template)
  const gate = { ...options.gate, minPassRate: options.gate.minPassRate ?? template.minPassRate }

  const job = await inImportTransaction(request, { baseline: gate.baseline }, async (ctx) => {
    const agent = await requireVersion(ctx, choices.agentVersionId, 'MEMBER', 'AGENT')
    const { projectId } = agent.artifact
    const { metrics, credits } = await bindMetrics(ctx, projectId, template, choices)
    await takeAdvisoryLock(ctx.db, `gallery ${projectId} ${template.key}`)
    const copy = ensureCopy.bind(null, ctx, projectId, template)
    const subjects = {
      agent,
      dataset: await copy({ kind: 'DATASET', content: toDatasetInput(template), remarks: [PROVENANCE] }),
      prompt:
        template.prompt === NO_PROMPT
          ? undefined
          : await copy({ kind: 'PROMPT', content: { template: template.prompt }, remarks: [] }),
      profile: await copy({ kind: 'PROFILE', content: { metrics }, remarks: credits }),
    }
    return createJob(ctx, subjects, { ...options, gate })
  })
  return queueJob(request, job)
}
