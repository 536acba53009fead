// How jobs did on one metric.
import { formatCount, formatList, formatPercent, pluralize } from '@broks-forge/sdk/format'
import type { EvaluationJob } from '../../../generated/prisma/client.ts'
import { say, quote, sayUnknown } from '../../diagnosis/statements.ts'
import { passRate, countScoredRuns } from '../../evaluations/summaries/rates.ts'
import { parseSummary, type MetricSummary } from '../../evaluations/summaries/summary.ts'
import { loadJobTitle } from '../../record/references.ts'
import { confidenceForItems } from '../../record/vocabulary.ts'
import { replyUnknown, type QuestionContext, type IntentReply } from '../intent.ts'
import { replyNoJob, loadRecentScopeJobs, scopeId } from '../scope/jobs-in-scope.ts'
import { hasAnyFeature } from '../language/parse-question.ts'
import { stemWords } from '../language/words.ts'
import { loadJobSubject } from '../scope/subject.ts'
import { sayRuns } from './statements.ts'

interface Measured {
  job: EvaluationJob
  metric: MetricSummary
}

const metricPassRate = ({ metric }: Measured) => passRate(metric) ?? 0

const jobMetrics = (job: EvaluationJob) => parseSummary(job)?.metrics ?? []

/** By its label, or else by a word of its label or its type, as "the judge metric" is of LLM_JUDGE. */
function findMetricResult(job: EvaluationJob, name: string): Measured[] {
  const metric =
    jobMetrics(job).find(({ label }) => label === name) ??
    jobMetrics(job).find(({ label, type }) =>
      stemWords(name).every((stem) => stemWords(`${label} ${type}`).includes(stem)),
    )
  return metric && countScoredRuns(metric) > 0 ? [{ job, metric }] : []
}

const describeMetricResult = (title: string, metric: MetricSummary) =>
  `${title} passed ${quote(metric.label)} in ${formatCount(metric.passed)} of ${pluralize(countScoredRuns(metric), 'run')} (${formatPercent(passRate(metric) ?? 0)})${metric.errored > 0 ? `; ${formatCount(metric.errored)} of the rest errored` : ''}.`

export async function explainMetric(asked: QuestionContext, name: string): Promise<IntentReply> {
  const { ctx, question } = asked
  const { jobs, words } = await loadRecentScopeJobs(asked)
  const measured = jobs.flatMap((job) => findMetricResult(job, name))
  if (!jobs[0]) return replyNoJob(asked)
  if (!measured[0]) {
    const labels = jobMetrics(jobs[0]).map(({ label }) => quote(label))
    const why = sayUnknown(`The newest has ${formatList(labels) || 'no metric'}.`, scopeId(asked))
    return replyUnknown(`No metric ${quote(name)} scored a run in ${words}.`, why, 'EVALUATION_EXPLAIN')
  }
  const sign = hasAnyFeature(question, 'loss', 'down') ? -1 : Number(hasAnyFeature(question, 'gain', 'up'))
  const anyTime = { ...question, window: undefined }
  const wider = await loadRecentScopeJobs({ ...asked, job: undefined, version: undefined, question: anyTime })
  const earlierThan = ({ job }: Measured) =>
    wider.jobs
      .filter((it) => it.agentId === job.agentId && it.datasetVersionId === job.datasetVersionId && it.id < job.id)
      .flatMap((other) => findMetricResult(other, name))[0]
  const fits = (each: Measured) =>
    sign === 0
      ? !question.features.has('fail') || each.metric.failed > 0
      : sign * (metricPassRate(each) - metricPassRate(earlierThan(each) ?? each)) > 0
  const found = measured.find(fits)
  const { job, metric } = found ?? measured[0]
  const [id, before] = [`evaluation:${job.id}`, earlierThan({ job, metric })]
  const absent =
    sign === 0
      ? 'No answer failed'
      : `No ${sign > 0 ? 'rise' : 'fall'} from an earlier job on the same items was found for`
  const denial = found ? '' : `${absent} ${quote(metric.label)} in ${words}. `
  const result = describeMetricResult(await loadJobTitle(ctx, job.id), metric)
  const earlier = before && `Before it, ${describeMetricResult(await loadJobTitle(ctx, before.job.id), before.metric)}`
  const runs = await sayRuns(ctx, job, { failedMetric: metric.label }, metric.failed)
  const example = hasAnyFeature(question, 'fail', 'why') && runs[0] ? ` The first that failed it: ${runs[0].text}` : ''
  return {
    state: metric.failed + metric.errored > 0 ? 'ATTENTION' : 'HEALTHY',
    headline: `${denial}${result}${earlier && (sign !== 0 || question.features.has('change')) ? ` ${earlier}` : ''}${example}`,
    steps: [say(result, id), ...runs, ...(earlier ? [say(earlier, `evaluation:${before.job.id}`)] : [])],
    actions: [{ text: 'Open the job.', id }],
    confidence: confidenceForItems(metric.scoredItems),
    about: await loadJobSubject(ctx, job),
    next: ['EVALUATION_EXPLAIN', 'FAILURE_EXPLAIN'],
  }
}
