// No call is made for an agent that was deleted, nor to the judges and scorers of a profile that was.
import type { Artifact, EvaluationJob } from '../../../generated/prisma/client.ts'
import { requirePrincipal } from '../../access/authorize.ts'
import type { Context } from '../../platform/context.ts'
import { inTransaction, type Db } from '../../platform/database/database.ts'
import { deleteArtifact, loadArtifactStates } from '../../versions/artifacts.ts'
import { kindNoun } from '../../versions/kinds.ts'
import { endJob, lockJob } from './end-job.ts'
import { isJobActive, parsePins } from './pins.ts'

export function listCallingArtifactIds(job: EvaluationJob) {
  const { profile, profileId } = parsePins(job)
  const callsOut = profile.metrics.some((metric) => 'url' in metric || 'provider' in metric)
  return profileId && callsOut ? [job.agentId, profileId] : [job.agentId]
}

/** The artifacts in whose name the job makes calls. */
export const loadCallingArtifacts = (db: Db, job: EvaluationJob) => loadArtifactStates(db, listCallingArtifactIds(job))

export const formatDeletedReason = ({ kind, name }: Pick<Artifact, 'kind' | 'name'>) =>
  `The ${kindNoun(kind)} "${name}" was deleted.`

export async function deleteAndStopJobs(request: Context, id: string) {
  const stopped: string[] = []
  const deleted = await inTransaction(request, async (ctx) => {
    const artifact = await deleteArtifact(ctx, id)
    const jobs = await ctx.db.evaluationJob.findMany({
      where: { projectId: artifact.projectId, status: { in: ['PENDING', 'RUNNING'] } },
      orderBy: { id: 'asc' },
    })
    for (const found of jobs.filter((job) => listCallingArtifactIds(job).includes(artifact.id))) {
      const job = await lockJob(ctx.db, found.id)
      if (!isJobActive(job)) continue
      const ending = {
        stopCause: 'CANNOT_RUN',
        stopReason: formatDeletedReason(artifact),
        updatedBy: requirePrincipal(ctx).actor,
      }
      stopped.push((await endJob(ctx.db, job, 'FAILED', ending)).id)
    }
    return artifact
  })
  for (const jobId of stopped) request.events.publish(jobId)
  return deleted
}
