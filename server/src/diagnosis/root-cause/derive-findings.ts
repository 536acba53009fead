// From what went wrong in a job's runs, and what changed before it, to its causes in order.
import { hasChangedCode } from '@broks-forge/sdk/comparison-wording'
import { truncate, formatCount, formatList, formatPercent, pluralize, formatPoints } from '@broks-forge/sdk/format'
import type { EvaluationJob } from '../../../generated/prisma/client.ts'
import { stoppedForOutage } from '../../evaluations/jobs/end-job.ts'
import type { AmountChange } from '../../comparisons/amounts.ts'
import { isAmountCheck, type GateCheckResult } from '../../comparisons/gate/checks.ts'
import type { Effect } from '../../evaluations/pairing/verdict.ts'
import { describeAmount } from '../../comparisons/wording.ts'
import { describeSlice, PART_NAMES, type DroppedSlice, type ChangedPart } from '../../evaluations/drops/drop.ts'
import { parsePins } from '../../evaluations/jobs/pins.ts'
import { countFinishedRuns } from '../../evaluations/summaries/rates.ts'
import type { Pin } from '../../evaluations/baselines/job-setup.ts'
import type { Thresholds } from '../../platform/thresholds.ts'
import { confidenceForItems, type Basis, type Confidence } from '../../record/vocabulary.ts'
import type { FieldChange } from '../../versions/diff.ts'
import { CAUSES, findCallers, findOutsideRecommendation, findRecommendation, type CauseKey } from '../causes.ts'
import { quote } from '../statements.ts'
import { rateSeverity, type Severity } from '../severity.ts'
import type { SymptomCount, Symptoms } from './symptoms.ts'
import type { WeakSlice } from './weak-slices.ts'

export interface CauseFinding {
  cause: CauseKey
  explanation: string
  recommendation: string
  basis: Basis
  severity: Severity
  confidence: Confidence
  /** The runs that it accounts for. Null for a cause that is not counted in runs. */
  runs: number | null
  share: number | null
  examples: string[]
  references: string[]
  /** It leads a fall that came with no change, so its recommendation is to look outside Forge. */
  isOutside?: boolean
}

/** How the job compares with the job that it dropped from, its baseline, or the last good job before it. */
export interface BaselineContrast extends Pick<Effect, 'verdict' | 'counts' | 'delta'> {
  baselineId: string
  /** `delta` leaves out errors, and so is not the change in the pass rate that the comparison gives. */
  differsFromRuns?: boolean
  amounts: AmountChange[]
  changes: { pin: Pin; before: string | null; after: string | null; fields: FieldChange[]; versionId: string | null }[]
  slices: DroppedSlice[]
  /** It is the job's drop: errors had no part in it, and each of its changes could have caused it. */
  isOfAnswers: boolean
}

export interface RootCauseFacts {
  job: EvaluationJob
  symptoms: Symptoms
  weakSlices: WeakSlice[]
  contrast: BaselineContrast | null
  /** The gate's. */
  checks: GateCheckResult[]
}

/** `weight` orders them: mostly the runs accounted for. */
type Draft = Pick<CauseFinding, 'cause' | 'explanation' | 'runs'> & Partial<CauseFinding> & { weight: number }

const STOP_CAUSES: Record<string, CauseKey> = {
  QUOTA: 'QUOTA',
  TOLD_TO_WAIT: 'RATE_LIMIT',
  NO_PROGRESS: 'STALLED',
  COST_LIMIT: 'COST_LIMIT',
  COST_UNKNOWN: 'COST_UNKNOWN',
  RUNNER_LOST: 'RUNNER_LOST',
  CANNOT_RUN: 'CANNOT_RUN',
}

/** Forge's own messages end in advice, which a finding gives in a field of its own. */
const withoutAdvice = (message: string) => message.replace(/(?<=\.) (?:Raise|Lower|Check|Add|Resume) [^"]*$/, '')

function findStopCause({ stopCause, stopReason }: EvaluationJob): CauseKey | undefined {
  if (stopCause === 'NO_PROGRESS' && stopReason?.includes('429')) return 'RATE_LIMIT'
  return stoppedForOutage({ stopCause, stopReason }) ? 'STALLED' : STOP_CAUSES[stopCause ?? '']
}

export function deriveStopFinding(job: EvaluationJob): Draft[] {
  const [cause, explanation] = [findStopCause(job), withoutAdvice(job.stopReason ?? '')]
  return cause ? [{ cause, explanation, runs: null, severity: 'CRITICAL', confidence: 'HIGH', weight: Infinity }] : []
}

export function explainSymptom(cause: CauseKey, { runs, regressed, details }: SymptomCount, total: number) {
  const [[detail, times] = ['', 0]] = [...details].sort((a, b) => b[1] - a[1])
  const counted = `${formatCount(runs)} of ${pluralize(total, 'run')}${regressed > 0 && regressed < runs ? `, ${formatCount(regressed)} of them on items that had passed` : ''}`
  const often = times === runs ? '' : 'mostly '
  if (detail === '') return `${counted}.`
  if (cause === 'WRONG_FORM') return `${counted}: the answer is there, ${often}with ${detail}.`
  if (cause === 'FLAKY')
    return `${formatCount(runs)} of ${pluralize(total, 'run')} failed on an item that passed another trial.`
  if (CAUSES[cause].group === 'ANSWER') return `${counted}, ${often}on the metric ${quote(detail)}.`
  return `${counted}${often && ', such as'}: ${truncate(withoutAdvice(detail.trim()), 240).replace(/(?<![.…])$/, '.')}`
}

export const CHANGE_CAUSES: Record<ChangedPart, CauseKey> = {
  PROMPT: 'PROMPT_CHANGE',
  MODEL: 'MODEL_CHANGE',
  AGENT: 'AGENT_CHANGE',
  DATASET: 'DATASET_CHANGE',
  PROFILE: 'GRADER_CHANGE',
}

/** How far each kind of change ranks above the heaviest symptom that it could explain. */
const CHANGE_WEIGHT_BONUS: Record<ChangedPart, number> = {
  DATASET: 0.6,
  PROFILE: 0.5,
  PROMPT: 0.4,
  MODEL: 0.3,
  AGENT: 0.25,
}

const isAnswerCause = (cause: CauseKey) => CAUSES[cause].group === 'ANSWER' || cause === 'REFUSED'

/** These say only that answers are wrong, or where. */
const UNSPECIFIC_CAUSES: CauseKey[] = ['WRONG_ANSWER', 'FLAKY', 'WEAK_SLICE']

function describeChange({ pin, before, after, fields }: BaselineContrast['changes'][number]) {
  if (hasChangedCode(fields))
    return before === after
      ? `${pin === 'PROFILE' ? "A scorer's" : 'Its'} code changed.`
      : `It went from ${before} to ${after}, and its code changed.`
  if (before !== after) return `It went from ${before ?? 'none'} to ${after ?? 'none'}.`
  return pin === 'PROFILE' && after === null
    ? 'The same answers got other grades.'
    : `The settings of ${after} changed.`
}

/**
 * A change ranks above the symptoms that it could explain, which are those of answers: calls that failed say nothing of
 * it. Almost every build has a new agent version, so that explains only what nothing more specific does.
 */
function deriveChangeFindings(contrast: BaselineContrast, drafts: Draft[]): Draft[] {
  const { changes, counts, delta, baselineId, isOfAnswers } = contrast
  const answers = drafts.filter(({ cause }) => isAnswerCause(cause))
  const heaviest = (some: Draft[]) => Math.max(0, ...some.map(({ weight }) => weight))
  // Without its errors, such a fall might not be significant.
  if (!isOfAnswers && heaviest(answers) < 4 * heaviest(drafts.filter(({ cause }) => CAUSES[cause].group === 'CALL')))
    return []
  const parts = changes.flatMap(({ pin, ...change }) => (pin === 'TRIALS' ? [] : { pin, ...change }))
  const worse = `${pluralize(counts.REGRESSED, 'item')} got worse`
  const fall =
    (delta ?? 0) >= 0
      ? `${worse}.`
      : `${contrast.differsFromRuns ? 'Counting answers alone, the' : 'The'} pass rate fell by ${formatPoints(delta ?? 0)}${counts.REGRESSED > 0 ? `, and ${worse}` : ''}.`
  return parts.flatMap((change): Draft | [] => {
    const { pin, versionId } = change
    if (!isOfAnswers && (pin === 'DATASET' || pin === 'PROFILE')) return []
    const others = parts.filter((other) => other !== change).map((other) => PART_NAMES[other.pin])
    const alone =
      others.length > 0
        ? `The ${formatList(others)} changed too, so it may not be this alone.`
        : 'No other change that the jobs pinned could explain it.'
    return {
      cause: CHANGE_CAUSES[pin],
      explanation: `${describeChange(change)} ${fall} ${alone}`,
      runs: null,
      share: Math.abs(delta ?? 0),
      basis: 'INFERRED',
      references: [baselineId, ...(versionId ? [versionId] : [])],
      weight:
        heaviest(pin === 'AGENT' ? answers.filter(({ cause }) => UNSPECIFIC_CAUSES.includes(cause)) : answers) +
        CHANGE_WEIGHT_BONUS[pin],
    }
  })
}

/** A slice that holds half of the wrong answers is more specific than WRONG_ANSWER, so it ranks higher. */
function deriveSliceFinding({ weakSlices, contrast, symptoms }: RootCauseFacts, isRegression: boolean): Draft[] {
  const wrong = symptoms.get('WRONG_ANSWER')
  if (!wrong) return []
  const [fallen] = isRegression ? (contrast?.slices ?? []) : []
  const [weak] = weakSlices
  const weigh = (held: number, all: number, ofWrong: number) =>
    held * 2 >= all ? ofWrong + 0.2 : Math.min(held, ofWrong)
  // An outage takes whole slices with it, and those say nothing of the answers.
  if (fallen && wrong.regressed * 2 < fallen.regressed) return []
  if (fallen) {
    const others = (contrast?.counts.REGRESSED ?? 0) - fallen.regressed
    const explanation = `${describeSlice(fallen)}, and ${others > 0 ? `so did ${pluralize(others, 'other item')}` : 'no other item did'}.`
    const same = weakSlices.find(({ column, value }) => column === fallen.column && value === fallen.value)
    const weight = weigh(fallen.regressed, contrast?.counts.REGRESSED ?? 0, wrong.regressed)
    const examples = same ? [same.example] : []
    return [{ cause: 'WEAK_SLICE', explanation, runs: same?.runs ?? fallen.regressed, examples, weight }]
  }
  if (!weak) return []
  const explanation = `${formatCount(weak.hits)} of the ${pluralize(weak.of, 'item')} with ${weak.column} = ${weak.value} failed, against ${formatPercent(weak.rest.hits / weak.rest.of)} of the others.`
  const weight = isRegression ? 0 : weigh(weak.runs, wrong.runs, wrong.runs)
  return [{ cause: 'WEAK_SLICE', explanation, runs: weak.runs, examples: [weak.example], weight }]
}

/** With one trial, flakiness shows only between two jobs that pinned the same. */
function deriveFlakyFinding({ contrast, symptoms }: RootCauseFacts): Draft[] {
  const wrong = symptoms.get('WRONG_ANSWER')
  if (!wrong || symptoms.has('FLAKY') || contrast?.changes.length !== 0) return []
  const { REGRESSED: worse, IMPROVED: better } = contrast.counts
  if (worse === 0 || better === 0 || contrast.verdict === 'REGRESSED') return []
  const explanation = `Beside an earlier job that pinned the same, ${pluralize(worse, 'item')} got worse and ${formatCount(better)} better.`
  const weight = worse * 4 >= wrong.runs ? wrong.runs + 0.1 : worse
  return [
    { cause: 'FLAKY', explanation, runs: worse, examples: wrong.examples, references: [contrast.baselineId], weight },
  ]
}

/** A prompt may well need only other columns, so this ranks first only where most answers are wrong. */
function deriveUnsentInputFinding({ job }: RootCauseFacts): Draft[] {
  const { unsentInput } = parsePins(job)
  if (!unsentInput || job.failed === 0) return []
  const explanation = `${formatCount(job.failed)} of ${pluralize(countFinishedRuns(job), 'run')} failed, and ${unsentInput}.`
  const weight = job.failed >= job.passed ? countFinishedRuns(job) + 1 : 0
  return [{ cause: 'INPUT_NOT_SENT', explanation, runs: job.failed, weight }]
}

const AMOUNT_CAUSES = { LATENCY: 'TOO_SLOW', COST: 'TOO_COSTLY', TOKENS: 'TOO_MANY_TOKENS' } as const

/** A tolerance or a ceiling can fail a gate while every run passes. */
function deriveAmountFindings({ contrast, checks, symptoms }: RootCauseFacts): Draft[] {
  return Object.entries(AMOUNT_CAUSES).flatMap(([measure, cause]): Draft | [] => {
    const breach = contrast?.amounts.find((amount) => amount.measure === measure && amount.breached && amount.isGated)
    const over = checks.find(({ name, outcome }) => outcome === 'FAIL' && name.toUpperCase().startsWith(measure))
    const explanation = over?.reason ?? (breach && describeAmount(breach))
    if (!explanation || symptoms.has(cause)) return []
    const isOnlyFault = checks.every((check) => check.outcome !== 'FAIL' || isAmountCheck(check))
    return { cause, explanation, runs: null, severity: 'MEDIUM', weight: isOnlyFault ? Number.MAX_SAFE_INTEGER : 0 }
  })
}

export function deriveFindings(facts: RootCauseFacts, thresholds: Thresholds): CauseFinding[] {
  const { job, symptoms, contrast } = facts
  const total = countFinishedRuns(job)
  // What was as wrong in the baseline is no cause of a regression.
  const isRegression = contrast?.verdict === 'REGRESSED'
  const seen = [...symptoms].map(([cause, counted]): Draft => ({
    cause,
    explanation: explainSymptom(cause, counted, total),
    runs: counted.runs,
    examples: counted.examples,
    ...(isRegression && { share: counted.regressed / total }),
    weight: isRegression ? counted.regressed + counted.runs / (total + 1) / 100 : counted.runs,
  }))
  const drafts = [
    ...deriveStopFinding(job),
    ...deriveUnsentInputFinding(facts),
    ...seen,
    ...deriveSliceFinding(facts, isRegression),
    ...deriveFlakyFinding(facts),
    ...deriveAmountFindings(facts),
  ]
  // A drop that could be noise still points at a new prompt or model, if it holds most of what failed.
  const newlyWrong = [...symptoms].reduce(
    (sum, [cause, count]) => sum + (isAnswerCause(cause) ? count.regressed : 0),
    0,
  )
  const isSuspect = contrast?.verdict === 'INCONCLUSIVE' && newlyWrong * 2 > job.failed
  const suspects = isSuspect
    ? deriveChangeFindings(contrast, drafts).filter(({ cause }) => cause !== 'AGENT_CHANGE')
    : []
  const unsure = suspects.map((draft): Draft => ({
    ...draft,
    confidence: 'LOW',
    explanation: `${draft.explanation} A drop of this size could be noise.`,
  }))
  const all = [...drafts, ...unsure, ...(isRegression ? deriveChangeFindings(contrast, drafts) : [])]
  const callers = findCallers(parsePins(job))
  const isUnexplained = isRegression && contrast.changes.every(({ pin }) => pin === 'TRIALS')
  return all
    .sort((a, b) => b.weight - a.weight || (a.cause < b.cause ? -1 : 1))
    .map(({ weight: _weight, share, ...draft }, rank) => {
      const isOutside = rank === 0 && isUnexplained && draft.runs !== null && isAnswerCause(draft.cause)
      const own = findRecommendation(draft.cause, true, callers)
      const outside = [
        findOutsideRecommendation(parsePins(job)),
        ...(UNSPECIFIC_CAUSES.includes(draft.cause) ? [] : [own]),
      ]
      const ofRuns = draft.runs === null ? null : draft.runs / total
      return {
        recommendation: isOutside ? outside.join(' ') : own,
        ...(isOutside && { isOutside }),
        basis: 'DERIVED',
        severity: rateSeverity(share ?? ofRuns ?? 0, thresholds),
        confidence: confidenceForItems(Math.floor(total / job.trials)),
        share: ofRuns,
        examples: [],
        ...draft,
        references: [`evaluation:${job.id}`, ...(draft.references ?? [])],
      }
    })
}
