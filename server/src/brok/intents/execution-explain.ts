import { count, listed } from '@broks-forge/sdk/format'
import { executionSteps } from '../../diagnosis/debugger/execution.ts'
import { derived, unknown } from '../../diagnosis/statements.ts'
import { storedSummary } from '../../evaluations/summary.ts'
import { assessJob } from '../../record/job-state.ts'
import { jobTitle } from '../../record/references.ts'
import type { Intent } from '../intent.ts'
import { failedJob, noFailure } from '../jobs-in-scope.ts'
import { subjectOfJob } from '../subject.ts'
import { investigate } from '../tell.ts'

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
    const job = await failedJob(asked)
    if (!job) return noFailure(asked)
    const [id, title, summary] = [`evaluation:${job.id}`, await jobTitle(asked.ctx, job.id), storedSummary(job)]
    const { state, reason } = assessJob(job)
    const shared = {
      state,
      about: await subjectOfJob(asked.ctx, job),
      actions: [{ text: 'Open the execution graph.', id }, investigate(job.id)],
    }
    if (!summary)
      return {
        ...shared,
        headline: `${title} has not finished.`,
        steps: [unknown('Ask again when it has.', id)],
        next: ['SYSTEM_STATE'],
      }
    const steps = executionSteps(job, summary)
    const [worst] = steps.filter(({ broke }) => broke > 0).sort((a, b) => b.broke - a.broke)
    return {
      ...shared,
      headline: worst
        ? `${title} broke most at the ${worst.name.toLowerCase()} step: ${worst.explanation}`
        : `No run of ${title} broke at any step. ${reason}`,
      steps: steps.map(({ name, explanation, reasons }) => {
        const why = listed(reasons.slice(0, 3).map((each) => `${each.name} (${count(each.count)})`))
        return derived(
          `${name.charAt(0)}${name.slice(1).toLowerCase()}: ${explanation}${reasons.length > 0 ? ` Chiefly ${why}.` : ''}`,
          id,
        )
      }),
      next: ['FAILURE_EXPLAIN', 'HISTORY_SIMILAR'],
    }
  },
}
