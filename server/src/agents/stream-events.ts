import { createParser } from 'eventsource-parser'
import { replyText, type Reply } from '../platform/outbound.ts'

export interface StreamEvent {
  name?: string | undefined
  data: string
  /** When it arrived, since the request began. */
  atMs: number
}

// n8n labels its stream of lines as one JSON document.
const N8N_OPENING = /^\{"type": ?"(begin|item|error)"[^\n]*\}\r?\n\s*\{/

/** Only a reply that starts like it is decoded here, since this runs for every call. */
const isN8nStream = (reply: Reply) =>
  '{"type"'.startsWith(reply.chunks[0]?.bytes.toString('latin1', 0, 7) ?? '') && N8N_OPENING.test(replyText(reply))

/** The events of an SSE or NDJSON reply, or null if the reply is not a stream. */
export function streamEventsOf(reply: Reply): StreamEvent[] | null {
  const type = String(reply.headers['content-type']).toLowerCase()
  const isSse = type.includes('text/event-stream')
  if (!isSse && !/ndjson|jsonl|json-lines/.test(type) && !isN8nStream(reply)) return null

  const events: StreamEvent[] = []
  let atMs = 0
  let partial = ''
  const sse = createParser({ onEvent: ({ event, data }) => events.push({ name: event, data, atMs }) })
  function feed(text: string) {
    if (isSse) return sse.feed(text)
    const lines = text.split('\n')
    lines[0] = partial + lines[0]
    partial = lines.pop() ?? ''
    for (const data of lines) if (data.trim() !== '') events.push({ data, atMs })
  }

  const decoder = new TextDecoder()
  for (const chunk of reply.chunks) {
    atMs = chunk.atMs
    feed(decoder.decode(chunk.bytes, { stream: true }))
  }
  // The last event often lacks the blank line that ends it.
  feed(`${decoder.decode()}\n\n`)
  return events
}
