// No call is made for an agent that was deleted, nor to the judges and scorers of a profile that was.
import type { Artifact, EvaluationJob } from '../../generated/prisma/client.ts'
import { signedIn } from '../access/authorize.ts'
import type { Context } from '../platform/context.ts'
import { inTransaction, type Db } from '../platform/database.ts'
import { deleteArtifact } from '../versions/artifacts.ts'
import { nounOf } from '../versions/kinds.ts'
import { endJob, lockJob } from './job-state.ts'
import { isActive, pinsOf } from './pins.ts'

function callerIds(job: EvaluationJob) {
  const { profile, profileId } = pinsOf(job)
  const callsOut = profile.metrics.some((metric) => 'url' in metric || 'provider' in metric)
  return profileId && callsOut ? [job.agentId, profileId] : [job.agentId]
}

/** The artifacts in whose name the job makes calls. */
export const callersOf = (db: Db, job: EvaluationJob) => db.artifact.findMany({ where: { id: { in: callerIds(job) } } })

export const wasDeleted = ({ kind, name }: Artifact) => `The ${nounOf(kind)} "${name}" was deleted.`

export async function deleteAndStopJobs(request: Context, id: string) {
  const stopped: string[] = []
  const deleted = await inTransaction(request, async (ctx) => {
    const artifact = await deleteArtifact(ctx, id)
    const jobs = await ctx.db.evaluationJob.findMany({
      where: { projectId: artifact.projectId, status: { in: ['PENDING', 'RUNNING'] } },
      orderBy: { id: 'asc' },
    })
    for (const found of jobs.filter((job) => callerIds(job).includes(artifact.id))) {
      const job = await lockJob(ctx.db, found.id)
      if (!isActive(job)) continue
      const ending = { stopCause: 'CANNOT_RUN', stopReason: wasDeleted(artifact), updatedBy: signedIn(ctx).actor }
      stopped.push((await endJob(ctx.db, job, 'FAILED', ending)).id)
    }
    return artifact
  })
  for (const jobId of stopped) request.events.publish(jobId)
  return deleted
}
