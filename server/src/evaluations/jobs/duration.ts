import type { EvaluationJob } from '../../../generated/prisma/client.ts'

type Timed = Pick<EvaluationJob, 'startedAt' | 'completedAt' | 'resumes' | 'stoppedMs'>

const getStoppedMs = ({ resumes, stoppedMs }: Timed) => (resumes === 0 ? 0 : stoppedMs)

/** What to store on resuming a job now. A stop before its first start lies outside its duration already. */
export function addStoppedTime(job: Timed, now: Date) {
  if (!job.startedAt) return 0
  const earlier = getStoppedMs(job)
  return earlier === null || !job.completedAt ? null : earlier + Math.max(0, Number(now) - Number(job.completedAt))
}

/** From its start to its end, less the time that it stood stopped. Null if any of these is not known. */
export function computeDurationMs(job: Timed) {
  const { startedAt, completedAt } = job
  const stoppedMs = getStoppedMs(job)
  if (!startedAt || !completedAt || stoppedMs === null) return null
  return Math.max(0, Number(completedAt) - Number(startedAt) - stoppedMs)
}
