// How high latency, cost or token use is, and why it moved: the largest step between two jobs, and what differed there.
import { MEASURE_WORDS } from '@broks-forge/sdk/comparison-wording'
import { pluralize, formatDuration } from '@broks-forge/sdk/format'
import type { EvaluationJob } from '../../../generated/prisma/client.ts'
import type { AmountChange } from '../../comparisons/amounts.ts'
import { compareJobs, type Comparison } from '../../comparisons/compare.ts'
import { describeAmount } from '../../comparisons/wording.ts'
import { sayChanges } from '../../diagnosis/investigation/record-statements.ts'
import { say, infer, sayUnknown, compact } from '../../diagnosis/statements.ts'
import type { Measure } from '../../evaluations/pairing/pairing.ts'
import { loadExplainedChanges } from '../../record/blame/explained-changes.ts'
import { loadJobTitle } from '../../record/references.ts'
import { confidenceForItems } from '../../record/vocabulary.ts'
import { ALPHA } from '../../statistics/paired-test.ts'
import { computeMeanUsage, parseSummary, type Summary } from '../../evaluations/summaries/summary.ts'
import type { Thresholds } from '../../platform/thresholds.ts'
import { countScoredItems } from '../../record/states/evidence.ts'
import { replyUnknown, type QuestionContext, type IntentReply } from '../intent.ts'
import {
  scopeId,
  describeScope,
  narrowToActiveVersion,
  MAX_RECENT_JOBS,
  replyNoJob,
  loadRecentSeries,
} from '../scope/jobs-in-scope.ts'
import { hasAnyFeature, isFollowUpFragment } from '../language/parse-question.ts'
import { loadJobSteps } from '../scope/job-steps.ts'
import { loadJobSubject } from '../scope/subject.ts'
import { compareAction, summarizeChanges, sayEach, sayOfJob } from './statements.ts'
import { replyIfUncompared } from './erased-texts.ts'
import { explainVersionComparison, namedVersions } from './comparison.ts'

const measureName = (measure: Measure) => MEASURE_WORDS[measure].name.toLowerCase()

/** The mean per run. Null if the job did not report it. */
function meanAmount(job: EvaluationJob, measure: Measure) {
  const summary = parseSummary(job)
  if (!summary) return null
  const { costUsd, tokens } = computeMeanUsage(summary)
  return { LATENCY: summary.latencyMs?.mean, COST: costUsd?.value, TOKENS: tokens?.value }[measure] ?? null
}

function totalAmount(job: EvaluationJob, measure: Measure) {
  const { costUsd, inputTokens, outputTokens } = parseSummary(job) as Summary
  return measure === 'COST' ? (costUsd ?? 0) : (inputTokens ?? 0) + (outputTokens ?? 0)
}

const formatMeasuredAmount = (amount: number, measure: Measure) =>
  `${MEASURE_WORDS[measure].show(amount)}${measure === 'TOKENS' ? ' tokens' : ''}`

/** The rest of a sentence that starts with the job's title. */
function describeAmountLevel(job: EvaluationJob, measure: Measure) {
  const { latencyMs, reused } = parseSummary(job) as Summary
  const ending = reused?.answers ? `, counting ${pluralize(reused.answers, 'reused answer')} as first measured.` : '.'
  const mean = formatMeasuredAmount(meanAmount(job, measure) ?? 0, measure)
  if (measure !== 'LATENCY' || !latencyMs)
    return `${measure === 'COST' ? 'cost' : 'used'} ${mean} a run, and ${formatMeasuredAmount(totalAmount(job, measure), measure)} in all${ending}`
  const [p50, p95, p99] = [latencyMs.p50, latencyMs.p95, latencyMs.p99].map(formatDuration)
  return `answered in a median of ${p50} (mean ${mean}, p95 ${p95}, p99 ${p99})${ending}`
}

/** By the advisor's thresholds, which set no limit to cost. */
const exceedsThreshold = (job: EvaluationJob, measure: Measure, { latencyMs, tokensPerRun }: Thresholds) =>
  measure === 'LATENCY'
    ? (parseSummary(job)?.latencyMs?.p95 ?? 0) > latencyMs
    : measure === 'TOKENS' && (meanAmount(job, measure) ?? 0) > tokensPerRun

/** By the newest job of each agent and dataset, the highest first. Over a time, cost and tokens are added up. */
async function explainAmountLevel(asked: QuestionContext, measure: Measure): Promise<IntentReply> {
  const { ctx, question } = asked
  const scope = await narrowToActiveVersion(asked)
  const isTotal = question.window && measure !== 'LATENCY' && !asked.job
  // What a part spent was spent all the same.
  const lines = asked.job ? [[asked.job]] : await loadRecentSeries(scope, isTotal ? { partItems: undefined } : {})
  if (lines.length === 0) return replyNoJob(asked)
  const isMeasured = (job: EvaluationJob) => meanAmount(job, measure) !== null
  const jobs = lines
    .flatMap((line) => line.find(isMeasured) ?? [])
    .sort((a, b) => (meanAmount(b, measure) ?? 0) - (meanAmount(a, measure) ?? 0))
  const told = await sayEach(jobs, scopeId(asked), (job) => sayOfJob(ctx, job, ` ${describeAmountLevel(job, measure)}`))
  const [[top], [highest], name] = [jobs, told, measureName(measure)]
  if (!top || !highest) {
    const why = sayUnknown('An agent reports it in its reply, or its provider does.', scopeId(asked))
    return replyUnknown(`No job ${describeScope(asked)} reported its ${name}.`, why, 'SYSTEM_STATE')
  }
  const all = lines.flat()
  const among = all.length === MAX_RECENT_JOBS ? ` Only the newest ${MAX_RECENT_JOBS} jobs were read.` : ''
  const reporting = all.filter(isMeasured)
  const total = reporting.reduce((sum, job) => sum + totalAmount(job, measure), 0)
  const headline = isTotal
    ? `The agents' calls in ${pluralize(reporting.length, 'completed job')} ${describeScope(asked)} came to ${formatMeasuredAmount(total, measure)}.`
    : `${highest.text}${jobs.length > 1 ? ` That is the highest ${name} of the newest jobs of each agent and dataset.` : ''}`
  return {
    state: exceedsThreshold(top, measure, ctx.config.thresholds) ? 'ATTENTION' : 'HEALTHY',
    headline: headline + among,
    steps: told,
    actions: [{ text: 'Open the job.', id: `evaluation:${top.id}` }],
    confidence: confidenceForItems(countScoredItems(top)),
    about: asked.job && (await loadJobSubject(ctx, asked.job)),
    next: [measure === 'LATENCY' ? 'LATENCY_CHANGE' : 'COST_CHANGE', 'EVALUATION_EXPLAIN'],
  }
}

const findAmountChange = ({ amounts }: Comparison, wanted: Measure) =>
  amounts.find(({ measure }) => measure === wanted) as AmountChange

const amountState = ({ items, breached }: AmountChange) =>
  items === 0 ? 'UNKNOWN' : breached ? 'ATTENTION' : 'HEALTHY'

function explainAmountDifference(comparison: Comparison, lead: string, measure: Measure): IntentReply {
  const uncompared = replyIfUncompared([comparison], `how the ${measureName(measure)} differs`)
  if (uncompared) return uncompared
  const [amount, { after, before }] = [findAmountChange(comparison, measure), comparison.sides]
  return {
    state: amountState(amount),
    headline: `${lead}: ${describeAmount(amount)}`,
    steps: [say(`The newest job of each was compared on ${pluralize(amount.items, 'item')}.`, after.id, before.id)],
    actions: [compareAction(comparison)],
    confidence: confidenceForItems(amount.items),
    next: ['REVISION_DIFF', 'EVIDENCE_SHOW'],
  }
}

/** A question about an amount asks how to lower it, how two versions differ in it, how it moved, or what it is. */
export async function explainAmount(asked: QuestionContext, measure: Measure): Promise<IntentReply> {
  const { features } = asked.question
  if (features.has('howTo')) {
    const id = scopeId({ ...asked, job: undefined, version: undefined })
    return {
      state: 'UNKNOWN',
      headline: `Brok cannot tell how to lower the ${measureName(measure)}. The advisor may.`,
      steps: [sayUnknown('Brok can tell what it is, and where it changed.', id)],
      actions: [{ text: 'Open the advisor.', id, view: 'advisor' }],
      next: [measure === 'LATENCY' ? 'LATENCY_CHANGE' : 'COST_CHANGE', 'NEXT_WORK'],
    }
  }
  if (asked.otherVersion)
    return explainVersionComparison(asked.ctx, namedVersions(asked), (comparison, lead) =>
      explainAmountDifference(comparison, lead, measure),
    )
  const isOfMove =
    hasAnyFeature(asked.question, 'why', 'happen', 'change', 'better', 'up', 'down', 'more', 'less', 'gain', 'loss') ||
    /\b(?:since|moved?|twice)\b/i.test(asked.question.text)
  // "And v2?" does not say which was asked, and the answer about a change gives the current level too.
  return isOfMove || isFollowUpFragment(asked.question)
    ? explainAmountChange(asked, measure)
    : explainAmountLevel(asked, measure)
}

async function explainAmountChange(asked: QuestionContext, measure: Measure): Promise<IntentReply> {
  const { ctx, question } = asked
  const name = measureName(measure)
  const line = await loadJobSteps(asked, (job) => meanAmount(job, measure) !== null)
  const steps = line.steps.flatMap(({ before, after }) => (before ? { before, after } : []))
  const [newest] = steps
  const isDown = hasAnyFeature(question, 'down', 'less', 'gain')
  const direction = isDown && !hasAnyFeature(question, 'more', 'better') ? -1 : 1
  const rise = ({ before, after }: (typeof steps)[number]) =>
    (direction * ((meanAmount(after, measure) ?? 0) + 1e-12)) / ((meanAmount(before, measure) ?? 0) + 1e-12)
  const [step] = steps.toSorted((a, b) => rise(b) - rise(a))
  if (!step || !newest) {
    const why = line.isUnreported ? sayUnknown(`No job reported its ${name}.`, scopeId(asked)) : line.tooFew
    return replyUnknown(`Cannot tell how the ${name} ${describeScope(asked)} moved.`, why, 'SYSTEM_STATE')
  }
  const [comparison, changes, title] = await Promise.all([
    compareJobs(ctx, step.before, step.after),
    loadExplainedChanges(ctx, step.before, step.after),
    loadJobTitle(ctx, step.after.id),
  ])
  const uncompared = replyIfUncompared([comparison], `how the ${name} ${describeScope(asked)} moved`)
  if (uncompared) return uncompared
  const [amount, tokens] = [findAmountChange(comparison, measure), findAmountChange(comparison, 'TOKENS')]
  const ids = [comparison.sides.after.id, comparison.sides.before.id]
  const isReal = ({ pValue, change, tolerance }: AmountChange) =>
    (pValue ?? 1) < ALPHA && direction * (change ?? 1) > tolerance
  const level = `${await loadJobTitle(ctx, newest.after.id)} ${describeAmountLevel(newest.after, measure)}`
  const cameWithTokens = measure !== 'TOKENS' && isReal(amount) && isReal(tokens)
  const isUnexplained = isReal(amount) && changes.length === 0
  const moved = direction > 0 ? 'rise' : 'fall'
  return {
    state: amountState(amount),
    headline: isReal(amount)
      ? `The largest ${moved} in ${name} came with ${title}, where ${summarizeChanges(changes)}. ${describeAmount(amount)}`
      : `No clear ${moved} in the ${name} ${describeScope(asked)} was found. ${level}`,
    steps: compact([
      line.tellExtent(steps.length),
      say(`At the largest: ${describeAmount(amount)}`, ...ids),
      cameWithTokens && infer(`It moved with the tokens. ${describeAmount(tokens)}`, ...ids),
      ...(isReal(amount) ? sayChanges(changes, ...ids) : []),
      isUnexplained && infer('So the cause lies outside Forge: in the service, its load or its prices.', ...ids),
      say(`In the newest job, ${level}`, `evaluation:${newest.after.id}`),
    ]),
    actions: [compareAction(comparison)],
    confidence: confidenceForItems(amount.items),
    about: isReal(amount) ? await loadJobSubject(asked.ctx, step.after) : undefined,
    next: [measure === 'LATENCY' ? 'COST_CHANGE' : 'LATENCY_CHANGE', isReal(amount) ? 'REVISION_DIFF' : 'SYSTEM_STATE'],
  }
}
