import { caseFileOf } from '../../diagnosis/investigation/case-file.ts'
import { deriveInvestigation } from '../../diagnosis/investigation/derive-investigation.ts'
import { tellOutcome } from '../../diagnosis/investigation/telling.ts'
import { dayOf, derived } from '../../diagnosis/statements.ts'
import { explainFlakiness } from '../flakiness.ts'
import type { Intent } from '../intent.ts'
import { failedJob, noFailure, scopeOf } from '../jobs-in-scope.ts'
import { subjectOfJob } from '../subject.ts'
import { andMore, investigate } from '../tell.ts'

/** Beside the top one. */
const MOST_CAUSES = 2

export const failureExplain: Intent = {
  cues: [
    [5, 'why', 'fail'],
    [4, 'fail', 'happen', 'named'],
    [3.6, 'fail', 'named'],
    [3.6, 'fail', 'version'],
    [3.6, 'fail', 'job'],
    [3.6, 'fail', 'evaluation'],
    [3.2, 'happen', 'named', '!window'],
    [3, 'fail', 'it'],
    [3, 'fail', 'window'],
    [3, 'fail', 'stranger', '!explain'],
    [2.5, 'fail', 'which'],
    [2.2, 'why', 'evaluation'],
    [2, 'why', 'job'],
    [1.8, 'fail'],
  ],
  takes: ['agent', 'prompt', 'dataset', 'profile', 'provider'],
  async answer(asked) {
    if (asked.question.features.has('flaky')) return explainFlakiness(asked)
    const job = await failedJob(asked)
    if (!job) return noFailure(asked)
    const file = await caseFileOf(asked.ctx, job)
    const { verdict, causes, impact, actions, confidence } = deriveInvestigation(file)
    const kind = file.isTroubled ? 'troubled job' : 'job to need attention'
    const which = asked.job
      ? []
      : [derived(`This is the newest ${kind} ${scopeOf(asked)}, from ${dayOf(file.at)}.`, file.id)]
    return {
      state: verdict.state,
      headline: `${file.title}: ${verdict.headline}`,
      steps: [
        ...which,
        tellOutcome(job, file.title),
        ...causes.immediate
          .map((cause) => ({ ...cause, text: 'The top cause rests on these.' }))
          .filter(({ references }) => references.length > 1),
        ...causes.contributing.slice(0, MOST_CAUSES),
        ...andMore(causes.contributing.length, MOST_CAUSES, file.id),
        ...(file.state === 'HEALTHY' ? [] : causes.relatedChanges),
      ],
      impact,
      actions: [...actions, investigate(job.id)],
      confidence,
      about: await subjectOfJob(asked.ctx, job),
      next: ['EXECUTION_EXPLAIN', 'HISTORY_SIMILAR', 'ROLLBACK_ADVICE'],
    }
  },
}
