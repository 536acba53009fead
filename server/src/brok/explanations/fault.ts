// Answers a question about one kind of failure, such as timeouts: which jobs had it, or that none did.
import { formatCount, pluralize } from '@broks-forge/sdk/format'
import type { EvaluationJob } from '../../../generated/prisma/client.ts'
import { findCallers, findRecommendation, findRetryRecommendation, type CauseKey } from '../../diagnosis/causes.ts'
import { loadSinceLastGoodJob } from '../../diagnosis/investigation/investigation-facts.ts'
import { sayChanges } from '../../diagnosis/investigation/record-statements.ts'
import { explainSymptom, deriveStopFinding } from '../../diagnosis/root-cause/derive-findings.ts'
import { formatFinding } from '../../diagnosis/root-cause/root-cause.ts'
import { countSymptoms } from '../../diagnosis/root-cause/symptoms.ts'
import { formatIsoDay, say, sayUnknown } from '../../diagnosis/statements.ts'
import { describeFailedAttempts } from '../../evaluations/runs/failed-attempts.ts'
import { countFinishedRuns } from '../../evaluations/summaries/rates.ts'
import { parseSummary } from '../../evaluations/summaries/summary.ts'
import { parsePins } from '../../evaluations/jobs/pins.ts'
import type { Context } from '../../platform/context.ts'
import { describeTextLoss } from '../../platform/erased.ts'
import { countScoredItems } from '../../record/states/evidence.ts'
import { happenedAt } from '../../record/job-sql.ts'
import { assessJob, deriveJobCause, isTroubled } from '../../record/states/job-state.ts'
import { loadJobTitle } from '../../record/references.ts'
import { confidenceForItems } from '../../record/vocabulary.ts'
import type { QuestionContext, IntentReply } from '../intent.ts'
import { describeJobCount, replyNoJob, loadRecentScopeJobs } from '../scope/jobs-in-scope.ts'
import { QUESTION_FAULTS, type QuestionFault } from '../language/faults.ts'
import { loadJobSubject } from '../scope/subject.ts'
import { investigateAction, sayOfJob, sayEach } from './statements.ts'
import { replyTextsErased } from './erased-texts.ts'

/** Each run that did not pass is read, so older jobs are left out once there are this many. */
const MAX_RUNS = 10_000

/** The faults after which a call is made again. */
const RETRIED: QuestionFault[] = ['rateLimit', 'timeout', 'network', 'server']

function withinRunLimit(jobs: EvaluationJob[]) {
  let runs = 0
  return jobs.filter((job, index) => (runs += countFinishedRuns(job) - job.passed) <= MAX_RUNS || index === 0)
}

async function findFaultSigns(ctx: Context, job: EvaluationJob, causes: CauseKey[]) {
  const total = countFinishedRuns(job)
  const symptoms = [...(describeTextLoss(job) ? [] : await countSymptoms(ctx, job, new Set(), { readsSpans: false }))]
    .sort(([, a], [, b]) => b.runs - a.runs)
    .map(([cause, counted]) => ({ cause, explanation: explainSymptom(cause, counted, total), ...counted }))
  const stops = deriveStopFinding(job).map(({ cause, explanation }) => ({ cause, explanation, examples: [] }))
  const retries = (parseSummary(job)?.failedAttempts ?? []).map((failed) => ({
    cause: failed.cause,
    explanation: describeFailedAttempts(failed, total),
    examples: [],
  }))
  const [chief] = [...stops, ...symptoms]
  const signs = [...stops, ...symptoms, ...retries].filter(({ cause }) => causes.includes(cause))
  const [sign] = signs
  const isOvercome = retries.some((retry) => retry === sign)
  return sign ? [{ job, cause: sign.cause, signs, isChief: sign === chief, isOvercome }] : []
}

/** Where no run ended in the fault, and some jobs do not say whether an attempt met it. */
function replyAttemptsUnrecorded(noun: string, unrecorded: EvaluationJob[], words: string): IntentReply {
  const id = `evaluation:${unrecorded[0]?.id}`
  return {
    state: 'UNKNOWN',
    headline: `I cannot tell whether there were ${noun} in ${words}: failed attempts were not recorded in ${pluralize(unrecorded.length, 'job')}.`,
    steps: [
      say('No run ended in one, none stopped a job, and none is among the attempts that were recorded.', id),
      sayUnknown('A job of 0.5.0 or before does not say what an attempt met before it was made again.', id),
    ],
    actions: [{ text: 'Run the evaluation again.', id }],
    next: ['FAILURE_EXPLAIN', 'EVALUATION_EXPLAIN'],
  }
}

async function replyNoFault(
  ctx: Context,
  fault: QuestionFault,
  jobs: EvaluationJob[],
  words: string,
): Promise<IntentReply> {
  const { noun } = QUESTION_FAULTS[fault]
  const unread = jobs.find((job) => describeTextLoss(job) && countFinishedRuns(job) > job.passed)
  if (unread) return replyTextsErased(ctx, unread, `whether there were ${noun} in ${words}`)
  const unrecorded = RETRIED.includes(fault) ? jobs.filter(({ recordsAttempts }) => !recordsAttempts) : []
  if (unrecorded.length > 0) return replyAttemptsUnrecorded(noun, unrecorded, words)
  const job = jobs.find(isTroubled) ?? (jobs[0] as EvaluationJob)
  const [id, title] = [`evaluation:${job.id}`, await loadJobTitle(ctx, job.id)]
  const cause = isTroubled(job) && deriveJobCause(job)
  return {
    state: assessJob(jobs[0] ?? job).state,
    headline: `There were no ${noun} in ${words}.${cause ? ` ${title} went wrong in another way (${cause.words}).` : ''}`,
    steps: [say('Every run there that did not pass was read, and so were the failed attempts and each stop.', id)],
    next: ['FAILURE_EXPLAIN', 'EVALUATION_EXPLAIN'],
  }
}

export async function explainFault(asked: QuestionContext, fault: QuestionFault): Promise<IntentReply> {
  const { ctx, question } = asked
  const { noun, causes } = QUESTION_FAULTS[fault]
  const isOfHistory = question.features.has('before')
  const scope = isOfHistory && asked.job ? { ...asked, job: undefined, version: undefined } : asked
  const recent = await loadRecentScopeJobs(scope)
  const jobs = withinRunLimit(recent.jobs)
  if (jobs.length === 0) return replyNoJob(asked)
  const words = jobs.length < recent.jobs.length ? describeJobCount(scope, jobs.length, true) : recent.words
  const showing = (await Promise.all(jobs.map((job) => findFaultSigns(ctx, job, causes)))).flat()
  const shown = showing.find(({ job, isChief }) => isChief && isTroubled(job)) ?? showing[0]
  if (!shown) return replyNoFault(ctx, fault, jobs, words)

  const { job, cause } = shown
  const id = `evaluation:${job.id}`
  function tell({ job: its, signs }: NonNullable<typeof shown>) {
    const rest = `, ${formatIsoDay(happenedAt(its))}: ${signs.map(formatFinding).join(' ')}`
    return sayOfJob(ctx, its, rest, ...signs.flatMap(({ examples }) => examples))
  }
  const others = showing.filter((each) => each !== shown)
  const [own, told, lastGood] = await Promise.all([
    tell(shown),
    sayEach(others, id, tell),
    isTroubled(job) ? loadSinceLastGoodJob(ctx, job) : null,
  ])
  const tally = `There were ${noun} in ${formatCount(showing.length)} of ${words}.`
  const [status] = /\b[45]\d\d(?=s?\b)/.exec(question.words.join(' ')) ?? []
  const isOtherStatus = status && /HTTP \d/.test(own.text) && !own.text.includes(`HTTP ${status}`)
  const callers = findCallers(parsePins(job))
  const advice = shown.isOvercome
    ? findRetryRecommendation(cause, callers)
    : findRecommendation(cause, !describeTextLoss(job), callers)
  return {
    state: isTroubled(job) ? assessJob(job).state : 'ATTENTION',
    headline: `${scope.job ? '' : `${tally} `}${own.text}${isOtherStatus ? ` That is another status than ${status}.` : ''}`,
    steps: [own, ...sayChanges(lastGood?.changes ?? [], id), ...told],
    actions: [{ text: advice, id }, investigateAction(job.id)],
    confidence: confidenceForItems(countScoredItems(job)),
    about: await loadJobSubject(ctx, job),
    next: ['FAILURE_EXPLAIN', 'HISTORY_SIMILAR'],
  }
}
