// The steps from one job to the next, among which a rise or a fall is looked for.
import { pluralize } from '@broks-forge/sdk/format'
import type { EvaluationJob } from '../../../generated/prisma/client.ts'
import { say, sayUnknown } from '../../diagnosis/statements.ts'
import { pinnedVersionIds } from '../../record/job-sql.ts'
import type { QuestionContext } from '../intent.ts'
import { MAX_RECENT_JOBS, loadRecentSeries, scopeId } from './jobs-in-scope.ts'

/** Each measured job in scope, newest first, with the one before it of the same agent and dataset if there is one. */
export async function loadJobSteps(asked: QuestionContext, isMeasured: (job: EvaluationJob) => boolean) {
  const { question, version, job } = asked
  const completedAt = { lte: job?.completedAt ?? question.window?.to ?? asked.now }
  const recent = await loadRecentSeries({ ...asked, version: undefined }, { completedAt })
  const isWanted = (after: EvaluationJob) =>
    job
      ? after.id === job.id
      : (!version || pinnedVersionIds(after).includes(version.id)) &&
        (after.completedAt as Date) >= (question.window?.from ?? 0)
  const steps = recent
    .flatMap((line) => line.filter(isMeasured).map((after, index, all) => ({ before: all[index + 1], after })))
    .filter(({ after }) => isWanted(after))
    .sort((a, b) => Number(b.after.completedAt) - Number(a.after.completedAt))
  const among = recent.flat().length === MAX_RECENT_JOBS ? `, among the newest ${MAX_RECENT_JOBS} jobs` : ''
  return {
    steps,
    isUnreported: recent.length > 0 && !recent.flat().some(isMeasured),
    tooFew: sayUnknown(`It takes two completed jobs of one agent on one dataset${among}.`, scopeId(asked)),
    tellExtent: (count: number) =>
      say(
        `${pluralize(count, 'step')} from one job to the next ${count === 1 ? 'was' : 'were'} looked at${among}.`,
        scopeId(asked),
      ),
  }
}
