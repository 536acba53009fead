import { loadClosestPrecedents } from '../../diagnosis/investigation/investigation-facts.ts'
import { formatPrecedentsHeadline, sayPrecedent } from '../../diagnosis/investigation/record-statements.ts'
import { say } from '../../diagnosis/statements.ts'
import { assessJob, deriveJobCause } from '../../record/states/job-state.ts'
import { loadJobTitle } from '../../record/references.ts'
import type { Intent } from '../intent.ts'
import { findFailedJob, replyNoFailure } from '../scope/jobs-in-scope.ts'
import { loadJobSubject } from '../scope/subject.ts'
import { sayRest, investigateAction } from '../explanations/statements.ts'

export const historySimilar: Intent = {
  cues: [
    [5.5, 'before', 'fail', '!why', '!change'],
    [5.5, 'before', 'fault', '!why'],
    [4.5, 'before', 'happen'],
    [3.85, 'before', 'it', '!why'],
  ],
  allows: ['howMany', 'when', 'evaluation'],
  takes: ['agent', 'prompt', 'dataset', 'profile', 'provider'],
  narrowsTo: ['item', 'metric', 'fault'],
  async answer(asked) {
    const job = await findFailedJob(asked)
    if (!job) return replyNoFailure(asked)
    const [precedents, title] = await Promise.all([
      loadClosestPrecedents(asked.ctx, job),
      loadJobTitle(asked.ctx, job.id),
    ])
    const [id, cause] = [`evaluation:${job.id}`, deriveJobCause(job)]
    const unlike =
      precedents.count > 0 ? 'It has not gone wrong in this way before.' : 'No, this has not happened before.'
    const answer = precedents.alike > 0 ? 'Yes, this has happened before.' : unlike
    return {
      state: assessJob(job).state,
      headline: `${answer} ${formatPrecedentsHeadline(precedents)}`,
      steps: [
        say(`The job in question is ${title}${cause ? ` (${cause.words})` : ''}.`, id),
        ...precedents.closest.flatMap(sayPrecedent),
        ...sayRest(precedents.count, precedents.closest.length, id),
      ],
      actions: [investigateAction(job.id)],
      about: await loadJobSubject(asked.ctx, job),
      next: ['FAILURE_EXPLAIN', 'ROLLBACK_ADVICE', 'INVESTIGATIONS_INCOMPLETE'],
    }
  },
}
