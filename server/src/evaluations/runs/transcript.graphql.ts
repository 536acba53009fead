import { truncate } from '@broks-forge/sdk/format'
import { jsonToText, stringifyJson, type Json } from '@broks-forge/sdk/json'
import type { TurnExcerpt } from '@broks-forge/sdk/turn-wording'
import type { AnswerDocument } from '../../agents/replies/answer.ts'
import type { ToolCall } from '../../agents/replies/parsed-reply.ts'
import { ENDINGS } from '../../agents/transcript.ts'
import { MAX_LENGTH_DESCRIPTION } from '../../datasets/items/items.graphql.ts'
import type { Context } from '../../platform/context.ts'
import { describeTextLoss } from '../../platform/erased.ts'
import { builder, describedEnum } from '../../platform/graphql/builder.ts'
import { defineLoader } from '../../platform/graphql/loaders.ts'
import { TRUNCATING_REASONS } from '../../providers/backends/finish-reason.ts'
import {
  findFailedTurn,
  loadTranscript,
  toRunPlace,
  type ShownTranscript,
  type ShownTurn,
} from '../reads/transcripts.ts'
import { EXCERPT_LENGTH, loadTurnExcerpt, MAX_EXCERPTED_MB } from '../reads/turn-excerpts.ts'
import { Result, Run } from './runs.graphql.ts'
import { listRunScores, requireReadableSize } from './runs.ts'
import { roundMs } from './stored-transcript.ts'

const UNCOUNTED_LENGTH = 2000

/** A query can ask for one long text many times, under aliases. */
const countLongText = defineLoader(async (_ctx, texts: readonly string[]) => {
  requireReadableSize(texts.reduce((sum, { length }) => sum + length, 0))
  return [...texts]
})

/** The options of a field that gives a text of any length. */
const longText = <Parent, Text extends string | null>(description: string, read: (parent: Parent) => Text) => ({
  description,
  args: builder.args((t) => ({ maxLength: t.int({ description: MAX_LENGTH_DESCRIPTION }) })),
  resolve(
    parent: Parent,
    { maxLength }: { maxLength?: number | null | undefined },
    ctx: Context,
  ): Text | string | Promise<string> {
    const whole = read(parent)
    if (whole === null) return whole
    const text = truncate(whole, Math.max(0, maxLength ?? Infinity))
    return text.length > UNCOUNTED_LENGTH ? countLongText(ctx, text) : text
  },
})

const toText = (value: Json | undefined) => (value == null ? null : jsonToText(value))

const ToolCallType = builder.objectRef<ToolCall>('ToolCall').implement({
  description: 'One call of a tool by the agent.',
  fields: (t) => ({
    name: t.exposeString('name'),
    arguments: t.string(longText('As JSON text.', (call: ToolCall) => stringifyJson(call.arguments))),
    result: t.string({
      nullable: true,
      ...longText('A text as it is, and anything else as JSON text. Null where it is unknown.', (call: ToolCall) =>
        call.result === undefined ? null : jsonToText(call.result),
      ),
    }),
  }),
})

const DocumentType = builder.objectRef<AnswerDocument>('TurnDocument').implement({
  description: 'A document that the agent retrieved.',
  fields: (t) => ({
    id: t.string({ nullable: true, ...longText('Null if only its text came.', ({ id }: AnswerDocument) => id) }),
    text: t.string({ nullable: true, ...longText('Null if only its id came.', ({ text }: AnswerDocument) => text) }),
  }),
})

const ExtractedValue = builder.objectRef<[string, Json]>('ExtractedValue').implement({
  description: "A value that the agent's `extract` found in a reply.",
  fields: (t) => ({
    name: t.string({ resolve: ([name]) => name }),
    value: t.string(
      longText('A text as it is, and anything else as JSON text.', ([, value]: [string, Json]) => jsonToText(value)),
    ),
  }),
})

const TurnType = builder.objectRef<ShownTurn>('Turn').implement({
  description: "One message of the user's, and what the agent made of it. Null is unknown, and never none.",
  fields(t) {
    const text = (description: string, read: (turn: ShownTurn) => string | null) =>
      t.string({ nullable: true, ...longText(description, read) })
    const time = (key: 'latencyMs' | 'firstTokenMs', description: string) =>
      t.float({ nullable: true, description, resolve: ({ [key]: ms }) => ms && roundMs(ms) })
    return {
      number: t.exposeInt('number', { description: 'From 1.' }),
      input: text('What the user said. Of a single reply, what the agent received.', ({ input }) => toText(input)),
      output: t.string(longText('The reply.', ({ output }: ShownTurn) => output)),
      reasoning: text('Kept apart from the reply, and not graded.', ({ reasoning }) => reasoning),
      toolCalls: t.expose('toolCalls', { type: [ToolCallType], nullable: true, description: 'In order.' }),
      documents: t.expose('documents', { type: [DocumentType], nullable: true, description: 'The best first.' }),
      toolCallsGap: text(
        'Why its spans do not tell all of its calls.',
        (turn) => turn.fromSpans?.toolCalls?.gap ?? null,
      ),
      toolCallsSeen: t.field({
        type: [ToolCallType],
        nullable: true,
        description: 'With a gap, those that the spans do show. There may have been others.',
        resolve: ({ fromSpans }) => fromSpans?.toolCalls?.seen,
      }),
      documentsGap: text(
        'Why its spans do not tell all of its documents.',
        (turn) => turn.fromSpans?.documents?.gap ?? null,
      ),
      documentsSeen: t.field({
        type: [DocumentType],
        nullable: true,
        description: 'With a gap, those that the spans do show.',
        resolve: ({ fromSpans }) => fromSpans?.documents?.seen,
      }),
      extracted: t.field({
        type: [ExtractedValue],
        nullable: true,
        resolve: ({ extracted }) => extracted && Object.entries(extracted),
      }),
      results: t.expose('results', {
        type: [Result],
        description: "Of this turn's own checks. The run's `results` has them too, with the rest.",
      }),
      failedMetrics: t.exposeStringList('failedMetrics', {
        description:
          "The whole conversation's metrics that failed here: on one of its tool calls, or on the last reply.",
      }),
      finishReason: t.exposeString('finishReason', { nullable: true }),
      truncated: t.boolean({ resolve: ({ finishReason }) => TRUNCATING_REASONS.includes(finishReason ?? '') }),
      latencyMs: time('latencyMs', 'Null if Forge, or other calls to the same code, held it up.'),
      firstTokenMs: time('firstTokenMs', 'For a streamed reply.'),
      inputTokens: t.exposeInt('inputTokens', { nullable: true, description: 'Cached tokens included.' }),
      outputTokens: t.exposeInt('outputTokens', { nullable: true, description: 'Reasoning tokens included.' }),
      cachedTokens: t.exposeInt('cachedTokens', { nullable: true }),
      reasoningTokens: t.exposeInt('reasoningTokens', { nullable: true }),
      costUsd: t.exposeFloat('costUsd', { nullable: true }),
    }
  },
})

const Ending = describedEnum('ConversationEnding', 'How a conversation ended.', ENDINGS)

const TextLoss = describedEnum('TextLoss', "What became of a run's texts.", {
  ERASED: 'Someone erased them.',
  EXPIRED: "They passed the project's retention period.",
})

export const TranscriptType = builder.objectRef<ShownTranscript>('Transcript').implement({
  description: 'What happened in a run. A single reply is one turn.',
  fields: (t) => ({
    textLoss: t.field({
      type: TextLoss,
      nullable: true,
      description: 'Set if its texts are gone. Then every other field is null.',
      resolve: ({ textLoss }) => textLoss && (textLoss === 'were erased' ? 'ERASED' : 'EXPIRED'),
    }),
    isConversation: t.exposeBoolean('isConversation', {
      nullable: true,
      description: 'Its item has turns or a goal.',
    }),
    turns: t.expose('turns', { type: [TurnType], nullable: true, description: 'Those that were answered.' }),
    ending: t.expose('ending', { type: Ending, nullable: true, description: 'Null for a single reply that came.' }),
    unanswered: t.string({
      nullable: true,
      ...longText('The message that the agent failed on.', ({ unanswered }: ShownTranscript) => toText(unanswered)),
    }),
    scriptLength: t.exposeInt('scriptLength', {
      nullable: true,
      description: 'How many turns the script has, where the agent failed in one.',
    }),
    simulatorFailure: t.exposeString('failure', {
      nullable: true,
      description: 'Why the simulated user could not go on.',
    }),
    failedTurn: t.int({
      nullable: true,
      description: 'The first turn in which a check or a metric failed, else the one that got no answer.',
      resolve: findFailedTurn,
    }),
  }),
})

export const TurnExcerptType = builder.objectRef<TurnExcerpt>('TurnExcerpt').implement({
  description: `One turn of a conversation, for a list. Its texts are cut at ${EXCERPT_LENGTH} characters. A transcript of over ${MAX_EXCERPTED_MB} MB has none.`,
  fields: (t) => ({
    number: t.exposeInt('number', { description: 'From 1.' }),
    turnCount: t.exposeInt('turnCount', {
      description: 'One that got no answer is included, and so are those of the script that were left.',
    }),
    input: t.exposeString('input'),
    output: t.exposeString('output', { nullable: true, description: 'Null if it got no answer.' }),
    tools: t.exposeString('tools', {
      nullable: true,
      description: 'The names of any that it is known to have called.',
    }),
  }),
})

builder.objectFields(Run, (t) => ({
  transcript: t.field({
    type: TranscriptType,
    resolve: (run, _args, ctx) =>
      loadTranscript(ctx, toRunPlace(run), { textLoss: describeTextLoss(run.job), results: listRunScores(run) }),
  }),
  excerpt: t.field({
    type: TurnExcerptType,
    nullable: true,
    description: 'The turn that failed, else the last. Null for a single reply.',
    resolve: (run, _args, ctx) => loadTurnExcerpt(ctx, toRunPlace(run)),
  }),
}))
