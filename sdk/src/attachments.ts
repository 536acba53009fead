// Files in messages. A dataset names one as `{ file: "receipt.png" }`, and a stored item refers to it by its hash.
import { truncate } from './format.ts'
import { getMember, isJsonObject, jsonToText, type Json, type JsonObject } from './json.ts'

export const MAX_ATTACHMENT_BYTES = 20_000_000

/** By how each kind of file starts, read as Latin-1. None is a kind that a browser runs, as SVG is. */
const SIGNATURES = {
  'image/png': /^\x89PNG\r\n/,
  'image/jpeg': /^\xff\xd8\xff/,
  'image/gif': /^GIF8[79]a/,
  'image/webp': /^RIFF.{4}WEBP/s,
  'application/pdf': /^(\xef\xbb\xbf)?\s*%PDF-/,
  'audio/wav': /^RIFF.{4}WAVE/s,
  'audio/mpeg': /^(ID3[^ -\xff]|\xff[\xe2\xe3\xf2\xf3\xfa\xfb])/,
  'audio/flac': /^fLaC/,
  'audio/ogg': /^OggS.{24,25}(OpusHead|vorbis|FLAC)/s,
  'audio/mp4': /^.{4}ftypM4A /s,
}

export type MediaType = keyof typeof SIGNATURES
export const MEDIA_TYPES = Object.keys(SIGNATURES) as MediaType[]

/** How much of a file `detectMediaType` reads. */
export const SIGNATURE_BYTES = 64

export function detectMediaType(start: Uint8Array) {
  const text = String.fromCharCode(...start.subarray(0, SIGNATURE_BYTES))
  return MEDIA_TYPES.find((type) => SIGNATURES[type].test(text))
}

/** These follow a file's name. */
export const ATTACHMENT_FAULTS = {
  tooLarge: 'is over the limit of 20 MB',
  unsupported: 'is not, by its content, a PNG, JPEG, GIF, WebP, PDF, WAV, MP3, FLAC, Ogg or M4A file',
}

export interface StoredFile {
  sha256: string
  mediaType: MediaType
  bytes: number
}

export interface Attachment extends StoredFile {
  /** As the dataset wrote it, perhaps with folders. */
  name: string
}

export const toReference = ({ name, sha256, mediaType, bytes }: Attachment): JsonObject => ({
  file: name,
  attachment: `sha256:${sha256}`,
  mediaType,
  bytes,
})

export function readReference(value: Json | undefined): Attachment | undefined {
  if (!isJsonObject(value) || typeof value.attachment !== 'string' || typeof value.file !== 'string') return undefined
  const sha256 = /^sha256:([\da-f]{64})$/.exec(value.attachment)?.[1]
  const mediaType = MEDIA_TYPES.find((type) => type === value.mediaType)
  const bytes = Number(jsonToText(value.bytes ?? 'none'))
  return sha256 && mediaType && Number.isInteger(bytes) && bytes > 0
    ? { name: value.file, sha256, mediaType, bytes }
    : undefined
}

export const quoteFileName = (name: string) => JSON.stringify(truncate(name, 200))

export const getBaseName = (name: string) => name.replace(/^.*[/\\]/s, '')

/** A message's content is one part, or a list of them. */
export const listParts = (content: Json | undefined) => (Array.isArray(content) ? content : [content ?? ''])

const isChatMessage = (value: Json): value is JsonObject => typeof getMember(value, 'role') === 'string'

/** Changes each content of a value that is one message's content, or a list of chat messages. */
export function mapContents(value: Json, change: (content: Json) => Json): Json {
  if (!Array.isArray(value) || !value.flat().some(isChatMessage)) return change(value)
  return value.map((entry) => {
    if (Array.isArray(entry)) return mapContents(entry, change)
    return isChatMessage(entry) && entry.content != null ? { ...entry, content: change(entry.content) } : entry
  })
}

/** Those of a message's content, or of a list of chat messages. */
export function listAttachments(value: Json | undefined): Attachment[] {
  if (typeof value !== 'object' || value === null) return []
  const found: Attachment[] = []
  mapContents(value, (content) => {
    found.push(...listParts(content).flatMap((part) => readReference(part) ?? []))
    return content
  })
  return found
}

export const hasAttachments = (value: Json | undefined) => listAttachments(value).length > 0
