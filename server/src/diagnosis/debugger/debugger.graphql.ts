import { parseFailedAttempts } from '../../evaluations/runs/failed-attempts.ts'
import { parsePins } from '../../evaluations/jobs/pins.ts'
import { Run } from '../../evaluations/runs/runs.graphql.ts'
import { listRunScores } from '../../evaluations/runs/runs.ts'
import { builder, describedEnum } from '../../platform/graphql/builder.ts'
import { describeTextLoss } from '../../platform/erased.ts'
import { SPAN_KINDS, type SpanDocument } from '../../traces/conventions.ts'
import { loadRunSpans } from '../../evaluations/spans/run-spans.ts'
import { STAGE_NAMES, STAGE_STATUSES, type Stage } from './stage.ts'
import { computeStages, createErasedStages } from './stages.ts'
import { computeWaterfall, type WaterfallSpan } from './waterfall.ts'

const StageName = describedEnum('StageName', "A part of a run's timeline.", STAGE_NAMES)
export const StageStatusEnum = describedEnum('StageStatus', 'How a stage or a step went.', STAGE_STATUSES)
const SpanKind = describedEnum(
  'SpanKind',
  'What a span is, by the GenAI, OpenInference or AI SDK conventions.',
  SPAN_KINDS,
)

const FROM_FIRST_SPAN = "From the start of the run's first span."

const DocumentType = builder.objectRef<SpanDocument>('RetrievedDocument').implement({
  description: 'What a retrieval or a reranker gave.',
  fields: (t) => ({
    documentId: t.exposeString('id', { nullable: true, description: "The agent's own name for it." }),
    score: t.exposeFloat('score', { nullable: true }),
    content: t.exposeString('content', { nullable: true }),
    metadata: t.exposeString('metadata', { nullable: true }),
  }),
})

const Attribute = builder.objectRef<[string, string]>('SpanAttribute').implement({
  description: 'A list or a map is given as JSON text.',
  fields: (t) => ({
    key: t.string({ resolve: ([key]) => key }),
    value: t.string({ resolve: ([, value]) => value }),
  }),
})

const SpanType = builder.objectRef<WaterfallSpan>('Span').implement({
  description: 'One step inside an agent, as it reported it over OTLP.',
  fields: (t) => ({
    spanId: t.exposeString('spanId'),
    parentSpanId: t.exposeString('parentSpanId', { nullable: true }),
    name: t.exposeString('name'),
    kind: t.expose('kind', { type: SpanKind }),
    depth: t.exposeInt('depth', { description: 'How many spans it is inside.' }),
    startMs: t.exposeFloat('startMs', { description: FROM_FIRST_SPAN }),
    durationMs: t.exposeFloat('durationMs'),
    error: t.exposeString('error', { nullable: true, description: 'Null unless it failed.' }),
    subject: t.exposeString('subject', { nullable: true, description: 'The tool, model, store or source it used.' }),
    input: t.exposeString('input', { nullable: true, description: 'Arguments, a query, messages or what it stored.' }),
    output: t.exposeString('output', { nullable: true, description: 'A result, messages or what it recalled.' }),
    inputTokens: t.exposeInt('inputTokens', { nullable: true }),
    outputTokens: t.exposeInt('outputTokens', { nullable: true }),
    documents: t.expose('documents', { type: [DocumentType], description: 'The first 100.' }),
    attributes: t.field({
      type: [Attribute],
      description: 'By key, without the documents.',
      resolve: ({ attributes }) => Object.entries(attributes).sort(([a], [b]) => (a < b ? -1 : 1)),
    }),
  }),
})

const StageType = builder.objectRef<Stage>('Stage').implement({
  description: "One of the seven parts of a run's timeline.",
  fields: (t) => ({
    name: t.expose('name', { type: StageName }),
    status: t.expose('status', { type: StageStatusEnum }),
    startMs: t.exposeFloat('startMs', { nullable: true, description: FROM_FIRST_SPAN }),
    durationMs: t.exposeFloat('durationMs', {
      nullable: true,
      description: "The time during which any of its spans ran. For a MODEL without spans, the run's latency.",
    }),
    detail: t.exposeString('detail', { nullable: true, description: 'A few words.' }),
    explanation: t.exposeString('explanation'),
    spanIds: t.exposeStringList('spanIds'),
  }),
})

builder.objectFields(Run, (t) => ({
  spans: t.field({
    type: [SpanType],
    description: 'At most 1,000, as a waterfall: each span is followed by its children, in order of time.',
    resolve: async (run, _args, ctx) => computeWaterfall(await loadRunSpans(ctx, run)),
  }),
  stages: t.field({
    type: [StageType],
    description: 'Always all seven, from what Forge saw and from the spans that have arrived.',
    async resolve(run, _args, ctx) {
      const loss = describeTextLoss(run.job)
      if (loss) return createErasedStages(loss)
      const facts = {
        ...run,
        failedAttempts: parseFailedAttempts(run.job, run),
        results: listRunScores(run),
        isBareModel: Boolean(parsePins(run.job).agent.provider),
        isReported: Boolean(parsePins(run.job).agent.runOn),
      }
      return computeStages(facts, computeWaterfall(await loadRunSpans(ctx, run)), ctx.config.thresholds.retrievalScore)
    },
  }),
}))
