// Gemini's generateContent. Its stream is the same reply in pieces, as server-sent events or as one JSON list.
import { dig, getMember, type Json } from '@broks-forge/sdk/json'
import { UnreadableReply } from '../../../platform/network/send.ts'
import { unfinishedReplyError } from '../../../providers/backends/finish-reason.ts'
import { readBlocks } from '../blocks.ts'
import { cutOffError, firstAt, listOrEmpty, stringOrNull, type ReplyFormat, type ReplyPart } from '../parsed-reply.ts'
import { hasError } from '../reported-failure.ts'
import type { StreamEvent } from '../stream-events.ts'
import { callPart, callsNotShown } from '../tool-calls.ts'
import { STEP_END } from '../tool-results.ts'
import { mergeUsageReports, readUsage } from '../usage.ts'

const FINISH = firstAt('candidates.0.finishReason', 'candidates.0.finish_reason', 'promptFeedback.blockReason')
const PARTS = firstAt('candidates.0.content.parts')
const HISTORY = firstAt('automaticFunctionCallingHistory', 'automatic_function_calling_history')
const USAGE = firstAt('usageMetadata')

const isOwn = (reply: Json | undefined) => (PARTS(reply) ?? FINISH(reply)) !== undefined

function read(pieces: { json: Json | undefined; event?: StreamEvent }[]) {
  const queries = pieces.flatMap(({ json }) =>
    listOrEmpty(dig(json, 'candidates', 0, 'groundingMetadata', 'webSearchQueries')),
  )
  // A search is reported with the answer that came of it.
  const searched = queries.length > 0 ? [callPart({ name: 'google_search', arguments: { queries } }), STEP_END] : []
  const parts = pieces.flatMap(({ json, event }) => [
    ...readBlocks(listOrEmpty(PARTS(json))).map((part): ReplyPart =>
      part.type === 'text' ? { ...part, from: event } : part,
    ),
    ...(FINISH(json) ? [STEP_END] : []),
  ])
  // Google's SDKs run functions themselves, and list those turns beside the last reply.
  const history = pieces.map(({ json }) => listOrEmpty(HISTORY(json))).findLast((turns) => turns.length > 0) ?? []
  const finishReason = pieces.map(({ json }) => stringOrNull(FINISH(json))).findLast(Boolean) ?? null
  if (finishReason === 'OTHER') throw unfinishedReplyError(finishReason, undefined)
  return {
    parts: [...callsNotShown(parts, readBlocks(history)), ...searched, ...parts],
    showsTools: true,
    usage: readUsage(mergeUsageReports(pieces.map(({ json }) => USAGE(json)))),
    finishReason,
  }
}

export const gemini: ReplyFormat = {
  name: 'Gemini',

  readDocument(document) {
    if (!Array.isArray(document)) return isOwn(document) ? read([{ json: document }]) : null
    if (!document.some(isOwn)) return null
    const reading = read(document.map((json) => ({ json })))
    if (reading.finishReason && !document.some(hasError)) return reading
    const said = stringOrNull(getMember(getMember(document.at(-1), 'error'), 'message')) ?? undefined
    throw new UnreadableReply(
      'The reply ended without a finish reason (`finishReason`), so the answer may be cut off.',
      said,
    )
  },

  readStream(events) {
    if (!events.some(({ json }) => isOwn(json))) return null
    const reading = read(events.map((event) => ({ json: event.json, event })))
    if (!reading.finishReason) throw cutOffError('a finishReason', events)
    return reading
  },
}
