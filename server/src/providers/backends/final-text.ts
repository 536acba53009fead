/**
 * The answer among a reply's parts: the text after the last tool call or, if none follows, the last before it. Parts of
 * types other than `text` and `tool-call` are ignored.
 */
export function finalText(parts: readonly { type: string; text?: string | undefined }[]) {
  let earlier = ''
  let current = ''
  for (const { type, text = '' } of parts) {
    if (type === 'text') current += text
    if (type !== 'tool-call') continue
    if (current.trim()) earlier = current
    current = ''
  }
  return current.trim() ? current : earlier || current
}
