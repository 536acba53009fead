import { withoutNulls } from '@broks-forge/sdk/schema/validation'
import { builder } from '../../platform/graphql/builder.ts'
import { describeTextLoss } from '../../platform/erased.ts'
import { loadBaselineDepth } from '../baselines/baseline-depth.ts'
import { EvaluationJob } from '../jobs/jobs.graphql.ts'
import { loadJob } from '../jobs/jobs.ts'
import { hasAllRuns } from '../jobs/pins.ts'
import { findLaterCaller, topUpEvaluation } from './top-up.ts'

const BaselineDepth = builder.objectRef<Awaited<ReturnType<typeof loadBaselineDepth>>>('BaselineDepth').implement({
  description: 'How well a job is measured, with the jobs that add to it once it is promoted.',
  fields: (t) => ({
    trials: t.exposeInt('trials', { description: 'Of each item, in all of them.' }),
    pooledJobs: t.expose('pooledJobs', {
      type: [EvaluationJob],
      description: 'Earlier jobs of the same build, and top-ups.',
    }),
    mayServeOtherBuild: t.boolean({
      description: "A later job has called the agent's URL, so a top-up needs `isSameBuild`.",
      resolve: async ({ job }, _args, ctx) => (await findLaterCaller(ctx, job)) !== undefined,
    }),
    warning: t.exposeString('warning', { nullable: true, description: 'Null unless it needs a top-up.' }),
  }),
})

builder.prismaObjectFields(EvaluationJob, (t) => ({
  topsUp: t.field({
    type: EvaluationJob,
    nullable: true,
    description: 'The job to which this one was run to add trials.',
    resolve: (job, _args, ctx) => (job.topsUpId ? loadJob(ctx, job.topsUpId) : null),
  }),
  asBaseline: t.field({
    type: BaselineDepth,
    nullable: true,
    description: 'Null for a job that cannot be a baseline.',
    resolve: (job, _args, ctx) => (hasAllRuns(job) && !describeTextLoss(job) ? loadBaselineDepth(ctx, job) : null),
  }),
}))

builder.mutationField('topUpEvaluation', (t) =>
  t.field({
    type: EvaluationJob,
    description: "Starts a job that runs a completed one's build again, until their trials add up to a sound baseline.",
    args: {
      id: t.arg.id({ required: true }),
      isSameBuild: t.arg.boolean({
        description: "Confirms that the agent's URL serves that build. Needed if a later job has called the URL.",
      }),
      idempotencyKey: t.arg.string(),
    },
    resolve: (_root, args, ctx) => topUpEvaluation(ctx, args.id, withoutNulls(args)),
  }),
)
