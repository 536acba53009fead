// Answers calls with functions and commands. An agent's result is put as an HTTP reply, which the executor reads.
import type { CodeResult, LocalCode } from '@broks-forge/sdk/code/local-code'
import { PRINTED_TYPE, type RunnerCall, type RunnerOutcome } from '../../platform/network/runner-protocol.ts'

export type Answerer = (call: RunnerCall, signal: AbortSignal) => Promise<RunnerOutcome>

const JSON_TYPE = { 'content-type': 'application/json' }

const describeTimeout = (timeoutMs: number) =>
  `It gave no answer within ${timeoutMs} ms. Raise timeoutMs, if it needs longer.`

function toOutcome(result: CodeResult, timeoutMs: number): RunnerOutcome {
  const { latencyMs } = result
  const reply = (text: string, headers: Record<string, string>, status = 200) => {
    const chunks = [{ base64: Buffer.from(text).toString('base64'), atMs: latencyMs }]
    return { status, headers, chunks, latencyMs }
  }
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
  if (status === 429)
    return reply(message, retryAfterMs === undefined ? {} : { 'retry-after-ms': String(retryAfterMs) }, status)
  return { errorClass: status >= 500 ? 'SERVER_ERROR' : 'CODE_ERROR', message, retryable: status >= 500 }
}

export const createCodeAnswerer =
  (code: LocalCode): Answerer =>
  async ({ body, timeoutMs }, signal) => {
    const result = await code.call(body, { timeoutMs, signal })
    return Object.assign(toOutcome(result, timeoutMs), { heldMs: result.heldMs, repeats: result.repeats })
  }

export async function callScorer(code: LocalCode, { body, timeoutMs }: RunnerCall, signal: AbortSignal) {
  const result = await code.call(body, { timeoutMs, signal })
  if ('timedOut' in result) return { error: describeTimeout(timeoutMs) }
  return 'error' in result ? { error: result.error } : { json: 'json' in result ? (result.json ?? '') : result.stdout }
}
