// The structure of a promptfoo config. Keys that are not listed pass, as they do there.
import { badInput } from '@broks-forge/sdk/errors'
import { safeValidate } from '@broks-forge/sdk/schema/validation'
import * as z from 'zod'
import { toDotPath } from 'zod/v4/core'
import type { Source } from './source.ts'

const text = z.string().nullish()
const number = z.number().nullish()
const texts = z.array(z.string()).nullish()
const record = z.record(z.string(), z.unknown()).nullish()
const anything = z.unknown().optional()
const count = z.int().min(1).nullish()

export const assertionShape = z.looseObject({
  type: z.string(),
  value: anything,
  threshold: number,
  weight: number,
  metric: text,
  transform: text,
  contextTransform: text,
  provider: anything,
  rubricPrompt: anything,
  config: record,
  normalizeUnicode: z.union([z.boolean(), z.enum(['NFC', 'NFD', 'NFKC', 'NFKD'])]).nullish(),
  assert: z.array(z.unknown()).nullish(),
})

export const testOptionsShape = z.looseObject({
  prefix: text,
  suffix: text,
  transform: text,
  postprocess: text,
  provider: anything,
  rubricPrompt: anything,
  factuality: anything,
  transformVars: anything,
  storeOutputAs: anything,
  disableVarExpansion: anything,
  disableDefaultAsserts: anything,
  disableConversationVar: anything,
  runSerially: anything,
  repeat: count,
})

export const testShape = z.looseObject({
  description: anything,
  vars: z.union([record, z.string(), z.array(z.string())], { error: 'must be a set of names and values' }).optional(),
  assert: z.union([z.array(z.unknown()), z.string()], { error: 'must be a list' }).nullish(),
  assertScoringFunction: anything,
  threshold: number,
  options: testOptionsShape.nullish(),
  metadata: record,
  provider: anything,
  providers: texts,
  prompts: texts,
  providerOutput: anything,
})

export const scenarioShape = z.looseObject({ config: anything, tests: anything })

export const promptShape = z.looseObject({ id: text, raw: text, label: text, config: record })

export const providerShape = z.looseObject({
  id: text,
  label: text,
  config: record,
  prompts: texts,
  transform: text,
  delay: number,
  env: record,
})

const runOptions = z.looseObject({ repeat: count, maxConcurrency: count, timeoutMs: number, delay: number }).nullish()

export const configShape = z.looseObject({
  description: text,
  prompts: anything,
  providers: anything,
  targets: anything,
  tests: anything,
  scenarios: anything,
  defaultTest: anything,
  env: record,
  evaluateOptions: runOptions,
  commandLineOptions: runOptions,
})

export type Config = z.output<typeof configShape>
export type WrittenAssertion = z.output<typeof assertionShape>
export type WrittenTest = z.output<typeof testShape>
export type TestOptions = z.output<typeof testOptionsShape>

/** Gives the value itself and not a copy, since its place is known by its identity. */
export function requireShape<Shape extends z.ZodType>(shape: Shape, value: unknown, place: string) {
  const [issue] = safeValidate(shape, value).error?.issues ?? []
  if (issue) throw badInput(`${place}: ${toDotPath(issue.path) || 'This'} ${issue.message}.`)
  return value as z.output<Shape>
}

export const listUnknownKeys = ({ shape }: z.ZodObject, value: object) =>
  Object.keys(value).filter((key) => !Object.hasOwn(shape, key))

/** A value that may be one entry or a list, as entries with their places. */
export const listEntries = (source: Source, holder: object, key: string): [entry: unknown, place: string][] => {
  const value: unknown = Reflect.get(holder, key)
  if (Array.isArray(value)) return value.map((entry, index) => [entry, source.locate(value, index)])
  return value == null ? [] : [[value, source.locate(holder, key)]]
}
