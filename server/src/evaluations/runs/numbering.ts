// A job's runs have two numberings, both from 0. A run's number is in its id. Its position is when the executor takes it up.
import type { EvaluationJob, Run } from '../../../generated/prisma/client.ts'
import { childUuid } from '../../platform/ids.ts'

export type NumberedJob = Pick<EvaluationJob, 'id' | 'trials' | 'maxTrials'>

export type RunKey = Pick<Run, 'sequence' | 'trial'>

/** Numbers leave room for every trial that the job may come to have, so that a further round changes no id. */
const countRoomPerItem = ({ trials, maxTrials }: NumberedJob) => maxTrials ?? trials

export const toRunNumber = (job: NumberedJob, { sequence, trial }: RunKey) =>
  (sequence - 1) * countRoomPerItem(job) + trial - 1

export const parseRunNumber = (job: NumberedJob, number: number): RunKey => ({
  sequence: Math.floor(number / countRoomPerItem(job)) + 1,
  trial: (number % countRoomPerItem(job)) + 1,
})

/** Also the run's trace id, once its dashes are dropped. */
export const toRunUuid = (job: NumberedJob, run: RunKey) => childUuid(job.id, toRunNumber(job, run) + 1)

/** How many items it runs. */
export const countJobItems = ({ planned, trials }: Pick<EvaluationJob, 'planned' | 'trials'>) => planned / trials

/**
 * `place` counts the job's items from 0, in the order in which it takes them. A job with a fixed number of trials runs
 * all of an item's together, and one with rounds runs one of every item first.
 */
export function parseRunPosition(job: Pick<EvaluationJob, 'planned' | 'trials' | 'maxTrials'>, position: number) {
  if (job.maxTrials === null) return { place: Math.floor(position / job.trials), trial: (position % job.trials) + 1 }
  const items = countJobItems(job)
  return { place: position % items, trial: Math.floor(position / items) + 1 }
}
