import { Ajv2020, type FuncKeywordDefinition } from 'ajv/dist/2020.js'
import { badInput, messageOf } from '../../platform/errors.ts'
import { isJsonObject } from '../../platform/json.ts'
import { linearRegex } from '../../platform/regex.ts'
import type { Metric } from '../metric-schema.ts'
import { verdict, type Scorer } from '../scorer.ts'

// Ajv tells compiled patterns apart by `toString`, so each needs its own.
const regExp = Object.assign(
  (pattern: string) => {
    const regex = linearRegex(pattern)
    return { test: (text: string) => regex.test(text), toString: () => pattern }
  },
  { code: 'linearRegex' },
)

const sortKeys = (_key: string, value: unknown) =>
  isJsonObject(value) ? Object.fromEntries(Object.entries(value).sort(([a], [b]) => (a < b ? -1 : 1))) : value

// Ajv's own compares every pair of entries, which a long list would stall.
const uniqueItems: FuncKeywordDefinition = {
  keyword: 'uniqueItems',
  type: 'array',
  schemaType: 'boolean',
  errors: false,
  error: { message: 'must NOT have duplicate items' },
  validate: (wanted: boolean, list: unknown[]) =>
    !wanted || new Set(list.map((entry) => JSON.stringify(entry, sortKeys))).size === list.length,
}

function compile(schema: object) {
  const ajv = new Ajv2020({
    strict: false,
    validateFormats: false,
    ownProperties: true,
    logger: false,
    code: { regExp },
  })
  ajv.removeKeyword('uniqueItems').addKeyword(uniqueItems)
  try {
    // An asynchronous validator would answer with a promise, which reads as a pass.
    const fits = ajv.compile({ ...schema, $async: false })
    return (value: unknown) => (fits(value) ? null : `${ajv.errorsText(fits.errors, { dataVar: 'output' })}.`)
  } catch (error) {
    throw badInput(`its schema is not valid JSON Schema 2020-12 (${messageOf(error)})`)
  }
}

export function jsonValid({ schema }: Metric<'JSON_VALID'>): Scorer {
  const faultOf = schema ? compile(schema) : () => null
  return {
    score({ answer }) {
      let value: unknown
      try {
        value = JSON.parse(answer.output)
      } catch {
        return verdict(false, 'The output is not JSON.')
      }
      const fault = faultOf(value)
      return verdict(fault === null, fault)
    },
  }
}
