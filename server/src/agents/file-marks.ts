// A prompt is filled as text. Each file goes through it as a mark, and becomes a part of its message again.
import { randomUUID } from 'node:crypto'
import { hasAttachments, listParts, mapContents, readReference } from '@broks-forge/sdk/attachments'
import { getMember, jsonToText, parseJson, stringifyJson, type Json } from '@broks-forge/sdk/json'

const MARK: string = randomUUID()

/** In hexadecimal, which no escaping changes. */
const toMark = (part: Json) => `${MARK}${Buffer.from(stringifyJson(part)).toString('hex')}${MARK}`

function markContent(content: Json) {
  if (!hasAttachments(content)) return content
  const pieces = listParts(content).map((part) => {
    const isOther = readReference(part) ?? (getMember(part, 'type') ?? 'text') !== 'text'
    return isOther ? toMark(part) : jsonToText(getMember(part, 'text') ?? part)
  })
  const isText = (piece = MARK) => !piece.startsWith(MARK)
  return pieces.map((piece, index) => (isText(piece) && isText(pieces[index - 1]) ? `\n${piece}` : piece)).join('')
}

export const markFiles = (value: Json | undefined) =>
  value !== undefined && hasAttachments(value) ? mapContents(value, markContent) : value

function restoreContent(content: Json): Json {
  const getText = (part: Json) => getMember(part, 'text') ?? part
  const isMarked = (text: Json): text is string => typeof text === 'string' && text.includes(MARK)
  if (!listParts(content).map(getText).some(isMarked)) return content
  return listParts(content).flatMap((part) => {
    const text = getText(part)
    if (!isMarked(text)) return [part]
    // A provider refuses a text that is blank.
    return text
      .split(MARK)
      .flatMap((piece, index) =>
        index % 2 ? [parseJson(Buffer.from(piece, 'hex').toString())] : piece.trim() ? [piece] : [],
      )
  })
}

/** Takes a text, or a list of chat messages. */
export const restoreFiles = (filled: Json) => mapContents(filled, restoreContent)
