// Answers calls with functions and commands. An agent's result is put as an HTTP reply, which the executor reads.
import type { CodeReply, CodeResult, LocalCode } from '@broks-forge/sdk/code/local-code'
import { truncate } from '@broks-forge/sdk/format'
import { tryParseJson } from '@broks-forge/sdk/json'
import { PRINTED_TYPE, type RunnerCall, type RunnerOutcome } from '../../platform/network/runner-protocol.ts'

export type Answerer = (call: RunnerCall, signal: AbortSignal) => Promise<RunnerOutcome>

const JSON_TYPE = { 'content-type': 'application/json' }

const describeTimeout = (timeoutMs: number) =>
  `It gave no answer within ${timeoutMs} ms. Raise timeoutMs, if it needs longer.`

function toOutcome(result: CodeResult, timeoutMs: number): RunnerOutcome {
  const { latencyMs } = result
  const pass = ({ status, headers, chunks }: CodeReply) => {
    const encoded = chunks.map(({ text, atMs }) => ({ base64: Buffer.from(text).toString('base64'), atMs }))
    return { status, headers, chunks: encoded, latencyMs }
  }
  const reply = (text: string, headers: Record<string, string>, status = 200) =>
    pass({ status, headers, chunks: [{ text, atMs: latencyMs }] })
  if ('reply' in result) return pass(result.reply)
  if ('stdout' in result) return reply(result.stdout.replace(/\r?\n$/, ''), { 'content-type': PRINTED_TYPE })
  if ('timedOut' in result) return { errorClass: 'TIMEOUT', message: describeTimeout(timeoutMs), retryable: true }
  if ('json' in result) {
    const { json = '' } = result
    if (json !== '' && json !== 'null') return reply(json, JSON_TYPE)
    const message = 'The function returned nothing. It must return text or an object.'
    return { errorClass: 'UNREADABLE_REPLY', message, retryable: false }
  }
  // What a model's SDK throws has the provider's status, which is paced and retried as it would be from a service.
  const { error: message, status = 0, retryAfterMs } = result
  if (result.isNetwork) return { errorClass: 'NETWORK', message, retryable: true }
  if (status === 408) return { errorClass: 'TIMEOUT', message, retryable: true }
  if (status === 429)
    return reply(message, retryAfterMs === undefined ? {} : { 'retry-after-ms': String(retryAfterMs) }, status)
  return { errorClass: status >= 500 ? 'SERVER_ERROR' : 'CODE_ERROR', message, retryable: status >= 500 }
}

/** A request ends with its context. It is not parsed, as it may hold large files and exact numbers. */
const addTraceparent = (request: string, traceparent: string | undefined) =>
  traceparent ? `${request.slice(0, -'}}'.length)},"traceparent":${JSON.stringify(traceparent)}}}` : request

export const createCodeAnswerer =
  (code: LocalCode): Answerer =>
  async ({ body, timeoutMs, traceparent }, signal) => {
    const result = await code.call(addTraceparent(body, traceparent), { timeoutMs, signal })
    return Object.assign(toOutcome(result, timeoutMs), { heldMs: result.heldMs, repeats: result.repeats })
  }

function readVerdict({ status, headers, chunks }: CodeReply) {
  const json = chunks.map(({ text }) => text).join('')
  if (status < 300 && /[/+]json\b/i.test(headers['content-type'] ?? '') && tryParseJson(json) !== undefined)
    return { json }
  return {
    error: `It returned a stream, or a Response that is not JSON or failed (HTTP ${status}): ${truncate(json, 1000)}`,
  }
}

export async function callScorer(code: LocalCode, { body, timeoutMs }: RunnerCall, signal: AbortSignal) {
  const result = await code.call(body, { timeoutMs, signal })
  if ('timedOut' in result) return { error: describeTimeout(timeoutMs) }
  if ('reply' in result) return readVerdict(result.reply)
  return 'error' in result ? { error: result.error } : { json: 'json' in result ? (result.json ?? '') : result.stdout }
}
