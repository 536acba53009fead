import { compare } from '../../comparisons/compare.ts'
import { judgeGate } from '../../comparisons/gate.ts'
import { tellOutcome } from '../../diagnosis/investigation/telling.ts'
import { derived } from '../../diagnosis/statements.ts'
import { passRate } from '../../evaluations/rates.ts'
import { storedSummary } from '../../evaluations/summary.ts'
import { percent } from '../../platform/text.ts'
import { scoredItemsOf } from '../../record/evidence.ts'
import { assessJob } from '../../record/job-state.ts'
import { jobTitle, titleOf } from '../../record/references.ts'
import { confidenceOf } from '../../record/vocabulary.ts'
import type { Intent } from '../intent.ts'
import { newestJob, noJob } from '../jobs-in-scope.ts'
import { subjectOfJob } from '../subject.ts'
import { tellTwoSides } from '../two-sides.ts'

export const evaluationExplain: Intent = {
  cues: [
    [8, 'twoJobs'],
    [5.45, 'evaluation', 'figures', '!promote', '!chose', '!live'],
    [4.2, 'evaluation', 'how'],
    [4, 'evaluation', 'explain', '!why', '!fail'],
    [3.5, 'evaluation', 'explain'],
    [3.55, 'evaluation', 'status'],
    [3.4, 'evaluation', 'happen'],
    [3.1, 'evaluation', 'version'],
    [3.05, 'evaluation', 'named'],
    [3, 'how', 'named'],
    [3, 'how', 'version'],
    [2.4, 'evaluation', 'which', '!stranger'],
    [2.3, 'job'],
    [1.5, 'evaluation', '!stranger'],
  ],
  takes: ['agent', 'prompt', 'dataset', 'profile', 'provider'],
  async answer(asked) {
    const job = asked.job ?? (await newestJob(asked))
    if (!job) return noJob(asked)
    if (asked.otherJob) {
      const [after, before] = await Promise.all(
        [job, asked.otherJob].map(({ id }) => titleOf(asked.ctx, `evaluation:${id}`)),
      )
      return tellTwoSides(`${after} against ${before}`, [await compare(asked.ctx, asked.otherJob, job)], [])
    }
    const [id, summary, gate] = [`evaluation:${job.id}`, storedSummary(job), judgeGate(job)]
    const outcome = tellOutcome(job, await jobTitle(asked.ctx, job.id))
    const { state, isTroubled } = assessJob(job)
    const metrics = (summary?.metrics ?? []).flatMap((metric) =>
      passRate(metric) === null ? [] : `${metric.label} ${percent(passRate(metric) ?? 0)}`,
    )
    return {
      state,
      headline: `${outcome.text} Its gate ${{ PASS: 'passed', FAIL: 'failed', UNDECIDED: 'is undecided' }[gate.outcome]}.`,
      steps: [
        outcome,
        ...gate.reasons.map((reason) => derived(reason, id)),
        ...(metrics.length > 1 ? [derived(`By metric: ${metrics.join(', ')}.`, id)] : []),
        ...(summary?.latencyMs
          ? [derived(`Latency: median ${summary.latencyMs.p50} ms, p95 ${summary.latencyMs.p95} ms.`, id)]
          : []),
      ],
      actions: [{ text: 'Open the job.', id }],
      confidence: confidenceOf(scoredItemsOf(job)),
      about: await subjectOfJob(asked.ctx, job),
      next: isTroubled ? ['FAILURE_EXPLAIN', 'HISTORY_SIMILAR'] : ['PROMOTION_ADVICE', 'REVISION_DIFF'],
    }
  },
}
