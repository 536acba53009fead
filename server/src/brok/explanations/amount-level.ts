// Answers how high latency, cost or token use is.
import { MEASURE_WORDS } from '@broks-forge/sdk/comparison-wording'
import { formatDuration, pluralize } from '@broks-forge/sdk/format'
import type { EvaluationJob } from '../../../generated/prisma/client.ts'
import { derivedStatement, MAX_LISTED, unknownStatement } from '../../diagnosis/statements.ts'
import type { Measure } from '../../evaluations/pairing/pairing.ts'
import { computeMeanUsage, parseSummary, type Summary } from '../../evaluations/summaries/summary.ts'
import type { Thresholds } from '../../platform/thresholds.ts'
import { countScoredItems } from '../../record/states/evidence.ts'
import { loadJobTitle } from '../../record/references.ts'
import { confidenceForItems } from '../../record/vocabulary.ts'
import type { QuestionContext, IntentReply } from '../intent.ts'
import {
  narrowToActiveVersion,
  MAX_RECENT_JOBS,
  replyNoJob,
  loadRecentSeries,
  scopeId,
  describeScope,
} from '../scope/jobs-in-scope.ts'
import { loadJobSubject } from '../scope/subject.ts'
import { andMoreStatement } from './statements.ts'

/** The mean per run. Null if the job did not report it. */
export function meanAmount(job: EvaluationJob, measure: Measure) {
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
export function describeAmountLevel(job: EvaluationJob, measure: Measure) {
  const { latencyMs } = parseSummary(job) as Summary
  const mean = formatMeasuredAmount(meanAmount(job, measure) ?? 0, measure)
  if (measure !== 'LATENCY' || !latencyMs)
    return `${measure === 'COST' ? 'cost' : 'used'} ${mean} a run, and ${formatMeasuredAmount(totalAmount(job, measure), measure)} in all.`
  const [p50, p95, p99] = [latencyMs.p50, latencyMs.p95, latencyMs.p99].map(formatDuration)
  return `answered in a median of ${p50} (mean ${mean}, p95 ${p95}, p99 ${p99}).`
}

/** By the advisor's thresholds, which set no limit to cost. */
const exceedsThreshold = (job: EvaluationJob, measure: Measure, { latencyMs, tokensPerRun }: Thresholds) =>
  measure === 'LATENCY'
    ? (parseSummary(job)?.latencyMs?.p95 ?? 0) > latencyMs
    : measure === 'TOKENS' && (meanAmount(job, measure) ?? 0) > tokensPerRun

/** By the newest job of each agent and dataset, the highest first. Over a time, cost and tokens are added up. */
export async function explainAmountLevel(asked: QuestionContext, measure: Measure): Promise<IntentReply> {
  const { ctx, question } = asked
  const scope = await narrowToActiveVersion(asked)
  const lines = asked.job ? [[asked.job]] : await loadRecentSeries(scope)
  if (lines.length === 0) return replyNoJob(asked)
  const isMeasured = (job: EvaluationJob) => meanAmount(job, measure) !== null
  const jobs = lines
    .flatMap((line) => line.find(isMeasured) ?? [])
    .sort((a, b) => (meanAmount(b, measure) ?? 0) - (meanAmount(a, measure) ?? 0))
  const told = await Promise.all(
    jobs
      .slice(0, MAX_LISTED)
      .map(async (job) =>
        derivedStatement(
          `${await loadJobTitle(ctx, job.id)} ${describeAmountLevel(job, measure)}`,
          `evaluation:${job.id}`,
        ),
      ),
  )
  const [[top], [highest], name] = [jobs, told, MEASURE_WORDS[measure].name.toLowerCase()]
  if (!top || !highest) {
    const steps = [unknownStatement('An agent reports it in its reply, or its provider does.', scopeId(asked))]
    return {
      state: 'UNKNOWN',
      headline: `No job ${describeScope(asked)} reported its ${name}.`,
      steps,
      next: ['SYSTEM_STATE'],
    }
  }
  const all = lines.flat()
  const among = all.length === MAX_RECENT_JOBS ? ` Only the newest ${MAX_RECENT_JOBS} jobs were read.` : ''
  const reporting = all.filter(isMeasured)
  const total = reporting.reduce((sum, job) => sum + totalAmount(job, measure), 0)
  const headline =
    question.window && measure !== 'LATENCY' && !asked.job
      ? `The agents' calls in ${pluralize(reporting.length, 'completed job')} ${describeScope(asked)} came to ${formatMeasuredAmount(total, measure)}.`
      : `${highest.text}${jobs.length > 1 ? ` That is the highest ${name} of the newest jobs of each agent and dataset.` : ''}`
  return {
    state: exceedsThreshold(top, measure, ctx.config.thresholds) ? 'ATTENTION' : 'HEALTHY',
    headline: headline + among,
    steps: [...told, ...andMoreStatement(jobs.length, told.length, scopeId(asked))],
    actions: [{ text: 'Open the job.', id: `evaluation:${top.id}` }],
    confidence: confidenceForItems(countScoredItems(top)),
    about: asked.job && (await loadJobSubject(ctx, asked.job)),
    next: [measure === 'LATENCY' ? 'LATENCY_CHANGE' : 'COST_CHANGE', 'EVALUATION_EXPLAIN'],
  }
}
