import { MAX_BENCHMARK_JOBS } from '@broks-forge/sdk/schema/matrix'
import { withoutNulls } from '@broks-forge/sdk/schema/validation'
import type { InputFieldBuilder } from '@pothos/core'
import { Prisma } from '../../../generated/prisma/client.ts'
import { Actor, loadActor } from '../../access/actors.graphql.ts'
import { Project, PROJECT_REFERENCE } from '../../access/organizations/projects.graphql.ts'
import { loadProject } from '../../access/organizations/projects.ts'
import { jobOptionFields, parseJobOptionsInput } from '../../evaluations/jobs/actions.graphql.ts'
import { EvaluationJob } from '../../evaluations/jobs/jobs.graphql.ts'
import { IntervalType } from '../../evaluations/summaries/summary.graphql.ts'
import { builder, describedEnum, type SchemaTypes } from '../../platform/graphql/builder.ts'
import { defineConnection, pageArgs } from '../../platform/graphql/connections.ts'
import { Node, registerNode } from '../../platform/graphql/nodes.ts'
import { pageNewestFirst } from '../../platform/graphql/paging.ts'
import { PinEnum } from '../comparison.graphql.ts'
import { Gate } from '../gate/gate.graphql.ts'
import { loadBenchmarkGate } from './benchmark-gate.ts'
import * as benchmarks from './benchmarks.ts'
import { loadLeaderboard, type LeaderboardEntry, type Leaderboard } from './leaderboard.ts'
import { startBenchmark } from './matrix.ts'

const Axis = describedEnum('BenchmarkAxis', "What a benchmark's jobs are meant to differ in.", {
  AGENT: 'The agent.',
  VERSION: 'The version of one agent.',
  PROMPT: 'The prompt.',
  MODEL: 'The model.',
  DATASET: 'The dataset.',
  PROFILE: 'The metrics.',
})

export const RankBy = describedEnum('RankBy', 'What entries are ranked by, each as a mean over items.', {
  PASS_RATE: 'The highest first.',
  SCORE: "The weighted mean of a run's scores, where an errored run has 0. The highest first.",
  COST: 'In US dollars. The lowest first.',
  LATENCY: 'In milliseconds. The lowest first.',
  TOKENS: 'Input and output together. The fewest first.',
})

const RankTest = describedEnum('RankTest', 'How an entry was told from those above it.', {
  PAIRED: 'Item by item.',
  UNPAIRED: 'By their means alone, because their items or metrics differ.',
})

const EntryType = builder.objectRef<LeaderboardEntry>('LeaderboardEntry').implement({
  description: 'One job of a benchmark.',
  fields(t) {
    const mean = (key: 'costUsd' | 'latencyMs' | 'tokens') =>
      t.exposeFloat(key, { nullable: true, description: 'The mean of an answered run. Null unless all report it.' })
    return {
      job: t.expose('job', { type: EvaluationJob }),
      label: t.exposeString('label', { description: 'What sets it apart from the other entries.' }),
      rank: t.exposeInt('rank', { nullable: true, description: 'Entries that cannot be told apart share one.' }),
      unranked: t.exposeString('unranked', { nullable: true, description: 'Why it has no rank.' }),
      test: t.expose('test', { type: RankTest, nullable: true, description: 'Null for the first entry.' }),
      value: t.exposeFloat('value', { nullable: true, description: 'Of what it is ranked by.' }),
      interval: t.expose('interval', { type: IntervalType, nullable: true }),
      passRate: t.exposeFloat('passRate', { nullable: true }),
      costUsd: mean('costUsd'),
      latencyMs: mean('latencyMs'),
      tokens: mean('tokens'),
      isOnCostFrontier: t.exposeBoolean('isOnCostFrontier', {
        description: 'No entry was seen to pass as often for less.',
      }),
      isOnLatencyFrontier: t.exposeBoolean('isOnLatencyFrontier', {
        description: 'No entry was seen to pass as often, sooner.',
      }),
    }
  },
})

const LeaderboardType = builder.objectRef<Leaderboard>('Leaderboard').implement({
  description: "A benchmark's jobs in order, derived on read.",
  fields: (t) => ({
    rankBy: t.expose('rankBy', { type: RankBy }),
    headline: t.exposeString('headline'),
    isUndecided: t.exposeBoolean('isUndecided', {
      description: 'An entry that could lead is not ranked, because its texts were erased or have expired.',
    }),
    hasWinner: t.exposeBoolean('hasWinner', {
      description: 'The first entry is shown to be better than every other: all are ranked, and none shares its rank.',
    }),
    alsoDiffersIn: t.expose('alsoDiffersIn', { type: [PinEnum], description: 'What varies beside the axis.' }),
    entries: t.expose('entries', {
      type: [EntryType],
      description: `The best first. At most ${MAX_BENCHMARK_JOBS}.`,
    }),
  }),
})

export const Benchmark = builder.prismaObject('Benchmark', {
  description: 'Jobs that differ along one axis.',
  interfaces: [Node],
  fields: (t) => ({
    id: t.id({ resolve: benchmarks.toBenchmarkId }),
    url: t.string({
      description: 'Its page in the web app.',
      resolve: (benchmark, _args, ctx) => `${ctx.baseUrl}/open/${benchmarks.toBenchmarkId(benchmark)}`,
    }),
    name: t.exposeString('name'),
    description: t.exposeString('description', { nullable: true }),
    axis: t.expose('axis', { type: Axis }),
    rankBy: t.expose('rankBy', { type: RankBy }),
    jobCount: t.int({ resolve: async ({ id }, _args, ctx) => (await benchmarks.loadBenchmarkJobs(ctx, id)).length }),
    jobs: t.field({
      type: [EvaluationJob],
      description: `Oldest first. At most ${MAX_BENCHMARK_JOBS}.`,
      resolve: ({ id }, _args, ctx) => benchmarks.loadBenchmarkJobs(ctx, id),
    }),
    leaderboard: t.field({
      type: LeaderboardType,
      args: { rankBy: t.arg({ type: RankBy, description: "The benchmark's own by default." }) },
      resolve: (benchmark, { rankBy }, ctx) => loadLeaderboard(ctx, benchmark, rankBy ?? undefined),
    }),
    gate: t.field({
      type: Gate,
      description: "Passes if every job's own gate does. It has a check for each job, and no rules of its own.",
      resolve: (benchmark, _args, ctx) => loadBenchmarkGate(ctx, benchmark),
    }),
    project: t.field({ type: Project, resolve: ({ projectId }, _args, ctx) => loadProject(ctx, projectId) }),
    revision: t.exposeInt('revision', { description: 'Send it with an edit. A stale one is a CONFLICT.' }),
    createdAt: t.expose('createdAt', { type: 'DateTime' }),
    createdBy: t.field({ type: Actor, resolve: ({ createdBy }, _args, ctx) => loadActor(ctx, createdBy) }),
  }),
})
const BenchmarkConnection = defineConnection(Benchmark)
registerNode('benchmark', Benchmark.name, benchmarks.findBenchmark)

builder.prismaObjectField(Project, 'benchmarks', (t) =>
  t.field({
    type: BenchmarkConnection,
    description: 'Newest first.',
    args: pageArgs(t.arg),
    resolve: ({ id }, args, ctx) => pageNewestFirst(ctx, args, 'Benchmark', Prisma.sql`"projectId" = ${id}::uuid`),
  }),
)

builder.queryField('benchmark', (t) =>
  t.field({
    type: Benchmark,
    nullable: true,
    description: "Null for a missing id and for another tenant's.",
    args: { id: t.arg.id({ required: true }) },
    resolve: (_root, { id }, ctx) => benchmarks.findBenchmark(ctx, id),
  }),
)

const newFields = (t: InputFieldBuilder<SchemaTypes, 'InputObject'>) => ({
  name: t.string({ required: true }),
  description: t.string(),
  rankBy: t.field({ type: RankBy, required: true, defaultValue: 'PASS_RATE' }),
})

const CreateInput = builder.inputType('CreateBenchmarkInput', {
  description: 'A benchmark of jobs that exist.',
  fields: (t) => ({
    ...newFields(t),
    project: t.id({ required: true, description: PROJECT_REFERENCE }),
    axis: t.field({ type: Axis, required: true }),
    jobIds: t.idList(),
    idempotencyKey: t.string({
      description: 'The same key with the same inputs gives the benchmark that it first made.',
    }),
  }),
})

const StartInput = builder.inputType('StartBenchmarkInput', {
  description: 'A job for every combination of these lists. The options hold for each job.',
  fields: (t) => ({
    ...newFields(t),
    axis: t.field({ type: Axis, description: 'By default, what the lists vary.' }),
    agentVersionIds: t.idList({ required: true }),
    datasetVersionIds: t.idList({ required: true }),
    promptVersionIds: t.idList(),
    profileVersionIds: t.idList(),
    models: t.stringList({ description: "Each overrides the agent version's model." }),
    ...jobOptionFields(t),
  }),
})

const UpdateInput = builder.inputType('UpdateBenchmarkInput', {
  description: 'What is left out stays as it is.',
  fields: (t) => ({
    revision: t.int({ required: true }),
    name: t.string(),
    description: t.string(),
    axis: t.field({ type: Axis }),
    rankBy: t.field({ type: RankBy }),
    addJobIds: t.idList(),
    removeJobIds: t.idList(),
  }),
})

builder.mutationFields((t) => {
  const id = t.arg.id({ required: true })
  return {
    createBenchmark: t.field({
      type: Benchmark,
      description: 'Groups jobs along an axis.',
      args: { input: t.arg({ type: CreateInput, required: true }) },
      resolve: (_root, { input }, ctx) => benchmarks.createBenchmark(ctx, input.project, withoutNulls(input)),
    }),
    startBenchmark: t.field({
      type: Benchmark,
      description: 'Starts a matrix of jobs, which fill a benchmark as they finish. If one is refused, none starts.',
      args: { input: t.arg({ type: StartInput, required: true }) },
      resolve: (_root, { input }, ctx) => startBenchmark(ctx, parseJobOptionsInput(input)),
    }),
    updateBenchmark: t.field({
      type: Benchmark,
      description: 'Edits a benchmark, or adds and removes jobs.',
      args: { id, input: t.arg({ type: UpdateInput, required: true }) },
      resolve: (_root, { input, ...args }, ctx) =>
        benchmarks.updateBenchmark(ctx, args.id, { ...withoutNulls(input), description: input.description }),
    }),
    deleteBenchmark: t.field({
      type: Benchmark,
      description: 'Its jobs stay. Needs ADMIN.',
      args: { id },
      resolve: (_root, args, ctx) => benchmarks.deleteBenchmark(ctx, args.id),
    }),
  }
})
