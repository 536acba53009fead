import { findActiveBaseline } from '../evaluations/baselines/active-baseline.ts'
import { HAS_TEXTS } from '../evaluations/jobs/job-texts.ts'
import { parsePins } from '../evaluations/jobs/pins.ts'
import { toSideItems } from '../evaluations/pairing/sides.ts'
import type { Db } from '../platform/database/database.ts'
import { IS_NOT_PART } from '../evaluations/jobs/part.ts'

/**
 * The job that a new one would be compared with, for each kind of job that a live release has run, and the job that each
 * last promotion named. A release's other jobs are no baseline, and expire.
 */
export async function loadLiveBaselines(db: Db, projectId: string) {
  const named = await db.$queryRaw<{ id: string }[]>`
    SELECT m."jobId" AS id FROM "Artifact" a, LATERAL (
      SELECT "jobId" FROM "PointerMove" WHERE "artifactId" = a.id AND kind IN ('PROMOTION', 'ROLLBACK') ORDER BY number DESC LIMIT 1) m
    WHERE a."projectId" = ${projectId}::uuid AND a.status = 'ACTIVE' AND a."deletedAt" IS NULL AND m."jobId" IS NOT NULL`
  const kinds = await db.$queryRaw<{ id: string }[]>`
    SELECT DISTINCT ON (a.id, j."promptVersionId", j."datasetVersionId", j.pins -> 'profile', j."modelOverride") j.id
    FROM "Artifact" a JOIN "EvaluationJob" j ON j."agentId" = a.id
    WHERE a."projectId" = ${projectId}::uuid AND a.status = 'ACTIVE' AND a."deletedAt" IS NULL AND j.status = 'COMPLETED' AND ${IS_NOT_PART} AND ${HAS_TEXTS}
      AND (j."agentVersionId" = a."activeVersionId" OR j.id IN (SELECT "jobId" FROM "PointerMove" WHERE "toVersionId" = a."activeVersionId"))`
  const baselines = named.map(({ id }) => id)
  for (const where of kinds) {
    const include = { datasetVersion: true, promptVersion: true }
    const job = await db.evaluationJob.findUniqueOrThrow({ where, include })
    const baseline = await findActiveBaseline(db, {
      agentId: job.agentId,
      promptId: job.promptVersion?.artifactId,
      datasetId: job.datasetVersion.artifactId,
      modelOverride: job.modelOverride ?? undefined,
      profile: parsePins(job).profile,
      items: toSideItems(job.datasetVersion),
    })
    if (baseline) baselines.push(baseline.id)
  }
  return baselines
}
