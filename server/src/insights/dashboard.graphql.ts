import { badInput } from '@broks-forge/sdk/errors'
import { Project } from '../access/organizations/projects.graphql.ts'
import { EvaluationJob, EvaluationJobConnection } from '../evaluations/jobs/jobs.graphql.ts'
import { loadJob } from '../evaluations/jobs/jobs.ts'
import { builder } from '../platform/graphql/builder.ts'
import { defineConnection, pageArgs, pagedList } from '../platform/graphql/connections.ts'
import { loadAttention, loadRegressionsSince, type Attention, type Concern } from '../record/states/attention.ts'
import { Reference, StateEnum } from '../record/vocabulary.graphql.ts'
import { pageJobIds } from '../evaluations/jobs/job-lists.ts'
import { DAY_MS, MAX_DAYS } from './analytics/day-window.ts'

const ConcernConnection = defineConnection(
  builder.objectRef<Concern>('Concern').implement({
    description: 'Something that needs attention.',
    fields: (t) => ({
      state: t.expose('state', { type: StateEnum }),
      subject: t.field({ type: Reference, resolve: (concern) => concern }),
      reason: t.exposeString('reason'),
      job: t.field({
        type: EvaluationJob,
        nullable: true,
        description: 'The one that shows it.',
        resolve: ({ job }, _args, ctx) => job && loadJob(ctx, job.id),
      }),
      at: t.expose('at', { type: 'DateTime' }),
    }),
  }),
)

const AttentionType = builder.objectRef<Attention>('Attention').implement({
  description: "How a project's agents stand.",
  fields: (t) => ({
    state: t.expose('state', {
      type: StateEnum,
      description: 'The gravest of its concerns. UNKNOWN without an agent.',
    }),
    headline: t.exposeString('headline'),
    concerns: pagedList(t, ConcernConnection, 'The gravest first, then the newest.', ({ concerns }) => concerns),
  }),
})

builder.prismaObjectFields(Project, (t) => ({
  attention: t.field({ type: AttentionType, resolve: ({ id }, _args, ctx) => loadAttention(ctx, id) }),
  regressions: t.field({
    type: EvaluationJobConnection,
    description: "Recent jobs that regressed against their gate's baseline, newest first.",
    args: {
      ...pageArgs(t.arg),
      days: t.arg.int({ required: true, defaultValue: 14, description: `At most ${MAX_DAYS}.` }),
    },
    async resolve({ id }, { days, ...page }, ctx) {
      if (days < 1 || days > MAX_DAYS) throw badInput(`days must be from 1 to ${MAX_DAYS}.`, 'days')
      return pageJobIds(ctx, page, await loadRegressionsSince(ctx, id, new Date(Date.now() - days * DAY_MS)))
    },
  }),
}))
