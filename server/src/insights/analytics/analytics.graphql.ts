import { withoutNulls } from '@broks-forge/sdk/schema/validation'
import type { ObjectFieldBuilder } from '@pothos/core'
import { Project } from '../../access/organizations/projects.graphql.ts'
import { passRate, countFinishedRuns } from '../../evaluations/summaries/rates.ts'
import { IntervalType } from '../../evaluations/summaries/summary.graphql.ts'
import { builder, describedEnum, type SchemaTypes } from '../../platform/graphql/builder.ts'
import { defineConnection, pageArgs } from '../../platform/graphql/connections.ts'
import { createAnalytics, type Analytics, type AnalyticsDay, type AnalyticsGroup } from './analytics.ts'
import { DEFAULT_DAYS, MAX_DAYS } from './day-window.ts'
import { meanLatencyMs, pooledInterval, type JobTotals } from './job-totals.ts'

const AnalyticsGrouping = describedEnum('AnalyticsGrouping', 'What to group jobs by.', {
  AGENT: 'The agent, over all its versions.',
  MODEL: "The model that the job pinned for its agent, and not a judge's.",
  PROVIDER: "The provider that stands behind the agent, and not a judge's.",
})

const Figures = builder.interfaceRef<JobTotals>('AnalyticsFigures').implement({
  description:
    'Sums over jobs. A run counts once, in the job that made its call. Counts of runs are Floats, because they can pass the 32 bits of an Int.',
  fields: (t) => ({
    jobs: t.exposeInt('jobs', { description: 'Of any status, retries and re-scores included.' }),
    activeJobs: t.exposeInt('activeJobs', {
      description: 'Pending or running. Until they end, they add only to `jobs` and `spentUsd`.',
    }),
    runs: t.float({
      description:
        'Without the answers that a job copied or reused, and the runs of a part, whose cost and tokens do count.',
      resolve: countFinishedRuns,
    }),
    passed: t.exposeFloat('passed'),
    failed: t.exposeFloat('failed'),
    errored: t.exposeFloat('errored', { description: 'The call failed for good.' }),
    unscored: t.exposeFloat('unscored', { description: 'A metric could not be computed.' }),
    passRate: t.float({
      nullable: true,
      description: 'passed ÷ (passed + failed + errored). Null when nothing was scored.',
      resolve: passRate,
    }),
    passRateInterval: t.field({
      type: IntervalType,
      nullable: true,
      description:
        "Wilson's interval, assuming that the jobs repeat each other's items. More jobs do not narrow it; larger ones do.",
      resolve: pooledInterval,
    }),
    meanLatencyMs: t.float({
      nullable: true,
      description: "Over the calls that succeeded, each with the same weight. A retry's calls are left out.",
      resolve: meanLatencyMs,
    }),
    runsWithLatency: t.exposeFloat('runsWithLatency', { description: 'The runs that `meanLatencyMs` covers.' }),
    inputTokens: t.exposeFloat('inputTokens', { nullable: true }),
    outputTokens: t.exposeFloat('outputTokens', { nullable: true }),
    runsWithTokens: t.exposeFloat('runsWithTokens', { description: 'The runs that the token sums cover.' }),
    costUsd: t.exposeFloat('costUsd', { nullable: true, description: "Of the agents' calls." }),
    runsWithCost: t.exposeFloat('runsWithCost', { description: 'The runs that `costUsd` covers.' }),
    simulatorCostUsd: t.exposeFloat('simulatorCostUsd', {
      nullable: true,
      description: 'Of the models that played users.',
    }),
    judgeCostUsd: t.exposeFloat('judgeCostUsd', {
      nullable: true,
      description: 'Of judges and embeddings. It is no part of `costUsd`.',
    }),
    spentUsd: t.exposeFloat('spentUsd', {
      nullable: true,
      description:
        'All that is known to have been paid: `costUsd`, `judgeCostUsd`, `simulatorCostUsd`, and what active jobs and unfinished retries have spent.',
    }),
  }),
})

const Totals = builder.objectRef<JobTotals>('AnalyticsTotals').implement({
  description: 'The figures of a whole window.',
  interfaces: [Figures],
})

const DayType = builder.objectRef<AnalyticsDay>('AnalyticsDay').implement({
  description: "The figures of one day. A job's day is that of its completion, or else of its creation.",
  interfaces: [Figures],
  fields: (t) => ({ date: t.exposeString('date', { description: 'Such as `2027-01-31`.' }) }),
})

const daysField = <Parent extends Pick<AnalyticsGroup, 'days'>>(t: ObjectFieldBuilder<SchemaTypes, Parent>) =>
  t.field({
    type: [DayType],
    description: 'Every day of the window, oldest first, those without a job included.',
    resolve: (parent) => parent.days(),
  })

const GroupType = builder.objectRef<AnalyticsGroup>('AnalyticsGroup').implement({
  description: 'The jobs of one agent, model or provider.',
  fields: (t) => ({
    key: t.exposeString('key', {
      nullable: true,
      description: "The agent's or provider's id, or the model. Null for the jobs that have no model or no provider.",
    }),
    name: t.exposeString('name', { nullable: true }),
    isDeleted: t.exposeBoolean('isDeleted', { description: "A deleted agent's jobs still count." }),
    totals: t.expose('totals', { type: Totals }),
    days: daysField(t),
  }),
})
const GroupConnection = defineConnection(GroupType)

const AnalyticsType = builder.objectRef<Analytics>('Analytics').implement({
  description: 'What the jobs that the caller may see did over a window of days.',
  fields: (t) => ({
    from: t.string({ description: 'The first day.', resolve: ({ window }) => window.from }),
    to: t.string({ description: 'The last day.', resolve: ({ window }) => window.to }),
    timeZone: t.string({ resolve: ({ window }) => window.timeZone }),
    totals: t.field({ type: Totals, resolve: (analytics) => analytics.totals() }),
    days: daysField(t),
    groups: t.field({
      type: GroupConnection,
      description: 'Most runs first.',
      args: { by: t.arg({ type: AnalyticsGrouping, required: true }), ...pageArgs(t.arg) },
      resolve: (analytics, { by, ...page }) => analytics.groups(by, page),
    }),
  }),
})

builder.prismaObjectField(Project, 'analytics', (t) =>
  t.field({
    type: AnalyticsType,
    description: `Over at most ${MAX_DAYS} days. Give up to two of \`days\`, \`from\` and \`to\`. By default it is the ${DEFAULT_DAYS} days that end today.`,
    args: {
      days: t.arg.int(),
      from: t.arg.string({ description: 'The first day, such as `2027-01-01`.' }),
      to: t.arg.string({ description: 'The last day, which is included.' }),
      timeZone: t.arg.string({ defaultValue: 'UTC', description: 'An IANA name. It decides where a day begins.' }),
    },
    resolve: ({ id }, args, ctx) => createAnalytics(ctx, id, withoutNulls(args), new Date()),
  }),
)
