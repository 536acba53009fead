import { Prisma, type EvaluationJob } from '../../../generated/prisma/client.ts'
import { findStoredDrop, listDropParts } from '../../evaluations/drops/drop.ts'
import { loadJob } from '../../evaluations/jobs/jobs.ts'
import type { Context } from '../../platform/context.ts'
import { loadJson } from '../../platform/graphql/loaders.ts'
import { loadExplainedChanges } from '../../record/blame/explained-changes.ts'
import { happenedAt } from '../../record/job-sql.ts'
import { assessJob, type AssessableJob } from '../../record/states/job-state.ts'
import { ASSESSABLE_COLUMNS } from '../../record/job-heads.ts'
import { HAS_ALL_RUNS } from '../../evaluations/jobs/part.ts'
import { GRADED_AT, MEASURED_AT } from '../../evaluations/jobs/answered-at.ts'

/** Further back than this, too much else has changed for the difference to explain anything. */
const MAX_JOBS_BACK = 100

/** The one that it dropped from, else the newest completed job before it, of its agent and dataset, that was not troubled. */
export async function findLastGoodJob(ctx: Context, job: EvaluationJob) {
  const drop = findStoredDrop(job)
  if (drop) return loadJob(ctx, drop.goodId)
  const earlier = await loadJson<(AssessableJob & { id: string })[] | null>(
    ctx,
    Prisma.sql`SELECT json_agg(jobs) FROM (
      SELECT ${ASSESSABLE_COLUMNS} FROM "EvaluationJob" j
      WHERE "agentId" = ${job.agentId}::uuid AND ${HAS_ALL_RUNS} AND errored = 0
        AND ("completedAt", id) < (${happenedAt(job)}::timestamptz, ${job.id}::uuid)
        AND "datasetVersionId" = ANY (ARRAY(SELECT id FROM "Version"
          WHERE "artifactId" = (SELECT "artifactId" FROM "Version" WHERE id = ${job.datasetVersionId}::uuid)))
      ORDER BY ${MEASURED_AT} DESC, ${GRADED_AT} DESC, id DESC LIMIT ${MAX_JOBS_BACK}) jobs`,
  )
  const good = earlier?.find((other) => !assessJob(other).isTroubled)
  return good ? loadJob(ctx, good.id) : null
}

/** What differed where a job's drop began, or else between the last good job and it. */
export async function loadChangesSince(ctx: Context, good: EvaluationJob, job: EvaluationJob) {
  const drop = findStoredDrop(job)
  if (!drop) return loadExplainedChanges(ctx, good, job)
  const changes = await loadExplainedChanges(ctx, good, await loadJob(ctx, drop.sinceId))
  return changes.filter(({ pin }) => listDropParts(drop).some((part) => part === pin))
}
