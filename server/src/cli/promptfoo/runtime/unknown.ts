// What promptfoo would give code and Forge does not have. Code that found nothing there might pass a run that it would
// have failed, so reading it leaves the run unscored.
import { CannotRun, isRecord } from './assertion.ts'

/** An object's member that lists its unknown keys, or is true if all that it lacks are unknown. */
export const UNKNOWN = '__unknown__'

export const isKnown = ({ [UNKNOWN]: unknown, ...known }: Record<string, unknown>, key: string) =>
  key in known || (Array.isArray(unknown) && !unknown.includes(key))

/** Those that awaiting or printing an object asks for. */
const PROBES = /^(then|toJSON)$/

const marked = new WeakMap<object, unknown>()

/** For Python, which is guarded on its own side. */
export const findMarked = (value: unknown) => marked.get(Object(value)) ?? value

export const describeUnknown = (path: string) => `The code reads ${path}, which Forge does not have.`

function guard(value: unknown, path: string, refuse: (path: string) => never): unknown {
  if (!isRecord(value) || !Object.hasOwn(value, UNKNOWN)) return value
  const { [UNKNOWN]: unknown, ...rest } = value
  const known = Object.fromEntries(
    Object.entries(rest).map(([key, entry]) => [key, guard(entry, `${path}.${key}`, refuse)]),
  )
  function requireKnown(key: string | symbol) {
    if (typeof key === 'symbol' || key in known || PROBES.test(key)) return
    if (!Array.isArray(unknown) || unknown.includes(key)) refuse(`${path}.${key}`)
  }
  const guarded = new Proxy(known, {
    get: (target, key) => (requireKnown(key), Reflect.get(target, key)),
    has: (target, key) => (requireKnown(key), Reflect.has(target, key)),
    getOwnPropertyDescriptor: (target, key) => (requireKnown(key), Reflect.getOwnPropertyDescriptor(target, key)),
    // A copy would lack the guard.
    ownKeys: (target) => (String(unknown) === '' ? Reflect.ownKeys(target) : refuse(`all of ${path}`)),
  })
  marked.set(guarded, value)
  return guarded
}

/** It throws even if the code catches the error. */
export async function callWithContext(context: object, call: (context: unknown) => unknown) {
  const refusals: CannotRun[] = []
  const guarded = guard(context, 'context', (path) => {
    refusals.push(new CannotRun(describeUnknown(path)))
    throw refusals[0]
  })
  const [result] = await Promise.allSettled([Promise.resolve(guarded).then(call)])
  if (refusals[0]) throw refusals[0]
  if (result.status === 'rejected') throw result.reason
  return result.value
}
