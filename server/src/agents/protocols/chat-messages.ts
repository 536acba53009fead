import { hasAttachments } from '@broks-forge/sdk/attachments'
import { getMember, jsonToText, tryParseJson, type Json, type JsonObject } from '@broks-forge/sdk/json'
import type { Placeholder } from '@broks-forge/sdk/template'

export const ONLY_INPUT: Placeholder[] = [{ name: 'input', optional: false }]

/** The value as a list of chat messages, if it is one. A CSV cell can hold a list only as JSON text. */
export function asConversation(value: Json) {
  const given = typeof value === 'string' && /^\s*\[\s*(\[\s*)?\{/.test(value) ? tryParseJson(value) : value
  // Some data sets hold a list of messages for each turn, and a template may put a conversation among its own.
  const list = Array.isArray(given) ? given.flat() : given
  const isChat =
    Array.isArray(list) && list.length > 0 && list.every((entry) => typeof getMember(entry, 'role') === 'string')
  return isChat ? (list as JsonObject[]) : undefined
}

/** An input that is not a conversation is the user's one message. */
export const toMessages = (input: Json): JsonObject[] =>
  asConversation(input) ?? [{ role: 'user', content: hasAttachments(input) ? input : jsonToText(input) }]

/** A message's content is text, or a list of blocks of which only some are text. */
export function contentText(content: Json | undefined): string {
  if (!Array.isArray(content)) return jsonToText(content ?? '')
  return content
    .filter((block) => !/^(reasoning|thinking)/.test(String(getMember(block, 'type'))))
    .map((block) => jsonToText(typeof block === 'string' ? block : (getMember(block, 'text') ?? '')))
    .join('')
}
