import type { ObjectFieldBuilder } from '@pothos/core'
import type { EvaluationJob } from '../../../generated/prisma/client.ts'
import { MetricTypeEnum } from '../../metrics/profiles.graphql.ts'
import { builder, describedEnum, type SchemaTypes } from '../../platform/graphql/builder.ts'
import { computeEveryTrialRate, computePassAtK, computePassHatK } from '../../statistics/pass-k.ts'
import { wilsonInterval, type Interval } from '../../statistics/wilson.ts'
import { ERROR_CLASSES } from '../../platform/network/failures.ts'
import {
  ATTEMPT_CAUSES,
  ATTEMPT_TARGETS,
  type FailedAttempts,
  type FailedAttemptTotal,
} from '../runs/failed-attempts.ts'
import { passRate, passRateInterval, passRateRange, countFinishedRuns, type OutcomeCounts } from './rates.ts'
import { countRunsWithLatency, type Latency, type MetricSummary, type Summary, type TrialSummary } from './summary.ts'

export const IntervalType = builder.objectRef<Interval>('Interval').implement({
  description: 'A 95% confidence interval.',
  fields: (t) => ({ low: t.exposeFloat('low'), high: t.exposeFloat('high') }),
})

const RateRange = builder.objectRef<Interval>('RateRange').implement({
  description: 'The least and the most that a rate could be.',
  fields: (t) => ({ low: t.exposeFloat('low'), high: t.exposeFloat('high') }),
})

export const ErrorClassEnum = describedEnum('ErrorClass', 'Why a call failed for good.', ERROR_CLASSES)

export const countFields = <Parent extends OutcomeCounts>(t: ObjectFieldBuilder<SchemaTypes, Parent>) => ({
  passed: t.int({ resolve: ({ passed }) => passed }),
  failed: t.int({ resolve: ({ failed }) => failed }),
  errored: t.int({ description: 'The call failed for good.', resolve: ({ errored }) => errored }),
  unscored: t.int({ description: 'A metric could not be computed.', resolve: ({ unscored }) => unscored }),
})

export const rateFields = <Parent extends OutcomeCounts & { scoredItems: number }>(
  t: ObjectFieldBuilder<SchemaTypes, Parent>,
) => ({
  ...countFields(t),
  passRate: t.float({
    nullable: true,
    description: 'passed ÷ (passed + failed + errored). Null when nothing was scored.',
    resolve: (counts) => passRate(counts),
  }),
  passRateRange: t.field({
    type: RateRange,
    nullable: true,
    description: 'The pass rate if every unscored run had failed, and if every one had passed. Null if there is none.',
    resolve: (counts) => passRateRange(counts),
  }),
  passRateInterval: t.field({
    type: IntervalType,
    nullable: true,
    description: "Wilson's interval. With several trials its sample size is the number of items.",
    resolve: (counts) => passRateInterval(counts, counts.scoredItems),
  }),
})

const MetricSummaryType = builder.objectRef<MetricSummary>('MetricSummary').implement({
  description: 'The results over a job of one metric, or of the checks that share a label.',
  fields: (t) => ({
    label: t.exposeString('label'),
    type: t.expose('type', { type: MetricTypeEnum }),
    ...rateFields(t),
    notApplicable: t.int({
      description: 'The runs of items that it does not apply to. They are in none of its other counts.',
      resolve: ({ notApplicable = 0 }) => notApplicable,
    }),
    meanScore: t.exposeFloat('meanScore', { nullable: true, description: 'Over the runs that it scored.' }),
  }),
})

const ErrorCount = builder.objectRef<Summary['errors'][number]>('ErrorCount').implement({
  description: 'How many runs errored in one way.',
  fields: (t) => ({ errorClass: t.expose('errorClass', { type: ErrorClassEnum }), count: t.exposeInt('count') }),
})

const AttemptCause = describedEnum('AttemptCause', 'Why an attempt failed.', ATTEMPT_CAUSES)
const AttemptTarget = describedEnum('AttemptTarget', 'What an attempt called.', ATTEMPT_TARGETS)

export const attemptFields = <Parent extends FailedAttempts>(t: ObjectFieldBuilder<SchemaTypes, Parent>) => ({
  target: t.field({ type: AttemptTarget, resolve: ({ target }) => target }),
  providerId: t.id({
    nullable: true,
    description: 'Of a judge or the simulator.',
    resolve: ({ provider }) => provider,
  }),
  cause: t.field({ type: AttemptCause, resolve: ({ cause }) => cause }),
  attempts: t.int({ resolve: ({ attempts }) => attempts }),
})

const FailedAttemptTotalType = builder.objectRef<FailedAttemptTotal>('FailedAttemptTotal').implement({
  description: "How many of a job's attempts failed in one way and were made again.",
  fields: (t) => ({ ...attemptFields(t), runs: t.exposeInt('runs', { description: 'The runs that had any.' }) }),
})

const LatencyType = builder.objectRef<Latency>('Latency').implement({
  description:
    'Of the calls that succeeded: the last attempt, without queueing or back-off. A conversation has the sum of its turns.',
  fields: (t) => ({
    min: t.exposeFloat('min'),
    mean: t.exposeFloat('mean'),
    p50: t.exposeFloat('p50'),
    p95: t.exposeFloat('p95'),
    p99: t.exposeFloat('p99'),
    max: t.exposeFloat('max'),
  }),
})

const TrialSummaryType = builder.objectRef<TrialSummary>('TrialSummary').implement({
  description: 'How steady the agent was over the trials of each item.',
  fields: (t) => ({
    passedEveryTrial: t.exposeInt('passedEveryTrial'),
    passedEveryTrialRate: t.float({
      nullable: true,
      description: 'Among the items for which that is known.',
      resolve: computeEveryTrialRate,
    }),
    passedEveryTrialInterval: t.field({
      type: IntervalType,
      nullable: true,
      resolve(trials) {
        const rate = computeEveryTrialRate(trials)
        return rate === null ? null : wilsonInterval(rate, trials.settledItems)
      },
    }),
    passHatK: t.floatList({
      nullable: true,
      description: 'pass^1 to pass^n: the chance that k trials of an item all pass. Null if `scoredItems` is 0.',
      resolve: ({ itemsByPasses, count }) => computePassHatK(itemsByPasses, count),
    }),
    passAtK: t.floatList({
      nullable: true,
      description: 'pass@1 to pass@n: the chance that at least one of k trials passes. Null if `scoredItems` is 0.',
      resolve: ({ itemsByPasses, count }) => computePassAtK(itemsByPasses, count),
    }),
    scoredItems: t.int({
      description: 'The items with no trial unscored or still to run. `passHatK` and `passAtK` are of these.',
      resolve: ({ itemsByPasses }) => itemsByPasses.reduce((sum, { items }) => sum + items, 0),
    }),
    flakyItems: t.exposeInt('flakyItems', {
      description: 'Passed some trials and not others. `runs(flaky: true)` lists them.',
    }),
  }),
})

export const SummaryType = builder.objectRef<Summary & { job: EvaluationJob }>('Summary').implement({
  description: "A count of a job's finished runs.",
  fields: (t) => ({
    total: t.int({ description: 'Finished runs.', resolve: countFinishedRuns }),
    ...rateFields(t),
    truncated: t.exposeInt('truncated', { description: 'Runs whose reply was cut off at a token limit.' }),
    metrics: t.expose('metrics', { type: [MetricSummaryType] }),
    errors: t.expose('errors', { type: [ErrorCount], description: 'Commonest first.' }),
    failedAttempts: t.expose('failedAttempts', {
      type: [FailedAttemptTotalType],
      nullable: true,
      description: 'Commonest first. Null where they were not recorded: in a job of 0.5.0 or before.',
    }),
    latencyMs: t.expose('latencyMs', { type: LatencyType, nullable: true }),
    trials: t.expose('trials', { type: TrialSummaryType, nullable: true, description: 'Null with one trial.' }),
    // Floats, because a large job passes the 32 bits of an Int.
    inputTokens: t.exposeFloat('inputTokens', { nullable: true }),
    outputTokens: t.exposeFloat('outputTokens', { nullable: true }),
    cachedTokens: t.exposeFloat('cachedTokens', { nullable: true }),
    reasoningTokens: t.exposeFloat('reasoningTokens', { nullable: true }),
    costUsd: t.exposeFloat('costUsd', { nullable: true }),
    judgeCostUsd: t.exposeFloat('judgeCostUsd', {
      nullable: true,
      description: 'Of judges and embeddings. It is no part of `costUsd`.',
    }),
    simulatorCostUsd: t.exposeFloat('simulatorCostUsd', {
      nullable: true,
      description: 'Of the model that played the user. It is no part of `costUsd`.',
    }),
    reachedMaxTurns: t.int({
      description: 'Simulated conversations that were ended by `maxTurns`, and not by their user.',
      resolve: ({ endings }) => endings?.MAX_TURNS ?? 0,
    }),
    simulatorFailures: t.int({
      description: 'Runs that are unscored because the simulated user failed. A retry makes them again.',
      resolve: ({ endings }) => endings?.SIMULATOR_FAILED ?? 0,
    }),
    runsWithTokens: t.exposeInt('runsWithTokens', { description: 'The runs that the token sums cover.' }),
    runsWithCost: t.exposeInt('runsWithCost', { description: 'The runs that `costUsd` covers, ungraded ones too.' }),
    runsWithLatency: t.int({
      description: 'The runs that `latencyMs` covers: those answered, less those that Forge or other calls held up.',
      resolve: countRunsWithLatency,
    }),
    ungraded: t.int({
      description: 'Answers that wait for a judge or a scorer. They count in the costs, and a resume grades them.',
      resolve: ({ ungraded = 0 }) => ungraded,
    }),
  }),
})
