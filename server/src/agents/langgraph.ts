// A LangGraph server's `/runs/wait`, which answers with the graph's final state.
import {
  isJsonObject,
  member,
  stringifyJson,
  textOf,
  tryParseJson,
  type Json,
  type JsonObject,
} from '@broks-forge/sdk/json'
import type { AgentSettings } from '@broks-forge/sdk/schema/agent'
import { readSetting } from '@broks-forge/sdk/schema/json-setting'
import { replyText, type Reply } from '../platform/outbound.ts'
import { CallFailed, UnreadableReply, type Send } from '../platform/send.ts'
import { finalText } from '../providers/final-text.ts'
import { contentText, messagesOf, ONLY_INPUT } from './chat-messages.ts'
import { langGraphUrls } from './endpoints.ts'
import type { Protocol } from './protocol.ts'
import { answerFrom, whyUnreadable, type Answer } from './replies/answer.ts'
import { isToolMessage, readMessage, speakerOf } from './replies/blocks.ts'
import { MESSAGE_FINISH, MESSAGE_USAGE } from './replies/formats/chat-message.ts'
import { replyReader } from './replies/reader.ts'
import { listOr, stringOr } from './replies/reading.ts'
import { callPart } from './replies/tool-calls.ts'
import { readUsage } from './replies/usage.ts'
import { compileBody } from './request-body.ts'

/** A message may also be sent as its text, or as a pair of role and text. */
const textIn = (message: Json | undefined) =>
  contentText(isJsonObject(message) ? message.content : [message].flat().at(-1))

const messagesIn = (state: Json | undefined) => listOr(member(state, 'messages'))

/** One agent of several may speak as a user, under its name. */
const isAsking = (message: Json | undefined) => speakerOf(message) === 'asker' && !member(message, 'name')

/**
 * The state repeats a thread's earlier turns, and those that were sent, before those that this run added. A graph may
 * also drop or rewrite messages, and then its calls may be missing too.
 */
function addedMessages(state: Json | undefined, sent: Json[], isThread: boolean) {
  const all = messagesIn(state)
  const [texts, sentTexts] = [all.map(textIn), sent.map(textIn)]
  const isEcho = (_text: string, start: number) => sentTexts.every((text, index) => text === texts[start + index])
  const start = isThread ? texts.findLastIndex(isEcho) : texts.findIndex(isEcho)
  if (start >= 0 && (sent.length > 0 || !isThread)) return { added: all.slice(start + sent.length), isWhole: true }
  const hasEarlierTurns = isThread || sent.length > 1
  return { added: all.slice(hasEarlierTurns ? all.findLastIndex(isAsking) + 1 : 0), isWhole: false }
}

/** What was sent comes back in the state, perhaps under a usual key, and is no answer. */
function withoutEcho(state: Json, input: Json) {
  if (!isJsonObject(state)) return state
  const isNew = ([key, value]: [string, Json]) => stringifyJson(value) !== stringifyJson(member(input, key) ?? null)
  return Object.fromEntries(Object.entries(state).filter(isNew))
}

const usageIn = (messages: Json[]) => readUsage(messages.map((message) => MESSAGE_USAGE(message) ?? null))

/** The last message is the answer, even if it is a tool's, as when the tool returns directly. */
function readMessages(added: Json[], isWhole: boolean, output: string | undefined) {
  const parts = added.filter((message) => speakerOf(message) === 'agent').flatMap(readMessage)
  if (added.some(isToolMessage)) parts.unshift(callPart(null))
  const last = added.at(-1)
  const ending = readMessage(last)
  const unreadable = output === undefined && whyUnreadable(ending)
  if (unreadable)
    throw new UnreadableReply(`${unreadable} Set the agent's \`output\` to the answer's JSONPath.`, textOf(last ?? ''))
  const finishReason = stringOr(MESSAGE_FINISH(last))
  const reading = { format: 'LangGraph', parts, showsTools: isWhole, usage: usageIn(added), finishReason }
  return answerFrom(reading, output ?? (finalText(ending) || undefined))
}

const REFUSES_BOTH = /both configurable and context/i

export function langGraph(settings: AgentSettings): Protocol {
  const { assistant = 'agent', model, parameters } = settings
  const url = langGraphUrls(settings.url).run
  const template = settings.body === undefined ? undefined : compileBody(settings)
  const isThread = url.pathname.includes('/threads/')
  const { asJson } = replyReader(settings)
  const context = { ...readSetting(parameters), ...(model && { model }) }
  let options: JsonObject = Object.keys(context).length > 0 ? { context, config: { configurable: context } } : {}

  /** The JavaScript server keeps the two places apart. The Python one takes only one of them, and fills the other. */
  async function run(send: Send, input: Json): Promise<Reply> {
    const sent = options
    try {
      return await send({ url, headers: {}, body: stringifyJson({ assistant_id: assistant, input, ...sent }) })
    } catch (error) {
      if (!(sent.config && error instanceof CallFailed && REFUSES_BOTH.test(error.message))) throw error
      options = { context }
      return run(send, input)
    }
  }

  /** The JavaScript server labels its JSON as plain text, so the content type is not asked. */
  function read(reply: Reply, input: Json): Answer {
    const text = replyText(reply)
    const state = tryParseJson(text)
    if (state === undefined) throw new UnreadableReply("The reply is not valid JSON. Check the agent's URL.", text)
    const failure = member(state, '__error__')
    if (failure) throw new UnreadableReply('The graph failed.', textOf(failure))
    // A breakpoint, unlike a call of `interrupt`, leaves the list empty.
    const interrupts = member(state, '__interrupt__')
    if (interrupts)
      throw new UnreadableReply('The graph stopped at an interrupt, to wait for a person.', textOf(interrupts))
    const { added, isWhole } = addedMessages(state, messagesIn(input), isThread)
    const hasSpoken = added.length > 0 && !isAsking(added.at(-1))
    if (hasSpoken) return readMessages(added, isWhole, settings.output ? asJson(text).output : undefined)
    const own = settings.output ? state : withoutEcho(state, input)
    // No path may lead to the question, as one to the last message would.
    const rest = isJsonObject(own) && messagesIn(own).length > 0 ? { ...own, messages: added } : own
    const answer = asJson(stringifyJson(rest))
    return added.some((message) => speakerOf(message) === 'agent')
      ? readMessages(added, isWhole, answer.output)
      : answer
  }

  return {
    placeholders: template?.placeholders ?? ONLY_INPUT,
    async ask({ lookUp, send, uuid }) {
      const input = template ? template.value(lookUp, uuid) : { messages: messagesOf(lookUp) }
      return read(await run(send, input), input)
    },
    usageOf: (reply) => usageIn(addedMessages(tryParseJson(replyText(reply)), [], isThread).added),
  }
}
