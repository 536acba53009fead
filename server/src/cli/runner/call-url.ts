// Answers a call with an agent that has `runOn: CLIENT`. Its secret headers are added here, and taken out of its replies.
import { isAgentUrl } from '@broks-forge/sdk/agent-urls'
import { tryParseJsonFast } from '@broks-forge/sdk/json'
import { readConfig } from '../../platform/config.ts'
import { classifyError } from '../../platform/network/failures.ts'
import { BadReply } from '../../platform/network/failures.ts'
import { createOutboundClient, replyText, type Reply } from '../../platform/network/outbound.ts'
import { mapStrings } from '../../platform/secrets/key-names.ts'
import { createRedactor, type Redact } from '../../platform/secrets/redact.ts'
import type { Answerer } from './call-code.ts'

export interface LocalUrl {
  url: string
  protocol: string
  headers: Record<string, string>
}

/** Any other header could change where a request goes, or what it does. */
const REQUEST_HEADERS =
  /^(content-type|accept-encoding|user-agent|traceparent|a2a-version|x-correlation-id|x-forge-.*)$/
/** Those that the executor reads. Any other may hold a credential, as a cookie does. */
const REPLY_HEADERS = /^(content-type|location|retry-after(-ms)?|x-should-retry|x-vercel-ai-.*|forge-.*)$/

const pickHeaders = (headers: object, names: RegExp, redact: Redact = (text) => text) =>
  Object.fromEntries(
    Object.entries(headers).flatMap(([name, value]) => (names.test(name) ? [[name, redact(String(value))]] : [])),
  )

/** A secret may lie across two pieces, so a reply that holds one goes as a whole. */
function redactChunks(reply: Reply, redact: Redact) {
  const text = replyText(reply)
  const redacted = redact(text)
  if (streamsSecret(redacted, redact))
    throw new BadReply(
      "The reply streams a secret header's value in pieces, so the runner withheld it from the server.",
    )
  return redacted === text ? reply.chunks : [{ bytes: Buffer.from(redacted), atMs: reply.latencyMs }]
}

/** Whether the events of a stream spell a secret, when the texts that they have under one key are joined. */
function streamsSecret(stream: string, redact: Redact) {
  const joined = new Map<string, string>()
  function add(key: string, text: string) {
    joined.set(key, (joined.get(key) ?? '') + text)
    return text
  }
  for (const line of stream.split(/\r\n?|\n/)) {
    const [, field = '', data = ''] = /^(?:(\w+): ?)?(.*)/s.exec(line) ?? []
    const json = tryParseJsonFast(data)
    if (typeof json !== 'object') add(field, typeof json === 'string' ? json : data)
    else mapStrings(json, (text, path) => add(String(path.at(-1)), text))
  }
  return [...joined.values()].some((text) => redact(text) !== text)
}

export function openLocalUrl(agent: LocalUrl) {
  const { origin } = new URL(agent.url)
  const outbound = createOutboundClient(() => [{ origin }], readConfig(process.env).proxy, 1024)
  const redact = createRedactor(Object.entries(agent.headers))

  const hasSecrets = Object.keys(agent.headers).length > 0

  const answer: Answerer = async ({ http, body, timeoutMs }, signal) => {
    const { url = '', headers: given = {}, cutsBase64, keepsLastEvent } = http ?? {}
    if (!isAgentUrl(agent, url)) {
      const message = 'The server asked for a URL that is not the one in forge.yaml, so the runner did not call it.'
      return { errorClass: 'BLOCKED', message, retryable: false }
    }
    const headers = { ...pickHeaders(given, REQUEST_HEADERS), ...agent.headers }
    try {
      const reply = await outbound.send({
        url: new URL(url),
        headers,
        body,
        timeoutMs,
        cutsBase64,
        keepsLastEvent,
        signal,
      })
      return {
        status: reply.status,
        headers: pickHeaders(reply.headers, REPLY_HEADERS, redact),
        chunks: (hasSecrets ? redactChunks(reply, redact) : reply.chunks).map(({ bytes, atMs }) => ({
          base64: bytes.toString('base64'),
          atMs,
        })),
        latencyMs: reply.latencyMs,
      }
    } catch (error) {
      const failure = classifyError(error, origin, timeoutMs)
      return { ...failure, message: redact(failure.message) }
    }
  }
  return { answer, close: outbound.close }
}
