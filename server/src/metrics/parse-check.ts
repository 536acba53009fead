// One check, as a dataset holds it: a metric written as in `forge.yaml`, or `use: LABEL`.
import { badInput, ForgeError } from '@broks-forge/sdk/errors'
import { dig, getAtPath, getMember, isJsonObject, parseJson, stringifyJson } from '@broks-forge/sdk/json'
import type { Json, JsonObject } from '@broks-forge/sdk/json'
import { canFail, CANNOT_FAIL, metricLabel, metricSchema, type Metric } from '@broks-forge/sdk/schema/metric'
import { safeValidate } from '@broks-forge/sdk/schema/validation'
import { LosslessNumber } from 'lossless-json'
import * as z from 'zod'
import { toDotPath, type $ZodIssue } from 'zod/v4/core'
import { memoize } from '../platform/memoize.ts'
import { hasValue, splitSecrets } from '../platform/secrets/inline-secrets.ts'
import { pinMetric } from './pin-metrics.ts'
import type { Scorer } from './scorer.ts'
import { buildScorer } from './scorers.ts'

/** `label` is the one that was written. The metric's own is its type, so that items can share it. */
export type ParsedCheck = { use: string } | { label: string | undefined; metric: Metric; scorer: Scorer }

/** Longer checks are parsed anew each time, which bounds what the cache holds. */
const MAX_CACHED_LENGTH = 10_000

const USE_ADVICE = 'A dataset is only data: define the metric in the profile, and name it here with `use: LABEL`'
/** `$${NAME}` is the escape for a literal `${NAME}`. */
const VARIABLE = /\$(\$?)\{[A-Za-z_]\w*\}/g

const useSchema = z.strictObject({ use: metricLabel })

/** Parameters, tools' arguments and JSON_MATCH's value become JSON text, so that their numbers keep their digits. */
function keepDigits(check: JsonObject) {
  function toText(holder: Json | undefined, key: string, mayBeList = false) {
    const value = getMember(holder, key)
    if (isJsonObject(value) || (mayBeList && Array.isArray(value))) (holder as JsonObject)[key] = stringifyJson(value)
  }
  toText(check, 'parameters')
  if (check.type === 'JSON_MATCH') toText(check, 'value', true)
  for (const tool of [dig(check, 'tools')].flat()) toText(tool, 'arguments')
}

const listLeafIssues = (issue: $ZodIssue): $ZodIssue[] =>
  issue.code === 'invalid_union'
    ? issue.errors.flat().flatMap((inner) => listLeafIssues({ ...inner, path: [...issue.path, ...inner.path] }))
    : [issue]

/** Where text is wanted, a number or a boolean stands for the text that it was written in. */
function validateAsWritten<Value>(schema: z.ZodType<Value>, check: JsonObject) {
  const attempt = () => safeValidate(schema, JSON.parse(stringifyJson(check)))
  let result = attempt()
  if (result.success) return result.data
  for (const issue of result.error.issues.flatMap(listLeafIssues)) {
    if (issue.code !== 'invalid_type' || issue.expected !== 'string') continue
    const path = issue.path as string[]
    const value = getAtPath(check, path)
    if (value instanceof LosslessNumber || typeof value === 'boolean')
      (getAtPath(check, path.slice(0, -1)) as JsonObject)[path.at(-1) as string] = String(value)
  }
  result = attempt()
  if (result.success) return result.data
  const { issues } = result.error
  // A misspelt key is also a missing one, so the misspelling is reported.
  const { path, message } = (issues.find(({ code }) => code === 'unrecognized_keys') ?? issues[0]) as $ZodIssue
  throw badInput(path.length > 0 ? `is not valid: \`${toDotPath(path)}\` ${message}` : message)
}

function parseText(text: string): ParsedCheck {
  const check = parseJson(
    text.replace(VARIABLE, (whole, escape: string) => {
      if (!escape) throw badInput(`holds ${whole}. ${USE_ADVICE}. For the text itself, write $${whole}`)
      return whole.slice(1)
    }),
  )
  if (!isJsonObject(check)) throw badInput('must be a metric, such as {"type": "CONTAINS", "value": "refund"}')
  if ('use' in check) {
    if (Object.keys(check).length > 1) throw badInput("has other keys beside `use`. Set them on the profile's metric")
    return validateAsWritten(useSchema, check)
  }
  if (check.type === 'CUSTOM' || check.type === 'CODE') throw badInput(`is ${check.type}. ${USE_ADVICE}`)
  if ('url' in check || 'headers' in check) throw badInput(`has a URL or headers. ${USE_ADVICE}`)
  const limit = ['when', 'onlyIfUsed'].find((key) => key in check)
  if (limit) throw badInput(`has \`${limit}\`, which is for a profile's metric. A check applies to its own item`)
  keepDigits(check)
  const input = validateAsWritten(metricSchema, check)
  const metric = pinMetric(input, input.type)
  try {
    return { label: input.label, metric, scorer: buildScorer(metric) }
  } catch (error) {
    throw error instanceof ForgeError ? badInput(`cannot run: ${error.message.replace(/\.$/, '')}`) : error
  }
}

/** What an import refuses in a valid check, as the rest of a sentence. One that is already stored still runs. */
export function findImportProblem(metric: Metric) {
  if (splitSecrets(metric).secrets.some(hasValue)) return `holds a secret. ${USE_ADVICE}`
  return canFail(metric) ? undefined : CANNOT_FAIL
}

const parseCached = memoize(parseText)

/** Its error is the rest of a sentence about the check. The same text mostly gives the same object. */
export function parseCheck(check: Json) {
  const text = stringifyJson(check)
  return text.length > MAX_CACHED_LENGTH ? parseText(text) : parseCached(text)
}
