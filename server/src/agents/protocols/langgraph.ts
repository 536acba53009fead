// A LangGraph server's `/runs/wait`, which answers with the graph's final state.
import { getBaseName, hasAttachments } from '@broks-forge/sdk/attachments'
import {
  isJsonObject,
  getMember,
  stringifyJson,
  jsonToText,
  tryParseJson,
  type Json,
  type JsonObject,
} from '@broks-forge/sdk/json'
import type { AgentSettings } from '@broks-forge/sdk/schema/agent'
import { parseJsonSetting } from '@broks-forge/sdk/schema/json-setting'
import { toBase64, toOpenAiPart, withContentParts, type WritePart } from '../../datasets/attachments/content-parts.ts'
import { replyText, type Reply } from '../../platform/network/outbound.ts'
import { CallFailed, sendAndRead, UnreadableReply, type Send } from '../../platform/network/send.ts'
import { finalText } from '../../providers/backends/final-text.ts'
import { ONLY_INPUT } from './chat-messages.ts'
import { langGraphUrls } from './endpoints.ts'
import { findAddedMessages, isUserMessage, listMessages, type AddedMessages } from './langgraph-messages.ts'
import type { Protocol } from './protocol.ts'
import { toAnswer, whyUnreadable } from '../replies/answer.ts'
import { isToolMessage, readMessage, readToolMessage, messageRole } from '../replies/blocks.ts'
import { MESSAGE_FINISH, MESSAGE_USAGE } from '../replies/formats/chat-message.ts'
import { createReplyReader } from '../replies/reader.ts'
import { listOrEmpty, stringOrNull } from '../replies/parsed-reply.ts'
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
function readMessages(messages: AddedMessages, output: string | undefined) {
  const { added, isWhole } = messages
  const parts = added.flatMap((message) =>
    messageRole(message) === 'agent'
      ? [...readMessage(message), STEP_END]
      : isToolMessage(message)
        ? readToolMessage(message)
        : [],
  )
  if (added.some(isToolMessage)) parts.unshift(callPart(null))
  const last = added.at(-1)
  const ending = readMessage(last)
  const unreadable = output === undefined && whyUnreadable(ending)
  if (unreadable)
    throw new UnreadableReply(
      `${unreadable} Set the agent's \`output\` to the answer's JSONPath.`,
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

export function langGraphProtocol(settings: AgentSettings): Protocol {
  const { assistant = 'agent', model, parameters } = settings
  const urls = langGraphUrls(settings.url)
  const template = settings.body === undefined ? undefined : compileBody(settings, { hasThread: true, writePart })
  const namesThread = urls.run.pathname.includes('/threads/')
  const { asJson } = createReplyReader(settings)
  const context = { ...parseJsonSetting(parameters), ...(model && { model }) }
  const usages = new WeakMap<Reply, Usage>()
  let options: JsonObject = Object.keys(context).length > 0 ? { context, config: { configurable: context } } : {}

  /** The JavaScript server keeps the two places apart. The Python one takes only one of them, and fills the other. */
  async function run(send: Send, input: Json, threadId: string | undefined, earlier: Json[] | undefined) {
    const sent = options
    try {
      const body = stringifyJson({
        assistant_id: assistant,
        input,
        ...sent,
        ...(threadId && { if_not_exists: 'create' }),
      })
      const call = { url: threadId ? urls.runInThread(threadId) : urls.run, headers: {}, body }
      return await sendAndRead(send, call, (reply) => read(reply, input, earlier))
    } catch (error) {
      if (!(sent.config && error instanceof CallFailed && REFUSES_BOTH.test(error.message))) throw error
      options = { context }
      return run(send, input, threadId, earlier)
    }
  }

  /** The JavaScript server labels its JSON as plain text, so the content type is not asked. */
  function read(reply: Reply, input: Json, earlier: Json[] | undefined) {
    const text = replyText(reply)
    const state = tryParseJson(text)
    if (state === undefined) throw new UnreadableReply("The reply is not valid JSON. Check the agent's URL.", text)
    const all = listMessages(state)
    const messages = findAddedMessages(all, listMessages(input), earlier)
    usages.set(reply, sumMessageUsage(messages))
    const failure = getMember(state, '__error__')
    if (failure) throw new UnreadableReply('The graph failed.', jsonToText(failure))
    // A breakpoint, unlike a call of `interrupt`, leaves the list empty.
    const interrupts = getMember(state, '__interrupt__')
    if (interrupts)
      throw new UnreadableReply('The graph stopped at an interrupt, to wait for a person.', jsonToText(interrupts))
    return { answer: readState(state, text, input, messages), all }
  }

  function readState(state: Json, text: string, input: Json, messages: AddedMessages) {
    const { added } = messages
    const hasSpoken = added.length > 0 && !isUserMessage(added.at(-1))
    if (hasSpoken) return readMessages(messages, settings.output ? asJson(text).output : undefined)
    const own = settings.output ? state : withoutEcho(state, input)
    // No path may lead to the question, as one to the last message would.
    const rest = isJsonObject(own) && listMessages(own).length > 0 ? { ...own, messages: added } : own
    const answer = asJson(stringifyJson(rest))
    return added.some((message) => messageRole(message) === 'agent') ? readMessages(messages, answer.output) : answer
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
      const threadId = template?.sendsMessages ? undefined : session?.id
      const input = template ? template.value(question) : { messages: withContentParts(newMessages(), writePart) }
      const earlier = threadId ? listOrEmpty(session?.lastState) : namesThread ? undefined : []
      const { answer, all } = await run(send, input, threadId, earlier)
      if (session) session.lastState = all
      return answer
    },
    readReplyUsage: (reply) => usages.get(reply),
  }
}
