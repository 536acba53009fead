import { formatCount, formatList, capitalize } from '@broks-forge/sdk/format'
import { computeExecutionSteps } from '../../diagnosis/debugger/execution-graph.ts'
import { say, sayUnknown } from '../../diagnosis/statements.ts'
import { parseSummary } from '../../evaluations/summaries/summary.ts'
import { assessJob } from '../../record/states/job-state.ts'
import { loadJobTitle } from '../../record/references.ts'
import type { Intent } from '../intent.ts'
import { findFailedJob, replyNoFailure } from '../scope/jobs-in-scope.ts'
import { loadJobSubject } from '../scope/subject.ts'
import { investigateAction } from '../explanations/statements.ts'

export const executionExplain: Intent = {
  cues: [
    [6.35, 'step', 'fail', '!next'],
    [6.1, 'where', 'fail', '!next', '!risk'],
    [4.1, 'where', 'evaluation', '!next', '!status'],
    [4.25, 'step', 'evaluation', '!next', '!graph'],
  ],
  allows: ['happen'],
  takes: ['agent', 'prompt', 'dataset', 'profile', 'provider'],
  narrowsTo: ['item', 'metric', 'fault'],
  async answer(asked) {
    const job = await findFailedJob(asked)
    if (!job) return replyNoFailure(asked)
    const [id, title, summary] = [`evaluation:${job.id}`, await loadJobTitle(asked.ctx, job.id), parseSummary(job)]
    const { state, reason } = assessJob(job)
    const shared = {
      state,
      about: await loadJobSubject(asked.ctx, job),
      actions: [{ text: 'Open the execution graph.', id }, investigateAction(job.id)],
    }
    if (!summary)
      return {
        ...shared,
        headline: `${title} has not finished.`,
        steps: [sayUnknown('Ask again when it has.', id)],
        next: ['SYSTEM_STATE'],
      }
    const steps = computeExecutionSteps(job, summary)
    const [worst] = steps.filter(({ broke }) => broke > 0).sort((a, b) => b.broke - a.broke)
    return {
      ...shared,
      headline: worst
        ? `${title} broke most at the ${worst.name.toLowerCase()} step: ${worst.explanation}`
        : `No run of ${title} broke at any step. ${reason}`,
      steps: steps.map(({ name, explanation, reasons }) => {
        const why = formatList(reasons.slice(0, 3).map((each) => `${each.name} (${formatCount(each.count)})`))
        return say(
          `${capitalize(name.toLowerCase())}: ${explanation}${reasons.length > 0 ? ` Chiefly ${why}.` : ''}`,
          id,
        )
      }),
      next: ['FAILURE_EXPLAIN', 'HISTORY_SIMILAR'],
    }
  },
}
