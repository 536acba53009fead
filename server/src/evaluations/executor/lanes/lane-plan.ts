import type { EvaluationJob } from '../../../../generated/prisma/client.ts'
import type { LaneTicket, Services } from '../../../platform/context.ts'
import { prepared } from '../../../platform/database/prepared.ts'
import { failsFast, findRunnerNeeds } from '../../jobs/pins.ts'

const MAX_LANES = 4
/** Fewer slots or runs than these are not worth a lane's own queue entry and writes. */
const MIN_SLOTS = 4
const MIN_RUNS = 100

/** The slots of each lane. They add up to the job's concurrency, which is how that holds across workers. */
export function planLanes(job: EvaluationJob, hasOneWorker = false) {
  const { concurrency, planned, maxCostUsd } = job
  const slots = Math.min(concurrency, planned)
  // Only a lane that holds every claim knows how much of the order has finished, or what the calls in flight will cost.
  if (failsFast(job) || maxCostUsd !== null) return [slots]
  // Its calls all go to one runner, so more lanes would only write more often.
  if (findRunnerNeeds(job)?.callsAgent) return [slots]
  // So it is with one worker. `countLanes` knows such a lane by its having the whole concurrency.
  if (hasOneWorker && slots === concurrency) return [slots]
  const lanes = Math.max(1, Math.min(MAX_LANES, Math.floor(slots / MIN_SLOTS), Math.floor(planned / MIN_RUNS)))
  return Array.from({ length: lanes }, (_, lane) => Math.floor((slots + lane) / lanes))
}

/** How many lanes a job has, given the slots of any one of them. */
export const countLanes = (job: EvaluationJob, slots: number) => (slots === job.concurrency ? 1 : planLanes(job).length)

export const createLanes = ({ db, hasOneWorker }: Pick<Services, 'db' | 'hasOneWorker'>, job: EvaluationJob) =>
  db.$queryRaw<LaneTicket[]>(prepared`
    INSERT INTO "Lane" ("jobId", number, slots)
    SELECT ${job.id}::uuid, place - 1, slots FROM unnest(${planLanes(job, hasOneWorker)}::int[]) WITH ORDINALITY AS lane(slots, place)
    RETURNING "jobId", number, epoch`)
