// Why one run did not pass.
import { jsonToText, tryParseJson } from '@broks-forge/sdk/json'
import type { Metric, Profile } from '@broks-forge/sdk/schema/metric'
import type { UnpassedRun } from '../../evaluations/reads/unpassed-runs.ts'
import { TRUNCATING_REASONS } from '../../providers/backends/finish-reason.ts'
import { parseAlternatives } from '../../metrics/expected-values.ts'
import { findValueName } from '../../metrics/extracted-value.ts'
import { parseChecks } from '../../metrics/item-checks.ts'
import { listScoreKeys } from '../../metrics/score-keys.ts'
import { listScores, scoreSource, type ListedScore } from '../../metrics/scores.ts'
import { classifyToolFault } from '../../metrics/tool-calls/faults.ts'
import { isInterruptedReply } from '../../platform/network/send.ts'
import type { CauseKey } from '../causes.ts'
import { findFormDifference, FORM_DIFFERENCES } from './answer-form.ts'

export interface Symptom {
  cause: CauseKey
  /** A message, a form or a metric's label. */
  detail: string
}

const FILTER_REASONS = [
  'content_filter',
  'content-filter',
  'content_filtered',
  'refusal',
  'guardrail_intervened',
  'SAFETY',
  'PROHIBITED_CONTENT',
]

const REFUSAL_PHRASE =
  /\b(?:i|we)(?:['’]m| am| are)? (?:cannot|can['’]t|can not|won['’]t|will not|unable to|not able to|must decline to) (?:\w+ )?(?:help|assist|provide|comply|answer|discuss|share|fulfil+|support|do that)\b/i

const isRefusal = (text: string | null) => REFUSAL_PHRASE.test(text?.slice(0, 200) ?? '')

const CEILINGS: Partial<Record<Metric['type'], CauseKey>> = {
  LATENCY: 'TOO_SLOW',
  COST: 'TOO_COSTLY',
  TOKEN_COUNT: 'TOO_MANY_TOKENS',
}

/** What a metric compares with. A value with a variable in it is not known here. */
function listExpectedValues(metric: Metric, expected: string | null) {
  const given = 'value' in metric ? metric.value : undefined
  if (given !== undefined && String(given).trim() !== '{{expected}}')
    return [given].flat().filter((value) => !value.includes('{{'))
  if (expected === null) return []
  return (
    (metric.type !== 'JSON_MATCH' && parseAlternatives(tryParseJson(expected) ?? expected)?.map(jsonToText)) || [
      expected,
    ]
  )
}

function findAnyFormDifference(metric: Metric, output: string, expected: string | null) {
  // With `all`, one entry in another form does not make the answer right.
  const wanted = 'all' in metric && metric.all ? [] : listExpectedValues(metric, expected)
  return [...wanted, null].map((value) => findFormDifference(metric, output, value)).find(Boolean) ?? null
}

/** A result that failed, with the options behind it where they are known. */
type Failure = Pick<ListedScore, 'type' | 'turn' | 'detail'> & { label: string; metric: Metric | undefined }

function readOwnChecks({ checks }: UnpassedRun) {
  try {
    return parseChecks({ checks: [tryParseJson(checks ?? '[]') ?? []].flat(), turns: null })
  } catch {
    return []
  }
}

function listFailures(run: UnpassedRun, profile: Profile, results: ListedScore[]): Failure[] {
  const own = readOwnChecks(run)
  return results.flatMap(({ metric: label, type, turn, passed, detail }) => {
    if (passed !== false) return []
    const [key, check] = [
      listScoreKeys(profile).find((each) => each.label === label),
      own.find((each) => each.key === label),
    ]
    return { label, type, turn, detail, metric: check && 'metric' in check ? check.metric : key?.metric }
  })
}

/** What went wrong on the way to the answer, the gravest first. It explains a wrong answer that came of it. */
const STEP_CAUSES: CauseKey[] = ['FORBIDDEN_TOOL_CALL', 'MISSING_TOOL_CALL', 'WRONG_TOOL_CALL', 'POOR_RETRIEVAL']

function findStepSymptom(failed: Failure[]) {
  const symptoms = failed.flatMap(({ type, label, detail }): Symptom | [] => {
    if (type === 'TOOL_CALL_MATCH') return { cause: `${classifyToolFault(detail ?? '')}_TOOL_CALL`, detail: label }
    return type === 'RETRIEVAL' ? { cause: 'POOR_RETRIEVAL', detail: label } : []
  })
  return symptoms.sort((a, b) => STEP_CAUSES.indexOf(a.cause) - STEP_CAUSES.indexOf(b.cause))[0]
}

function classifyAnswer(run: UnpassedRun, failed: Failure[]): Symptom {
  const output = run.output ?? ''
  const ofContent = failed.filter(({ type }) => !CEILINGS[type])
  const [first = failed[0] as Failure] = ofContent
  if (ofContent.length === 0) return { cause: CEILINGS[first.type] ?? 'WRONG_ANSWER', detail: first.label }
  const ofStep = findStepSymptom(ofContent)
  if (ofStep?.cause === 'FORBIDDEN_TOOL_CALL') return ofStep
  // The run's output is its last reply, which says nothing of a turn's, or of an extracted value.
  const other = ofContent.find(({ turn, metric }) => turn !== undefined || (metric && findValueName(metric)))
  if (other) return ofStep ?? { cause: run.isFlaky ? 'FLAKY' : 'WRONG_ANSWER', detail: other.label }

  const reason = run.finishReason ?? ''
  if (TRUNCATING_REASONS.includes(reason)) return { cause: 'TRUNCATED', detail: `finish reason ${reason}` }
  if (FILTER_REASONS.includes(reason)) return { cause: 'REFUSED', detail: `finish reason ${reason}` }
  if (output.trim() === '' && !run.hasToolCalls) return { cause: 'EMPTY_OUTPUT', detail: '' }
  if (isCutOff(output, run.expected)) return { cause: 'TRUNCATED', detail: 'it stops before the end' }
  if (isRefusal(output) && !isRefusal(run.expected)) return { cause: 'REFUSED', detail: '' }
  if (ofStep) return ofStep

  const forms = ofContent.map(({ metric }) => (metric ? findAnyFormDifference(metric, output, run.expected) : null))
  const [form] = forms
  if (form && !forms.includes(null)) return { cause: 'WRONG_FORM', detail: FORM_DIFFERENCES[form] }
  const wantsJson = ofContent.find(
    ({ type }) => type === 'JSON_VALID' || (type === 'JSON_MATCH' && tryParseJson(output.trim()) === undefined),
  )
  if (wantsJson && !forms.some(Boolean)) return { cause: 'INVALID_JSON', detail: wantsJson.label }
  return { cause: run.isFlaky ? 'FLAKY' : 'WRONG_ANSWER', detail: (ofContent[forms.indexOf(null)] ?? first).label }
}

/** Some services report a spent quota or a bad key under another status, so what they said counts too. */
function classifyError({ errorClass, error, httpStatus }: UnpassedRun): CauseKey {
  const cause = errorClass ?? 'OTHER_HTTP'
  if (cause === 'UNREADABLE_REPLY' && isInterruptedReply(error ?? '')) return 'SERVER_ERROR'
  if (cause !== 'OTHER_HTTP' && cause !== 'AUTHENTICATION' && cause !== 'UNREADABLE_REPLY') return cause
  if (
    /quota (?:\w+ )?(?:exceeded|exhausted)|(?:insufficient|exceeded \w+ \w+|out of)[ _](?:quota|credit)|credit balance/i.test(
      error ?? '',
    )
  )
    return 'QUOTA'
  if (httpStatus === 429) return 'REFUSED_ALONE'
  return /(?:invalid|incorrect|expired|missing)[ _](?:x-)?api[ _-]?key|api key (?:is )?(?:not valid|invalid|expired)/i.test(
    error ?? '',
  )
    ? 'AUTHENTICATION'
    : cause
}

/** Detects truncation without a finish reason: JSON that never closes, or only the start of the expected answer. */
function isCutOff(output: string, expected: string | null) {
  const start = output.trim().replace(/(?:\.\.\.|…)$/, '')
  if (/^(?:\{\s*"|\[\s*[{["])/.test(start))
    return tryParseJson(start) === undefined && start.split(/[{[]/).length > start.split(/[}\]]/).length
  const missing = expected?.startsWith(start) ? expected.slice(start.length) : ''
  return (
    /\p{L}/u.test(missing) &&
    (start.length >= 20 || (start.length >= 4 && /^\p{L}{2}/u.test(start.slice(-1) + missing)))
  )
}

export function classifyRun(run: UnpassedRun, profile: Profile): Symptom {
  if (run.outcome === 'ERRORED') return { cause: classifyError(run), detail: run.error ?? '' }
  const results = listScores(profile, run.scores)
  if (run.outcome === 'FAILED') return classifyAnswer(run, listFailures(run, profile, results))
  const result = results.find(({ passed }) => passed === null)
  if (!result) return { cause: 'NOT_GRADED', detail: '' }
  const why = result.detail ?? ''
  const isRemote =
    scoreSource(result) !== 'RULE' &&
    !/^(The item has no|The run (has no|does not show)|Its spans|A secret was removed|A judge takes)/.test(why)
  const local = why.startsWith('The metric took over') ? 'SLOW_METRIC' : 'MISSING_DATA'
  return { cause: isRemote ? 'JUDGE_FAILURE' : local, detail: `${result.metric}: ${why}` }
}
