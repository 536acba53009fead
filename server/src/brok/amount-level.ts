// Answers how high latency, cost or token use is.
import { MEASURE_WORDS } from '@broks-forge/sdk/comparison-wording'
import { duration, plural } from '@broks-forge/sdk/format'
import type { EvaluationJob } from '../../generated/prisma/client.ts'
import { derived, MOST_TOLD, unknown } from '../diagnosis/statements.ts'
import type { Measure } from '../evaluations/pairing.ts'
import { meansOf, storedSummary, type Summary } from '../evaluations/summary.ts'
import type { Thresholds } from '../platform/thresholds.ts'
import { scoredItemsOf } from '../record/evidence.ts'
import { jobTitle } from '../record/references.ts'
import { confidenceOf } from '../record/vocabulary.ts'
import type { Asked, Reply } from './intent.ts'
import { asItStands, LOOK_BACK, noJob, recentLines, scopeId, scopeOf } from './jobs-in-scope.ts'
import { subjectOfJob } from './subject.ts'
import { andMore } from './tell.ts'

/** The mean per run. Null if the job did not report it. */
export function meanOf(job: EvaluationJob, measure: Measure) {
  const summary = storedSummary(job)
  if (!summary) return null
  const { costUsd, tokens } = meansOf(summary)
  return { LATENCY: summary.latencyMs?.mean, COST: costUsd?.value, TOKENS: tokens?.value }[measure] ?? null
}

function sumOf(job: EvaluationJob, measure: Measure) {
  const { costUsd, inputTokens, outputTokens } = storedSummary(job) as Summary
  return measure === 'COST' ? (costUsd ?? 0) : (inputTokens ?? 0) + (outputTokens ?? 0)
}

const shown = (amount: number, measure: Measure) =>
  `${MEASURE_WORDS[measure].show(amount)}${measure === 'TOKENS' ? ' tokens' : ''}`

/** The rest of a sentence that starts with the job's title. */
export function levelOf(job: EvaluationJob, measure: Measure) {
  const { latencyMs } = storedSummary(job) as Summary
  const mean = shown(meanOf(job, measure) ?? 0, measure)
  if (measure !== 'LATENCY' || !latencyMs)
    return `${measure === 'COST' ? 'cost' : 'used'} ${mean} a run, and ${shown(sumOf(job, measure), measure)} in all.`
  const [p50, p95, p99] = [latencyMs.p50, latencyMs.p95, latencyMs.p99].map(duration)
  return `answered in a median of ${p50} (mean ${mean}, p95 ${p95}, p99 ${p99}).`
}

/** By the advisor's thresholds, which set no limit to cost. */
const isOver = (job: EvaluationJob, measure: Measure, { latencyMs, tokensPerRun }: Thresholds) =>
  measure === 'LATENCY'
    ? (storedSummary(job)?.latencyMs?.p95 ?? 0) > latencyMs
    : measure === 'TOKENS' && (meanOf(job, measure) ?? 0) > tokensPerRun

/** By the newest job of each agent and dataset, the highest first. Over a time, cost and tokens are added up. */
export async function tellLevel(asked: Asked, measure: Measure): Promise<Reply> {
  const { ctx, question } = asked
  const scope = await asItStands(asked)
  const lines = asked.job ? [[asked.job]] : await recentLines(scope)
  if (lines.length === 0) return noJob(asked)
  const isMeasured = (job: EvaluationJob) => meanOf(job, measure) !== null
  const jobs = lines
    .flatMap((line) => line.find(isMeasured) ?? [])
    .sort((a, b) => (meanOf(b, measure) ?? 0) - (meanOf(a, measure) ?? 0))
  const told = await Promise.all(
    jobs
      .slice(0, MOST_TOLD)
      .map(async (job) => derived(`${await jobTitle(ctx, job.id)} ${levelOf(job, measure)}`, `evaluation:${job.id}`)),
  )
  const [[top], [highest], name] = [jobs, told, MEASURE_WORDS[measure].name.toLowerCase()]
  if (!top || !highest) {
    const steps = [unknown('An agent reports it in its reply, or its provider does.', scopeId(asked))]
    return {
      state: 'UNKNOWN',
      headline: `No job ${scopeOf(asked)} reported its ${name}.`,
      steps,
      next: ['SYSTEM_STATE'],
    }
  }
  const all = lines.flat()
  const among = all.length === LOOK_BACK ? ` Only the newest ${LOOK_BACK} jobs were read.` : ''
  const reporting = all.filter(isMeasured)
  const total = reporting.reduce((sum, job) => sum + sumOf(job, measure), 0)
  const headline =
    question.window && measure !== 'LATENCY' && !asked.job
      ? `The agents' calls in ${plural(reporting.length, 'completed job')} ${scopeOf(asked)} came to ${shown(total, measure)}.`
      : `${highest.text}${jobs.length > 1 ? ` That is the highest ${name} of the newest jobs of each agent and dataset.` : ''}`
  return {
    state: isOver(top, measure, ctx.config.thresholds) ? 'ATTENTION' : 'HEALTHY',
    headline: headline + among,
    steps: [...told, ...andMore(jobs.length, told.length, scopeId(asked))],
    actions: [{ text: 'Open the job.', id: `evaluation:${top.id}` }],
    confidence: confidenceOf(scoredItemsOf(top)),
    about: asked.job && (await subjectOfJob(ctx, asked.job)),
    next: [measure === 'LATENCY' ? 'LATENCY_CHANGE' : 'COST_CHANGE', 'EVALUATION_EXPLAIN'],
  }
}
