import { badInput, errorMessage } from '@broks-forge/sdk/errors'
import type { Metric } from '@broks-forge/sdk/schema/metric'
import { Ajv, type FuncKeywordDefinition } from 'ajv'
import { Ajv2019 } from 'ajv/dist/2019.js'
import { Ajv2020 } from 'ajv/dist/2020.js'
import { distance } from 'fastest-levenshtein'
import { canonicalJson } from '../../platform/fingerprint.ts'
import { compileLinearRegex } from '../../platform/regex.ts'
import { isMultiple, toFraction } from '../quantities/fraction.ts'
import { passOrFail, type Scorer } from '../scorer.ts'

/** Ajv tells compiled patterns apart by `toString`, so each needs its own. `sizes` gets the size of each. */
const regExpFor = (sizes: number[]) =>
  Object.assign(
    (pattern: string) => {
      const regex = compileLinearRegex(pattern)
      sizes.push(regex.programSize())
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
  validate: (step: number, value: number) => Number.isFinite(value) && isMultiple(toFraction(value), toFraction(step)),
}

/** Draft 7 only adds to draft 6. */
const DRAFTS = [
  { name: '2020-12', declared: /2020-12|^$|json-schema\.org\/schema#?$/, Validator: Ajv2020 },
  { name: '2019-09', declared: /2019-09/, Validator: Ajv2019 },
  { name: 'draft-07', declared: /draft-0[67]/, Validator: Ajv },
]

/** Any other unknown keyword is an annotation, such as OpenAPI's. These were meant to check something. */
function refuseUnread(unknown: string[], known: string[], draft: string) {
  const newer = Object.keys(new Ajv2020().RULES.all)
  for (const keyword of unknown.filter((each) => each !== 'example')) {
    const meant = known.find(
      (each) => distance(each.toLowerCase(), keyword.toLowerCase()) <= Math.min(2, keyword.length / 4),
    )
    if (meant) throw badInput(`its schema has "${keyword}", which would be ignored. Did you mean "${meant}"?`)
    if (newer.includes(keyword)) throw badInput(`its schema has "${keyword}", which ${draft} would ignore`)
  }
}

function compile({ $schema = '', ...schema }: Record<string, unknown>, patternSizes: number[]) {
  const draft = DRAFTS.find(({ declared }) => declared.test(String($schema)))
  if (!draft) throw badInput(`its schema declares ${String($schema)}. Forge checks drafts 6, 7, 2019-09 and 2020-12`)
  const unknown: string[] = []
  const note = (message: unknown) => unknown.push(...(/unknown keyword: "(.*)"/.exec(String(message))?.slice(1) ?? []))
  const ajv = new draft.Validator({
    strict: false,
    strictSchema: 'log',
    validateFormats: false,
    ownProperties: true,
    logger: { log: note, warn: note, error: note },
    code: { regExp: regExpFor(patternSizes) },
  })
  ajv.removeKeyword('uniqueItems').addKeyword(uniqueItems).removeKeyword('multipleOf').addKeyword(multipleOf)
  let fits: ReturnType<typeof ajv.compile>
  try {
    // An asynchronous validator would answer with a promise, which reads as a pass.
    fits = ajv.compile({ ...schema, $async: false })
  } catch (error) {
    throw badInput(`its schema is not valid JSON Schema ${draft.name} (${errorMessage(error)})`)
  }
  if (unknown.length > 0) refuseUnread(unknown, Object.keys(ajv.RULES.all), draft.name)
  return (value: unknown) => (fits(value) ? null : `${ajv.errorsText(fits.errors, { dataVar: 'output' })}.`)
}

/** Each part of a schema reads an output once at most, but a reference can multiply that without bound. */
function estimateSteps(part: unknown, key = ''): number {
  if (/^(\$ref|\$dynamicRef|\$recursiveRef)$/.test(key)) return Infinity
  if (typeof part !== 'object' || part === null) return 1
  return Object.entries(part).reduce((sum, [name, inner]) => sum + estimateSteps(inner, name), 1)
}

export function jsonValid(metric: Metric<'JSON_VALID'>): Scorer {
  const schema = typeof metric.schema === 'string' ? JSON.parse(metric.schema) : metric.schema
  const patternSizes: number[] = []
  const describeViolation = schema ? compile(schema, patternSizes) : () => null
  return {
    stepsPerCharacter: patternSizes.reduce((sum, size) => sum + size, estimateSteps(schema)),
    score({ transcript }) {
      let value: unknown
      try {
        value = JSON.parse(transcript.output)
      } catch {
        return passOrFail(false, 'The output is not JSON.')
      }
      const fault = describeViolation(value)
      return passOrFail(fault === null, fault)
    },
  }
}
