// What a user said or an agent was sent. The API gives it as text, which is JSON if it has files or several messages.
import { hasAttachments, listParts, readReference } from '@broks-forge/sdk/attachments'
import { capitalize } from '@broks-forge/sdk/format'
import { getMember, isJsonObject, jsonToText, tryParseJson, type Json } from '@broks-forge/sdk/json'
import { AttachmentView } from './attachment.tsx'
import { TextBlock, Truncated } from './text.tsx'

const Parts = ({ content }: { content: Json | undefined }) =>
  (hasAttachments(content) ? listParts(content) : [content ?? '']).map((part, index) => {
    const file = readReference(part)
    if (file) return <AttachmentView key={index} file={file} />
    return (
      <div key={index}>
        <Truncated>
          {jsonToText(getMember(part, 'type') === 'text' ? (getMember(part, 'text') ?? part) : part)}
        </Truncated>
      </div>
    )
  })

const MAX_SHOWN_MESSAGES = 200

/** Nothing of such a message is lost by showing its content under its role. */
const isPlainMessage = (value: Json) =>
  isJsonObject(value) && typeof value.role === 'string' && 'content' in value && Object.keys(value).length === 2

/** Texts, files and chat messages. Any other text is shown as it is. */
export function MessageContent({ text }: { text: string }) {
  const value = /^\s*[[{]/.test(text) ? tryParseJson(text) : undefined
  const list = Array.isArray(value) ? value.flat() : []
  const hasFiles = hasAttachments(value)
  const isChat = hasFiles
    ? list.some((entry) => getMember(entry, 'role'))
    : list.length > 0 && list.length <= MAX_SHOWN_MESSAGES && list.every(isPlainMessage)
  if (!isChat) return hasFiles ? <Parts content={value} /> : <Truncated>{text}</Truncated>
  return (
    <div className="flex flex-col gap-2">
      {list.map((message, index) => (
        <div key={index}>
          <div className="text-xs font-medium text-muted">
            {capitalize(jsonToText(getMember(message, 'role') ?? ''))}
          </div>
          <Parts content={getMember(message, 'content') ?? message} />
        </div>
      ))}
    </div>
  )
}

export const MessageBlock = ({ label, text }: { label: string; text: string }) => (
  <TextBlock label={label}>{text && <MessageContent text={text} />}</TextBlock>
)

/** A stored reference, which the end of a shortened text may cut. */
const REFERENCE = /\{"file":"((?:[^"\\]|\\.)*)","attachment":[^}]*\}?/g

/** For a table's cell: the texts, with each file as its name in brackets. */
export function summarizeMessage(text: string | null | undefined) {
  const named = text?.replace(REFERENCE, '"[$1]"')
  if (named === undefined || named === text) return text
  const closed = [named, `${named}]`, `${named}"]`, named.replace(/,(\{[^{}]*|…)?$/, ',"…"]')]
  const value = closed.map(tryParseJson).find((parsed) => parsed !== undefined)
  const parts = value === undefined ? [] : listParts(value)
  return parts.length > 0 && parts.every((part) => typeof part === 'string') ? parts.join(' ') : named
}
