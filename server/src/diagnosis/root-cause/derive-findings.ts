// From what went wrong in a job's runs, and what changed before it, to its causes in order.
import { clip, count, listed, percent, plural, points } from '@broks-forge/sdk/format'
import { stoppedForOutage } from '../../evaluations/job-state.ts'
import type { EvaluationJob } from '../../../generated/prisma/client.ts'
import type { AmountChange } from '../../comparisons/amounts.ts'
import { isOfAmount, type Check } from '../../comparisons/checks.ts'
import type { Effect } from '../../evaluations/verdict.ts'
import { describeAmount } from '../../comparisons/wording.ts'
import { PART_NAMES, type FallenSlice, type Part } from '../../evaluations/drops/drop.ts'
import { pinsOf } from '../../evaluations/pins.ts'
import { totalOf } from '../../evaluations/rates.ts'
import type { Pin } from '../../evaluations/setup.ts'
import type { Thresholds } from '../../platform/thresholds.ts'
import { confidenceOf, type Basis, type Confidence } from '../../record/vocabulary.ts'
import { CAUSES, type CauseKey } from '../causes.ts'
import { quoted } from '../statements.ts'
import { severityOfShare, type Severity } from '../severity.ts'
import type { SymptomCount, Symptoms } from './symptoms.ts'
import type { WeakSlice } from './weak-slices.ts'

export interface Finding {
  cause: CauseKey
  explanation: string
  basis: Basis
  severity: Severity
  confidence: Confidence
  /** The runs that it accounts for. Null for a cause that is not counted in runs. */
  runs: number | null
  share: number | null
  examples: string[]
  references: string[]
}

/** How the job compares with the job that it dropped from, its baseline, or the last good job before it. */
export interface Contrast extends Pick<Effect, 'verdict' | 'counts' | 'delta'> {
  baselineId: string
  amounts: AmountChange[]
  changes: { pin: Pin; before: string | null; after: string | null; versionId: string | null }[]
  slices: FallenSlice[]
  /** It is the job's drop: errors had no part in it, and each of its changes could have caused it. */
  isOfAnswers: boolean
}

export interface Facts {
  job: EvaluationJob
  symptoms: Symptoms
  weakSlices: WeakSlice[]
  contrast: Contrast | null
  /** The gate's. */
  checks: Check[]
}

/** `weight` orders them: mostly the runs accounted for. */
type Draft = Pick<Finding, 'cause' | 'explanation' | 'runs'> & Partial<Finding> & { weight: number }

const STOPS: Record<string, CauseKey> = {
  QUOTA: 'QUOTA',
  TOLD_TO_WAIT: 'RATE_LIMIT',
  NO_PROGRESS: 'STALLED',
  COST_LIMIT: 'COST_LIMIT',
  COST_UNKNOWN: 'COST_UNKNOWN',
  CANNOT_RUN: 'CANNOT_RUN',
}

/** Forge's own messages end in advice, which a finding gives in a field of its own. */
const withoutAdvice = (message: string) => message.replace(/(?<=\.) (?:Raise|Lower|Check|Add|Resume) [^"]*$/, '')

export function stopOf({ stopCause, stopReason }: EvaluationJob): Draft[] {
  const isRateLimit = stopCause === 'NO_PROGRESS' && stopReason?.includes('429')
  const cause = isRateLimit
    ? 'RATE_LIMIT'
    : stoppedForOutage({ stopCause, stopReason })
      ? 'STALLED'
      : STOPS[stopCause ?? '']
  return cause
    ? [
        {
          cause,
          explanation: withoutAdvice(stopReason ?? ''),
          runs: null,
          severity: 'CRITICAL',
          confidence: 'HIGH',
          weight: Infinity,
        },
      ]
    : []
}

export function explainSymptom(cause: CauseKey, { runs, regressed, details }: SymptomCount, total: number) {
  const [[detail, times] = ['', 0]] = [...details].sort((a, b) => b[1] - a[1])
  const counted = `${count(runs)} of ${plural(total, 'run')}${regressed > 0 && regressed < runs ? `, ${count(regressed)} of them on items that had passed` : ''}`
  const often = times === runs ? '' : 'mostly '
  if (detail === '') return `${counted}.`
  if (cause === 'WRONG_FORM') return `${counted}: the answer is there, ${often}with ${detail}.`
  if (cause === 'FLAKY') return `${count(runs)} of ${plural(total, 'run')} failed on an item that passed another trial.`
  if (CAUSES[cause].group === 'ANSWER') return `${counted}, ${often}on the metric ${quoted(detail)}.`
  return `${counted}${often && ', such as'}: ${clip(withoutAdvice(detail.trim()), 240).replace(/(?<![.…])$/, '.')}`
}

export const CHANGE_CAUSES: Record<Part, CauseKey> = {
  PROMPT: 'PROMPT_CHANGE',
  MODEL: 'MODEL_CHANGE',
  AGENT: 'AGENT_CHANGE',
  DATASET: 'DATASET_CHANGE',
  PROFILE: 'GRADER_CHANGE',
}

/** How far each kind of change ranks above the heaviest symptom that it could explain. */
const LEADS: Record<Part, number> = { DATASET: 0.6, PROFILE: 0.5, PROMPT: 0.4, MODEL: 0.3, AGENT: 0.25 }

const isOfAnswer = (cause: CauseKey) => CAUSES[cause].group === 'ANSWER' || cause === 'REFUSED'

/** These say only that answers are wrong, or where. */
const UNTELLING: CauseKey[] = ['WRONG_ANSWER', 'FLAKY', 'WEAK_SLICE']

function describeChange({ pin, before, after }: Contrast['changes'][number]) {
  if (before !== after) return `It went from ${before ?? 'none'} to ${after ?? 'none'}.`
  return pin === 'PROFILE' && after === null
    ? 'The same answers got other grades.'
    : `The settings of ${after} changed.`
}

/**
 * A change ranks above the symptoms that it could explain, which are those of answers: calls that failed say nothing of
 * it. Almost every build has a new agent version, so that explains only what nothing more specific does.
 */
function changesOf({ changes, counts, delta, baselineId, isOfAnswers }: Contrast, drafts: Draft[]): Draft[] {
  const answers = drafts.filter(({ cause }) => isOfAnswer(cause))
  const heaviest = (some: Draft[]) => Math.max(0, ...some.map(({ weight }) => weight))
  // Without its errors, such a fall might not be significant.
  if (!isOfAnswers && heaviest(answers) < 4 * heaviest(drafts.filter(({ cause }) => CAUSES[cause].group === 'CALL')))
    return []
  const parts = changes.flatMap(({ pin, ...change }) => (pin === 'TRIALS' ? [] : { pin, ...change }))
  const worse = `${plural(counts.REGRESSED, 'item')} got worse`
  const fall =
    (delta ?? 0) >= 0
      ? `${worse}.`
      : `The pass rate fell by ${points(delta ?? 0)}${counts.REGRESSED > 0 ? `, and ${worse}` : ''}.`
  return parts.flatMap((change): Draft | [] => {
    const { pin, versionId } = change
    if (!isOfAnswers && (pin === 'DATASET' || pin === 'PROFILE')) return []
    const others = parts.filter((other) => other !== change).map((other) => PART_NAMES[other.pin])
    const alone =
      others.length > 0
        ? `The ${listed(others)} changed too, so it may not be this alone.`
        : 'No other change that the jobs pinned could explain it.'
    return {
      cause: CHANGE_CAUSES[pin],
      explanation: `${describeChange(change)} ${fall} ${alone}`,
      runs: null,
      share: Math.abs(delta ?? 0),
      basis: 'INFERRED',
      references: [baselineId, ...(versionId ? [versionId] : [])],
      weight:
        heaviest(pin === 'AGENT' ? answers.filter(({ cause }) => UNTELLING.includes(cause)) : answers) + LEADS[pin],
    }
  })
}

/** A slice that holds half of the wrong answers is more specific than WRONG_ANSWER, so it ranks higher. */
function sliceOf({ weakSlices, contrast, symptoms }: Facts, isRegression: boolean): Draft[] {
  const wrong = symptoms.get('WRONG_ANSWER')
  if (!wrong) return []
  const [fallen] = isRegression ? (contrast?.slices ?? []) : []
  const [weak] = weakSlices
  const weigh = (held: number, all: number, ofWrong: number) =>
    held * 2 >= all ? ofWrong + 0.2 : Math.min(held, ofWrong)
  // An outage takes whole slices with it, and those say nothing of the answers.
  if (fallen && wrong.regressed * 2 < fallen.regressed) return []
  if (fallen) {
    const explanation = `Of the ${plural(contrast?.counts.REGRESSED ?? 0, 'item')} that regressed, ${count(fallen.regressed)} are among the ${count(fallen.items)} with ${fallen.column} = ${fallen.value}.`
    const same = weakSlices.find(({ column, value }) => column === fallen.column && value === fallen.value)
    const weight = weigh(fallen.regressed, contrast?.counts.REGRESSED ?? 0, wrong.regressed)
    return [
      {
        cause: 'WEAK_SLICE',
        explanation,
        runs: same?.runs ?? fallen.regressed,
        examples: same ? [same.example] : [],
        weight,
      },
    ]
  }
  if (!weak) return []
  const explanation = `${count(weak.hits)} of the ${plural(weak.of, 'item')} with ${weak.column} = ${weak.value} failed, against ${percent(weak.rest.hits / weak.rest.of)} of the others.`
  const weight = isRegression ? 0 : weigh(weak.runs, wrong.runs, wrong.runs)
  return [{ cause: 'WEAK_SLICE', explanation, runs: weak.runs, examples: [weak.example], weight }]
}

/** With one trial, flakiness shows only between two jobs that pinned the same. */
function flakinessOf({ contrast, symptoms }: Facts): Draft[] {
  const wrong = symptoms.get('WRONG_ANSWER')
  if (!wrong || symptoms.has('FLAKY') || contrast?.changes.length !== 0) return []
  const { REGRESSED: worse, IMPROVED: better } = contrast.counts
  if (worse === 0 || better === 0 || contrast.verdict === 'REGRESSED') return []
  const explanation = `Beside an earlier job that pinned the same, ${plural(worse, 'item')} got worse and ${count(better)} better.`
  const weight = worse * 4 >= wrong.runs ? wrong.runs + 0.1 : worse
  return [
    { cause: 'FLAKY', explanation, runs: worse, examples: wrong.examples, references: [contrast.baselineId], weight },
  ]
}

/** A prompt may well need only other columns, so this ranks first only where most answers are wrong. */
function unsentOf({ job }: Facts): Draft[] {
  const { unsentInput } = pinsOf(job)
  if (!unsentInput || job.failed === 0) return []
  const explanation = `${count(job.failed)} of ${plural(totalOf(job), 'run')} failed, and ${unsentInput}.`
  return [
    { cause: 'INPUT_NOT_SENT', explanation, runs: job.failed, weight: job.failed >= job.passed ? totalOf(job) + 1 : 0 },
  ]
}

const AMOUNT_CAUSES = { LATENCY: 'TOO_SLOW', COST: 'TOO_COSTLY', TOKENS: 'TOO_MANY_TOKENS' } as const

/** A tolerance or a ceiling can fail a gate while every run passes. */
function amountsOf({ contrast, checks, symptoms }: Facts): Draft[] {
  return Object.entries(AMOUNT_CAUSES).flatMap(([measure, cause]): Draft | [] => {
    const breach = contrast?.amounts.find((amount) => amount.measure === measure && amount.breached && amount.isGated)
    const over = checks.find(({ name, outcome }) => outcome === 'FAIL' && name.toUpperCase().startsWith(measure))
    const explanation = over?.reason ?? (breach && describeAmount(breach))
    if (!explanation || symptoms.has(cause)) return []
    const isOnlyFault = checks.every((check) => check.outcome !== 'FAIL' || isOfAmount(check))
    return { cause, explanation, runs: null, severity: 'MEDIUM', weight: isOnlyFault ? Number.MAX_SAFE_INTEGER : 0 }
  })
}

export function deriveFindings(facts: Facts, thresholds: Thresholds): Finding[] {
  const { job, symptoms, contrast } = facts
  const total = totalOf(job)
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
    ...stopOf(job),
    ...unsentOf(facts),
    ...seen,
    ...sliceOf(facts, isRegression),
    ...flakinessOf(facts),
    ...amountsOf(facts),
  ]
  // A drop that could be noise still points at a new prompt or model, if it holds most of what failed.
  const newlyWrong = [...symptoms].reduce((sum, [cause, { regressed }]) => sum + (isOfAnswer(cause) ? regressed : 0), 0)
  const isSuspect = contrast?.verdict === 'INCONCLUSIVE' && newlyWrong * 2 > job.failed
  const suspects = isSuspect ? changesOf(contrast, drafts).filter(({ cause }) => cause !== 'AGENT_CHANGE') : []
  const unsure = suspects.map((draft): Draft => ({
    ...draft,
    confidence: 'LOW',
    explanation: `${draft.explanation} A drop of this size could be noise.`,
  }))
  const all = [...drafts, ...unsure, ...(isRegression ? changesOf(contrast, drafts) : [])]
  return all
    .sort((a, b) => b.weight - a.weight || (a.cause < b.cause ? -1 : 1))
    .map(({ weight: _weight, share, ...draft }) => {
      const ofRuns = draft.runs === null ? null : draft.runs / total
      return {
        basis: 'DERIVED',
        severity: severityOfShare(share ?? ofRuns ?? 0, thresholds),
        confidence: confidenceOf(Math.floor(total / job.trials)),
        share: ofRuns,
        examples: [],
        ...draft,
        references: [`evaluation:${job.id}`, ...(draft.references ?? [])],
      }
    })
}
