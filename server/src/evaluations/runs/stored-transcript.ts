// A transcript as the columns of a run. Those of a single reply are plain, and `transcript` holds whatever else is known.
import { z } from 'zod'
import type { Run } from '../../../generated/prisma/client.ts'
import type { ToolCall } from '../../agents/replies/parsed-reply.ts'
import { ENDINGS, summarizeSpanReadings, type Transcript, type Turn } from '../../agents/transcript.ts'
import { parseItemInput, type Item } from '../../datasets/items/item.ts'
import { MAX_TURNS } from '../../datasets/limits.ts'
import { parseJson, stringifyJson, type Json, type JsonObject } from '@broks-forge/sdk/json'
import { SECRET_MASK, redactJson, redactText, type Redact } from '../../platform/secrets/redact.ts'
import { keySchema } from '../../platform/database/stored-json.ts'
import { truncate } from '@broks-forge/sdk/format'

const json = z.custom<Json>()
const text = z.string().nullable().default(null)
const amount = z.coerce.number().nullable().default(null)
const documentList = z.array(z.object({ id: text, text }))
const callList = z.array(
  z.object({ name: z.string(), arguments: json, result: json.optional(), withPrevious: z.literal(true).optional() }),
)
const spanReading = <List extends z.ZodType>(list: List) =>
  z.object({ gap: z.string().optional(), seen: list.optional(), isFromReply: z.literal(true).optional() }).optional()
const found = {
  documents: documentList.nullable().default(null),
  fromSpans: z.object({ toolCalls: spanReading(callList), documents: spanReading(documentList) }).optional(),
  extracted: z.record(z.string(), json).nullable().default(null),
}
const turnSchema = z.object({
  input: json.default(null),
  output: z.string(),
  reasoning: text,
  toolCalls: callList.nullable().default(null),
  finishReason: text,
  latencyMs: amount,
  firstTokenMs: amount,
  inputTokens: amount,
  outputTokens: amount,
  cachedTokens: amount,
  reasoningTokens: amount,
  costUsd: amount,
  parentSpanId: z.string().optional(),
  ...found,
}) satisfies z.ZodType<Turn>
const conversationSchema = z.object({
  turns: z.array(turnSchema),
  ending: keySchema(ENDINGS),
  unanswered: json.optional(),
  scriptLength: z.coerce.number().int().min(1).max(MAX_TURNS).optional(),
  failure: z.string().optional(),
})
export const restSchema = z.object({
  conversation: conversationSchema.optional(),
  parentSpanId: z.string().optional(),
  ...found,
})

const TURN_KEYS = turnSchema.keyof().options
const NO_REST = restSchema.parse({})

export const roundMs = (ms: number) => Math.round(ms * 10) / 10

/** Leaves out what is unknown, and redacts the rest. */
const toStored = (redact: Redact, values: object): JsonObject =>
  Object.fromEntries(
    Object.entries(values).flatMap(([key, value]) => (value == null ? [] : [[key, redactJson(redact, value)]])),
  )

function writeRest(redact: Redact, { conversation, documents, extracted, parentSpanId, fromSpans }: Transcript) {
  if (!conversation)
    return (documents ?? extracted ?? parentSpanId ?? fromSpans)
      ? stringifyJson(toStored(redact, { documents, extracted, parentSpanId, fromSpans }))
      : undefined
  const { turns, ending, unanswered, scriptLength, failure } = conversation
  const stored = turns.map((turn) => toStored(redact, Object.fromEntries(TURN_KEYS.map((key) => [key, turn[key]]))))
  return stringifyJson({
    conversation: { turns: stored, ending, ...toStored(redact, { unanswered, scriptLength, failure }) },
  })
}

function readRest(stored: string) {
  const rest = restSchema.parse(parseJson(stored))
  const turns = rest.conversation?.turns ?? []
  const last = turns.at(-1)
  if (!last) return rest
  const { input, documents, extracted } = last
  return { ...rest, input, documents, extracted, fromSpans: summarizeSpanReadings(turns) }
}

/** What is undefined is not sent to the database. */
export function toTranscriptColumns(redact: Redact, transcript: Transcript) {
  const { output, reasoning, toolCalls, finishReason, firstTokenMs } = transcript
  return {
    output: redactText(redact, output),
    reasoning: reasoning === null ? undefined : redactText(redact, reasoning),
    toolCalls: toolCalls ? stringifyJson(redactJson(redact, toolCalls)) : undefined,
    finishReason: finishReason === null ? undefined : truncate(redactText(redact, finishReason), 100),
    firstTokenMs: firstTokenMs === null ? undefined : roundMs(firstTokenMs),
    transcript: writeRest(redact, transcript),
  }
}

type Columns = Omit<Pick<Run, Extract<keyof Run, keyof Turn> | 'prompt' | 'transcript'>, 'costUsd'>
export type StoredTranscript = { [Key in keyof Columns]?: Columns[Key] | undefined } & { costUsd?: number | null }

export const readTranscript = (run: StoredTranscript, item: Item): Transcript => ({
  input: run.prompt ?? parseItemInput(item),
  output: run.output ?? '',
  reasoning: run.reasoning ?? null,
  toolCalls: run.toolCalls ? (parseJson(run.toolCalls) as ToolCall[]) : null,
  finishReason: run.finishReason ?? null,
  latencyMs: run.latencyMs ?? null,
  firstTokenMs: run.firstTokenMs ?? null,
  inputTokens: run.inputTokens ?? null,
  outputTokens: run.outputTokens ?? null,
  cachedTokens: run.cachedTokens ?? null,
  reasoningTokens: run.reasoningTokens ?? null,
  costUsd: run.costUsd ?? null,
  ...(run.transcript ? readRest(run.transcript) : NO_REST),
})

/** Whether what was stored is not quite what the agent said, so that grading it could give another score. */
export const wasRedacted = ({ output, toolCalls, transcript }: StoredTranscript) =>
  [output, toolCalls, transcript].some((stored) => stored?.includes(SECRET_MASK))
