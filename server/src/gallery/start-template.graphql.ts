import { GateInput, readOptions } from '../evaluations/actions.graphql.ts'
import { jobOptions } from '../evaluations/job-schema.ts'
import { EvaluationJob } from '../evaluations/jobs.graphql.ts'
import { builder } from '../platform/builder.ts'
import { startTemplate } from './start-template.ts'
import { TemplateKey } from './templates.graphql.ts'

const StartTemplateInput = builder.inputType('StartTemplateInput', {
  description: 'A job that runs a template of the gallery. A provider that the template does not need is ignored.',
  fields(t) {
    const defaults = jobOptions.parse({})
    const whole = (key: 'concurrency' | 'trials' | 'retries' | 'timeoutMs') =>
      t.int({ defaultValue: defaults[key], description: jobOptions.shape[key].description })
    return {
      template: t.field({ type: TemplateKey, required: true }),
      agentVersionId: t.id({ required: true }),
      judge: t.id({ description: 'The name or id of a provider, where the template `needsJudge`.' }),
      judgeModel: t.string({ description: "The provider's default if left out." }),
      embedder: t.id({ description: 'The name or id of a provider, where the template `needsEmbedder`.' }),
      embedderModel: t.string({ description: 'Required with `embedder`.' }),
      concurrency: whole('concurrency'),
      trials: whole('trials'),
      retries: whole('retries'),
      timeoutMs: whole('timeoutMs'),
      maxCostUsd: t.float({ description: jobOptions.shape.maxCostUsd.description }),
      model: t.string({ description: "Overrides the agent version's model." }),
      gate: t.field({ type: GateInput, description: "Without a floor, it has the template's." }),
      idempotencyKey: t.string({
        description: 'The same key with the same inputs gives the job that it first started.',
      }),
    }
  },
})

builder.mutationField('startTemplate', (t) =>
  t.field({
    type: EvaluationJob,
    description:
      "Copies a template's prompt, dataset and profile into the agent's project, unless they are there, and starts a " +
      'job. If anything is refused, nothing is stored.',
    args: { input: t.arg({ type: StartTemplateInput, required: true }) },
    resolve: (_root, { input }, ctx) => startTemplate(ctx, readOptions(input)),
  }),
)
