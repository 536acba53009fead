import { Prisma, type EvaluationJob } from '../../../generated/prisma/client.ts'
import { dropOf } from '../../evaluations/drops/drop.ts'
import { loadJob } from '../../evaluations/jobs.ts'
import type { Context } from '../../platform/context.ts'
import { loadJson } from '../../platform/loaders.ts'
import { explainedChanges } from '../../record/explained-changes.ts'
import { happenedAt } from '../../record/job-sql.ts'
import { assessJob, type JudgedJob } from '../../record/job-state.ts'
import { JUDGED } from '../../record/judged-jobs.ts'

/** Further back than this, too much else has changed for the difference to explain anything. */
const LOOK_BACK = 100

/** The one that it dropped from, else the newest completed job before it, of its agent and dataset, that was not troubled. */
export async function lastGoodJob(ctx: Context, job: EvaluationJob) {
  const drop = dropOf(job)
  if (drop) return loadJob(ctx, drop.goodId)
  const earlier = await loadJson<(JudgedJob & { id: string })[] | null>(
    ctx,
    Prisma.sql`SELECT json_agg(jobs) FROM (
      SELECT ${JUDGED} FROM "EvaluationJob" j
      WHERE "agentId" = ${job.agentId}::uuid AND status = 'COMPLETED' AND "stoppedAfter" IS NULL AND errored = 0
        AND ("completedAt", id) < (${happenedAt(job)}::timestamptz, ${job.id}::uuid)
        AND "datasetVersionId" = ANY (ARRAY(SELECT id FROM "Version"
          WHERE "artifactId" = (SELECT "artifactId" FROM "Version" WHERE id = ${job.datasetVersionId}::uuid)))
      ORDER BY "completedAt" DESC, id DESC LIMIT ${LOOK_BACK}) jobs`,
  )
  const good = earlier?.find((other) => !assessJob(other).isTroubled)
  return good ? loadJob(ctx, good.id) : null
}

/** What differed where a job's drop began, or else between the last good job and it. */
export async function changesSince(ctx: Context, good: EvaluationJob, job: EvaluationJob) {
  const drop = dropOf(job)
  if (!drop) return explainedChanges(ctx, good, job)
  const changes = await explainedChanges(ctx, good, await loadJob(ctx, drop.sinceId))
  return changes.filter(({ pin }) => drop.changed.some((part) => part === pin))
}
