// Expires the texts and spans of jobs that are older than their project keeps them.
import type { Project } from '../../generated/prisma/client.ts'
import { findActiveBaseline } from '../evaluations/active-baseline.ts'
import { ANSWERED_AT } from '../evaluations/answered-at.ts'
import { HAS_TEXTS, lockTexts } from '../evaluations/job-texts.ts'
import { pinsOf } from '../evaluations/pins.ts'
import { itemsIn } from '../evaluations/sides.ts'
import type { Services } from '../platform/context.ts'
import { inTransaction, type Db } from '../platform/database.ts'
import { markExpired } from './scrub.ts'
import { addSteps, hasSteps, lockSteps } from './steps.ts'

/**
 * The job that a new one would be compared with, for each kind of job that a live release has run, and the job that each
 * last promotion named. A release's other jobs are no baseline, and expire.
 */
async function liveBaselines(db: Db, projectId: string) {
  const named = await db.$queryRaw<{ id: string }[]>`
    SELECT m."jobId" AS id FROM "Artifact" a, LATERAL (
      SELECT "jobId" FROM "PointerMove" WHERE "artifactId" = a.id AND kind IN ('PROMOTION', 'ROLLBACK') ORDER BY number DESC LIMIT 1) m
    WHERE a."projectId" = ${projectId}::uuid AND a.status = 'ACTIVE' AND a."deletedAt" IS NULL AND m."jobId" IS NOT NULL`
  const kinds = await db.$queryRaw<{ id: string }[]>`
    SELECT DISTINCT ON (a.id, j."promptVersionId", j."datasetVersionId", j.pins -> 'profile', j."modelOverride") j.id
    FROM "Artifact" a JOIN "EvaluationJob" j ON j."agentId" = a.id
    WHERE a."projectId" = ${projectId}::uuid AND a.status = 'ACTIVE' AND a."deletedAt" IS NULL AND j.status = 'COMPLETED' AND ${HAS_TEXTS}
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
      profile: pinsOf(job).profile,
      items: itemsIn(job.datasetVersion),
    })
    if (baseline) baselines.push(baseline.id)
  }
  return baselines
}

/**
 * What a running job reads is kept too, as are the jobs that a kept one was made from, which hold its spans. A retry or
 * a re-score expires with the job whose answers it copied, or at its own age if that one is kept.
 */
async function dueJobs(db: Db, { id: projectId, retentionDays }: Project, baselines: string[]) {
  const due = await db.$queryRaw<{ id: string }[]>`
    WITH RECURSIVE kept AS (
      SELECT unnest(${baselines}::uuid[]) AS id
      UNION SELECT unnest(ARRAY["sourceId", "baselineId"]) FROM "EvaluationJob"
        WHERE "projectId" = ${projectId}::uuid AND status IN ('PENDING', 'RUNNING')
      UNION SELECT j."sourceId" FROM kept JOIN "EvaluationJob" j USING (id)
    ), copies AS (
      SELECT id FROM kept UNION SELECT j.id FROM copies JOIN "EvaluationJob" j ON j."sourceId" = copies.id
    )
    SELECT id FROM "EvaluationJob" j
    WHERE "projectId" = ${projectId}::uuid AND "completedAt" IS NOT NULL AND ${HAS_TEXTS}
      AND id NOT IN (SELECT id FROM kept WHERE id IS NOT NULL)
      AND CASE WHEN j.id IN (SELECT id FROM copies) THEN j."completedAt" ELSE ${ANSWERED_AT} END
        < now() - make_interval(days => ${retentionDays}::int)`
  return due.map(({ id }) => id)
}

async function expireIn(services: Services, project: Project) {
  const targetId = `retention:${project.id}`
  const findDue = async (db: Db) => dueJobs(db, project, await liveBaselines(db, project.id))
  // The lock holds up new jobs, so it is taken only when there is something to expire.
  if ((await findDue(services.db)).length === 0) return
  await inTransaction(services, async ({ db }) => {
    await lockSteps(db, targetId)
    if (await hasSteps(db, targetId)) return
    await lockTexts(db, project.id, 'exclusive')
    const jobs = await findDue(db)
    await markExpired(db, jobs)
    await addSteps(db, targetId, { SCRUB_RUNS: jobs })
  })
}

export async function expireTexts(services: Services) {
  const where = { retentionDays: { not: null }, deletedAt: null }
  for (const project of await services.db.project.findMany({ where })) await expireIn(services, project)
}
