import { withoutNulls } from '@broks-forge/sdk/schema/validation'
import { readDatasetVersion } from '../../imports/imports.graphql.ts'
import { builder, describedEnum } from '../../platform/graphql/builder.ts'
import { ProviderInput } from '../../providers/providers.graphql.ts'
import { NamedDataset, NamedProfile, parseGradingInput, parseJobOptionsInput } from '../jobs/actions.graphql.ts'
import { startRetryOrRescore } from './retry-and-rescore.ts'
import { GateInput } from '../jobs/gate-rules.graphql.ts'
import { EvaluationJob } from '../jobs/jobs.graphql.ts'
import { loadJob } from '../jobs/jobs.ts'

const Derivation = describedEnum('Derivation', 'What a job did with the runs of its source.', {
  RETRY_ERRORS: 'It called the agent again for the errored runs, and copied the others.',
  RESCORE: 'It graded the stored outputs again, without calling the agent.',
  REUSE: 'It took the answers to the requests that were the same, and called the agent for the rest.',
})

builder.prismaObjectFields(EvaluationJob, (t) => ({
  source: t.field({
    type: EvaluationJob,
    nullable: true,
    description: 'The job whose runs this one started from.',
    resolve: (job, _args, ctx) => (job.sourceId ? loadJob(ctx, job.sourceId) : null),
  }),
  derivation: t.expose('derivation', { type: Derivation, nullable: true }),
}))

builder.mutationFields((t) => {
  const args = { id: t.arg.id({ required: true }), idempotencyKey: t.arg.string() }
  return {
    retryErrors: t.field({
      type: EvaluationJob,
      description:
        "Starts a job with a completed one's pins and runs, and calls the agent again only where a run errored.",
      args,
      resolve: (_root, input, ctx) => startRetryOrRescore(ctx, input.id, 'RETRY_ERRORS', withoutNulls(input)),
    }),
    rescoreEvaluation: t.field({
      type: EvaluationJob,
      description: "Starts a job that grades a completed one's stored outputs, without calling the agent.",
      args: {
        ...args,
        profileVersionId: t.arg.id({ description: "The source's own by default, as after a judge's outage." }),
        profile: t.arg({
          type: NamedProfile,
          description: 'In place of an id: a profile by name, made if it does not exist.',
        }),
        dataset: t.arg({
          type: NamedDataset,
          description:
            'Corrected items. Each is graded in place of the same item of the job, if its request is unchanged.',
        }),
        regrade: t.arg.boolean({
          description:
            'Asks every judge and scorer again. Otherwise a grade is kept if its metric and all that it read are the same. A CODE metric needs a `version` for that.',
        }),
        providers: t.arg({ type: [ProviderInput] }),
        slices: t.arg.stringList({ description: "The source's own by default." }),
        gate: t.arg({ type: GateInput, description: "The source's own by default." }),
      },
      resolve: (_root, { profile, providers, dataset, ...input }, ctx) =>
        startRetryOrRescore(ctx, input.id, 'RESCORE', {
          ...parseJobOptionsInput(input),
          ...parseGradingInput({ profile, providers }),
          dataset: dataset ? { ...dataset, version: readDatasetVersion(dataset.version) } : undefined,
        }),
    }),
  }
})
