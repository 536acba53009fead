import { FunctionExpressionType, JSONPathEnvironment, type FilterFunction, type JSONValue } from 'json-p3'
import { badInput, messageOf } from '../platform/errors.ts'
import type { Json } from '../platform/json.ts'
import { linearRegex } from '../platform/regex.ts'

// The library's own `match` and `search` use JavaScript's regular expressions, which a pattern can stall.
const regexFunction = (method: 'test' | 'testExact'): FilterFunction => ({
  argTypes: [FunctionExpressionType.ValueType, FunctionExpressionType.ValueType],
  returnType: FunctionExpressionType.LogicalType,
  call(text: unknown, pattern: unknown) {
    try {
      return typeof text === 'string' && typeof pattern === 'string' && linearRegex(pattern)[method](text)
    } catch {
      return false
    }
  },
})

const environment = new JSONPathEnvironment()
environment.functionRegister.set('match', regexFunction('testExact')).set('search', regexFunction('test'))

export type Location = (string | number)[]

/** Gives where a path's matches are. The leading `$.` may be left out. */
export function compilePath(path: string, field: string) {
  try {
    const query = environment.compile(path.startsWith('$') ? path : `$${path.startsWith('[') ? '' : '.'}${path}`)
    return (document: Json): Location[] => query.query(document as JSONValue).locations()
  } catch (error) {
    throw badInput(`${field} is not a JSONPath such as $.answer: ${messageOf(error)}`, field)
  }
}
