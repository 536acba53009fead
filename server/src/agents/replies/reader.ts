// Reads a reply in whatever format it has. The agent's own JSONPaths come first, and the format gives the rest.
import { formatList, formatQuotedList } from '@broks-forge/sdk/format'
import { isJsonObject, getMember, tryParseJsonFast, jsonToText, type Json } from '@broks-forge/sdk/json'
import type { AgentSettings } from '@broks-forge/sdk/schema/agent'
import { replyText, type Reply } from '../../platform/network/outbound.ts'
import { PRINTED_TYPE } from '../../platform/network/runner-protocol.ts'
import { UnreadableReply } from '../../platform/network/send.ts'
import { finalText } from '../../providers/backends/final-text.ts'
import { compileJsonPath, type Location } from '../../platform/json-path.ts'
import { parseMessages, readAddedMessages, type Conversation } from './added-messages.ts'
import { toAnswer, visibleToolCalls, textAnswer, whyUnreadable, type Answer } from './answer.ts'
import { isBlockList, readBlocks } from './blocks.ts'
import { isInEarlierMessage, isInUserMessage } from './earlier-messages.ts'
import { recognizeDocument, recognizeStream, type RecognizedReply } from './formats.ts'
import { chatMessage } from './formats/chat-message.ts'
import {
  FINISH,
  suggestOutputPaths,
  createLocator,
  OUTPUT_PATHS,
  REASONING,
  USAGE,
  locateToolCalls,
  valueAt,
  type Locate,
} from './usual-paths.ts'
import { readPlainStream } from './plain-stream.ts'
import {
  agentPausedError,
  firstAt,
  listOrEmpty,
  stringOrNull,
  type ReplyPart,
  type ParsedReply,
  type ToolCall,
} from './parsed-reply.ts'
import { findFailureKey, isPaused, findWrappedFailureKey } from './reported-failure.ts'
import { parseStreamEvents, type StreamEvent } from './stream-events.ts'
import { readToolCalls } from './tool-calls.ts'
import { listedApart, readCallId, resultPart } from './tool-results.ts'
import { mergeUsageReports, readUsage } from './usage.ts'

const locateOutput = createLocator(OUTPUT_PATHS)

const NOT_TEXT = /^(image|audio|video)\/|pdf|zip|eventstream|proto|grpc/

/** A graph's state holds the question too, so it is never graded whole. */
const isState = (value: Json | undefined) => isBlockList(getMember(value, 'messages'))

const eventValue = (locate: Locate, { json, data }: Pick<StreamEvent, 'json' | 'data'>) =>
  json === undefined ? undefined : valueAt(locate(json), json, data)

/** A path such as `steps[*].tool` finds nothing in an empty list, which says all the same that there were no calls. */
function toolsLocator(path: string): Locate {
  const find = compileJsonPath(path, 'toolCalls')
  const listPath = /^([^?*]+?)(?:\[\*\]|\.\*|\[\?)/.exec(path)?.[1]
  const findList = listPath && !listPath.endsWith('.') ? compileJsonPath(listPath, 'toolCalls') : () => []
  return (document) => {
    const found = find(document)
    const list = found.length === 0 ? findList(document) : []
    return list.length === 1 && jsonToText(valueAt(list, document) ?? '') === '[]' ? list : found
  }
}

const RESULTS = firstAt('toolResults', 'tool_results')

function readMessageCalls(document: Json) {
  const reading = chatMessage.readDocument?.(listOrEmpty(getMember(document, 'messages')))
  return reading ? visibleToolCalls(reading) : null
}

/** Where a list has the very calls that the reply's messages or steps have, those add their results and their order. */
function addDetails(listed: ToolCall[] | null, shown: ToolCall[] | null) {
  const areSame = listed?.length === shown?.length && listed?.every(({ name }, place) => name === shown?.[place]?.name)
  return areSame && listed ? listed.map((call, place) => ({ ...shown?.[place], ...call })) : listed
}

function errorWithPathHints(what: string, document: Json, text: string, more: string[] = []) {
  const paths = [...suggestOutputPaths(document).slice(0, 4), ...more]
  const offer = paths.length > 0 ? `, such as ${formatList(paths, 'or')}` : ''
  return new UnreadableReply(`${what} Set the agent's output path (\`output\`) to the answer's JSONPath${offer}.`, text)
}

/** The paths that it offers are those beside the messages. */
function noMessageError(document: Json, text: string) {
  const what = 'The agent added no answer to the messages in its reply.'
  const others = isJsonObject(document) && isState(document) ? { ...document, messages: null } : null
  return suggestOutputPaths(others).length > 0 ? errorWithPathHints(what, others, text) : new UnreadableReply(what)
}

function refuseMissingAnswer(parts: ReplyPart[]) {
  const silence = parts.find((part) => part.type === 'no-answer')
  if (!silence) return
  const { json = null, data = '' } = silence.state ?? {}
  const what = 'The run sent no answer.'
  throw suggestOutputPaths(json).length > 0 ? errorWithPathHints(what, json, data) : new UnreadableReply(what)
}

export function createReplyReader(settings: Pick<AgentSettings, 'output' | 'usage' | 'toolCalls'>) {
  const outputPath = settings.output ? compileJsonPath(settings.output, 'output') : undefined
  const usagePath = settings.usage ? compileJsonPath(settings.usage, 'usage') : undefined
  const toolsPath = settings.toolCalls ? toolsLocator(settings.toolCalls) : undefined

  const usageIn = (json: Json | undefined) =>
    usagePath && json !== undefined ? valueAt(usagePath(json).slice(0, 1), json) : USAGE(json)

  function noOutput(document: Json, text: string) {
    const saw = isJsonObject(document) ? ` Its keys are ${formatQuotedList(Object.keys(document)) || 'none'}.` : ''
    const what = settings.output ? `nothing at ${settings.output}` : 'no answer under a usual key'
    return errorWithPathHints(`The reply has ${what}.${saw}`, document, text)
  }

  /** A program may wrap a model's whole reply under a key of its own. */
  function recognize(document: Json, found: Json | undefined) {
    const inner = outputPath ? valueAt(locateOutput(document), document) : found
    const wrapped = getMember(document, 'message') ?? null
    return (
      recognizeDocument(document) ??
      (typeof inner === 'object' ? recognizeDocument(inner) : null) ??
      (isJsonObject(wrapped) ? recognizeDocument(wrapped) : null)
    )
  }

  /** The answer at the agent's path, or a text under a usual key. Undefined where the format's parts give it. */
  function explicitOutput(found: Json | undefined, isTopLevel: boolean, known: RecognizedReply | null) {
    if (found === undefined || (!outputPath && isState(found))) return undefined
    if (!outputPath)
      return !known || (isTopLevel && typeof found === 'string' && found !== '') ? jsonToText(found) : undefined
    const blocks = isBlockList(found) ? readBlocks(found) : null
    return blocks && !whyUnreadable(blocks) ? finalText(blocks) : jsonToText(found)
  }

  /** A list beside a format's own calls may be only the last step's, so it cannot take any of them away. */
  function chooseToolCalls(document: Json, known: RecognizedReply | null, stated: Json | undefined) {
    const shown = known && visibleToolCalls(known)
    if (stated === undefined) return shown
    const results = listedApart(listOrEmpty(RESULTS(document)).map((result) => resultPart(result, readCallId(result))))
    const listedCalls = addDetails(readToolCalls(stated, results), shown ?? readMessageCalls(document))
    if (!listedCalls || (toolsPath && listedCalls.length > 0)) return listedCalls
    const count = known?.parts.filter(({ type }) => type === 'tool-call').length ?? 0
    return count > listedCalls.length ? shown : listedCalls
  }

  /**
   * Reads this turn's part of the messages that a reply holds. They are the reply itself, unless it has an answer or a
   * format beside them. Then only a graph's are sure to show its calls and tokens.
   */
  function readTurn(document: Json, found: Json | undefined, isKnown: boolean, conversation: Conversation) {
    const inner = outputPath ? valueAt(locateOutput(document), document) : found
    const listed = parseMessages(found) ?? parseMessages(document) ?? parseMessages(inner)
    const inState = () => parseMessages(getMember(inner, 'messages')) ?? parseMessages(getMember(document, 'messages'))
    const messages = listed ?? (isKnown ? undefined : inState())
    if (!messages) return undefined
    const turn = readAddedMessages(messages, conversation)
    const holdsAnswer = parseMessages(found) !== undefined || (!outputPath && (found === undefined || isState(found)))
    return holdsAnswer || listed || (turn.isGraph && turn.isWhole) ? { ...turn, holdsAnswer } : undefined
  }

  function readJson(document: Json, text: string, conversation?: Conversation): Answer {
    // One message that LangChain serialized has its keys a level down.
    const isUsersOwn = !outputPath && getMember(document, 'lc') && isInUserMessage(document, [])
    const located = isUsersOwn ? [[]] : (outputPath ?? locateOutput)(document)
    const isEarlier = (at: Location) =>
      isInUserMessage(document, at) || (conversation && isInEarlierMessage(document, at, conversation.messages))
    const locations = located.filter((at) => !isEarlier(at))
    const found = valueAt(locations, document, text)
    if (isPaused(document) || isPaused(valueAt(locateOutput(document), document))) throw agentPausedError(text)
    const failure = outputPath && found ? undefined : (findFailureKey(document) ?? findWrappedFailureKey(found))
    if (failure) {
      const advice = found
        ? " If that is part of an answer, set the agent's output path (`output`) to the answer's JSONPath."
        : ''
      throw new UnreadableReply(`The reply reports an error, by its "${failure}".${advice}`, text)
    }
    const recognized = recognize(document, found)
    const turn = conversation && readTurn(document, found, recognized !== null, conversation)
    const known = turn ? turn.reading : recognized
    const output = turn?.holdsAnswer ? turn.output : explicitOutput(found, locations[0]?.length === 1, recognized)
    const toolCalls = chooseToolCalls(
      document,
      known,
      valueAt((toolsPath ?? locateToolCalls)(document), document, text),
    )
    const reported = usageIn(document)
    const prefersReported = usagePath || (turn && !turn.holdsAnswer)
    const usage =
      known && (reported === undefined || (!prefersReported && known.usage.inputTokens !== null))
        ? known.usage
        : readUsage(reported, document)
    const finishReason = known?.finishReason ?? stringOrNull(FINISH(document))

    if (located.length > 0 && locations.length === 0) {
      const what = outputPath ? `${settings.output} leads to an earlier message` : "its reply is the user's message"
      throw new UnreadableReply(`The agent added no answer: ${what}.`, text)
    }
    if (turn?.isCarriedOver(output))
      throw new UnreadableReply('The agent added no answer: its state still holds that of an earlier turn.', text)
    if (turn?.holdsAnswer && !turn.hasAnswer) throw noMessageError(document, text)
    if (output === undefined && ((outputPath && !turn?.holdsAnswer) || !known) && !toolCalls?.length)
      throw noOutput(document, text)
    if (!known) {
      const reasoning = stringOrNull(REASONING(document))
      return textAnswer(output ?? '', usage, { format: 'JSON', toolCalls, finishReason, reasoning })
    }
    const unreadable = output === undefined && whyUnreadable(known.parts)
    if (unreadable) throw errorWithPathHints(unreadable, document, text, [['$', ...(locations[0] ?? [])].join('.')])
    return toAnswer({ ...known, usage, finishReason }, output, toolCalls)
  }

  function readWhole(text: string, type: string, conversation?: Conversation): Answer {
    const plain = (said: string) => textAnswer(said, readUsage(undefined), { format: 'Plain text' })
    const isDeclared = type.includes('json')
    const document = isDeclared || /^\s*[{[]/.test(text) ? tryParseJsonFast(text) : undefined
    if (document === undefined) {
      if (isDeclared || outputPath) throw new UnreadableReply('The reply is not valid JSON.', text)
      if (NOT_TEXT.test(type)) throw new UnreadableReply(`The reply is ${type}, which Forge cannot read as text.`)
      if (/^\s*<(!doctype|html)/i.test(text) && type.includes('html'))
        throw new UnreadableReply("The reply is a web page. Check the agent's URL.", text)
      return plain(text)
    }
    if (outputPath) return readJson(document, text, conversation)
    if (document !== null && typeof document !== 'object')
      return plain(typeof document === 'string' ? document : text.trim())
    // What a command prints is its answer, as any text would be, unless it is plainly meant as a reply.
    if (type === PRINTED_TYPE && !usagePath && !toolsPath && getMember(document, 'output') === undefined)
      return plain(text)
    const isAnswerItself =
      type.startsWith('text/') &&
      locateOutput(document).length + (toolsPath ?? locateToolCalls)(document).length === 0 &&
      !findFailureKey(document) &&
      !isPaused(document) &&
      !isState(document) &&
      !recognizeDocument(document)
    return isAnswerItself ? plain(text) : readJson(document, text, conversation)
  }

  /** A path that leads into the format's own pieces keeps their order among the calls. Any other is followed alone. */
  function textByPath(path: Locate, known: ParsedReply, events: StreamEvent[]) {
    const pieces = known.parts.flatMap((part): ReplyPart | [] => {
      if (part.type !== 'text' || !part.from) return part
      const text = eventValue(path, part.from)
      return typeof text === 'string' ? { ...part, text } : []
    })
    const parts = pieces.some((part) => part.type === 'text' && part.from)
      ? pieces
      : readPlainStream(events, path).parts
    return parts.some(({ type }) => type === 'text') || visibleToolCalls(known)?.length ? finalText(parts) : undefined
  }

  function readStream(events: StreamEvent[]): Answer {
    const known = recognizeStream(events)
    const reading = known ?? { ...readPlainStream(events, outputPath), format: 'Plain stream' }
    const stated = toolsPath
      ? events.map((event) => eventValue(toolsPath, event)).filter((list) => list !== undefined)
      : []
    const shown = toolsPath && !known ? null : visibleToolCalls(reading)
    const listedCalls = stated.length > 0 ? readToolCalls(stated.flat()) : null
    const toolCalls = stated.length === 0 || shown?.length ? shown : listedCalls
    const reported = usagePath && mergeUsageReports(events.map(({ json }) => usageIn(json)))

    const last = events.at(-1) ?? { json: null, data: '' }
    const output = known && outputPath ? textByPath(outputPath, known, events) : undefined
    const isEmpty = known ? outputPath && output === undefined : !reading.parts.some(({ type }) => type === 'text')
    if (isEmpty && !toolCalls?.length) throw noOutput(last.json ?? null, last.data)
    if (output === undefined) refuseMissingAnswer(reading.parts)
    const unreadable = output === undefined && whyUnreadable(reading.parts)
    if (unreadable) throw errorWithPathHints(unreadable, last.json ?? null, last.data)
    return toAnswer(reported ? { ...reading, usage: readUsage(reported) } : reading, output, toolCalls)
  }

  function read(reply: Reply, conversation?: Conversation): Answer {
    if (reply.status === 204) throw new UnreadableReply('The reply is HTTP 204, with no answer in it.')
    const events = parseStreamEvents(reply)
    const type = String(reply.headers['content-type'] ?? '').toLowerCase()
    return events ? readStream(events) : readWhole(replyText(reply), type, conversation)
  }

  /** A call that gave no answer may still have been paid for. */
  function readUsageOnly(reply: Reply) {
    const pieces = parseStreamEvents(reply)?.map(({ json }) => json) ?? [tryParseJsonFast(replyText(reply))]
    return readUsage(mergeUsageReports(pieces.map(usageIn)), pieces.at(-1))
  }

  return Object.assign(read, { usageOf: readUsageOnly, asJson: (text: string) => readWhole(text, 'application/json') })
}
