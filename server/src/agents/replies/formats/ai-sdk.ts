// The Vercel AI SDK's UI message stream, and the data stream that came before it.
import { getMember, tryParseJsonFast, jsonToText, type Json, type JsonObject } from '@broks-forge/sdk/json'
import { UnreadableReply } from '../../../platform/network/send.ts'
import { unfinishedReplyError } from '../../../providers/backends/finish-reason.ts'
import {
  cutOffError,
  firstAt,
  messageBreak,
  agentPausedError,
  reasoningPart,
  stringOrNull,
  textPart,
  typeField,
} from '../parsed-reply.ts'
import type { ReplyFormat, ReplyPart } from '../parsed-reply.ts'
import { DATA_STREAM, isDoneEvent, type StreamEvent } from '../stream-events.ts'
import { createCallCollector } from '../tool-calls.ts'
import { resultPart, STEP_END } from '../tool-results.ts'
import { mergeUsageReports, readUsage } from '../usage.ts'

const PIECE = firstAt('delta', 'text', 'textDelta')
const INPUT = firstAt('input', 'args')
const CALL_ID = firstAt('toolCallId', 'id')
const TOTAL = firstAt('messageMetadata.totalUsage', 'totalUsage')
const USAGE = firstAt('messageMetadata.usage', 'messageMetadata', 'usage')

const RESULT_TYPES = /^tool-(output-(available|error)|input-error|result|error)$/
const OWN_TYPES = /^(text-(start|delta)|reasoning-(start|delta)|tool-input-\w+|start-step)$/

/** A report is its step's, unless it comes with `finish` or is named a total. */
function readStreamUsage(events: StreamEvent[]) {
  const steps: Json[] = [null]
  const totals: (Json | undefined)[] = []
  let isFinished = false
  for (const { json } of events) {
    const type = typeField(json)
    if (type === 'start-step') steps.push(null)
    if (type === 'start-step' || type === 'finish') isFinished = type === 'finish'
    if (isFinished || TOTAL(json)) totals.push(TOTAL(json) ?? USAGE(json))
    else steps.push(mergeUsageReports([steps.pop(), USAGE(json)]) ?? null)
  }
  const [total, summed] = [readUsage(mergeUsageReports(totals)), readUsage(steps)]
  const tokens = (total.inputTokens ?? total.outputTokens) === null ? summed : total
  return { ...tokens, costUsd: total.costUsd ?? summed.costUsd }
}

function read(events: StreamEvent[]) {
  const parts: ReplyPart[] = []
  const callWith = createCallCollector(parts)
  /** The texts, steps and calls that have begun and not ended. */
  const open = new Set<string>()
  /** The requests for approval that nothing has followed, by call. */
  const waiting = new Map<Json | undefined, string>()
  /** A quick tool answers before the model has made its step's other calls, so results wait for the end of the step. */
  const results: ReplyPart[] = []
  let hasSteps = false
  const endStep = () => parts.push(...(hasSteps ? [STEP_END] : []), ...results.splice(0))
  let finishReason: string | null = null
  let isFinished = false
  for (const event of events) {
    const { json } = event
    const type = typeField(json)
    const id = CALL_ID(json)
    if (type.endsWith('-step')) {
      endStep()
      hasSteps = type === 'start-step'
    }
    if (type === 'text-delta') parts.push(...textPart(PIECE(json), event))
    else if (type === 'reasoning-delta') parts.push(...reasoningPart(PIECE(json)))
    else if (type === 'start-step') parts.push(...messageBreak(parts))
    else if (type === 'file') parts.push({ type: 'file' })
    else if (type === 'finish') finishReason = stringOrNull(getMember(json, 'finishReason'))?.replace('-', '_') ?? null
    else if (type.startsWith('tool-')) {
      if (type === 'tool-approval-request') waiting.set(id, event.data)
      else waiting.delete(id)
      const call = callWith(id, getMember(json, 'toolName'))
      if (type === 'tool-input-delta') call.text += jsonToText(getMember(json, 'inputTextDelta') ?? PIECE(json) ?? '')
      else if (INPUT(json) !== undefined) Object.assign(call, { text: '', whole: INPUT(json) })
      if (RESULT_TYPES.test(type))
        (hasSteps && !getMember(json, 'providerExecuted') ? results : parts).push(resultPart(json, id))
    }
    const [, subject, stage] = /^(text|reasoning|tool-input)-(\w+)$/.exec(type) ?? []
    if (subject) open[stage === 'start' || stage === 'delta' ? 'add' : 'delete'](`${subject} ${String(id)}`)
    if (type.endsWith('-step')) open[type === 'start-step' ? 'add' : 'delete']('step')
    if (subject || type === 'start-step' || type === 'finish') isFinished = type === 'finish'
  }
  endStep()
  // A stream that a program writes itself has no `finish`, but the SDK ends it with [DONE].
  if (!isFinished && (open.size > 0 || !events.some(isDoneEvent))) throw cutOffError('finish', events)
  if (waiting.size > 0) throw agentPausedError([...waiting.values()][0])
  // The SDK sends `finish` even if the model's own stream broke off: with this reason or, in older versions, with none.
  if (finishReason === 'other' || finishReason === 'unknown') throw unfinishedReplyError(finishReason, undefined)
  const marksTexts = events.some(({ json }) => typeField(json) === 'text-start')
  if (!finishReason && marksTexts && [...open].some((key) => key.startsWith('text')))
    throw cutOffError('text-end', events)
  return { parts, showsTools: true, usage: readStreamUsage(events), finishReason }
}

export const aiSdkStream: ReplyFormat = {
  name: 'AI SDK UI stream',
  readStream: (events) => (events.some(({ json }) => OWN_TYPES.test(typeField(json))) ? read(events) : null),
}

const DATA_LINE = /^(\w):(.*)$/s

/** A line of the data stream starts with a code, where the UI stream has a type. */
const CODES: Record<string, (value: Json) => JsonObject> = {
  0: (delta) => ({ type: 'text-delta', delta }),
  g: (delta) => ({ type: 'reasoning-delta', delta }),
  9: (call) => ({ ...(call as JsonObject), type: 'tool-input-available' }),
  a: (result) => ({ ...(result as JsonObject), type: 'tool-output-available' }),
  f: () => ({ type: 'start-step' }),
  k: () => ({ type: 'file' }),
  d: (finish) => ({ ...(finish as JsonObject), type: 'finish' }),
}

export const aiSdkDataStream: ReplyFormat = {
  name: 'AI SDK data stream',

  readStream(events) {
    if (events[0]?.name !== DATA_STREAM) return null
    return read(
      events.map((event) => {
        const [, code = '', text = ''] = DATA_LINE.exec(event.data) ?? []
        if (code === '3') throw new UnreadableReply('The stream reports an error.', text)
        return { ...event, json: CODES[code]?.(tryParseJsonFast(text) ?? null) }
      }),
    )
  },
}
