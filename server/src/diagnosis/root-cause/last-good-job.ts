import { Prisma, type EvaluationJob } from '../../../generated/prisma/client.ts'
import { loadJob } from '../../evaluations/jobs.ts'
import type { Context } from '../../platform/context.ts'
import { loadJson } from '../../platform/loaders.ts'
import { happenedAt } from '../../record/job-sql.ts'
import { assessJob, type JudgedJob } from '../../record/job-state.ts'
import { JUDGED } from '../../record/judged-jobs.ts'

/** Further back than this, too much else has changed for the difference to explain anything. */
const LOOK_BACK = 100

/** The newest whole job before this one, of the same agent and dataset, that was not troubled. */
export async function lastGoodJob(ctx: Context, job: EvaluationJob) {
  const earlier = await loadJson<(JudgedJob & { id: string })[] | null>(
    ctx,
    Prisma.sql`SELECT json_agg(jobs) FROM (
      SELECT id, ${JUDGED} FROM "EvaluationJob" j
      WHERE "agentId" = ${job.agentId}::uuid AND status = 'COMPLETED' AND "stoppedAfter" IS NULL AND errored = 0
        AND ("completedAt", id) < (${happenedAt(job)}::timestamptz, ${job.id}::uuid)
        AND "datasetVersionId" = ANY (ARRAY(SELECT id FROM "Version"
          WHERE "artifactId" = (SELECT "artifactId" FROM "Version" WHERE id = ${job.datasetVersionId}::uuid)))
      ORDER BY "completedAt" DESC, id DESC LIMIT ${LOOK_BACK}) jobs`,
  )
  const good = earlier?.find((other) => !assessJob(other).isTroubled)
  return good ? loadJob(ctx, good.id) : null
}
