// A message's files as the parts that a protocol sends. Their bytes are filled in only as a request is written.
import {
  getBaseName,
  hasAttachments,
  listParts,
  mapContents,
  readReference,
  type Attachment,
  type MediaType,
} from '@broks-forge/sdk/attachments'
import { getMember, jsonToText, type Json, type JsonObject } from '@broks-forge/sdk/json'
import { toBase64Slot } from '../../platform/network/streamed-body.ts'

export type WritePart = (file: Attachment) => JsonObject

export const toBase64 = ({ sha256 }: Attachment) => toBase64Slot(sha256)

export const toDataUrl = (file: Attachment) => `data:${file.mediaType};base64,${toBase64(file)}`

const AUDIO_FORMATS: Partial<Record<MediaType, string>> = { 'audio/mpeg': 'mp3', 'audio/mp4': 'm4a' }

export const toOpenAiPart: WritePart = (file): JsonObject => {
  const [kind, subtype = ''] = file.mediaType.split('/')
  if (kind === 'image') return { type: 'image_url', image_url: { url: toDataUrl(file) } }
  if (kind === 'audio')
    return {
      type: 'input_audio',
      input_audio: { data: toBase64(file), format: AUDIO_FORMATS[file.mediaType] ?? subtype },
    }
  return { type: 'file', file: { filename: getBaseName(file.name), file_data: toDataUrl(file) } }
}

/** Takes a message's content, or a list of chat messages. A content with no file stays as it is. */
export function withContentParts<Value extends Json>(value: Value, write: WritePart = toOpenAiPart) {
  if (!hasAttachments(value)) return value
  const toPart = (part: Json) => {
    const file = readReference(part)
    return file ? write(file) : getMember(part, 'type') ? part : { type: 'text', text: jsonToText(part) }
  }
  return mapContents(value, (content) => (hasAttachments(content) ? listParts(content).map(toPart) : content)) as Json[]
}
