// How jobs did on one metric.
import { count, listed, percent, plural } from '@broks-forge/sdk/format'
import type { EvaluationJob } from '../../generated/prisma/client.ts'
import { derived, quoted, unknown } from '../diagnosis/statements.ts'
import { passRate, scoredOf } from '../evaluations/rates.ts'
import { storedSummary, type MetricSummary } from '../evaluations/summary.ts'
import { jobTitle } from '../record/references.ts'
import { confidenceOf } from '../record/vocabulary.ts'
import type { Asked, Reply } from './intent.ts'
import { noJob, recentJobs, scopeId } from './jobs-in-scope.ts'
import { holdsAny } from './language/read-question.ts'
import { stemsOf } from './language/words.ts'
import { subjectOfJob } from './subject.ts'
import { tellRuns } from './tell.ts'

interface Measured {
  job: EvaluationJob
  metric: MetricSummary
}

const rateOf = ({ metric }: Measured) => passRate(metric) ?? 0

const metricsOf = (job: EvaluationJob) => storedSummary(job)?.metrics ?? []

/** By its label, or else by a word of its label or its type, as "the judge metric" is of LLM_JUDGE. */
function measuredIn(job: EvaluationJob, name: string): Measured[] {
  const metric =
    metricsOf(job).find(({ label }) => label === name) ??
    metricsOf(job).find(({ label, type }) => stemsOf(name).every((stem) => stemsOf(`${label} ${type}`).includes(stem)))
  return metric && scoredOf(metric) > 0 ? [{ job, metric }] : []
}

const resultOf = (title: string, metric: MetricSummary) =>
  `${title} passed ${quoted(metric.label)} in ${count(metric.passed)} of ${plural(scoredOf(metric), 'run')} (${percent(passRate(metric) ?? 0)})${metric.errored > 0 ? `; ${count(metric.errored)} of the rest errored` : ''}.`

export async function explainMetric(asked: Asked, name: string): Promise<Reply> {
  const { ctx, question } = asked
  const { jobs, words } = await recentJobs(asked)
  const measured = jobs.flatMap((job) => measuredIn(job, name))
  if (!jobs[0]) return noJob(asked)
  if (!measured[0]) {
    const labels = metricsOf(jobs[0]).map(({ label }) => quoted(label))
    return {
      state: 'UNKNOWN',
      headline: `No metric ${quoted(name)} scored a run in ${words}.`,
      steps: [unknown(`The newest has ${listed(labels) || 'no metric'}.`, scopeId(asked))],
      next: ['EVALUATION_EXPLAIN'],
    }
  }
  const sign = holdsAny(question, 'loss', 'down') ? -1 : Number(holdsAny(question, 'gain', 'up'))
  const wider = await recentJobs({
    ...asked,
    job: undefined,
    version: undefined,
    question: { ...question, window: undefined },
  })
  const earlierThan = ({ job }: Measured) =>
    wider.jobs
      .filter(
        ({ id, agentId, datasetVersionId }) =>
          agentId === job.agentId && datasetVersionId === job.datasetVersionId && id < job.id,
      )
      .flatMap((other) => measuredIn(other, name))[0]
  const fits = (each: Measured) =>
    sign === 0
      ? !question.features.has('fail') || each.metric.failed > 0
      : sign * (rateOf(each) - rateOf(earlierThan(each) ?? each)) > 0
  const found = measured.find(fits)
  const { job, metric } = found ?? measured[0]
  const [id, before] = [`evaluation:${job.id}`, earlierThan({ job, metric })]
  const absent =
    sign === 0
      ? 'No answer failed'
      : `No ${sign > 0 ? 'rise' : 'fall'} from an earlier job on the same items was found for`
  const denial = found ? '' : `${absent} ${quoted(metric.label)} in ${words}. `
  const result = resultOf(await jobTitle(ctx, job.id), metric)
  const earlier = before && `Before it, ${resultOf(await jobTitle(ctx, before.job.id), before.metric)}`
  const runs = await tellRuns(ctx, job, { failedMetric: metric.label }, metric.failed)
  const example = holdsAny(question, 'fail', 'why') && runs[0] ? ` The first that failed it: ${runs[0].text}` : ''
  return {
    state: metric.failed + metric.errored > 0 ? 'ATTENTION' : 'HEALTHY',
    headline: `${denial}${result}${earlier && (sign !== 0 || question.features.has('change')) ? ` ${earlier}` : ''}${example}`,
    steps: [derived(result, id), ...runs, ...(earlier ? [derived(earlier, `evaluation:${before.job.id}`)] : [])],
    actions: [{ text: 'Open the job.', id }],
    confidence: confidenceOf(metric.scoredItems),
    about: await subjectOfJob(ctx, job),
    next: ['EVALUATION_EXPLAIN', 'FAILURE_EXPLAIN'],
  }
}
