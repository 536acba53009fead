import type { EvaluationJob } from '../../../generated/prisma/client.ts'
import type { LaneTicket, Services } from '../../platform/context.ts'
import { isJobActive } from './pins.ts'

/** The job is already safe in PostgreSQL. If the queue is down, a worker's sweep queues it later. */
export async function queueJob<Job extends Pick<EvaluationJob, 'id' | 'status'> & { tickets?: LaneTicket[] }>(
  { db, queueLanes, log }: Services,
  job: Job,
) {
  if (!isJobActive(job)) return job
  const tickets =
    job.tickets ??
    (await db.lane.findMany({
      where: { jobId: job.id },
      select: { jobId: true, number: true, epoch: true },
    }))
  await queueLanes(tickets).catch((err: unknown) => log.warn({ err, jobId: job.id }, 'could not queue a job'))
  return job
}
