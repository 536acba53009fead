// A LangGraph server's `/runs/wait`, which answers with the graph's final state.
import { readSetting } from '../platform/json-setting.ts'
import { member, stringifyJson, textOf, tryParseJson, type Json, type JsonObject } from '../platform/json.ts'
import { replyText, type Reply } from '../platform/outbound.ts'
import { UnreadableReply } from '../platform/send.ts'
import type { AgentSettings } from './agent-schema.ts'
import { firstAt, readToolCalls, readUsage, stringOr, sumUsage, textAnswer, type Answer } from './answer.ts'
import { contentText, messagesOf, ONLY_INPUT } from './chat-messages.ts'
import { langGraphUrls } from './endpoints.ts'
import { jsonReplyReader } from './json-protocol.ts'
import type { Protocol } from './protocols.ts'
import { compileBody } from './request-body.ts'

const SPEAKER = firstAt('type', 'role')
const USAGE = firstAt('usage_metadata', 'response_metadata.token_usage', 'response_metadata.usage')
const FINISH = firstAt('response_metadata.finish_reason', 'response_metadata.stop_reason')

const textIn = (message: Json | undefined) => contentText(member(message, 'content'))

function messagesIn(state: Json | undefined) {
  const messages = member(state, 'messages')
  return Array.isArray(messages) ? messages : []
}

/** The state repeats the turns that were sent, and a thread's earlier ones, before those that this run added. */
function addedMessages(state: Json | undefined, sent: Json[]) {
  const all = messagesIn(state)
  const isEchoed = sent.length > 0 && sent.every((message, index) => textIn(message) === textIn(all[index]))
  const lastAsked = all.findLastIndex(
    (message) => /^(human|user)$/.test(String(SPEAKER(message))) && !member(message, 'name'),
  )
  return all.slice(Math.max(isEchoed ? sent.length : 0, lastAsked + 1))
}

const usageIn = (messages: Json[]) => sumUsage(messages.map((message) => readUsage(USAGE(message))))

export function langGraph(settings: AgentSettings): Protocol {
  const { assistant = 'agent', model, parameters } = settings
  const url = langGraphUrls(settings.url).run
  const template = settings.body === undefined ? undefined : compileBody(settings)
  const readState = jsonReplyReader(settings)
  const configurable = { ...readSetting(parameters), ...(model && { model }) }
  const config: JsonObject = Object.keys(configurable).length > 0 ? { config: { configurable } } : {}

  function read(reply: Reply, sent: Json[]): Answer {
    const text = replyText(reply)
    const state = tryParseJson(text)
    const failure = member(state, '__error__')
    if (failure) throw new UnreadableReply('The graph failed.', textOf(failure))
    const interrupts = [member(state, '__interrupt__') ?? []].flat()
    if (interrupts.length > 0) {
      throw new UnreadableReply('The graph stopped at an interrupt, to wait for a person.', textOf(interrupts))
    }
    const added = addedMessages(state, sent)
    const last = added.at(-1)
    const toolCalls = added.flatMap((message) => readToolCalls(member(message, 'tool_calls')) ?? [])
    const rest = { toolCalls, finishReason: stringOr(FINISH(last)) }
    if (last === undefined) return readState(reply)
    return textAnswer(settings.output ? readState(reply).output : textIn(last), usageIn(added), rest)
  }

  return {
    placeholders: template?.placeholders ?? ONLY_INPUT,
    async ask({ lookUp, send, uuid }) {
      const input = template ? template.value(lookUp, uuid) : { messages: messagesOf(lookUp) }
      const body = stringifyJson({ assistant_id: assistant, input, ...config })
      return read(await send({ url, headers: {}, body }), messagesIn(input))
    },
    usageOf: (reply) => usageIn(addedMessages(tryParseJson(replyText(reply)), [])),
  }
}
