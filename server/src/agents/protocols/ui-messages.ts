// A conversation as the Vercel AI SDK's `UIMessage`s, which is what `useChat` sends.
import { getBaseName, listParts, readReference } from '@broks-forge/sdk/attachments'
import { dig, getMember, jsonToText, type Json, type JsonObject } from '@broks-forge/sdk/json'
import { toDataUrl } from '../../datasets/attachments/content-parts.ts'

function toUiPart(part: Json): JsonObject {
  const file = readReference(part)
  if (file) return { type: 'file', mediaType: file.mediaType, filename: getBaseName(file.name), url: toDataUrl(file) }
  const url = dig(part, 'image_url', 'url')
  if (typeof url === 'string') return { type: 'file', mediaType: /^data:([^;,]+)/.exec(url)?.[1] ?? 'image/*', url }
  const text = getMember(part, 'text')
  return { type: 'text', text: typeof text === 'string' ? text : jsonToText(part) }
}

/** A message keeps its id from turn to turn. */
export const toUiMessages = (messages: JsonObject[], sessionId: string): JsonObject[] =>
  messages.map(({ id, role = 'user', content, parts }, index) => ({
    id: id ?? `${sessionId}-${index}`,
    role: role === 'developer' ? 'system' : role,
    parts: parts ?? listParts(content).map(toUiPart),
  }))
