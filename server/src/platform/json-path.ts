import { badInput, errorMessage } from '@broks-forge/sdk/errors'
import { isJsonObject, type Json } from '@broks-forge/sdk/json'
import { FunctionExpressionType, JSONPathEnvironment, type FilterFunction, type JSONValue } from 'json-p3'
import { compileLinearRegex } from './regex.ts'

// The library's own `match` and `search` use JavaScript's regular expressions, which a pattern can stall.
const regexFunction = (method: 'test' | 'testExact'): FilterFunction => ({
  argTypes: [FunctionExpressionType.ValueType, FunctionExpressionType.ValueType],
  returnType: FunctionExpressionType.LogicalType,
  call(text: unknown, pattern: unknown) {
    try {
      return typeof text === 'string' && typeof pattern === 'string' && compileLinearRegex(pattern)[method](text)
    } catch {
      return false
    }
  },
})

const environment = new JSONPathEnvironment()
environment.functionRegister.set('match', regexFunction('testExact')).set('search', regexFunction('test'))

export type Location = (string | number)[]

const TEXT_OR_FRACTION = /"(?:[^"\\]|\\.)*"|'(?:[^'\\]|\\.)*'|(?<![\w.-])0\.\d+(?![\w.])/g

/** The library refuses 0.5 in a filter, for its leading zero, and takes 5e-1. */
const rewriteFractions = (path: string) =>
  path.replace(TEXT_OR_FRACTION, (found) =>
    found.startsWith('0') ? Number(found).toExponential().replace('0e+0', '0') : found,
  )

const compile = (path: string) =>
  environment.compile(rewriteFractions(path.startsWith('$') ? path : `$${path.startsWith('[') ? '' : '.'}${path}`))

/** The steps of a valid path, such as `.qas` and `[*]`. Each has the `keys` that it asks for by name. */
export const parsePathSteps = (path: string) =>
  compile(path).segments.map((segment) => ({
    text: segment.toString(),
    /** It matches one value at most. */
    isSingular: compile(`$${segment.toString()}`).singularQuery(),
    keys: segment.selectors.flatMap((selector) => ('name' in selector ? String(selector.name) : [])),
  }))

/** These can make a path come back to the same values, as often as it likes. */
const MAY_REVISIT = /\.\.|[?,]/
const FREE_READS = 20_000
const READS_PER_VALUE = 50

/** The same document, which throws once it has been read many times over. */
function withReadLimit(document: Json, field: string) {
  const seen = new Map<object, Json>()
  let readsLeft = FREE_READS
  function counted(value: Json): Json {
    if (!Array.isArray(value) && !isJsonObject(value)) return value
    let proxy = seen.get(value)
    if (!proxy) {
      readsLeft += READS_PER_VALUE * (1 + Object.keys(value).length)
      seen.set(value, (proxy = new Proxy(value, { get: (target, key) => read(Reflect.get(target, key)) })))
    }
    return proxy
  }
  function read(value: Json) {
    if (--readsLeft < 0)
      throw badInput(`The JSONPath in ${field} reads the same values too often. Use a more direct one.`, field)
    return counted(value)
  }
  return counted(document)
}

/** Gives where a path's matches are. The leading `$.` may be left out. */
export function compileJsonPath(path: string, field: string) {
  try {
    const query = compile(path)
    const mayRevisit = MAY_REVISIT.test(path)
    // The library's `query` overflows the stack on a long list.
    return (document: Json): Location[] => {
      const read = mayRevisit ? withReadLimit(document, field) : document
      return Array.from(query.lazyQuery(read as JSONValue), ({ location }) => location)
    }
  } catch (error) {
    throw badInput(`${field} is not a JSONPath such as $.answer: ${errorMessage(error)}`, field)
  }
}

const MAX_DEPTH = 6

function findTexts(value: Json, path: string, depth: number): { path: string; length: number }[] {
  if (typeof value === 'string') return value.trim() === '' ? [] : [{ path, length: value.length }]
  if (depth === MAX_DEPTH) return []
  if (Array.isArray(value)) {
    // Of a list of messages, the last is the reply.
    const last = value.at(-1)
    return last === undefined ? [] : findTexts(last, `${path}[${value.length > 1 ? -1 : 0}]`, depth + 1)
  }
  return Object.entries(isJsonObject(value) ? value : {}).flatMap(([key, member]) =>
    findTexts(member, /^[a-z_]\w*$/i.test(key) ? `${path}.${key}` : `${path}[${JSON.stringify(key)}]`, depth + 1),
  )
}

/** The paths that could be an answer's, longest text first. */
export const findTextPaths = (document: Json) =>
  findTexts(document, '$', 0)
    .filter(({ path }) => path.length <= 100)
    .sort((a, b) => b.length - a.length)
    .map(({ path }) => path)
