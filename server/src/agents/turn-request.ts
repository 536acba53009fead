// What the agent is sent in one turn, given the prompt and the conversation so far.
import { hasAttachments } from '@broks-forge/sdk/attachments'
import { getMember, stringifyJson, tryParseJson, type Json, type JsonObject } from '@broks-forge/sdk/json'
import { compilePrompt, isInputVariable, RUN_MESSAGES, type PromptEntry } from '@broks-forge/sdk/prompt'
import type { Lookup } from '@broks-forge/sdk/template'
import { findVariableSource, type ColumnNames } from '../datasets/items/item.ts'
import { markFiles, restoreFiles } from './file-marks.ts'
import { asConversation, toMessages } from './protocols/chat-messages.ts'
import type { Turn } from './transcript.ts'

export interface TurnRequest {
  /** The item's values, with the rendered prompt as `input` if there is one. */
  lookUp: Lookup
  /** All that a protocol with no memory must send. */
  messages: () => JsonObject[]
  /** What an agent that remembers its session has not been sent yet. */
  newMessages: () => JsonObject[]
  /** What `input` is for such an agent, where that differs. */
  newInput?: Json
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

/** A rendered prompt is text, unless it has a file, which no text can hold. */
const toInput = (messages: JsonObject[]) => (hasAttachments(messages) ? messages : stringifyJson(messages))

const findLastUser = (messages: Json[]) => messages.findLastIndex((message) => getMember(message, 'role') === 'user')

/** Which entries hold the conversation and the user's newest message. They are one, unless the prompt wraps that message. */
function findPlaces(entries: PromptEntry[], readsInput: (name: string) => boolean) {
  const hasInput = ({ placeholders }: PromptEntry) => placeholders.some(({ name }) => readsInput(name))
  const place = entries.findIndex(({ role, placeholders }) => !role && placeholders[0]?.name === RUN_MESSAGES)
  const wrapper = entries.findIndex(
    (entry, index) => index > place && (entry.role ?? 'user') === 'user' && hasInput(entry),
  )
  const newest = [wrapper, place, entries.findLastIndex(({ role }) => role === 'user')].find((index) => index >= 0)
  return { place, newest: newest ?? 0 }
}

export function createRequestBuilder(template: string | null, dataset: ColumnNames) {
  const prompt = template === null ? null : compilePrompt(template)
  const readsInput = (name: string) => isInputVariable(name) || findVariableSource(name, dataset)?.from === 'input'
  const history = prompt?.placeholders.find(({ name }) => name === RUN_MESSAGES)
  const hasOwnInput = prompt?.placeholders.some(({ name }) => readsInput(name))
  const places = prompt?.entries && findPlaces(prompt.entries, readsInput)

  /** `said` is the user's newest message, and by default the item's input. */
  return (fromItem: Lookup, said?: Json, earlier: Turn[] = []): TurnRequest => {
    const lookUp = said === undefined ? fromItem : withInput(fromItem, said)
    const newest = () => toMessages(lookUp('input') ?? '')
    const soFar = () => [...toHistory(earlier), ...newest()]
    if (!prompt) return { lookUp, messages: soFar, newMessages: newest }

    const valueOf: Lookup = (name) => (name === RUN_MESSAGES ? soFar() : lookUp(name))
    const marked = prompt.render((name) => markFiles(valueOf(name)))
    const filled = places && tryParseJson(marked)
    let opening: Json[] = []
    let rest: Json[]
    if (places && Array.isArray(filled)) {
      const { place, newest: at } = places
      // A list that has no place for the conversation wraps the newest message, and the earlier ones go before that.
      const before = place < 0 ? at : place
      const past = place < 0 && history ? [] : toHistory(earlier)
      const isUnwanted = history?.optional && (lookUp('input') == null || (hasOwnInput && fromItem('input') != null))
      opening = [...filled.slice(0, before), ...past, ...filled.slice(before + 1, at)]
      rest = at === place ? [...(isUnwanted ? [] : newest()), ...filled.slice(at + 1)] : filled.slice(at)
    } else {
      // A text may be a list of messages once it is filled, as when it is only a placeholder.
      const own = toMessages(marked)
      const at = Math.max(0, findLastUser(own))
      opening = [...own.slice(0, at), ...(history ? [] : toHistory(earlier))]
      rest = own.slice(at)
    }
    const list = asConversation(marked)
    const restore = (entries: Json[]) => restoreFiles(entries.flat()) as JsonObject[]
    const messages = places && !list ? toMessages(restoreFiles(marked)) : restore([...opening, ...rest])
    const newMessages = earlier.length > 0 && (list || !places) ? restore(rest) : messages
    const isAsWritten = !history && earlier.length === 0 && !hasAttachments(messages)
    const input = !list ? restoreFiles(marked) : isAsWritten ? marked : toInput(messages)
    return {
      lookUp: withInput(fromItem, input),
      messages: () => messages,
      newMessages: () => newMessages,
      ...(list && earlier.length > 0 && { newInput: toInput(newMessages) }),
      prompt: typeof input === 'string' ? input : stringifyJson(input),
    }
  }
}
