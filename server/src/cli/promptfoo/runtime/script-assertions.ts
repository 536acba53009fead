// Assertions that the user's JavaScript, Python or server decides.
import { createRequire } from 'node:module'
import { isDeepStrictEqual } from 'node:util'
import { CannotRun, fail, isRecord, parseOrUndefined } from './assertion.ts'
import type { Assertion, Grade, UserFunction, Verdict } from './assertion.ts'
import { toScriptContext } from './context.ts'
import { callWithContext } from './unknown.ts'

/** Inline code loads modules through `process.mainModule.require`. */
export const processForScripts: unknown = Object.create(process, {
  mainModule: { get: () => ({ require: createRequire(__filename) }) },
})

const isVerdict = (result: unknown): result is Verdict =>
  isRecord(result) &&
  typeof result.pass === 'boolean' &&
  Number.isFinite(result.score) &&
  typeof result.reason === 'string'

/** `not-` leaves a score that the code gave as it is. */
function readResult(result: unknown, { threshold }: Assertion, isNegated: boolean): Verdict {
  const reason = `The code returned ${JSON.stringify(result)}.`
  if (typeof result === 'boolean') return { pass: result !== isNegated, score: Number(result !== isNegated), reason }
  if (typeof result === 'number' && Number.isFinite(result))
    return { pass: (threshold === undefined ? result > 0 : result >= threshold) !== isNegated, score: result, reason }
  if (isVerdict(result)) return { pass: result.pass !== isNegated, score: result.score, reason: result.reason }
  return fail(`${reason} It must return a boolean, a number, or all of pass, score and reason.`)
}

/** Python may give its result as text, and its threshold also holds for a score in an object. */
function fromPython(given: unknown, { threshold = -Infinity }: Assertion) {
  if (typeof given === 'string' && /^(true|false)$/i.test(given)) return given.length === 4
  const result = typeof given === 'string' && given.startsWith('{') ? parseOrUndefined(given) : given
  if (typeof result === 'string') return Number.parseFloat(result)
  if (!isRecord(result)) return result
  const named = { pass: result.pass_, ...result }
  return isVerdict(named) && named.score < threshold ? { ...named, pass: false } : named
}

const defineScript =
  (translate: (result: unknown, assertion: Assertion) => unknown): Grade =>
  async (assertion, subject, isNegated) => {
    const { value, config } = assertion
    const before = Object.entries(subject.context.vars)
    try {
      const result = await callWithContext(toScriptContext(subject, config), (context) =>
        (value as UserFunction)(subject.output, context, processForScripts),
      )
      if (!isDeepStrictEqual(before, Object.entries(subject.context.vars)))
        throw new CannotRun('The code sets a variable, which the other assertions would not see.')
      return readResult(translate(result, assertion), assertion, isNegated)
    } catch (error) {
      if (error instanceof CannotRun) throw error
      return fail(`The code threw ${String(error)}`)
    }
  }

const webhook: Grade = async ({ value }, { output, context: { prompt, vars } }, isNegated) => {
  const response = await fetch(String(value), {
    method: 'POST',
    headers: { 'content-type': 'application/json' },
    body: JSON.stringify({ output, context: { prompt, vars } }),
  })
  const reply = parseOrUndefined(await response.text())
  if (!response.ok || !isRecord(reply) || typeof reply.pass !== 'boolean')
    return fail(`The webhook answered ${response.status}, with no verdict.`)
  const score = typeof reply.score === 'number' ? reply.score : Number(reply.pass)
  return { pass: reply.pass !== isNegated, score: isNegated ? 1 - score : score, reason: String(reply.reason ?? '') }
}

export const SCRIPT_ASSERTIONS: Record<string, Grade> = {
  javascript: defineScript((result) => result),
  python: defineScript(fromPython),
  webhook,
}
