// What precedents need of each job, for one job or for all those of an artifact.
import { Prisma, type EvaluationJob } from '../../generated/prisma/client.ts'
import { ANSWERED_AT } from '../evaluations/answered-at.ts'
import { totalOf } from '../evaluations/rates.ts'
import type { Context } from '../platform/context.ts'
import { batched, groupBy } from '../platform/loaders.ts'
import { loadVersion } from '../versions/versions.ts'
import { SHARED, type JobFacts } from './derive-precedents.ts'
import { HAPPENED_AT, happenedAt, HAS_ENDED, IS_SETTLED, isVisible, jobsPinning } from './job-sql.ts'
import { causeOf, isTroubled, type JudgedJob } from './job-state.ts'
import { JUDGED } from './judged-jobs.ts'
import { MAY_BE_TROUBLED } from './suspect-sql.ts'

const factsOf = (job: JudgedJob & { id: string }, at: number, artifacts: JobFacts['artifacts']): JobFacts => ({
  id: job.id,
  at,
  artifacts,
  runs: totalOf(job),
  isTroubled: isTroubled(job),
  isSettled: job.status === 'COMPLETED' || job.status === 'FAILED',
  cause: causeOf(job),
})

export async function loadFacts(ctx: Context, job: EvaluationJob) {
  const artifactOf = async (versionId: string | null) =>
    versionId ? (await loadVersion(ctx, versionId)).artifactId : null
  const [PROMPT, DATASET] = await Promise.all([artifactOf(job.promptVersionId), artifactOf(job.datasetVersionId)])
  return factsOf(job, happenedAt(job).getTime(), { AGENT: job.agentId, PROMPT, DATASET })
}

/** `judged` is null for a job with plainly nothing wrong. */
type Row = JobFacts['artifacts'] &
  Pick<JobFacts, 'id' | 'at' | 'answeredAt' | 'runs' | 'isSettled'> & { judged: JudgedJob | null }

/** For each artifact, the ended jobs that pinned a version of it and meet `condition`, newest first. No run is read. */
const jobsLoader = (condition: Prisma.Sql) =>
  batched(async (ctx, artifactIds: readonly string[]) => {
    const [{ rows }] = await ctx.db.$queryRaw<[{ rows: Row[] | null }]>`
      WITH a AS (SELECT id, kind FROM "Artifact" WHERE id = ANY (${[...new Set(artifactIds)]}::uuid[])), ids AS (
        SELECT j.id FROM a JOIN "EvaluationJob" j ON a.kind = 'AGENT' AND j."agentId" = a.id
        UNION
        SELECT j.id FROM a JOIN "Version" v ON a.kind <> 'AGENT' AND v."artifactId" = a.id,
          LATERAL (${jobsPinning(Prisma.empty, ['PROMPT', 'DATASET'])}) j
      )
      SELECT json_agg(jobs ORDER BY at DESC, id DESC) AS rows FROM (
        SELECT j.id, round(extract(epoch FROM ${HAPPENED_AT}) * 1000) AS at, j.passed + j.failed + j.errored + j.unscored AS runs,
          ${IS_SETTLED} AS "isSettled", round(extract(epoch FROM ${ANSWERED_AT}) * 1000) AS "answeredAt", j."agentId" AS "AGENT",
          (SELECT "artifactId" FROM "Version" WHERE id = j."promptVersionId") AS "PROMPT",
          (SELECT "artifactId" FROM "Version" WHERE id = j."datasetVersionId") AS "DATASET",
          (SELECT to_json(judged) FROM (SELECT ${JUDGED} WHERE j."isSuspect") judged) AS judged
        FROM (
          SELECT j.*, ${MAY_BE_TROUBLED} AS "isSuspect" FROM "EvaluationJob" j
          WHERE j.id = ANY (ARRAY(SELECT id FROM ids)) AND ${HAS_ENDED}) j
        WHERE ${condition} AND ${isVisible(ctx)}) jobs`
    const jobs = (rows ?? []).map(
      ({ id, at, answeredAt, runs, isSettled, judged, AGENT, PROMPT, DATASET }): JobFacts => {
        const artifacts = { AGENT, PROMPT, DATASET }
        return judged
          ? { ...factsOf({ id, ...judged }, at, artifacts), answeredAt }
          : { id, at, answeredAt, artifacts, runs, isTroubled: false, isSettled, cause: null }
      },
    )
    const byKind = SHARED.map((kind) => groupBy(jobs, ({ artifacts }) => artifacts[kind]))
    return artifactIds.map((id) => byKind.map((groups) => groups.get(id)).find(Boolean) ?? [])
  })

export const loadSuspects = jobsLoader(Prisma.sql`j."isSuspect"`)

export const loadJobsOf = jobsLoader(Prisma.sql`true`)
