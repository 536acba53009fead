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
import { CallFailed, UnreadableReply, type Send } from '../../platform/network/send.ts'
import { finalText } from '../../providers/backends/final-text.ts'
import { contentText, ONLY_INPUT } from './chat-messages.ts'
import { langGraphUrls } from './endpoints.ts'
import type { Protocol } from './protocol.ts'
import { toAnswer, whyUnreadable, type Answer } from '../replies/answer.ts'
import { isToolMessage, readMessage, readToolMessage, messageRole } from '../replies/blocks.ts'
import { MESSAGE_FINISH, MESSAGE_USAGE } from '../replies/formats/chat-message.ts'
import { createReplyReader } from '../replies/reader.ts'
import { listOrEmpty, stringOrNull } from '../replies/parsed-reply.ts'
import { callPart } from '../replies/tool-calls.ts'
import { STEP_END } from '../replies/tool-results.ts'
import { readUsage } from '../replies/usage.ts'
import { compileBody } from './request-body.ts'

/** A message may also be sent as its text, or as a pair of role and text. */
const messageText = (message: Json | undefined) =>
  contentText(isJsonObject(message) ? message.content : [message].flat().at(-1))

const stateMessages = (state: Json | undefined) => listOrEmpty(getMember(state, 'messages'))

/** One agent of several may speak as a user, under its name. */
const isUserMessage = (message: Json | undefined) => messageRole(message) === 'asker' && !getMember(message, 'name')

/**
 * The state repeats a thread's earlier turns, and those that were sent, before those that this run added. A graph may
 * also drop or rewrite messages, and then its calls may be missing too.
 */
function addedMessages(state: Json | undefined, sent: Json[], isThread: boolean) {
  const all = stateMessages(state)
  // An agent or a tool may repeat the user's words.
  const describe = (message: Json) =>
    `${messageRole(message) === 'agent' || isToolMessage(message)} ${messageText(message)}`
  const [texts, sentTexts] = [all.map(describe), sent.map(describe)]
  const isEcho = (_text: string, start: number) => sentTexts.every((text, index) => text === texts[start + index])
  const start = isThread ? texts.findLastIndex(isEcho) : texts.findIndex(isEcho)
  if (start >= 0 && (sent.length > 0 || !isThread)) return { added: all.slice(start + sent.length), isWhole: true }
  const hasEarlierTurns = isThread || sent.length > 1
  return { added: all.slice(hasEarlierTurns ? all.findLastIndex(isUserMessage) + 1 : 0), isWhole: false }
}

/** What was sent comes back in the state, perhaps under a usual key, and is no answer. */
function withoutEcho(state: Json, input: Json) {
  if (!isJsonObject(state)) return state
  const isNew = ([key, value]: [string, Json]) => stringifyJson(value) !== stringifyJson(getMember(input, key) ?? null)
  return Object.fromEntries(Object.entries(state).filter(isNew))
}

const sumMessageUsage = (messages: Json[]) => readUsage(messages.map((message) => MESSAGE_USAGE(message) ?? null))

/** The last message is the answer, even if it is a tool's, as when the tool returns directly. */
function readMessages(added: Json[], isWhole: boolean, output: string | undefined) {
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
  const reading = { format: 'LangGraph', parts, showsTools: isWhole, usage: sumMessageUsage(added), finishReason }
  return toAnswer(reading, output ?? (finalText(ending) || undefined))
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
  let options: JsonObject = Object.keys(context).length > 0 ? { context, config: { configurable: context } } : {}

  /** The JavaScript server keeps the two places apart. The Python one takes only one of them, and fills the other. */
  async function run(send: Send, input: Json, threadId: string | undefined): Promise<Reply> {
    const sent = options
    try {
      const body = stringifyJson({
        assistant_id: assistant,
        input,
        ...sent,
        ...(threadId && { if_not_exists: 'create' }),
      })
      return await send({ url: threadId ? urls.runInThread(threadId) : urls.run, headers: {}, body })
    } catch (error) {
      if (!(sent.config && error instanceof CallFailed && REFUSES_BOTH.test(error.message))) throw error
      options = { context }
      return run(send, input, threadId)
    }
  }

  /** The JavaScript server labels its JSON as plain text, so the content type is not asked. */
  function read(reply: Reply, input: Json, isThread: boolean): Answer {
    const text = replyText(reply)
    const state = tryParseJson(text)
    if (state === undefined) throw new UnreadableReply("The reply is not valid JSON. Check the agent's URL.", text)
    const failure = getMember(state, '__error__')
    if (failure) throw new UnreadableReply('The graph failed.', jsonToText(failure))
    // A breakpoint, unlike a call of `interrupt`, leaves the list empty.
    const interrupts = getMember(state, '__interrupt__')
    if (interrupts)
      throw new UnreadableReply('The graph stopped at an interrupt, to wait for a person.', jsonToText(interrupts))
    const { added, isWhole } = addedMessages(state, stateMessages(input), isThread)
    const hasSpoken = added.length > 0 && !isUserMessage(added.at(-1))
    if (hasSpoken) return readMessages(added, isWhole, settings.output ? asJson(text).output : undefined)
    const own = settings.output ? state : withoutEcho(state, input)
    // No path may lead to the question, as one to the last message would.
    const rest = isJsonObject(own) && stateMessages(own).length > 0 ? { ...own, messages: added } : own
    const answer = asJson(stringifyJson(rest))
    return added.some((message) => messageRole(message) === 'agent')
      ? readMessages(added, isWhole, answer.output)
      : answer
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
      return read(await run(send, input, threadId), input, namesThread || threadId !== undefined)
    },
    readReplyUsage: (reply) => sumMessageUsage(addedMessages(tryParseJson(replyText(reply)), [], true).added),
  }
}
