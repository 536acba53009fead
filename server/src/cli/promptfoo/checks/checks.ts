// What grades one case: Forge's own metrics where they give promptfoo's verdict, and scorers elsewhere.
import { metricSchema } from '@broks-forge/sdk/schema/metric'
import { compileLinearRegex } from '../../../platform/regex.ts'
import { splitSecrets } from '../../../platform/secrets/inline-secrets.ts'
import type { Vars } from '../config/template.ts'
import type { Case } from '../config/tests.ts'
import type { OutputShape } from '../runtime/output.ts'
import { formatValue } from '../scripts.ts'
import { resolveAssertions, type Assertion } from './assertions.ts'
import { needsFormats, requireSchema, toLiteral } from './code.ts'
import { isJudged, toJudgedMetric, type Grading } from './judges.ts'
import { CALL_RULES, OUTPUT_RULES, UNDEFINED_TYPES } from './rules.ts'

export interface Checking extends Grading {
  shape: OutputShape
  /** The providers' own. */
  transform: string | undefined
  /** Whether a provider's own figure may stand for the latency, which only a scorer can read. */
  reportsLatency: boolean
}

export type Check = {
  assertion: Assertion
  isDefault: boolean
} & ({ metric: Vars; code?: undefined } | { code: string; needsFormats: boolean; metric?: undefined })

/** Whether Forge would take it in a dataset. */
function isAccepted(metric: Vars) {
  if (!metricSchema.safeParse(metric).success || splitSecrets(metric).secrets.length > 0) return false
  try {
    if (typeof metric.pattern === 'string') compileLinearRegex(metric.pattern)
    return true
  } catch {
    return false
  }
}

/** A test's `providerOutput` takes the place of the agent's. */
const listTransforms = ({ options, providerOutput }: Case, { transform }: Checking) =>
  [providerOutput ? JSON.stringify(providerOutput) : '', transform, options.transform || options.postprocess].flatMap(
    (code) => code || [],
  )

function findMetric(assertion: Assertion, test: Case, checking: Checking) {
  const { written, type, weight, value, place } = assertion
  const isTransformed = Boolean(written.transform) || listTransforms(test, checking).length > 0
  const { toolCalls, isJson, isTranscript } = checking.shape
  const toGraded = (metric: Vars) => (isTranscript || CALL_RULES.has(type) ? metric : { ...metric, of: 'reply' })
  if (assertion.valueFile || (type === 'latency' && checking.reportsLatency)) return undefined
  if (type.endsWith('-json') && value) requireSchema(value)
  if (isJudged(assertion)) {
    const metric = isTransformed ? undefined : toJudgedMetric(assertion, test, checking)
    return metric && isAccepted(metric) ? toGraded(metric) : undefined
  }
  const isPlainOutput = !isTransformed && !written.normalizeUnicode && !toolCalls && !isJson && !isTranscript
  const isUndefined = Object.hasOwn(UNDEFINED_TYPES, type)
  const rule =
    CALL_RULES.get(type) ?? (isPlainOutput || (isUndefined && !isTransformed) ? OUTPUT_RULES.get(type) : undefined)
  const metric = weight !== 0 && rule?.(assertion)
  if (!metric || !isAccepted(metric)) return undefined
  if (isUndefined) checking.report.note(`${place} has a type that promptfoo refuses. It became ${String(metric.type)}.`)
  return toGraded(metric)
}

function toCode(assertion: Assertion, test: Case, checking: Checking) {
  const transforms = listTransforms(test, checking).map((code) => checking.scripts.fromTransform(code))
  return { code: formatValue(toLiteral(assertion, transforms, test, checking)), needsFormats: needsFormats(assertion) }
}

const listLeaves = (assertion: Assertion): Assertion[] =>
  assertion.type === 'assert-set' ? assertion.members.flatMap(listLeaves) : [assertion]

/** A set with no threshold only asks that each member passes, so its members stand alone. */
function convert(assertion: Assertion, isDefault: boolean, test: Case, checking: Checking): Check[] {
  const { written, members, threshold, name, place } = assertion
  const isSet = written.type === 'assert-set'
  const convertMembers = () =>
    members.flatMap((member) => convert({ ...member, name: member.name ?? name }, isDefault, test, checking))
  if (isSet && threshold === undefined) return convertMembers()
  // The mean of one score is that score.
  const [only] = members
  if (members.length === 1 && only && isJudged(only) && !only.isNegated && only.weight > 0 && threshold)
    return convert({ ...only, name: only.name ?? name, threshold }, isDefault, test, checking)

  function toCheck(): Check {
    const metric = isSet ? undefined : findMetric(assertion, test, checking)
    return { assertion, isDefault, ...(metric ? { metric } : toCode(assertion, test, checking)) }
  }
  const check = checking.report.attempt(place, toCheck, test.blockers)
  if (check) return [check]
  // They are kept to build on. None can fail the case, as the others might have made up for it.
  return isSet
    ? listLeaves(assertion).flatMap((leaf) => convert({ ...leaf, weight: 0 }, isDefault, test, checking))
    : []
}

/** With `isWeighed`, the suite's `passThreshold` stands for the test's threshold. */
export function convertChecks(test: Case, checking: Checking, isWeighed: boolean): Check[] {
  const assertions = test.assert.flatMap(([written, place, isDefault = false]) =>
    resolveAssertions(written, place, isDefault ? { ...test, isFromFile: false } : test, checking).map((assertion) => ({
      assertion,
      isDefault,
    })),
  )
  if (test.threshold == null || isWeighed || assertions.length === 0)
    return assertions.flatMap(({ assertion, isDefault }) => convert(assertion, isDefault, test, checking))
  const whole = {
    written: { type: 'assert-set' },
    type: 'assert-set',
    place: test.place,
    name: 'Weighted score',
    threshold: test.threshold,
    members: assertions.map(({ assertion }) => assertion),
    isNegated: false,
    value: undefined,
    weight: 1,
  }
  // Without all of its members, the mean would be another.
  if (test.blockers.length > 0)
    return listLeaves(whole).flatMap((leaf) => convert({ ...leaf, weight: 0 }, false, test, checking))
  return convert(whole, false, test, checking)
}
