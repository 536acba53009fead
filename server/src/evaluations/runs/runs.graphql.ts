import { NOTHING_APPLIES } from '@broks-forge/sdk/score-wording'
import { DatasetItem, MAX_LENGTH_DESCRIPTION, clipForPreview } from '../../datasets/items/items.graphql.ts'
import { loadItem } from '../../datasets/items/items.ts'
import { MetricTypeEnum } from '../../metrics/profiles.graphql.ts'
import { scoreSource, type ListedScore } from '../../metrics/scores.ts'
import { builder, describedEnum } from '../../platform/graphql/builder.ts'
import { defineConnection, pageArgs } from '../../platform/graphql/connections.ts'
import type { Context } from '../../platform/context.ts'
import { Node, registerNode } from '../../platform/graphql/nodes.ts'
import type { ErrorClass } from '../../platform/network/failures.ts'
import { TRUNCATING_REASONS } from '../../providers/backends/finish-reason.ts'
import { parseFailedAttempts, type FailedAttempts } from './failed-attempts.ts'
import type { LatencyBucket } from '../reads/latency-histogram.ts'
import { EvaluationJob } from '../jobs/jobs.graphql.ts'
import { loadLiveHistogram } from '../progress/live-counts.ts'
import { findRun, listRunScores, listRuns, loadRunText, toUuidOfRunRow, type RunRow } from './runs.ts'
import { attemptFields, ErrorClassEnum } from '../summaries/summary.graphql.ts'
import { parsePins } from '../jobs/pins.ts'
import { CriterionType, loadCriteria } from './criteria.graphql.ts'

export const RunOutcome = describedEnum('RunOutcome', 'How a run counts.', {
  PASSED: 'The call succeeded and the profile is met.',
  FAILED: 'The call succeeded and the profile is not met.',
  ERRORED: 'The call failed for good.',
  UNSCORED: 'A metric that could change the outcome could not be computed, or none applies.',
})

const RunStatus = describedEnum(
  'RunStatus',
  "How a run's call ended. A run exists only once it has finished, so none is pending or running: the job's `progress` counts those.",
  {
    SUCCEEDED: 'The agent answered.',
    FAILED: 'It did not.',
  },
)

const RunOrder = describedEnum('RunOrder', 'How runs are sorted.', {
  DATASET: 'By item, then by trial.',
  SLOWEST: 'By latency, the longest first.',
})

const ScoreSource = describedEnum('ScoreSource', 'What gave a score.', {
  RULE: "One of Forge's own checks.",
  JUDGE: 'A model.',
  SCORER: 'A scorer of your own.',
})

export const Result = builder.objectRef<ListedScore>('Result').implement({
  description: 'The verdict of one metric or check on one run. One that does not apply gives none.',
  fields: (t) => ({
    metric: t.exposeString('metric', { description: "The metric's label, or the check's with its turn." }),
    turn: t.exposeInt('turn', { nullable: true, description: "For a turn's check: which turn, from 1." }),
    faultTurn: t.exposeInt('faultTurn', {
      nullable: true,
      description: 'For a metric of a whole conversation that failed on a tool call: the turn of that call, from 1.',
    }),
    type: t.expose('type', { type: MetricTypeEnum }),
    source: t.field({ type: ScoreSource, resolve: scoreSource }),
    passed: t.exposeBoolean('passed', { nullable: true, description: 'Null when it could not be computed.' }),
    score: t.exposeFloat('score', { nullable: true, description: 'From 0 to 1, where 1 is good.' }),
    detail: t.exposeString('detail', { nullable: true }),
    reused: t.boolean({
      description: "An earlier job's judge or scorer gave it, and none was asked again.",
      resolve: ({ reused = false }) => reused,
    }),
  }),
})

const FailedAttemptsType = builder.objectRef<FailedAttempts>('FailedAttempts').implement({
  description: "How many of a run's attempts failed in one way and were made again.",
  fields: (t) => attemptFields(t),
})

const loadRunItem = (ctx: Context, { job, sequence }: RunRow) =>
  loadItem(ctx, { versionId: job.datasetVersionId, sequence })

export const Run = builder.objectRef<RunRow>('Run').implement({
  description: 'One finished trial of one item.',
  interfaces: [Node],
  fields(t) {
    const args = { maxLength: t.arg.int({ description: MAX_LENGTH_DESCRIPTION }) }
    const text = (part: 'output' | 'reasoning' | 'toolCalls', description: string) =>
      t.string({
        nullable: true,
        description,
        args,
        resolve: (run, { maxLength }, ctx) => loadRunText(ctx, run, part, maxLength),
      })
    return {
      id: t.id({ resolve: (run) => `run:${toUuidOfRunRow(run)}` }),
      job: t.expose('job', { type: EvaluationJob }),
      item: t.field({ type: DatasetItem, resolve: (run, _args, ctx) => loadRunItem(ctx, run) }),
      sequence: t.exposeInt('sequence', { description: "Its item's place in the dataset, from 1." }),
      trial: t.exposeInt('trial', { description: 'From 1.' }),
      outcome: t.expose('outcome', { type: RunOutcome }),
      status: t.field({ type: RunStatus, resolve: ({ outcome }) => (outcome === 'ERRORED' ? 'FAILED' : 'SUCCEEDED') }),
      input: t.string({
        nullable: true,
        description: "What the agent received as `{{input}}`: the rendered prompt, else the item's input.",
        args,
        resolve: async (run, { maxLength }, ctx) =>
          (await loadRunText(ctx, run, 'prompt', maxLength)) ??
          clipForPreview((await loadRunItem(ctx, run)).input, maxLength),
      }),
      output: text('output', 'The answer, which is what the metrics graded.'),
      reasoning: text('reasoning', 'Kept apart from the answer, and not graded.'),
      toolCalls: text(
        'toolCalls',
        'A list of `{name, arguments}`, as JSON text. Null where the reply does not show whether a tool was called.',
      ),
      results: t.field({ type: [Result], resolve: listRunScores }),
      criteria: t.field({
        type: [CriterionType],
        description: 'Of the metrics and checks whose scores can lie between 0 and 1.',
        resolve: ({ job, sequence }, _args, ctx) => loadCriteria(ctx, parsePins(job).profile, job, sequence),
      }),
      unscoredReason: t.string({
        nullable: true,
        description: 'Why it is UNSCORED. Null for any other outcome.',
        resolve(run) {
          if (run.outcome !== 'UNSCORED') return null
          const result = listRunScores(run).find(({ passed }) => passed === null)
          return result ? `${result.metric}: ${result.detail}` : NOTHING_APPLIES
        },
      }),
      error: t.exposeString('error', { nullable: true }),
      errorClass: t.field({
        type: ErrorClassEnum,
        nullable: true,
        resolve: (run) => run.errorClass as ErrorClass | null,
      }),
      httpStatus: t.exposeInt('httpStatus', { nullable: true }),
      attempts: t.exposeInt('attempts', { description: 'Calls made, those refused with 429 included.' }),
      failedAttempts: t.field({
        type: [FailedAttemptsType],
        nullable: true,
        description:
          "Those that were made again: an errored run's last is its `error`. Null where they were not recorded.",
        resolve: (run) => parseFailedAttempts(run.job, run),
      }),
      finishReason: t.exposeString('finishReason', { nullable: true }),
      truncated: t.boolean({ resolve: ({ finishReason }) => TRUNCATING_REASONS.includes(finishReason ?? '') }),
      latencyMs: t.exposeFloat('latencyMs', {
        nullable: true,
        description: 'Of the last attempt. Null if Forge, or other calls to the same code, held it up.',
      }),
      firstTokenMs: t.exposeFloat('firstTokenMs', { nullable: true, description: 'For a streamed reply.' }),
      inputTokens: t.exposeInt('inputTokens', { nullable: true, description: 'Cached tokens included.' }),
      outputTokens: t.exposeInt('outputTokens', { nullable: true, description: 'Reasoning tokens included.' }),
      cachedTokens: t.exposeInt('cachedTokens', { nullable: true }),
      reasoningTokens: t.exposeInt('reasoningTokens', { nullable: true }),
      costUsd: t.float({ nullable: true, resolve: ({ costUsd }) => (costUsd === null ? null : Number(costUsd)) }),
      judgeCostUsd: t.float({
        nullable: true,
        resolve: ({ judgeCostUsd }) => (judgeCostUsd === null ? null : Number(judgeCostUsd)),
      }),
      simulatorCostUsd: t.float({
        nullable: true,
        resolve: ({ simulatorCostUsd }) => (simulatorCostUsd === null ? null : Number(simulatorCostUsd)),
      }),
      traceId: t.string({
        description: 'As sent in `traceparent`.',
        resolve: (run) => (run.reusedFrom ?? toUuidOfRunRow(run)).replaceAll('-', ''),
      }),
      completedAt: t.expose('completedAt', { type: 'DateTime' }),
    }
  },
})
const RunConnection = defineConnection(Run)
registerNode('run', 'Run', findRun)

builder.prismaObjectField(EvaluationJob, 'runs', (t) =>
  t.field({
    type: RunConnection,
    description: 'Finished runs.',
    args: {
      ...pageArgs(t.arg),
      skip: t.arg.int({ description: 'Starts this many runs further on, for a table that is scrolled to any place.' }),
      order: t.arg({ type: RunOrder, defaultValue: 'DATASET' }),
      outcomes: t.arg({ type: [RunOutcome] }),
      failedMetric: t.arg.string({ description: "A metric's label." }),
      errorClass: t.arg({ type: ErrorClassEnum }),
      skipRepeats: t.arg.boolean({ description: 'Leaves out a run if an earlier trial of its item had its outcome.' }),
      flaky: t.arg.boolean({ description: 'Runs of items that passed some trials and not others.' }),
      search: t.arg.string({
        description: 'Text in the input, expected value, output, error or tool calls, in any turn.',
      }),
    },
    resolve: (job, args, ctx) => listRuns(ctx, job, args),
  }),
)

const LatencyBucketType = builder.objectRef<LatencyBucket>('LatencyBucket').implement({
  description: 'The calls whose latency was from `fromMs` up to `toMs`.',
  fields: (t) => ({ fromMs: t.exposeFloat('fromMs'), toMs: t.exposeFloat('toMs'), count: t.exposeInt('count') }),
})

builder.prismaObjectField(EvaluationJob, 'latencyHistogram', (t) =>
  t.field({
    type: [LatencyBucketType],
    description: 'Of the calls that succeeded. There are eight buckets for each doubling, and empty ones are included.',
    resolve: (job, _args, ctx) => loadLiveHistogram(ctx, job),
  }),
)
