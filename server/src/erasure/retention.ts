// Expires the texts and spans of jobs that are older than their project keeps them.
import type { Project } from '../../generated/prisma/client.ts'
import { ANSWERED_AT } from '../evaluations/jobs/answered-at.ts'
import { HAS_TEXTS, lockTexts } from '../evaluations/jobs/job-texts.ts'
import type { Services } from '../platform/context.ts'
import { inTransaction, type Db } from '../platform/database/database.ts'
import { loadLiveBaselines } from './live-baselines.ts'
import { markExpired } from './scrub.ts'
import { addSteps, hasSteps, lockSteps } from './steps.ts'

/**
 * What a running job reads is kept too, as are the jobs that a kept one was made from, which hold its spans. A job
 * that copied answers expires with the job that it took them from, or at its own age if that one is kept.
 */
async function findJobsToExpire(db: Db, { id: projectId, retentionDays }: Project, baselines: string[]) {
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

async function expireProjectTexts(services: Services, project: Project) {
  const targetId = `retention:${project.id}`
  const findDue = async (db: Db) => findJobsToExpire(db, project, await loadLiveBaselines(db, project.id))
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
  for (const project of await services.db.project.findMany({ where })) await expireProjectTexts(services, project)
}
