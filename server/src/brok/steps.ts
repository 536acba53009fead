// The steps from one job to the next, among which a rise or a fall is looked for.
import { plural } from '@broks-forge/sdk/format'
import type { EvaluationJob } from '../../generated/prisma/client.ts'
import { derived, unknown } from '../diagnosis/statements.ts'
import { pinnedVersionIds } from '../record/job-sql.ts'
import type { Asked } from './intent.ts'
import { LOOK_BACK, recentLines, scopeId } from './jobs-in-scope.ts'

/** Each measured job in scope, newest first, with the one before it of the same agent and dataset if there is one. */
export async function stepsOf(asked: Asked, isMeasured: (job: EvaluationJob) => boolean) {
  const { question, version, job } = asked
  const completedAt = { lte: job?.completedAt ?? question.window?.to ?? asked.now }
  const recent = await recentLines({ ...asked, version: undefined }, { completedAt })
  const isWanted = (after: EvaluationJob) =>
    job
      ? after.id === job.id
      : (!version || pinnedVersionIds(after).includes(version.id)) &&
        (after.completedAt as Date) >= (question.window?.from ?? 0)
  const steps = recent
    .flatMap((line) => line.filter(isMeasured).map((after, index, all) => ({ before: all[index + 1], after })))
    .filter(({ after }) => isWanted(after))
    .sort((a, b) => Number(b.after.completedAt) - Number(a.after.completedAt))
  const among = recent.flat().length === LOOK_BACK ? `, among the newest ${LOOK_BACK} jobs` : ''
  return {
    steps,
    isUnreported: recent.length > 0 && !recent.flat().some(isMeasured),
    tooFew: unknown(`It takes two completed jobs of one agent on one dataset${among}.`, scopeId(asked)),
    tellExtent: (count: number) =>
      derived(
        `${plural(count, 'step')} from one job to the next ${count === 1 ? 'was' : 'were'} looked at${among}.`,
        scopeId(asked),
      ),
  }
}
