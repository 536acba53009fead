import { Ajv2020, type FuncKeywordDefinition } from 'ajv/dist/2020.js'
import { badInput, messageOf } from '../../platform/errors.ts'
import { canonicalJson } from '../../platform/fingerprint.ts'
import { linearRegex } from '../../platform/regex.ts'
import { decimalOf, isMultiple } from '../decimal.ts'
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

// Ajv's own compares every pair of entries, which a long list would stall.
const uniqueItems: FuncKeywordDefinition = {
  keyword: 'uniqueItems',
  type: 'array',
  schemaType: 'boolean',
  errors: false,
  error: { message: 'must NOT have duplicate items' },
  validate: (wanted: boolean, list: unknown[]) => !wanted || new Set(list.map(canonicalJson)).size === list.length,
}

// Ajv's own divides doubles, by which 19.99 is no multiple of 0.01.
const multipleOf: FuncKeywordDefinition = {
  keyword: 'multipleOf',
  type: 'number',
  schemaType: 'number',
  errors: false,
  error: { message: ({ schema }) => `must be multiple of ${schema}` },
  validate: (step: number, value: number) => Number.isFinite(value) && isMultiple(decimalOf(value), decimalOf(step)),
}

function compile(schema: object) {
  const ajv = new Ajv2020({
    strict: false,
    validateFormats: false,
    ownProperties: true,
    logger: false,
    code: { regExp },
  })
  ajv.removeKeyword('uniqueItems').addKeyword(uniqueItems).removeKeyword('multipleOf').addKeyword(multipleOf)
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
