import { jobOptionFields, parseJobOptionsInput } from '../evaluations/jobs/actions.graphql.ts'
import { EvaluationJob } from '../evaluations/jobs/jobs.graphql.ts'
import { builder } from '../platform/graphql/builder.ts'
import { startTemplate } from './start-template.ts'
import { TemplateKey } from './templates.graphql.ts'

const StartTemplateInput = builder.inputType('StartTemplateInput', {
  description:
    "A job that runs a template of the gallery. Its floor is the template's by default. A provider that it does not need is ignored.",
  fields: (t) => ({
    template: t.field({ type: TemplateKey, required: true }),
    agentVersionId: t.id({ required: true }),
    judge: t.id({ description: 'The name or id of a provider, where the template `needsJudge`.' }),
    judgeModel: t.string({ description: "The provider's default if left out." }),
    embedder: t.id({ description: 'The name or id of a provider, where the template `needsEmbedder`.' }),
    embedderModel: t.string({ description: 'Required with `embedder`.' }),
    ...jobOptionFields(t),
  }),
})

builder.mutationField('startTemplate', (t) =>
  t.field({
    type: EvaluationJob,
    description:
      "Copies a template's prompt, dataset and profile into the agent's project, unless they are there, and starts a " +
      'job. If anything is refused, nothing is stored.',
    args: { input: t.arg({ type: StartTemplateInput, required: true }) },
    resolve: (_root, { input }, ctx) => startTemplate(ctx, parseJobOptionsInput(input)),
  }),
)
