// An assertion as the source of a scorer, for the library that is written beside it.
import { errorMessage } from '@broks-forge/sdk/errors'
import { readToolSchemas, usesMcp } from '../agents/tools.ts'
import { isFileUrl } from '../config/source.ts'
import type { Case } from '../config/tests.ts'
import { LeftOver, quote } from '../report.ts'
import { isRecord } from '../runtime/assertion.ts'
import { compileSchema, formats } from '../runtime/promptfoo-formats.ts'
import { ASSERTIONS } from '../runtime/scorers.ts'
import type { Code } from '../scripts.ts'
import { isScript, type Assertion } from './assertions.ts'
import { isJudged, toJudgedLiteral, type Grading } from './judges.ts'
import { isValidPattern } from './rules.ts'

export function requireSchema(schema: unknown) {
  try {
    compileSchema(schema)
  } catch (error) {
    throw new LeftOver(`promptfoo refuses its schema too: ${errorMessage(error)}.`)
  }
}

function toValue({ type, value, place }: Assertion, { scripts, source, report, providers }: Grading) {
  if (isScript(type) && isFileUrl(value)) return scripts.fromFile(value, 'get_assert')
  if (type === 'python') return scripts.fromPython(String(value))
  if (type === 'javascript') {
    const { code, fault } = scripts.fromJavaScript(String(value))
    if (fault) report.note(`${place} ${fault}, so it always fails, as in promptfoo.`)
    return code
  }
  if (type === 'regex' && value !== undefined && !isValidPattern(String(value)))
    report.note(`${place} is not a pattern in JavaScript, so it always fails, as in promptfoo.`)
  if (type === 'is-xml') return (isRecord(value) ? value.requiredElements : value) ?? undefined
  if (!type.startsWith('is-valid-')) return value
  const schemas = readToolSchemas(providers, source)
  if (providers.some(usesMcp)) report.note(`${place} looks for "MCP Tool Result" in the output, as in promptfoo.`)
  else if (Object.keys(schemas).length === 0) throw new LeftOver(`${type} needs a provider that defines functions.`)
  Object.values(schemas).forEach(requireSchema)
  return schemas
}

/** `transforms` are the provider's and the test's, which come before its own. */
export function toLiteral(assertion: Assertion, transforms: Code[], test: Case, grading: Grading): object {
  const { written, type, threshold, weight, members, valueFile } = assertion
  const isSet = written.type === 'assert-set'
  if (!isSet && !isJudged(assertion) && !Object.hasOwn(ASSERTIONS, type) && !Object.hasOwn(formats, type))
    throw new LeftOver(`Forge has no check like this ${quote(written.type)}.`)
  return {
    type: written.type,
    threshold,
    weight: weight === 1 ? undefined : weight,
    normalizeUnicode: written.normalizeUnicode ?? undefined,
    config: ((isScript(type) || valueFile) && written.config) || undefined,
    valueFrom: valueFile && grading.scripts.fromFile(valueFile, 'get_assert'),
    sharedTransforms: transforms.length > 0 ? transforms : undefined,
    transform: written.transform && !isSet ? grading.scripts.fromTransform(written.transform) : undefined,
    ...(isSet
      ? { assert: members.map((member) => toLiteral(member, [], test, grading)) }
      : isJudged(assertion)
        ? toJudgedLiteral(assertion, test, grading)
        : { value: toValue(assertion, grading) }),
  }
}

export const needsFormats = ({ type, members }: Assertion): boolean =>
  Object.hasOwn(formats, type) || members.some(needsFormats)
