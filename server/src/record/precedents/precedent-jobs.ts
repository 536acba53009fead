// What precedents need of each job, for one job or for all those of an artifact.
import { Prisma, type EvaluationJob } from '../../../generated/prisma/client.ts'
import { ANSWERED_AT, GRADED_AT } from '../../evaluations/jobs/answered-at.ts'
import { countFinishedRuns } from '../../evaluations/summaries/rates.ts'
import type { Context } from '../../platform/context.ts'
import { defineLoader, groupBy } from '../../platform/graphql/loaders.ts'
import { loadVersion } from '../../versions/versions.ts'
import { HAPPENED_AT, happenedAt, HAS_ENDED, IS_SETTLED, isJobVisibleSql, pinningJobsSql } from '../job-sql.ts'
import { deriveJobCause, isTroubled, type AssessableJob } from '../states/job-state.ts'
import { ASSESSABLE_COLUMNS, MAY_BE_TROUBLED } from '../job-heads.ts'
import { SHARED_ARTIFACT_KINDS, type PrecedentJob } from './derive-precedents.ts'
import { HAS_REUSED_ANSWERS } from '../../evaluations/reuse/reusable-sql.ts'

const toPrecedentJob = (
  job: AssessableJob & { id: string },
  at: number,
  artifacts: PrecedentJob['artifacts'],
): PrecedentJob => ({
  id: job.id,
  at,
  artifacts,
  runs: countFinishedRuns(job),
  isTroubled: isTroubled(job),
  isSettled: job.status === 'COMPLETED' || job.status === 'FAILED',
  cause: deriveJobCause(job),
})

export async function loadPrecedentJob(ctx: Context, job: EvaluationJob) {
  const artifactIdSql = async (versionId: string | null) =>
    versionId ? (await loadVersion(ctx, versionId)).artifactId : null
  const [PROMPT, DATASET] = await Promise.all([artifactIdSql(job.promptVersionId), artifactIdSql(job.datasetVersionId)])
  return toPrecedentJob(job, happenedAt(job).getTime(), { AGENT: job.agentId, PROMPT, DATASET })
}

/** `judged` is null for a job with plainly nothing wrong. */
type Row = PrecedentJob['artifacts'] &
  Pick<PrecedentJob, 'id' | 'at' | 'answeredAt' | 'gradedAt' | 'runs' | 'isSettled'> & { judged: AssessableJob | null }

/** For each artifact, the ended jobs that pinned a version of it and meet `condition`, newest first. No run is read. */
const createJobsLoader = (condition: Prisma.Sql) =>
  defineLoader(async (ctx, artifactIds: readonly string[]) => {
    const [{ rows }] = await ctx.db.$queryRaw<[{ rows: Row[] | null }]>`
      WITH a AS (SELECT id, kind FROM "Artifact" WHERE id = ANY (${[...new Set(artifactIds)]}::uuid[])), ids AS (
        SELECT j.id FROM a JOIN "EvaluationJob" j ON a.kind = 'AGENT' AND j."agentId" = a.id
        UNION
        SELECT j.id FROM a JOIN "Version" v ON a.kind <> 'AGENT' AND v."artifactId" = a.id,
          LATERAL (${pinningJobsSql(Prisma.empty, ['PROMPT', 'DATASET'])}) j
      )
      SELECT json_agg(jobs ORDER BY at DESC, id DESC) AS rows FROM (
        SELECT j.id, round(extract(epoch FROM ${HAPPENED_AT}) * 1000) AS at, j.passed + j.failed + j.errored + j.unscored AS runs,
          ${IS_SETTLED} AS "isSettled", round(extract(epoch FROM ${ANSWERED_AT}) * 1000) AS "answeredAt",
          round(extract(epoch FROM ${GRADED_AT}) * 1000) AS "gradedAt", j."agentId" AS "AGENT",
          (SELECT "artifactId" FROM "Version" WHERE id = j."promptVersionId") AS "PROMPT",
          (SELECT "artifactId" FROM "Version" WHERE id = j."datasetVersionId") AS "DATASET",
          (SELECT to_json(judged) FROM (SELECT ${ASSESSABLE_COLUMNS} WHERE j."isSuspect") judged) AS judged
        FROM (
          SELECT j.*, ${MAY_BE_TROUBLED} AS "isSuspect" FROM "EvaluationJob" j
          WHERE j.id = ANY (ARRAY(SELECT id FROM ids)) AND ${HAS_ENDED}) j
        WHERE ${condition} AND ${isJobVisibleSql(ctx)}) jobs`
    const jobs = (rows ?? []).map(
      ({ id, at, answeredAt, gradedAt, runs, isSettled, judged, AGENT, PROMPT, DATASET }) => {
        const artifacts = { AGENT, PROMPT, DATASET }
        const plain: PrecedentJob = {
          id,
          at,
          answeredAt,
          gradedAt,
          artifacts,
          runs,
          isTroubled: false,
          isSettled,
          cause: null,
        }
        return judged ? { ...toPrecedentJob({ id, ...judged }, at, artifacts), answeredAt, gradedAt } : plain
      },
    )
    const byKind = SHARED_ARTIFACT_KINDS.map((kind) => groupBy(jobs, ({ artifacts }) => artifacts[kind]))
    return artifactIds.map((id) => byKind.map((groups) => groups.get(id)).find(Boolean) ?? [])
  })

/** A job with reused answers would count their failures a second time. */
export const loadSuspectJobs = createJobsLoader(Prisma.sql`j."isSuspect" AND NOT ${HAS_REUSED_ANSWERS}`)

export const loadEndedJobs = createJobsLoader(Prisma.sql`true`)
