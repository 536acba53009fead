// Answers a call with a function or a command, in the terms of an HTTP reply, which is what the executor reads.
import type { CodeResult, LocalCode } from '@broks-forge/sdk/code/local-code'
import type { RunnerCall, RunnerOutcome } from '../../platform/network/runner-protocol.ts'

export type Answerer = (call: RunnerCall, signal: AbortSignal) => Promise<RunnerOutcome>

const JSON_TYPE = { 'content-type': 'application/json' }
const TEXT_TYPE = { 'content-type': 'text/plain' }

function toOutcome(result: CodeResult, { scorer, timeoutMs }: RunnerCall): RunnerOutcome {
  const { latencyMs } = result
  const reply = (text: string, headers: Record<string, string>, status = 200) => {
    const chunks = [{ base64: Buffer.from(text).toString('base64'), atMs: latencyMs }]
    return { status, headers, chunks, latencyMs }
  }
  if ('stdout' in result) return reply(result.stdout.replace(/\r?\n$/, ''), TEXT_TYPE)
  if ('timedOut' in result) {
    const message = `It gave no answer within ${timeoutMs} ms. Raise timeoutMs, if it needs longer.`
    return { errorClass: 'TIMEOUT', message, retryable: true }
  }
  if ('json' in result) {
    const { json = '' } = result
    if (scorer !== undefined || (json !== '' && json !== 'null')) return reply(json, JSON_TYPE)
    const message = 'The function returned nothing. It must return text or an object.'
    return { errorClass: 'UNREADABLE_REPLY', message, retryable: false }
  }
  // What a model's SDK throws has the provider's status, which is paced and retried as it would be from a service.
  const { error: message, status = 0, retryAfterMs } = result
  if (status === 429 && scorer === undefined)
    return reply(message, retryAfterMs === undefined ? {} : { 'retry-after-ms': String(retryAfterMs) }, status)
  return { errorClass: status >= 500 ? 'SERVER_ERROR' : 'CODE_ERROR', message, retryable: status >= 500 }
}

export const createCodeAnswerer =
  (code: LocalCode): Answerer =>
  async (call, signal) =>
    toOutcome(await code.call(call.body, { timeoutMs: call.timeoutMs, signal }), call)
