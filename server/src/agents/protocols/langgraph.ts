// A LangGraph server's `/runs/stream`, which tells what each node wrote and the graph's final state.
import { getBaseName, hasAttachments } from '@broks-forge/sdk/attachments'
import { formatQuotedList } from '@broks-forge/sdk/format'
import { isJsonObject, getMember, stringifyJson, jsonToText, type Json, type JsonObject } from '@broks-forge/sdk/json'
import type { AgentSettings } from '@broks-forge/sdk/schema/agent'
import { parseJsonSetting } from '@broks-forge/sdk/schema/json-setting'
import { toBase64, toOpenAiPart, withContentParts, type WritePart } from '../../datasets/attachments/content-parts.ts'
import type { Reply } from '../../platform/network/outbound.ts'
import { CallFailed, sendAndRead, UnreadableReply, type Send } from '../../platform/network/send.ts'
import { finalText } from '../../providers/backends/final-text.ts'
import { ONLY_INPUT } from './chat-messages.ts'
import { langGraphUrls } from '@broks-forge/sdk/agent-urls'
import { dropEarlier, findAddedMessages, listMessages, type AddedMessages } from './langgraph-messages.ts'
import { readGraphRun, type GraphRun } from './langgraph-run.ts'
import { findWrittenMessages, listCarriedKeys } from './langgraph-writes.ts'
import type { Protocol, Session } from './protocol.ts'
import { toAnswer, whyUnreadable } from '../replies/answer.ts'
import { isToolMessage, isUserMessage, readMessage, readToolMessage, messageRole } from '../replies/blocks.ts'
import { MESSAGE_FINISH, MESSAGE_USAGE } from '../replies/formats/chat-message.ts'
import { createReplyReader } from '../replies/reader.ts'
import { stringOrNull } from '../replies/parsed-reply.ts'
import { callPart } from '../replies/tool-calls.ts'
import { STEP_END } from '../replies/tool-results.ts'
import { readUsage, type Usage } from '../replies/usage.ts'
import { compileBody } from './request-body.ts'

/** What was sent comes back in the state, perhaps under a usual key, and is no answer. */
function withoutEcho(state: Json, input: Json) {
  if (!isJsonObject(state)) return state
  const isNew = ([key, value]: [string, Json]) => stringifyJson(value) !== stringifyJson(getMember(input, key) ?? null)
  return Object.fromEntries(Object.entries(state).filter(isNew))
}

const sumMessageUsage = ({ added, isWhole }: AddedMessages) =>
  readUsage(isWhole ? added.map((message) => MESSAGE_USAGE(message) ?? null) : undefined)

const TRIMMED =
  'The graph dropped or rewrote messages, so calls may be missing from its state. Trim only what goes to the model, or export spans.'

/** The last message is the answer, even if it is a tool's, as when the tool returns directly. */
function readMessages(messages: AddedMessages, last: Json | undefined, output: string | undefined) {
  const { added, isWhole } = messages
  const parts = added.flatMap((message) =>
    messageRole(message) === 'agent'
      ? [...readMessage(message), STEP_END]
      : isToolMessage(message)
        ? readToolMessage(message)
        : [],
  )
  if (added.some(isToolMessage)) parts.unshift(callPart(null))
  const ending = readMessage(last)
  const unreadable = output === undefined && whyUnreadable(ending)
  if (unreadable)
    throw new UnreadableReply(
      `${unreadable} Set the agent's output path (\`output\`) to the answer's JSONPath.`,
      jsonToText(last ?? ''),
    )
  const finishReason = stringOrNull(MESSAGE_FINISH(last))
  const reading = { format: 'LangGraph', parts, showsTools: isWhole, usage: sumMessageUsage(messages), finishReason }
  const answer = toAnswer(reading, output ?? (finalText(ending) || undefined))
  if (isWhole) return answer
  const toolCalls = { gap: TRIMMED, seen: answer.toolCalls ?? [], isFromReply: true as const }
  return { ...answer, toolCalls: null, fromSpans: { toolCalls } }
}

/** LangChain's blocks, in the forms that it reads in both JavaScript and Python. Its models know MP3 as `audio/mp3`. */
const writePart: WritePart = (file) =>
  file.mediaType.startsWith('image/')
    ? toOpenAiPart(file)
    : {
        type: file.mediaType.startsWith('audio/') ? 'audio' : 'file',
        source_type: 'base64',
        mime_type: file.mediaType.replace('mpeg', 'mp3'),
        data: toBase64(file),
        metadata: { filename: getBaseName(file.name) },
      }

const REFUSES_BOTH = /both configurable and context/i

const STREAMING = { stream_mode: ['values', 'updates'], stream_subgraphs: true }

const lacksRoute = (error: unknown) => error instanceof CallFailed && [404, 405].includes(error.reply?.status ?? 0)

/** What a run is sent. `thread` is absent for a run that stands alone, or in a thread that the URL names. */
interface RunRequest {
  send: Send
  input: Json
  thread: Session | undefined
}

export function langGraphProtocol(settings: AgentSettings): Protocol {
  const { assistant = 'agent', model, parameters } = settings
  const urls = langGraphUrls(settings.url)
  const template = settings.body === undefined ? undefined : compileBody(settings, { hasThread: true, writePart })
  const { asJson } = createReplyReader(settings)
  const context = { ...parseJsonSetting(parameters), ...(model && { model }) }
  const usages = new WeakMap<Reply, Usage>()
  let options: JsonObject = Object.keys(context).length > 0 ? { context, config: { configurable: context } } : {}
  let knownRoute: 'stream' | 'wait' | undefined

  /** The JavaScript server keeps the two places apart. The Python one takes only one of them, and fills the other. */
  async function run(request: RunRequest, route = knownRoute ?? 'stream'): ReturnType<Protocol['ask']> {
    const { send, input, thread } = request
    const sent = options
    try {
      const body = stringifyJson({
        assistant_id: assistant,
        input,
        ...sent,
        ...(thread && { if_not_exists: 'create' }),
        ...(route === 'stream' && STREAMING),
      })
      const call = { url: urls.run(route, thread?.id), headers: {}, body, keepsLastEvent: 'values' }
      const { answer, ...kept } = await sendAndRead(send, call, (reply) => read(reply, request))
      knownRoute ??= route
      if (thread) Object.assign(thread, kept)
      return answer
    } catch (error) {
      // A server that only imitates LangGraph's may have no stream.
      if (route === 'stream' && knownRoute !== 'stream' && lacksRoute(error)) return run(request, 'wait')
      if (!(sent.config && error instanceof CallFailed && REFUSES_BOTH.test(error.message))) throw error
      options = { context }
      return run(request, route)
    }
  }

  function read(reply: Reply, request: RunRequest) {
    const { input, thread } = request
    const graphRun = readGraphRun(reply)
    const { state, writes, failure, interrupts } = graphRun
    const sent = listMessages(input)
    const earlier = thread || !urls.namesThread ? listMessages(thread?.lastState) : undefined
    const inState = findAddedMessages(listMessages(state), sent, earlier)
    const written = thread?.written ?? []
    // Only the question tells this run's messages from those of a thread that Forge has not seen from its start.
    const steps =
      writes && (earlier || inState.isWhole)
        ? findWrittenMessages(writes, inState.added, sent, [...written, ...(earlier ?? [])])
        : inState
    usages.set(reply, sumMessageUsage(steps))
    if (failure) throw new UnreadableReply('The graph failed.', jsonToText(failure))
    if (interrupts)
      throw new UnreadableReply('The graph stopped at an interrupt, to wait for a person.', jsonToText(interrupts))
    const answer = readAnswer(graphRun, request, inState.added, steps)
    return { answer, lastState: state, written: [...written, ...steps.added] }
  }

  /** Reads the state without what earlier turns left in it, and names that where it leaves no answer. */
  function readOwnState({ state, writes = [] }: GraphRun, { input, thread }: RunRequest, messages: Json[]) {
    const own = settings.output ? state : withoutEcho(state, input)
    if (!isJsonObject(own)) return asJson(stringifyJson(own))
    const said = messages.map((message) => finalText(readMessage(message)))
    const carried = listCarriedKeys(own, thread?.lastState, writes, input).filter((key) => own[key] !== said.at(-1))
    const fresh = Object.fromEntries(Object.entries(own).filter(([key]) => !carried.includes(key)))
    try {
      return asJson(stringifyJson(listMessages(own).length > 0 ? { ...fresh, messages } : fresh))
    } catch (error) {
      if (carried.length === 0 || !(error instanceof UnreadableReply)) throw error
      const left = `This turn did not set ${formatQuotedList(carried)}, which the thread kept from the turn before.`
      throw new UnreadableReply(`${left} ${error.message}`, error.excerpt)
    }
  }

  function readAnswer(graphRun: GraphRun, request: RunRequest, added: Json[], steps: AddedMessages) {
    const last = added.at(-1)
    if (last !== undefined && !isUserMessage(last)) {
      if (!settings.output) return readMessages(steps, last, undefined)
      const { input, thread } = request
      const { fresh } = dropEarlier(
        listMessages(graphRun.state),
        listMessages(thread?.lastState),
        listMessages(input).length > 0,
      )
      return readMessages(steps, last, readOwnState(graphRun, request, fresh).output)
    }
    // No path may lead to the question, as one to the last message would.
    const answer = readOwnState(graphRun, request, added)
    const hasSteps = steps.added.some((message) => messageRole(message) === 'agent')
    return hasSteps ? readMessages(steps, last, answer.output) : answer
  }

  return {
    placeholders: template?.placeholders ?? ONLY_INPUT,
    usesSession: template?.usesSession,
    sendsMessages: template?.sendsMessages,
    async ask(question) {
      const { session, messages, newMessages } = question
      // The state repeats every file of the thread.
      const send: Send = hasAttachments(messages())
        ? (call) => question.send({ ...call, cutsBase64: true })
        : question.send
      // A thread would hold each message twice if the body sent them all.
      const thread = template?.sendsMessages ? undefined : session
      const input = template ? template.value(question) : { messages: withContentParts(newMessages(), writePart) }
      return run({ send, input, thread })
    },
    readReplyUsage: (reply) => usages.get(reply),
  }
}
