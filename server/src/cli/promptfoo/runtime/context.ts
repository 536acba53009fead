// The `context` that promptfoo gives an assertion's code, as far as Forge knows it.
import type { Subject } from './assertion.ts'
import type { Run } from './output.ts'
import { isKnown, UNKNOWN } from './unknown.ts'

const withoutNulls = (values: object) => Object.fromEntries(Object.entries(values).filter(([, each]) => each !== null))

/** A provider that is code gives its own. Of any other, Forge has only what it measured. */
export function readResponse(run: Run): Record<string, unknown> {
  const { extracted, inputTokens: prompt, outputTokens: completion, costUsd: cost, latencyMs, finishReason } = run
  if (extracted?.response) return { [UNKNOWN]: [], ...extracted.response }
  const total = prompt === null || completion === null ? null : prompt + completion
  const tokenUsage = { ...withoutNulls({ prompt, completion, total }), [UNKNOWN]: true }
  return { ...withoutNulls({ cost, latencyMs, finishReason }), tokenUsage, [UNKNOWN]: true }
}

/** `keys` are those of the response that the context repeats. */
function withResponseKeys(context: object, response: Subject['response'], keys: string[], unknown: string[]) {
  const known = keys.filter((key) => isKnown(response, key))
  return {
    ...context,
    ...Object.fromEntries(known.map((key) => [key, response[key]])),
    [UNKNOWN]: [...unknown, ...keys.filter((key) => !known.includes(key))],
  }
}

export const toTransformContext = ({ context: { vars, prompt }, response }: Subject) =>
  withResponseKeys({ vars, prompt: { label: prompt } }, response, ['metadata'], [])

export function toScriptContext({ context, response, shared }: Subject, config: unknown) {
  const { test } = context
  const unknownOfTest = ['options', 'threshold', 'provider', ...(test.assert ? [] : ['assert'])]
  const own = { test: { ...test, [UNKNOWN]: unknownOfTest }, providerResponse: { ...response, output: shared } }
  return withResponseKeys({ ...context, ...own, config }, response, ['metadata', 'logProbs'], ['provider', 'trace'])
}
