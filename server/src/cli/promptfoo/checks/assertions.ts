// One assertion of one case, with its files read and its templates filled.
import { safeValidate } from '@broks-forge/sdk/schema/validation'
import { splitValues } from '../config/csv-tests.ts'
import { assertionShape, listEntries, type WrittenAssertion } from '../config/shapes.ts'
import { DATA_FILE, isFileUrl, parseReference } from '../config/source.ts'
import { renderTemplate } from '../config/template.ts'
import type { Reading } from '../config/reading.ts'
import type { Case } from '../config/tests.ts'
import { LeftOver, quote } from '../report.ts'
import { isRecord } from '../runtime/assertion.ts'

export interface Assertion {
  written: WrittenAssertion
  place: string
  /** Without `not-`. */
  type: string
  isNegated: boolean
  value: unknown
  /** The file of code that makes the value for each run. */
  valueFile?: string | undefined
  threshold: number | undefined
  weight: number
  /** promptfoo's `metric`. */
  name: string | undefined
  /** Those of an `assert-set`. */
  members: Assertion[]
}

export const isScript = (type: string) => type === 'javascript' || type === 'python'

const TAKES_VALUE_FROM_CODE = /^(equals|i?contains(-any|-all)?|regex|starts-with|levenshtein|rouge-.|bleu|gleu)$/

function resolveValue(value: unknown, type: string, { vars, isFromFile }: Case, { source, env }: Reading) {
  function resolve(entry: unknown) {
    if (typeof entry !== 'string') return entry
    if (entry.startsWith('package:')) throw new LeftOver(`${entry} is not converted. Call it from a file.`)
    if (!isFileUrl(entry)) return renderTemplate(entry, vars, env)
    const { file, isCode } = parseReference(entry)
    if (DATA_FILE.test(file)) return source.readData(file)
    if (!isCode) return isFromFile ? renderTemplate(source.readText(file), vars, env) : source.readText(file).trim()
    if (isScript(type)) return entry
    throw new LeftOver(`Its value comes from ${file}, and an import runs no code.`)
  }
  const resolved = Array.isArray(value) ? value.map(resolve) : resolve(value)
  if (typeof resolved !== 'string') return resolved
  if (/contains-(any|all)$/.test(type)) return resolved ? splitValues(resolved) : undefined
  if (type === 'is-xml') return resolved.split(',').map((name) => name.trim())
  return type.endsWith('-json') ? (source.parseYaml(resolved, 'its schema') ?? undefined) : resolved
}

const isText = (value: unknown) => typeof value === 'string' && value !== ''
const isScalar = (value: unknown) => isText(value) || typeof value === 'number'

/** promptfoo reports an error for an assertion that lacks these. */
const NEEDS: [types: RegExp, what: string, has: (assertion: Assertion) => boolean][] = [
  [/^i?contains$/, 'a text or a number', ({ value }) => isScalar(value)],
  [/^i?contains-(any|all)$/, 'a list', ({ value }) => Array.isArray(value)],
  [/^equals$/, 'a value', ({ value }) => value !== undefined],
  [
    /^(regex|starts-with|javascript|python|webhook|finish-reason|factuality|model-graded-.*)$/,
    'a text',
    ({ value }) => isText(value),
  ],
  [/^(levenshtein|rouge-.)$/, 'a text', ({ value }) => typeof value === 'string'],
  [
    /^(bleu|gleu|similar.*|g-eval|tool-call-f1)$/,
    'texts',
    ({ value }) => [value].flat().every(isText) && String(value) !== '',
  ],
  [
    /^word-count$/,
    'a number or a range',
    ({ value }) => (isRecord(value) ? 'min' in value || 'max' in value : Number(value ?? 'x') >= 0),
  ],
  [/^(latency|cost)$/, 'a threshold', ({ threshold, weight }) => threshold !== undefined || weight === 0],
]

function resolveAssertion(given: unknown, place: string, test: Case, reading: Reading): Assertion {
  if (isRecord(given) && '$ref' in given) throw new LeftOver('Its $ref leads to nothing in a local file.')
  const [issue] = safeValidate(assertionShape, given).error?.issues ?? []
  if (issue)
    throw new LeftOver(`${issue.path.length > 0 ? `Its ${issue.path.join('.')}` : 'An assertion'} ${issue.message}.`)
  const written = given as WrittenAssertion
  const type = written.type.replace(/^not-/, '')
  const members = type === 'assert-set' ? listEntries(reading.source, written, 'assert') : []
  const { value } = written
  const isFromCode = isFileUrl(value) && parseReference(value).isCode && TAKES_VALUE_FROM_CODE.test(type)
  const assertion = {
    written,
    place,
    type,
    isNegated: type !== written.type,
    ...(isFromCode ? { value: undefined, valueFile: value } : { value: resolveValue(value, type, test, reading) }),
    threshold: written.threshold ?? undefined,
    weight: written.weight ?? 1,
    name: renderTemplate(written.metric ?? '', test.vars, reading.env).trim() || undefined,
    members: members.flatMap(([member, at]) => resolveAssertions(member, at, test, reading)),
  }
  const lacking = !isFromCode && NEEDS.find(([types, , has]) => types.test(type) && !has(assertion))
  if (lacking) throw new LeftOver(`${type} needs ${lacking[1]}, and has ${quote(assertion.value)}.`)
  return assertion
}

/** A file may hold several. There is none for one that is left over. */
export function resolveAssertions(given: unknown, place: string, test: Case, reading: Reading): Assertion[] {
  const { report, source } = reading
  function resolve() {
    const loaded = isFileUrl(given) ? source.load(given) : given
    if (!Array.isArray(loaded)) return [resolveAssertion(loaded, place, test, reading)]
    return loaded.map((each: unknown, index) => resolveAssertion(each, source.locate(loaded, index), test, reading))
  }
  return report.attempt(place, resolve, test.blockers) ?? []
}
