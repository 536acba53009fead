// The `codeHash` of a function that is given to the SDK, which has no file of its own to hash.
import { createHash } from 'node:crypto'
import { types } from 'node:util'
import { withClosures, type Closure } from './closures.ts'

/** How far the hash reaches: the function's text, the user's functions that it calls too, or also the constants that they read. */
export type HashDepth = 'source' | 'functions' | 'constants'

const NAME = String.raw`[\p{ID_Start}$_][\p{ID_Continue}$]*`
/** Such as `helper` or `rules.limit`, with what follows if that changes it. */
const REFERENCE = new RegExp(
  String.raw`(?<![\p{ID_Continue}$]|[^.]\.)(?<step>\+\+|--)?(?<path>${NAME}(?:\??\.${NAME})*)` +
    String.raw`(?<write>(?:\[[^\]\n]{0,100}\])?\s*(?:\+\+|--|(?:[-+*/]|\?\?|\|\|)?=(?!=)))?`,
  'gu',
)
const CHANGES_COLLECTION = /\.(push|pop|shift|unshift|splice|set|add|delete|clear)$/
const SECRET_NAME = /KEY|TOKEN|SECRET|PASSWORD/i

/** Vitest numbers a file's imports, so that one more would change every function below it. */
const readSource = (fn: object) =>
  Function.prototype.toString
    .call(fn)
    .replaceAll('\r\n', '\n')
    .replace(/__(vi|vite_ssr)_import_\d+__/g, 'imported')

/** The paths that a function reads and does not write. What it writes is state, such as a counter or a cache, or a local name. */
function listReadPaths(fn: object) {
  const references = [...Function.prototype.toString.call(fn).matchAll(REFERENCE)].map(({ groups = {} }) => {
    const path = groups.path?.replaceAll('?', '') ?? ''
    const changed = path.replace(CHANGES_COLLECTION, '')
    return { path, written: groups.step || groups.write || changed !== path ? changed : undefined }
  })
  const written = [...new Set(references.flatMap((reference) => reference.written ?? []))]
  return [...new Set(references.map(({ path }) => path))]
    .filter((path) => !written.some((other) => `${path}.`.startsWith(`${other}.`)))
    .map((path) => path.split('.'))
}

const isObject = (value: unknown): value is Record<string, unknown> => Object(value) === value

/** What defines a schema of Zod 4, or one of its checks. */
function findZodDefinition(value: object) {
  const internals: unknown = Object.getOwnPropertyDescriptor(value, '_zod')?.value
  return isObject(internals) && isObject(internals.def) ? internals.def : undefined
}

/** Undefined for an instance of a class, such as a client, whose fields are state. */
function listEntries(value: object): unknown[] | undefined {
  if (Array.isArray(value) || types.isSet(value) || types.isMap(value)) return [...value]
  if (types.isDate(value)) return [value.getTime()]
  const definition = findZodDefinition(value)
  // The rest is a cache, or may be computed, as the time is.
  if (definition)
    return Object.keys(definition).flatMap((key) => (/^(_|defaultValue$)/.test(key) ? [] : [key, definition[key]]))
  const prototype: unknown = Object.getPrototypeOf(value)
  const isPlain = prototype === null || Object.getPrototypeOf(prototype) === null
  if (!isPlain || value === process.env) return undefined
  // A getter that makes a new value each time may do so without end.
  return Object.entries(value).filter(([key, member]) => Object.is(member, Reflect.get(value, key)))
}

/** Stops at a built-in method, so that `words.some` stands for `words`. */
function followPath(start: unknown, members: string[]) {
  let [holder, value]: unknown[] = [undefined, start]
  for (const member of members) {
    if (!isObject(value) || value === process.env || findZodDefinition(value)) break
    const next = value[member]
    if (typeof next === 'function' && readSource(next).endsWith('{ [native code] }') && !Object.hasOwn(value, member))
      break
    ;[holder, value] = [value, next]
  }
  return { holder, value }
}

function describeReach(root: object, withConstants: boolean, readClosure: (fn: object) => Closure) {
  const parts: string[] = []
  const seen = new Set<unknown>()
  // Another machine has other keys, and the same scorer.
  const secrets = new Set<unknown>(
    Object.entries(process.env).flatMap(([name, value]) =>
      SECRET_NAME.test(name) && Number(value?.length) > 7 ? value : [],
    ),
  )
  // A queue, since a chain of values may be longer than the stack.
  const pending: { value: unknown; holder?: unknown }[] = [{ value: root }]

  function visitFunction(fn: object, holder: unknown) {
    const { scopes, bound, isInstalled } = readClosure(fn)
    if (bound) return void pending.push({ value: bound.target, holder: bound.self }, { value: bound.args })
    if (fn !== root && isInstalled()) return
    parts.push(readSource(fn))
    for (const [name = '', ...members] of listReadPaths(fn)) {
      const scope = name === 'this' ? { this: holder } : scopes.find((variables) => Object.hasOwn(variables, name))
      if (scope) readOrSkip(() => pending.push(followPath(scope[name], members)))
    }
  }

  for (const { value, holder } of pending) {
    if (!isObject(value) || types.isRegExp(value)) {
      if (withConstants && value !== undefined && !secrets.has(value)) parts.push(`${typeof value} ${String(value)}`)
    } else if (!seen.has(value)) {
      seen.add(value)
      if (typeof value === 'function') visitFunction(value, holder)
      else readOrSkip(() => listEntries(value)?.forEach((entry) => pending.push({ value: entry })))
    }
  }
  return parts
}

/** A getter may throw, as that of an export does before its module has set it. */
function readOrSkip(read: () => unknown) {
  try {
    read()
  } catch {}
}

export function hashFunction(fn: object, depth: HashDepth) {
  const parts =
    depth === 'source'
      ? [readSource(fn)]
      : withClosures((readClosure) => describeReach(fn, depth === 'constants', readClosure))
  return createHash('sha256').update(JSON.stringify(parts)).digest('hex')
}
