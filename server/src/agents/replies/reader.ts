// Reads a reply in whatever format it has. The agent's own JSONPaths come first, and the format gives the rest.
import { listed, quoteList } from '@broks-forge/sdk/format'
import { isJsonObject, member, quickParse, textOf, type Json } from '@broks-forge/sdk/json'
import type { AgentSettings } from '@broks-forge/sdk/schema/agent'
import { replyText, type Reply } from '../../platform/outbound.ts'
import { UnreadableReply } from '../../platform/send.ts'
import { finalText } from '../../providers/final-text.ts'
import { compilePath } from '../../platform/json-path.ts'
import { answerFrom, callsIn, textAnswer, whyUnreadable, type Answer } from './answer.ts'
import { isBlockList, readBlocks } from './blocks.ts'
import { recognizeDocument, recognizeStream, type Recognized } from './formats.ts'
import {
  FINISH,
  likelyPaths,
  locator,
  OUTPUT_PLACES,
  REASONING,
  USAGE,
  usualTools,
  valueAt,
  type Locate,
} from './places.ts'
import { readPlainStream } from './plain-stream.ts'
import { paused, stringOr, type Part, type Reading, type ToolCall } from './reading.ts'
import { failureKey, isPaused, wrappedFailureKey } from './reported-failure.ts'
import { streamEventsOf, type StreamEvent } from './stream-events.ts'
import { readToolCalls } from './tool-calls.ts'
import { mergeReports, readUsage } from './usage.ts'

const usualOutput = locator(OUTPUT_PLACES)

const NOT_TEXT = /^(image|audio|video)\/|pdf|zip|eventstream|proto|grpc/

/** A graph's state holds the question too, so it is never graded whole. */
const isState = (value: Json | undefined) => isBlockList(member(value, 'messages'))

const valueOf = (locate: Locate, { json, data }: Pick<StreamEvent, 'json' | 'data'>) =>
  json === undefined ? undefined : valueAt(locate(json), json, data)

/** A path such as `steps[*].tool` finds nothing in an empty list, which says all the same that there were no calls. */
function toolsLocator(path: string): Locate {
  const find = compilePath(path, 'toolCalls')
  const listPath = /^([^?*]+?)(?:\[\*\]|\.\*|\[\?)/.exec(path)?.[1]
  const findList = listPath && !listPath.endsWith('.') ? compilePath(listPath, 'toolCalls') : () => []
  return (document) => {
    const found = find(document)
    const list = found.length === 0 ? findList(document) : []
    return list.length === 1 && textOf(valueAt(list, document) ?? '') === '[]' ? list : found
  }
}

function withPaths(what: string, document: Json, text: string, more: string[] = []) {
  const paths = [...likelyPaths(document).slice(0, 4), ...more]
  const offer = paths.length > 0 ? `, such as ${listed(paths, 'or')}` : ''
  return new UnreadableReply(`${what} Set the agent's \`output\` to the answer's JSONPath${offer}.`, text)
}

function refuseSilence(parts: Part[]) {
  const silence = parts.find((part) => part.type === 'no-answer')
  if (!silence) return
  const { json = null, data = '' } = silence.state ?? {}
  const what = 'The run sent no answer.'
  throw likelyPaths(json).length > 0 ? withPaths(what, json, data) : new UnreadableReply(what)
}

export function replyReader(settings: Pick<AgentSettings, 'output' | 'usage' | 'toolCalls'>) {
  const outputPath = settings.output ? compilePath(settings.output, 'output') : undefined
  const usagePath = settings.usage ? compilePath(settings.usage, 'usage') : undefined
  const toolsPath = settings.toolCalls ? toolsLocator(settings.toolCalls) : undefined

  const usageIn = (json: Json | undefined) =>
    usagePath && json !== undefined ? valueAt(usagePath(json).slice(0, 1), json) : USAGE(json)

  function noOutput(document: Json, text: string) {
    const saw = isJsonObject(document) ? ` Its keys are ${quoteList(Object.keys(document)) || 'none'}.` : ''
    const what = settings.output ? `nothing at ${settings.output}` : 'no answer under a usual key'
    return withPaths(`The reply has ${what}.${saw}`, document, text)
  }

  /** A program may wrap a model's whole reply under a key of its own. */
  function recognize(document: Json, found: Json | undefined) {
    const inner = outputPath ? valueAt(usualOutput(document), document) : found
    const wrapped = member(document, 'message') ?? null
    return (
      recognizeDocument(document) ??
      (typeof inner === 'object' ? recognizeDocument(inner) : null) ??
      (isJsonObject(wrapped) ? recognizeDocument(wrapped) : null)
    )
  }

  /** The answer at the agent's path, or a text under a usual key. Undefined where the format's parts give it. */
  function settledText(found: Json | undefined, isTopLevel: boolean, known: Recognized | null) {
    if (found === undefined || (!outputPath && isState(found))) return undefined
    if (!outputPath)
      return !known || (isTopLevel && typeof found === 'string' && found !== '') ? textOf(found) : undefined
    const blocks = isBlockList(found) ? readBlocks(found) : null
    return blocks && !whyUnreadable(blocks) ? finalText(blocks) : textOf(found)
  }

  /** A list beside a format's own calls may be only the last step's, so it cannot take any of them away. */
  function callsOf(known: Recognized | null, stated: Json | undefined): ToolCall[] | null {
    const shown = known && callsIn(known)
    const listedCalls = readToolCalls(stated)
    if (stated === undefined) return shown
    if (!listedCalls || (toolsPath && listedCalls.length > 0)) return listedCalls
    const count = known?.parts.filter(({ type }) => type === 'tool-call').length ?? 0
    return count > listedCalls.length ? shown : listedCalls
  }

  function readJson(document: Json, text: string): Answer {
    const locations = (outputPath ?? usualOutput)(document)
    const found = valueAt(locations, document, text)
    if (isPaused(document) || isPaused(valueAt(usualOutput(document), document))) throw paused(text)
    const failure = outputPath && found ? undefined : (failureKey(document) ?? wrappedFailureKey(found))
    if (failure) {
      const advice = found ? " If that is part of an answer, set the agent's `output` to the answer's JSONPath." : ''
      throw new UnreadableReply(`The reply reports an error, by its "${failure}".${advice}`, text)
    }
    const known = recognize(document, found)
    const output = settledText(found, locations[0]?.length === 1, known)
    const toolCalls = callsOf(known, valueAt((toolsPath ?? usualTools)(document), document, text))
    const reported = usageIn(document)
    const usage =
      known && (reported === undefined || (!usagePath && known.usage.inputTokens !== null))
        ? known.usage
        : readUsage(reported, document)
    const finishReason = known?.finishReason ?? stringOr(FINISH(document))

    if (output === undefined && (outputPath || !known) && !toolCalls?.length) throw noOutput(document, text)
    if (!known) {
      const reasoning = stringOr(REASONING(document))
      return textAnswer(output ?? '', usage, { format: 'JSON', toolCalls, finishReason, reasoning })
    }
    const unreadable = output === undefined && whyUnreadable(known.parts)
    if (unreadable) throw withPaths(unreadable, document, text, [['$', ...(locations[0] ?? [])].join('.')])
    return answerFrom({ ...known, usage, finishReason }, output, toolCalls)
  }

  function readWhole(text: string, type: string): Answer {
    const plain = (said: string) => textAnswer(said, readUsage(undefined), { format: 'Plain text' })
    const isDeclared = type.includes('json')
    const document = isDeclared || /^\s*[{[]/.test(text) ? quickParse(text) : undefined
    if (document === undefined) {
      if (isDeclared || outputPath) throw new UnreadableReply('The reply is not valid JSON.', text)
      if (NOT_TEXT.test(type)) throw new UnreadableReply(`The reply is ${type}, which Forge cannot read as text.`)
      if (/^\s*<(!doctype|html)/i.test(text) && type.includes('html'))
        throw new UnreadableReply("The reply is a web page. Check the agent's URL.", text)
      return plain(text)
    }
    if (outputPath) return readJson(document, text)
    if (document !== null && typeof document !== 'object')
      return plain(typeof document === 'string' ? document : text.trim())
    const isAnswerItself =
      type.startsWith('text/') &&
      usualOutput(document).length + (toolsPath ?? usualTools)(document).length === 0 &&
      !failureKey(document) &&
      !isPaused(document) &&
      !isState(document) &&
      !recognizeDocument(document)
    return isAnswerItself ? plain(text) : readJson(document, text)
  }

  /** A path that leads into the format's own pieces keeps their order among the calls. Any other is followed alone. */
  function textByPath(path: Locate, known: Reading, events: StreamEvent[]) {
    const pieces = known.parts.flatMap((part): Part | [] => {
      if (part.type !== 'text' || !part.from) return part
      const text = valueOf(path, part.from)
      return typeof text === 'string' ? { ...part, text } : []
    })
    const parts = pieces.some((part) => part.type === 'text' && part.from)
      ? pieces
      : readPlainStream(events, path).parts
    return parts.some(({ type }) => type === 'text') || callsIn(known)?.length ? finalText(parts) : undefined
  }

  function readStream(events: StreamEvent[]): Answer {
    const known = recognizeStream(events)
    const reading = known ?? { ...readPlainStream(events, outputPath), format: 'Plain stream' }
    const stated = toolsPath
      ? events.map((event) => valueOf(toolsPath, event)).filter((list) => list !== undefined)
      : []
    const shown = toolsPath && !known ? null : callsIn(reading)
    const listedCalls = stated.length > 0 ? readToolCalls(stated.flat()) : null
    const toolCalls = stated.length === 0 || shown?.length ? shown : listedCalls
    const reported = usagePath && mergeReports(events.map(({ json }) => usageIn(json)))

    const last = events.at(-1) ?? { json: null, data: '' }
    const output = known && outputPath ? textByPath(outputPath, known, events) : undefined
    const isEmpty = known ? outputPath && output === undefined : !reading.parts.some(({ type }) => type === 'text')
    if (isEmpty && !toolCalls?.length) throw noOutput(last.json ?? null, last.data)
    if (output === undefined) refuseSilence(reading.parts)
    const unreadable = output === undefined && whyUnreadable(reading.parts)
    if (unreadable) throw withPaths(unreadable, last.json ?? null, last.data)
    return answerFrom(reported ? { ...reading, usage: readUsage(reported) } : reading, output, toolCalls)
  }

  function read(reply: Reply): Answer {
    if (reply.status === 204) throw new UnreadableReply('The reply is HTTP 204, with no answer in it.')
    const events = streamEventsOf(reply)
    const type = String(reply.headers['content-type'] ?? '').toLowerCase()
    return events ? readStream(events) : readWhole(replyText(reply), type)
  }

  /** A call that gave no answer may still have been paid for. */
  function usageOf(reply: Reply) {
    const pieces = streamEventsOf(reply)?.map(({ json }) => json) ?? [quickParse(replyText(reply))]
    return readUsage(mergeReports(pieces.map(usageIn)), pieces.at(-1))
  }

  return Object.assign(read, { usageOf, asJson: (text: string) => readWhole(text, 'application/json') })
}
