// A stream in no known format: its pieces are under the usual keys, and an event's name or type says what it is for.
import {
  getAtPath,
  getMember,
  isJsonObject,
  tryParseJsonFast,
  stringifyJson,
  jsonToText,
  type Json,
} from '@broks-forge/sdk/json'
import { UnreadableReply } from '../../platform/network/send.ts'
import type { Location } from '../../platform/json-path.ts'
import { isBlockList, isToolMessage, readBlocks } from './blocks.ts'
import {
  FINISH,
  createLocator,
  OUTPUT_KEYS,
  OUTPUT_PATHS,
  REASONING,
  USAGE,
  locateToolCalls,
  valueAt,
} from './usual-paths.ts'
import type { Locate } from './usual-paths.ts'
import {
  cutOffError,
  firstAt,
  reasoningPart,
  stringOrNull,
  textPart,
  type ReplyPart,
  type ParsedReply,
} from './parsed-reply.ts'
import { findFailureKey } from './reported-failure.ts'
import { isDoneEvent, refuseBrokenJson, type StreamEvent } from './stream-events.ts'
import { callPart, callParts, createIndexedCallCollector, readToolCall } from './tool-calls.ts'
import { readCallId, resultPart } from './tool-results.ts'
import { mergeUsageReports, readUsage } from './usage.ts'

const PIECE_PATHS: Location[] = [['delta', 'text'], ['delta'], ['token'], ...OUTPUT_PATHS]
const USUAL_PIECES = PIECE_PATHS.map((place) => createLocator([place]))
const USUAL_WHOLE = createLocator(OUTPUT_KEYS.map((key) => [key]))
const WRAPPED_CALL = firstAt('tool_call', 'toolCall', 'data', 'tool', 'content')

export const eventKinds = ({ name, json }: StreamEvent) =>
  [name, getMember(json, 'event'), getMember(json, 'type')].filter((kind) => typeof kind === 'string')

const PURPOSES = [
  ['tool detail', /^(on_)?(tool|function_call).*(result|output|response|end|done|args|delta|error)/i],
  ['tool', /^(on_)?(tool|function_call)/i],
  ['aside', /^(status|progress|ping|metadata|close)$|^(reasoning|thinking).*\.done$/i],
  ['reasoning', /^(reasoning|thinking|thought)/i],
  ['closing', /^(done|end|final|complete|result)/i],
] as const

/** Most events do not say what they are for, and theirs is a piece of the answer. */
function classifyEvent(event: StreamEvent) {
  const kinds = eventKinds(event)
  const stated = PURPOSES.find(([, pattern]) => kinds.some((kind) => pattern.test(kind)))?.[0]
  return stated ?? (getMember(event.json, 'done') === true ? 'closing' : 'answer')
}

/** Events that are not objects are JSON strings if every one is, and otherwise the text itself, quotes and all. */
function bareText(events: StreamEvent[]) {
  const namesTokens = events.some(({ name, json }) => name === 'token' && json === undefined)
  const isPiece = (event: StreamEvent) =>
    event.json === undefined &&
    (namesTokens ? event.name === 'token' : !/^(end|done)$/.test(event.name ?? '')) &&
    /^(answer|closing)$/.test(classifyEvent(event))
  const isQuoted = events.filter(isPiece).every(({ data }) => data === '' || typeof tryParseJsonFast(data) === 'string')
  return (event: StreamEvent) =>
    isPiece(event) ? (isQuoted ? String(tryParseJsonFast(event.data) ?? '') : event.data) : null
}

type TextReader = (event: StreamEvent) => string | null

const textAt =
  (locate: Locate): TextReader =>
  ({ json }) => {
    const [place, other] = json === undefined ? [] : locate(json)
    const value = place && !other ? getAtPath(json, place) : undefined
    return typeof value === 'string' ? value : null
  }

/** One place holds the answer. Others hold progress notes, or the same answer again in a closing event. */
function chooseText(events: StreamEvent[], said: StreamEvent[], outputPath: Locate | undefined): TextReader {
  const streamed = (outputPath ? [outputPath] : USUAL_PIECES).map(textAt)
  const wholeIn = ({ json, data }: StreamEvent) =>
    json === undefined ? undefined : valueAt((outputPath ?? USUAL_WHOLE)(json), json, data)
  const withText = streamed.find((textIn) => said.some(textIn))
  // In a stream of bare text a piece may start with a brace, but then more text follows it.
  const bareEvents = said.filter(({ json }) => json === undefined)
  if (withText || bareEvents.length === 1) refuseBrokenJson(said)
  if (withText) return withText
  const whole = said.findLast(
    (event) => !readEventBlocks(event) && /^(object|number|boolean)$/.test(typeof wholeIn(event)),
  )
  if (whole) return (event) => (event === whole ? jsonToText(wholeIn(event) ?? '') : null)
  const bare = bareText(events)
  return said.some(bare)
    ? bare
    : (streamed.find((textIn) => said.some((event) => textIn(event) !== null)) ?? (() => null))
}

/** LangChain streams a model's content as lists of blocks, and the calls among them again as `tool_call_chunks`. */
function readEventBlocks({ json }: StreamEvent) {
  const content = getMember(json, 'content')
  if (!isBlockList(content)) return null
  const isChunk = getMember(json, 'tool_call_chunks') !== undefined
  return readBlocks(content).filter(({ type }) => !isChunk || type === 'text' || type === 'reasoning')
}

const holdsResult = (event: StreamEvent) =>
  eventKinds(event).some((kind) =>
    /^(on_)?(tool|function_call).*(result|output|response)$|^on_tool_end$/i.test(kind),
  ) ||
  (isToolMessage(event.json) && getMember(event.json, 'tool_call_id') !== undefined)

/** The result is beside the event's type, or under its `data`. */
function readEventResult(json: Json | undefined) {
  const data = getMember(json, 'data')
  const holder = isJsonObject(json) && isJsonObject(data) ? { ...json, ...data } : json
  return resultPart(holder, isToolMessage(json) ? undefined : readCallId(holder))
}

function refuseUnfinished(events: StreamEvent[], hasEnd: boolean) {
  const flagged = events.findLast(({ json }) => typeof getMember(json, 'done') === 'boolean')
  if (flagged && !getMember(flagged.json, 'done') && !hasEnd) throw cutOffError('"done": true', events)
  const last = events.at(-1)
  if (last && !classifyEvent(last).startsWith('tool') && findFailureKey(last.json))
    throw new UnreadableReply('The stream reports an error.', last.data)
}

/** Its parts hold no text if none was found. */
export function readPlainStream(all: StreamEvent[], outputPath?: Locate): ParsedReply {
  const events = all.filter((event) => !isDoneEvent(event))
  refuseUnfinished(events, events.length < all.length)
  const said = events.filter((event) => /^(answer|closing)$/.test(classifyEvent(event)))
  const textIn = chooseText(events, said, outputPath)

  const parts: ReplyPart[] = []
  const addChunks = createIndexedCallCollector(parts)
  let [whole, sinceCall, lastCalls] = ['', '', '']
  let showsTools = false
  for (const event of events) {
    const { json, data } = event
    const purpose = classifyEvent(event)
    const thought = () => (json === undefined ? data : USUAL_PIECES.map((place) => textAt(place)(event)).find(Boolean))
    parts.push(...reasoningPart(stringOrNull(REASONING(json)) ?? (purpose === 'reasoning' ? thought() : undefined)))
    if (purpose === 'answer' || purpose === 'closing') {
      const text = textIn(event)
      const isRepeat = purpose === 'closing' && (text === whole || text === sinceCall) && whole !== ''
      if (text === null) parts.push(...(readEventBlocks(event) ?? []))
      else if (!isRepeat) {
        parts.push(...textPart(text, event))
        whole += text
        sinceCall += text
      }
    }

    const count = parts.length
    const isResult = purpose.startsWith('tool') && holdsResult(event) && parts.some(({ type }) => type === 'tool-call')
    const chunks = getMember(json, 'tool_call_chunks')
    const listed: Json | undefined = json === undefined ? undefined : valueAt(locateToolCalls(json), json, data)
    showsTools ||= listed !== undefined
    if (chunks !== undefined) addChunks(chunks)
    else if (listed !== undefined) {
      // Some servers repeat the list so far in every event.
      if (stringifyJson(listed) !== lastCalls) parts.push(...callParts(listed))
      lastCalls = stringifyJson(listed)
    } else if (purpose === 'tool' && !isResult) {
      const wrapped = WRAPPED_CALL(json)
      const entry = !readToolCall(json) && typeof wrapped === 'object' ? wrapped : json
      parts.push(callPart(readToolCall(entry), readCallId(entry)))
    } else if (purpose === 'tool detail' && !parts.some(({ type }) => type === 'tool-call')) parts.push(callPart(null))
    if (parts.length > count) sinceCall = ''
    if (isResult) parts.push(readEventResult(json))
  }
  const reports = mergeUsageReports(events.map(({ json }) => USAGE(json)))
  return {
    parts,
    showsTools,
    usage: readUsage(reports, events.at(-1)?.json),
    finishReason: events.map(({ json }) => stringOrNull(FINISH(json))).findLast(Boolean) ?? null,
  }
}
