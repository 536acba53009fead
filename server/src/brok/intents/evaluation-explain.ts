import { formatDuration, formatPercent } from '@broks-forge/sdk/format'
import type { EvaluationJob } from '../../../generated/prisma/client.ts'
import { compareJobs } from '../../comparisons/compare.ts'
import { judgeGate } from '../../comparisons/gate/gate.ts'
import { sayOutcome } from '../../diagnosis/investigation/record-statements.ts'
import { say, formatIsoMinute, compact } from '../../diagnosis/statements.ts'
import { passRate } from '../../evaluations/summaries/rates.ts'
import { parseSummary } from '../../evaluations/summaries/summary.ts'
import { countScoredItems } from '../../record/states/evidence.ts'
import { assessJob, checkReason } from '../../record/states/job-state.ts'
import { loadJobTitle } from '../../record/references.ts'
import { confidenceForItems } from '../../record/vocabulary.ts'
import type { Intent } from '../intent.ts'
import { narrowToActiveVersion, findNewestJob, replyNoJob } from '../scope/jobs-in-scope.ts'
import { explainPassRateChange } from '../explanations/score-change.ts'
import { loadJobSubject } from '../scope/subject.ts'
import { explainJobComparison } from '../explanations/comparison.ts'
import { computeDurationMs } from '../../evaluations/jobs/duration.ts'

const isCancelled = ({ status }: EvaluationJob) => status === 'CANCELLED'

export const evaluationExplain: Intent = {
  cues: [
    [8, 'twoJobs'],
    [5.45, 'evaluation', 'figures', '!promote', '!chose', '!live'],
    [5.55, 'gain', '!should', '!promote', '!rollback', '!latency', '!cost', '!contradict', '!know'],
    [5.45, 'score', 'change', '!twoVersions'],
    [5.05, 'cancelled', 'evaluation'],
    [4.45, 'item', '!fail'],
    [4, 'evaluation', 'explain', '!why', '!fail'],
    [3.5, 'evaluation', 'explain'],
    [3.55, 'evaluation', 'status'],
    [3.4, 'evaluation', 'happen'],
    [3.1, 'evaluation', 'version'],
    [2.3, 'job'],
    [3, 'score', '!stranger'],
    [4.05, 'score', 'named', '!fail', '!change'],
    [3.6, 'figures', 'version', '!fail'],
    [3.6, 'lastJob', '!fail'],
    [3.1, 'pass', ['named', 'version'], 'past'],
    [3, 'how', 'version', '!fail'],
    [4.2, 'evaluation', 'how', '!howMany'],
    [4.2, 'evaluation', 'howMany', ['pass', 'named']],
    [3.3, 'why', 'pass', '!fail', '!without'],
    [3.5, 'how', 'named', '!howMany', '!fail', '!status'],
    [4.45, 'metric', ['how', 'named', 'past'], '!fail'],
  ],
  allows: ['live', 'howMany', 'when', 'howLong', 'happen', 'up', 'down'],
  takes: ['agent', 'prompt', 'dataset', 'profile', 'provider'],
  narrowsTo: ['item', 'metric', 'fault'],
  async answer(asked) {
    const { features } = asked.question
    const isOfMove = features.has('gain') || features.has('loss') || (features.has('score') && features.has('change'))
    if (isOfMove && !asked.otherJob) return explainPassRateChange(asked)
    const cancelled = features.has('cancelled') && !asked.job ? await findNewestJob(asked, isCancelled) : undefined
    const job =
      asked.job ??
      cancelled ??
      (await findNewestJob(features.has('score') ? await narrowToActiveVersion(asked) : asked))
    if (!job) return replyNoJob(asked)
    if (asked.otherJob) return explainJobComparison(asked.ctx, await compareJobs(asked.ctx, asked.otherJob, job))
    const [id, summary, gate] = [`evaluation:${job.id}`, parseSummary(job), judgeGate(job)]
    const outcome = sayOutcome(job, await loadJobTitle(asked.ctx, job.id))
    const { state, reason, isTroubled } = assessJob(job)
    const metrics = (summary?.metrics ?? []).flatMap((metric) =>
      passRate(metric) === null ? [] : `${metric.label} ${formatPercent(passRate(metric) ?? 0)}`,
    )
    const durationMs = computeDurationMs(job)
    const took = durationMs === null ? '' : `, after running for ${formatDuration(durationMs)}`
    const timing =
      job.completedAt && (features.has('when') || features.has('howLong'))
        ? ` It ended at ${formatIsoMinute(job.completedAt)}${took}.`
        : ''
    const denial = features.has('cancelled') ? 'The job was not cancelled. ' : ''
    const ending = isCancelled(job) ? 'The job was cancelled. ' : denial
    const latency = summary?.latencyMs
    return {
      state,
      headline: `${ending}${outcome.text} Its gate ${{ PASS: 'passed', FAIL: 'failed', UNDECIDED: 'is undecided' }[gate.outcome]}.${features.has('why') ? ` ${reason}` : ''}${timing}`,
      steps: compact([
        outcome,
        ...gate.checks.map((check) => say(checkReason(check), id)),
        metrics.length > 1 && say(`By metric: ${metrics.join(', ')}.`, id),
        latency && say(`Latency: median ${formatDuration(latency.p50)}, p95 ${formatDuration(latency.p95)}.`, id),
      ]),
      actions: [{ text: 'Open the job.', id }],
      confidence: confidenceForItems(countScoredItems(job)),
      about: await loadJobSubject(asked.ctx, job),
      next: isTroubled ? ['FAILURE_EXPLAIN', 'HISTORY_SIMILAR'] : ['PROMOTION_ADVICE', 'REVISION_DIFF'],
    }
  },
}
