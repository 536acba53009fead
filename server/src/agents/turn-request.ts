// What the agent is sent in one turn, given the prompt and the conversation so far.
import { stringifyJson, jsonToText, type Json, type JsonObject } from '@broks-forge/sdk/json'
import { compilePrompt } from '@broks-forge/sdk/prompt'
import type { Lookup } from '@broks-forge/sdk/template'
import { asConversation, RUN_MESSAGES, toMessages } from './protocols/chat-messages.ts'
import type { Turn } from './transcript.ts'

export interface TurnRequest {
  /** The item's values, with the rendered prompt as `input` if there is one. */
  lookUp: Lookup
  /** All that a protocol with no memory must send. */
  messages: () => JsonObject[]
  prompt?: string
}

/** Tool calls stay out, as a user sees none. A provider refuses a message with no text. */
const toHistory = (turns: Turn[]): JsonObject[] =>
  turns.flatMap(({ input, output }) => [
    ...toMessages(input),
    ...(output ? [{ role: 'assistant', content: output }] : []),
  ])

const withInput =
  (lookUp: Lookup, input: Json): Lookup =>
  (name) =>
    name === 'input' ? input : lookUp(name)

export function createRequestBuilder(template: string | null) {
  const prompt = template === null ? null : compilePrompt(template)
  const placesHistory = prompt?.placeholders.some(({ name }) => name === RUN_MESSAGES)

  /** `said` is the user's newest message, and by default the item's input. */
  return (fromItem: Lookup, said?: Json, earlier: Turn[] = []): TurnRequest => {
    const lookUp = said === undefined ? fromItem : withInput(fromItem, said)
    const soFar = () => [...toHistory(earlier), ...toMessages(lookUp('input') ?? '')]
    if (!prompt) return { lookUp, messages: soFar }
    const text = prompt.render((name) => (name === RUN_MESSAGES ? soFar() : lookUp(name)))
    const list = asConversation(text)
    const own = list ?? [{ role: 'user', content: jsonToText(text) }]
    // A prompt that has no place for the conversation wraps the newest message, and the earlier ones go before that.
    const place = Math.max(
      0,
      own.findLastIndex(({ role }) => role === 'user'),
    )
    const messages = placesHistory ? own : own.toSpliced(place, 0, ...toHistory(earlier))
    const rendered = list && (placesHistory || earlier.length > 0) ? stringifyJson(messages) : text
    return { lookUp: withInput(fromItem, rendered), messages: () => messages, prompt: rendered }
  }
}
