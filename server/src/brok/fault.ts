// Answers a question about one kind of failure, such as timeouts: which jobs had it, or that none did.
import { count, plural } from '@broks-forge/sdk/format'
import type { EvaluationJob } from '../../generated/prisma/client.ts'
import { recommendationFor, retryAdvice, type CauseKey } from '../diagnosis/causes.ts'
import { sinceLastGood } from '../diagnosis/investigation/case-file.ts'
import { tellChanges } from '../diagnosis/investigation/telling.ts'
import { explainSymptom, stopOf } from '../diagnosis/root-cause/derive-findings.ts'
import { sentenceOf } from '../diagnosis/root-cause/root-cause.ts'
import { symptomsOf } from '../diagnosis/root-cause/symptoms.ts'
import { dayOf, derived, MOST_TOLD, unknown } from '../diagnosis/statements.ts'
import { describeFailedAttempts } from '../evaluations/failed-attempts.ts'
import { totalOf } from '../evaluations/rates.ts'
import { storedSummary } from '../evaluations/summary.ts'
import type { Context } from '../platform/context.ts'
import { textLoss } from '../platform/erased.ts'
import { scoredItemsOf } from '../record/evidence.ts'
import { happenedAt } from '../record/job-sql.ts'
import { assessJob, causeOf, isTroubled } from '../record/job-state.ts'
import { jobTitle } from '../record/references.ts'
import { confidenceOf } from '../record/vocabulary.ts'
import type { Asked, Reply } from './intent.ts'
import { jobsInWords, noJob, recentJobs } from './jobs-in-scope.ts'
import { FAULTS, type Fault } from './language/faults.ts'
import { subjectOfJob } from './subject.ts'
import { andMore, investigate } from './tell.ts'
import { tellTextsGone } from './texts-gone.ts'

/** Each run that did not pass is read, so older jobs are left out once there are this many. */
const MOST_RUNS = 10_000

/** The faults after which a call is made again. */
const RETRIED: Fault[] = ['rateLimit', 'timeout', 'network', 'server']

function affordable(jobs: EvaluationJob[]) {
  let runs = 0
  return jobs.filter((job, index) => (runs += totalOf(job) - job.passed) <= MOST_RUNS || index === 0)
}

async function signsIn(ctx: Context, job: EvaluationJob, causes: CauseKey[]) {
  const symptoms = [...(textLoss(job) ? [] : await symptomsOf(ctx, job, new Set(), { readsSpans: false }))]
    .sort(([, a], [, b]) => b.runs - a.runs)
    .map(([cause, counted]) => ({ cause, explanation: explainSymptom(cause, counted, totalOf(job)), ...counted }))
  const stops = stopOf(job).map(({ cause, explanation }) => ({ cause, explanation, examples: [] }))
  const retries = (storedSummary(job)?.failedAttempts ?? []).map((failed) => ({
    cause: failed.cause,
    explanation: describeFailedAttempts(failed, totalOf(job)),
    examples: [],
  }))
  const [chief] = [...stops, ...symptoms]
  const all = [...stops, ...symptoms, ...retries]
  const signs = all.filter(({ cause }) => causes.includes(cause))
  return signs.slice(0, 1).map((sign) => ({
    job,
    cause: sign.cause,
    signs,
    isChief: sign === chief,
    isOvercome: retries.some((retry) => retry === sign),
  }))
}

/** Where no run ended in the fault, and some jobs do not say whether an attempt met it. */
function tellUnrecorded(noun: string, unrecorded: EvaluationJob[], words: string): Reply {
  const id = `evaluation:${unrecorded[0]?.id}`
  return {
    state: 'UNKNOWN',
    headline: `I cannot tell whether there were ${noun} in ${words}: failed attempts were not recorded in ${plural(unrecorded.length, 'job')}.`,
    steps: [
      derived('No run ended in one, none stopped a job, and none is among the attempts that were recorded.', id),
      unknown('A job of 0.5.0 or before does not say what an attempt met before it was made again.', id),
    ],
    actions: [{ text: 'Run the evaluation again.', id }],
    next: ['FAILURE_EXPLAIN', 'EVALUATION_EXPLAIN'],
  }
}

async function tellNone(ctx: Context, fault: Fault, jobs: EvaluationJob[], words: string): Promise<Reply> {
  const { noun } = FAULTS[fault]
  const unread = jobs.find((job) => textLoss(job) && totalOf(job) > job.passed)
  if (unread) return tellTextsGone(ctx, unread, `whether there were ${noun} in ${words}`)
  const unrecorded = RETRIED.includes(fault) ? jobs.filter(({ recordsAttempts }) => !recordsAttempts) : []
  if (unrecorded.length > 0) return tellUnrecorded(noun, unrecorded, words)
  const job = jobs.find(isTroubled) ?? (jobs[0] as EvaluationJob)
  const [id, title, cause] = [`evaluation:${job.id}`, await jobTitle(ctx, job.id), isTroubled(job) && causeOf(job)]
  return {
    state: assessJob(jobs[0] ?? job).state,
    headline: `There were no ${noun} in ${words}.${cause ? ` ${title} went wrong in another way (${cause.words}).` : ''}`,
    steps: [derived('Every run there that did not pass was read, and so were the failed attempts and each stop.', id)],
    next: ['FAILURE_EXPLAIN', 'EVALUATION_EXPLAIN'],
  }
}

export async function explainFault(asked: Asked, fault: Fault): Promise<Reply> {
  const { ctx, question } = asked
  const { noun, causes } = FAULTS[fault]
  const isOfHistory = question.features.has('before')
  const scope = isOfHistory && asked.job ? { ...asked, job: undefined, version: undefined } : asked
  const recent = await recentJobs(scope)
  const jobs = affordable(recent.jobs)
  if (jobs.length === 0) return noJob(asked)
  const words = jobs.length < recent.jobs.length ? jobsInWords(scope, jobs.length, true) : recent.words
  const showing = (await Promise.all(jobs.map((job) => signsIn(ctx, job, causes)))).flat()
  const shown = showing.find(({ job, isChief }) => isChief && isTroubled(job)) ?? showing[0]
  if (!shown) return tellNone(ctx, fault, jobs, words)

  const { job, cause } = shown
  const id = `evaluation:${job.id}`
  const tell = async ({ job: its, signs }: typeof shown) =>
    derived(
      `${await jobTitle(ctx, its.id)}, ${dayOf(happenedAt(its))}: ${signs.map(sentenceOf).join(' ')}`,
      `evaluation:${its.id}`,
      ...signs.flatMap(({ examples }) => examples),
    )
  const others = showing.filter((each) => each !== shown)
  const [own, told, lastGood] = await Promise.all([
    tell(shown),
    Promise.all(others.slice(0, MOST_TOLD).map(tell)),
    isTroubled(job) ? sinceLastGood(ctx, job) : null,
  ])
  const tally = `There were ${noun} in ${count(showing.length)} of ${words}.`
  const [status] = /\b[45]\d\d(?=s?\b)/.exec(question.words.join(' ')) ?? []
  const isOtherStatus = status && /HTTP \d/.test(own.text) && !own.text.includes(`HTTP ${status}`)
  return {
    state: isTroubled(job) ? assessJob(job).state : 'ATTENTION',
    headline: `${scope.job ? '' : `${tally} `}${own.text}${isOtherStatus ? ` That is another status than ${status}.` : ''}`,
    steps: [own, ...tellChanges(lastGood?.changes ?? [], id), ...told, ...andMore(others.length, told.length, id)],
    actions: [
      { text: shown.isOvercome ? retryAdvice(cause) : recommendationFor(cause, !textLoss(job)), id },
      investigate(job.id),
    ],
    confidence: confidenceOf(scoredItemsOf(job)),
    about: await subjectOfJob(ctx, job),
    next: ['FAILURE_EXPLAIN', 'HISTORY_SIMILAR'],
  }
}
