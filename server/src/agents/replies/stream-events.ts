import { tryParseJsonFast, type Json } from '@broks-forge/sdk/json'
import { createParser } from 'eventsource-parser'
import { replyText, type Reply } from '../../platform/network/outbound.ts'
import { UnreadableReply } from '../../platform/network/send.ts'

export interface StreamEvent {
  name?: string | undefined
  data: string
  /** Absent unless the data is a JSON object. */
  json: Json | undefined
  /** When it arrived, since the request began. */
  atMs: number
}

export const isDoneEvent = ({ data }: StreamEvent) => data.trim() === '[DONE]'

/** For a stream of JSON objects, in which one that does not parse has lost a piece of the answer. */
export function refuseBrokenJson(events: StreamEvent[]) {
  const broken = events.find(({ json, data }) => json === undefined && data.startsWith('{'))
  if (broken) throw new UnreadableReply('The stream has an event that is not valid JSON.', broken.data)
}

/** The header by which the AI SDK marks its older stream, and the name that its lines get here. */
export const DATA_STREAM = 'x-vercel-ai-data-stream'

const SSE_OPENING = /^(?:(?:event|id|retry)?:.*\r?\n\s*)*data: ?\{.*\}\r?\n/
// n8n labels its lines as one JSON document, and so do proxies in front of Ollama.
const LINES_OPENING = /^\{"(type": ?"(begin|item|error)"|model":)[^\n]*\}\r?\n\s*\{/
const MAY_OPEN_STREAM = /^(data:|event:|id:|retry:|:|\{"type"|\{"model")/

/** A stream that was sent under another content type is known by its start. Most replies are not decoded for this. */
function detectFraming(reply: Reply) {
  const type = String(reply.headers['content-type']).toLowerCase()
  if (type.includes('text/event-stream')) return 'SSE'
  if (/ndjson|jsonl|json-lines/.test(type)) return 'LINES'
  if (reply.headers[DATA_STREAM]) return DATA_STREAM
  const start = reply.chunks[0]?.bytes.toString('latin1', 0, 8) ?? ''
  if (start.length === 8 && !MAY_OPEN_STREAM.test(start)) return null
  const text = replyText(reply)
  return LINES_OPENING.test(text) ? 'LINES' : SSE_OPENING.test(text) ? 'SSE' : null
}

/** The events of an SSE or NDJSON reply, up to and with its [DONE]. Null if the reply is not a stream. */
export function parseStreamEvents(reply: Reply): StreamEvent[] | null {
  const framing = detectFraming(reply)
  if (!framing) return null

  const events: StreamEvent[] = []
  let atMs = 0
  let [partial, tail] = ['', '']
  const add = (data: string, name?: string) =>
    events.push({ name, data, atMs, json: /^\s*\{/.test(data) ? tryParseJsonFast(data) : undefined })
  const sse = createParser({ onEvent: ({ event, data }) => add(data, event) })
  function feed(text: string) {
    tail = (tail + text).slice(-100)
    if (framing === 'SSE') return sse.feed(text)
    const lines = text.split('\n')
    lines[0] = partial + lines[0]
    partial = lines.pop() ?? ''
    for (const data of lines) if (data.trim() !== '') add(data, framing === DATA_STREAM ? framing : undefined)
  }

  const decoder = new TextDecoder()
  for (const chunk of reply.chunks) {
    atMs = chunk.atMs
    feed(decoder.decode(chunk.bytes, { stream: true }))
  }
  // The last event often lacks the blank line that ends it.
  feed(`${decoder.decode()}\n\n`)
  const end = events.findIndex(isDoneEvent)
  if (end >= 0) return events.slice(0, end + 1)
  // The parser drops an event with no data, as LangServe's closing one is.
  const bare = framing === 'SSE' && /\nevent: ?(\S+)\s*$/.exec(tail)
  if (bare) add('', bare[1])
  return events
}
