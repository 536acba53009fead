import { DEFAULT_MARGIN } from '@broks-forge/sdk/schema/job'
import { withoutNulls } from '@broks-forge/sdk/schema/validation'
import { valueFromASTUntyped, type GraphQLResolveInfo } from 'graphql'
import { ComparisonRulesInput, ComparisonRulesType } from '../evaluations/jobs/gate-rules.graphql.ts'
import { EvaluationJob } from '../evaluations/jobs/jobs.graphql.ts'
import { findImportedBaseline } from '../evaluations/baselines/imported-baselines.ts'
import type { ExclusionReason } from '../evaluations/pairing/pairing.ts'
import { formatSetupVersion, type PinChange } from '../evaluations/baselines/job-setup.ts'
import { parseBaselineHeader } from '../evaluations/pairing/sides.ts'
import { IntervalType } from '../evaluations/summaries/summary.graphql.ts'
import { MetricTypeEnum } from '../metrics/profiles.graphql.ts'
import { builder, describedEnum } from '../platform/graphql/builder.ts'
import { defineConnection, pageArgs } from '../platform/graphql/connections.ts'
import { Node, registerNode } from '../platform/graphql/nodes.ts'
import { pageInMemory } from '../platform/graphql/paging.ts'
import { listSelectedFields } from '../platform/graphql/selections.ts'
import { FieldChangeType } from '../versions/diff.graphql.ts'
import type { AmountChange, MeanScoreChange } from './amounts.ts'
import { combineChecks } from './gate/checks.ts'
import {
  countApart,
  loadBaselineSetup,
  loadChangedPins,
  loadGateComparison,
  isImported,
  openComparison,
  wasCounted,
  type Comparison,
} from './compare.ts'
import type { ComparisonFindings } from './findings.ts'
import { Gate } from './gate/gate.graphql.ts'
import type { Slice } from '../evaluations/pairing/slices.ts'
import { loadRegressedSlices } from './items/slices.ts'
import { VERDICTS, type ItemChange, type Effect } from '../evaluations/pairing/verdict.ts'
import { describeAmount } from './wording.ts'

const VerdictEnum = describedEnum('Verdict', 'Whether a change is real. The first that fits applies.', VERDICTS)

export const PinEnum = describedEnum('Pin', 'Something that a job pins.', {
  AGENT: 'The agent, its label or its settings.',
  MODEL: 'The model.',
  PROMPT: "The prompt's template.",
  DATASET: 'The items.',
  PROFILE: 'The metrics.',
  TRIALS: 'The number of trials.',
})

const MeasureEnum = describedEnum('Measure', 'An amount that each answered call has.', {
  LATENCY: 'In milliseconds.',
  COST: "In US dollars. The agent's alone.",
  TOKENS: 'Input and output together.',
})

type Shown = Effect & Partial<Pick<Comparison, 'asJudged' | 'tally'>>

const pickFigures = (effect: Shown) => effect.asJudged ?? effect

const EffectType = builder.interfaceRef<Shown>('Effect').implement({
  description:
    "How a pass rate moved between two jobs, and whether that is real. Once a job's texts are gone, a comparison with its gate's baseline has the figures that the gate counted, and any other has null counts.",
  fields(t) {
    const share = (key: 'baselineRate' | 'candidateRate' | 'delta' | 'pValue' | 'possibleDrop', description: string) =>
      t.float({ nullable: true, description, resolve: (effect) => pickFigures(effect)[key] })
    const counted = (change: ItemChange, description: string) =>
      t.int({
        nullable: true,
        description,
        resolve: (effect) => (wasCounted(effect) ? pickFigures(effect).counts[change] : null),
      })
    return {
      verdict: t.field({ type: VerdictEnum, resolve: ({ verdict }) => verdict }),
      compared: t.int({
        description: 'Items with a scored run in both jobs.',
        resolve: (effect) => pickFigures(effect).items,
      }),
      regressed: counted('REGRESSED', 'Items that pass less often than before, and are not flaky.'),
      improved: counted('IMPROVED', 'Items that pass more often than before, and are not flaky.'),
      incomparable: t.int({
        nullable: true,
        description: 'When NOT_COMPARABLE: items whose result differs. They are neither regressed nor improved.',
        resolve: (effect) => (wasCounted(effect) ? pickFigures(effect).incomparable : null),
      }),
      flaky: counted(
        'FLAKY',
        'Items that both passed and failed in the baseline, and in the candidate too unless it had too few trials to tell.',
      ),
      unchanged: counted('UNCHANGED', 'Items that always pass in both jobs, or never.'),
      unscored: counted('UNSCORED', 'Items with no scored run in one of the jobs.'),
      baselineRate: share('baselineRate', "Over the compared items, each item's trials averaged first."),
      candidateRate: share('candidateRate', "Over the compared items, each item's trials averaged first."),
      delta: share('delta', "The candidate's rate less the baseline's."),
      deltaInterval: t.field({
        type: IntervalType,
        nullable: true,
        resolve: (effect) => pickFigures(effect).deltaInterval,
      }),
      pValue: share(
        'pValue',
        'Of the two-sided sign-flip test, or the larger of two where trials differ. After an early stop, of the sequential test. After several rounds it includes what the earlier looks used of the 5%.',
      ),
      possibleDrop: share(
        'possibleDrop',
        'The largest drop that is not ruled out, whatever unscored runs would have given.',
      ),
      itemsToSettle: t.int({
        nullable: true,
        description: 'When INCONCLUSIVE: about how many items find a drop of this size four times in five.',
        resolve: ({ itemsToSettle }) => itemsToSettle && Math.min(itemsToSettle, 2 ** 31 - 1),
      }),
    }
  },
})

const MeanScoreComparison = builder.objectRef<MeanScoreChange>('MeanScoreComparison').implement({
  description:
    "A metric's mean score, over the items that it scored in both jobs. Each item's trials are averaged first.",
  fields: (t) => ({
    compared: t.exposeInt('compared'),
    baselineMean: t.exposeFloat('baselineMean'),
    candidateMean: t.exposeFloat('candidateMean'),
    delta: t.exposeFloat('delta'),
    deltaInterval: t.expose('deltaInterval', { type: IntervalType }),
    pValue: t.exposeFloat('pValue', { description: 'Of the paired t-test.' }),
  }),
})

const MetricComparison = builder
  .objectRef<ReturnType<ComparisonFindings['metrics']>[number]>('MetricComparison')
  .implement({
    description: 'One metric that both jobs have. It never decides a gate.',
    interfaces: [EffectType],
    fields: (t) => ({
      label: t.exposeString('label'),
      type: t.expose('type', { type: MetricTypeEnum }),
      meanScore: t.expose('meanScore', {
        type: MeanScoreComparison,
        nullable: true,
        description: 'Null for a metric that only passes or fails.',
      }),
    }),
  })

const MeasureComparison = builder.objectRef<AmountChange>('MeasureComparison').implement({
  description: 'Latency, cost or tokens, over the items that both jobs answered and reported it for.',
  fields: (t) => ({
    measure: t.expose('measure', { type: MeasureEnum }),
    headline: t.string({ resolve: describeAmount }),
    compared: t.exposeInt('items'),
    unmeasured: t.exposeInt('unmeasured', { description: 'Items that both jobs answered, and that lack it.' }),
    baselineMean: t.exposeFloat('baselineMean', { nullable: true }),
    candidateMean: t.exposeFloat('candidateMean', { nullable: true }),
    change: t.exposeFloat('change', {
      nullable: true,
      description: "As a share of the baseline's mean. More is worse.",
    }),
    changeInterval: t.expose('changeInterval', { type: IntervalType, nullable: true }),
    pValue: t.exposeFloat('pValue', { nullable: true, description: 'Of the two-sided paired t-test.' }),
    tolerance: t.exposeFloat('tolerance'),
    exceeded: t.exposeBoolean('exceeded', {
      description: 'It was seen to rise by more than the tolerance, significantly or not. If gated, it cannot pass.',
    }),
    breached: t.exposeBoolean('breached', {
      description: 'It is significantly worse, and by more than the tolerance.',
    }),
    isGated: t.exposeBoolean('isGated', { description: 'The rules name its tolerance, so a breach fails the gate.' }),
  }),
})

const PinChangeType = builder.objectRef<PinChange>('PinChange').implement({
  description: 'A pinned input that differs between two jobs.',
  fields: (t) => ({
    pin: t.expose('pin', { type: PinEnum }),
    before: t.exposeString('before', { nullable: true }),
    after: t.exposeString('after', { nullable: true }),
    fields: t.expose('fields', { type: [FieldChangeType] }),
  }),
})

const SliceConnection = defineConnection(
  builder.objectRef<Slice>('Slice').implement({
    description: 'The items with one value in one column, which have more than their share of the regressions.',
    fields: (t) => ({
      column: t.exposeString('column'),
      value: t.exposeString('value'),
      compared: t.exposeInt('items'),
      regressed: t.exposeInt('regressed'),
      improved: t.exposeInt('improved'),
      delta: t.exposeFloat('delta'),
      pValue: t.exposeFloat('pValue', { description: "Of Fisher's exact test, times the number of slices tried." }),
    }),
  }),
)

const BaselineType = builder.objectRef<Comparison>('Baseline').implement({
  description: 'What a job is compared with: another job, or the exported file of one.',
  fields: (t) => ({
    id: t.id({ description: '`evaluation:…`, or `baseline:…` for a file.', resolve: ({ sides }) => sides.before.id }),
    name: t.string({
      description: 'Of its agent version.',
      resolve: async ({ baseline }, _args, ctx) => formatSetupVersion((await loadBaselineSetup(ctx, baseline)).agent),
    }),
    isImported: t.boolean({
      description: 'It came from a file, and is never evidence.',
      resolve: ({ baseline }) => isImported(baseline),
    }),
    fileName: t.string({
      nullable: true,
      resolve: ({ baseline }) => (isImported(baseline) ? baseline.fileName : null),
    }),
    job: t.field({
      type: EvaluationJob,
      nullable: true,
      resolve: ({ baseline }) => (isImported(baseline) ? null : baseline),
    }),
    pooledJobs: t.expose('pooledJobs', {
      type: [EvaluationJob],
      description: "Other jobs of the same build, whose trials add to the job's. Only a gate's own baseline has any.",
    }),
    trials: t.int({ description: 'Of each item, in all of them.', resolve: ({ sides }) => sides.before.trials }),
  }),
})

export const ComparisonType = builder.objectRef<Comparison>('Comparison').implement({
  description: 'Two jobs, item by item, over the items that they share and that were not edited.',
  interfaces: [EffectType],
  fields(t) {
    const apart = (kind: ExclusionReason, description: string) =>
      t.int({ nullable: true, description, resolve: ({ tally }) => countApart(tally, kind) })
    return {
      baseline: t.field({ type: BaselineType, resolve: (comparison) => comparison }),
      candidate: t.expose('candidate', { type: EvaluationJob }),
      url: t.string({
        description: 'Its page in the web app.',
        resolve: ({ sides }, _args, ctx) => `${ctx.baseUrl}/open/${sides.after.id}?against=${sides.before.id}`,
      }),
      headline: t.exposeString('headline', { description: 'The verdict in words.' }),
      rules: t.expose('rules', { type: ComparisonRulesType, description: 'Those by which it was judged.' }),
      margin: t.float({ resolve: ({ rules }) => rules.margin ?? DEFAULT_MARGIN }),
      stoppedEarly: t.exposeBoolean('stoppedEarly', {
        description: 'It covers only the items that the sequential test read.',
      }),
      added: apart('ADDED', 'Items that only the candidate has.'),
      removed: apart('REMOVED', 'Items that only the baseline has.'),
      expectedChanged: apart('EXPECTED_CHANGED', 'Shared items whose expected value differs.'),
      edited: apart('EDITED', 'Shared items whose input differs, or a column that both jobs read.'),
      regradedOnly: t.int({
        nullable: true,
        description:
          'Compared items with the same replies, tool calls, documents and extracted values in both jobs, and another outcome. Null where texts are gone, and for a gate that 0.5.0 or before judged.',
        resolve: ({ tally }) => tally.regradedOnly,
      }),
      graderMoved: t.exposeBoolean('graderMoved', {
        description: 'The `regradedOnly` items decide the verdict, so it is NOT_COMPARABLE.',
      }),
      reused: apart('REUSED', 'Shared items whose answers one job reused from the other, or both from a third.'),
      notRun: apart('NOT_RUN', 'Shared items that one of the jobs did not run.'),
      gate: t.field({
        type: Gate,
        description: "By the comparison's rules alone. A job's own gate may also have floors.",
        resolve: ({ rules, checks }) => ({ ...rules, ...combineChecks(checks) }),
      }),
      metrics: t.field({ type: [MetricComparison], resolve: ({ metrics }) => metrics() }),
      measures: t.expose('amounts', { type: [MeasureComparison] }),
      changedPins: t.field({
        type: [PinChangeType],
        resolve: (comparison, _args, ctx) => loadChangedPins(ctx, comparison),
      }),
      slices: t.field({
        type: SliceConnection,
        description: 'The surest first.',
        args: pageArgs(t.arg),
        resolve: (comparison, args, ctx) => pageInMemory(args, () => loadRegressedSlices(ctx, comparison)),
      }),
    }
  },
})

builder.prismaObjectField(EvaluationJob, 'comparison', (t) =>
  t.field({
    type: ComparisonType,
    nullable: true,
    description: "With its gate's baseline. Null if there is none, or if that is a job that you may not see.",
    resolve: (job, _args, ctx) => loadGateComparison(ctx, job),
  }),
)

const OUTCOME_FIELDS = new Set(
  '__typename verdict compared regressed improved incomparable flaky unchanged unscored items item outputDiff slices'.split(
    ' ',
  ),
)

/** A list of items needs nothing of the metrics, unless it is sorted by one. */
const asksOnlyOutcomes = (info: GraphQLResolveInfo) =>
  listSelectedFields(info).every(
    (field) =>
      OUTCOME_FIELDS.has(field.name.value) &&
      !field.arguments?.some(
        ({ name, value }) => name.value === 'metric' && valueFromASTUntyped(value, info.variableValues) != null,
      ),
  )

builder.queryField('comparison', (t) =>
  t.field({
    type: ComparisonType,
    description: "Compares any two jobs. Against its gate's own baseline, the candidate's rules are the default.",
    args: {
      baseline: t.arg.id({ required: true }),
      candidate: t.arg.id({ required: true }),
      rules: t.arg({ type: ComparisonRulesInput }),
    },
    resolve: (_root, { baseline, candidate, rules }, ctx, info) =>
      openComparison(ctx, baseline, candidate, withoutNulls(rules ?? {}), { outcomesOnly: asksOnlyOutcomes(info) }),
  }),
)

const ImportedBaseline = builder.prismaObject('ImportedBaseline', {
  description: "A job's exported file that was given as a baseline. It is in no list, and is never evidence.",
  interfaces: [Node],
  fields: (t) => ({
    id: t.id({ resolve: ({ id }) => `baseline:${id}` }),
    fileName: t.exposeString('fileName'),
    sourceId: t.string({
      description: 'The id that the job has where it ran.',
      resolve: (row) => parseBaselineHeader(row).job.id,
    }),
    createdAt: t.expose('createdAt', { type: 'DateTime' }),
  }),
})
registerNode('baseline', ImportedBaseline.name, findImportedBaseline)
