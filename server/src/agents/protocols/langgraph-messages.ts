// Which of the messages in a graph's state a run added, and whether the graph kept all that it added.
import { getMember, isJsonObject, stringifyJson, type Json } from '@broks-forge/sdk/json'
import { hasResultWithoutCall, isToolMessage, isUserMessage, messageRole } from '../replies/blocks.ts'
import { listOrEmpty } from '../replies/parsed-reply.ts'
import { contentText } from './chat-messages.ts'

export interface AddedMessages {
  added: Json[]
  /** False if the graph may have dropped some, with their calls and tokens. */
  isWhole: boolean
}

export const listMessages = (state: Json | undefined) => listOrEmpty(getMember(state, 'messages'))

/** A message may also be sent as its text, or as a pair of role and text. */
const messageText = (message: Json) => contentText(isJsonObject(message) ? message.content : [message].flat().at(-1))

/** An agent or a tool may repeat the user's words. */
export const describeMessage = (message: Json) =>
  `${messageRole(message) === 'agent' || isToolMessage(message)} ${messageText(message)}`

const hasId = (message: Json) => Boolean(getMember(message, 'id'))

/** Only LangGraph's own reducer gives every message an id. */
const identify = (message: Json) => stringifyJson(getMember(message, 'id') || message)

/** `isExact` says that no earlier message is left, and `keepsAll` that the graph has dropped none of them. */
export function dropEarlier(all: Json[], earlier: Json[] | undefined, hasSent: boolean) {
  if (!earlier) return { fresh: all, isExact: false, keepsAll: false }
  const seen = earlier.map(identify)
  const isKept = seen.every((key, index) => key === identify(all[index] ?? null))
  // Without ids, a question that is asked again looks like the earlier one.
  const mayRepeat = hasSent && !earlier.every(hasId)
  if (isKept && !(mayRepeat && all.length === seen.length))
    return { fresh: all.slice(seen.length), isExact: true, keepsAll: true }
  const known = new Set(seen)
  const fresh = all.filter((message) => (mayRepeat && !hasId(message)) || !known.has(identify(message)))
  return { fresh, isExact: !mayRepeat, keepsAll: false }
}

/**
 * The state repeats a thread's `earlier` messages, and those that were sent, before those that the run added. `earlier`
 * is undefined for a thread that Forge has not seen from its start.
 */
export function findAddedMessages(all: Json[], sent: Json[], earlier: Json[] | undefined): AddedMessages {
  const { fresh, isExact, keepsAll } = dropEarlier(all, earlier, sent.length > 0)
  const from = (start: number, isWhole: boolean) => {
    const added = fresh.slice(start)
    return { added, isWhole: isWhole && !hasResultWithoutCall(added) }
  }
  const [texts, sentTexts] = [fresh.map(describeMessage), sent.map(describeMessage)]
  const isEcho = (_text: string, start: number) => sentTexts.every((text, index) => text === texts[start + index])
  const echo = isExact ? texts.findIndex(isEcho) : texts.findLastIndex(isEcho)
  if (sent.length > 0 && echo >= 0) return from(echo + sent.length, true)
  if (!isExact || sent.length > 1) return from(fresh.findLastIndex(isUserMessage) + 1, false)
  // With nothing before it, a question that was rewritten cannot be told from a summary of what was dropped.
  return from(0, keepsAll && (sent.length === 0 || (fresh.length < all.length && isUserMessage(fresh[0]))))
}
