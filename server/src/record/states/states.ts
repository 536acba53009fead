import { Prisma, type Version, type Artifact, type ArtifactKind } from '../../../generated/prisma/client.ts'
import { ANSWERED_AT, GRADED_AT, MEASURED_AT } from '../../evaluations/jobs/answered-at.ts'
import type { Context } from '../../platform/context.ts'
import { defineLoader, groupBy, loadRows } from '../../platform/graphql/loaders.ts'
import { FENCE } from '../../platform/database/planner.ts'
import { loadArtifact } from '../../versions/artifacts.ts'
import { loadVersion } from '../../versions/versions.ts'
import { visibleArtifactsSql } from '../../versions/visible-sql.ts'
import {
  MEASURED_VERSION,
  IS_SETTLED,
  isActiveSql,
  isJobVisibleSql,
  agentOrPromptJobsSql,
  pinningJobsSql,
  withoutIndex,
} from '../job-sql.ts'
import { loadJobHead, MAY_BE_TROUBLED } from '../job-heads.ts'
import { loadReleasePromptId } from '../decisions/releases.ts'
import { assessVersion, type NewestJob } from './derive-state.ts'
import { DECIDES_STATE } from '../../evaluations/jobs/part.ts'
import { HAS_REUSED_ANSWERS } from '../../evaluations/reuse/reusable-sql.ts'

export type ArtifactHead = Pick<
  Artifact,
  'id' | 'kind' | 'name' | 'activeVersionId' | 'status' | 'updatedAt' | 'deletedAt'
>

export const isInUse = ({ status, deletedAt }: ArtifactHead) => status === 'ACTIVE' && deletedAt === null

/** A condition on a row `a` of "Artifact": it is in use in the project, and the caller may see it. */
export const inUseSql = (ctx: Context, projectId: string, kinds: ArtifactKind[]) => Prisma.sql`(
  a."projectId" = ${projectId}::uuid AND a.kind = ANY (${kinds}::"ArtifactKind"[])
  AND a.status = 'ACTIVE' AND a."deletedAt" IS NULL AND ${visibleArtifactsSql(ctx, 'a')})`

/** Newest first. */
export const loadArtifactsInUse = (ctx: Context, projectId: string, kinds: ArtifactKind[]) =>
  loadRows<ArtifactHead>(
    ctx,
    Prisma.sql`
  SELECT id, kind, name, "activeVersionId", status, "updatedAt", "deletedAt" FROM "Artifact" a
  WHERE ${inUseSql(ctx, projectId, kinds)} ORDER BY id DESC`,
  )

const { sql } = Prisma

type Row = Omit<NewestJob, 'job'> & Record<'versionId' | 'jobId', string> & { promptId: string | null }

/** Its gate is undecided for want of fresh answers, which says nothing against a version. */
const ONLY_REPEATS_BASELINE = sql`(CASE WHEN ${HAS_REUSED_ANSWERS} AND j.summary #> '{paired,apart,REUSED}' IS NOT NULL
  THEN ${MAY_BE_TROUBLED} IS NOT TRUE ELSE false END)`

/** For an agent or a prompt, the newest job on each dataset, both with and without a candidate partner. For the others, one. */
const loadNewestJobs = defineLoader(async (ctx, versionIds: readonly string[]) => {
  const ids = [...new Set(versionIds)]
  const ofSubjects = agentOrPromptJobsSql(
    sql`AND ${IS_SETTLED} AND ${isJobVisibleSql(ctx)} AND j.summary -> 'ofKnownFailures' IS NULL AND NOT ${ONLY_REPEATS_BASELINE}`,
  )
  const ofYardsticks = pinningJobsSql(
    sql`AND ${withoutIndex(sql`j.status = 'COMPLETED' AND ${DECIDES_STATE}`)} AND ${isJobVisibleSql(ctx)} ORDER BY j."completedAt" DESC, j.id DESC LIMIT 1`,
    ['DATASET', 'PROFILE'],
  )
  const rows = await ctx.db.$queryRaw<Row[]>`
    SELECT v.id AS "versionId", n.id AS "jobId", n."datasetId", n."promptId", n."ranWithCandidate", n."measuredAt", dataset.name AS "datasetName",
      dataset.status = 'ACTIVE' AND dataset."deletedAt" IS NULL AS "isDatasetInUse"
    FROM "Version" v, LATERAL (
      SELECT DISTINCT ON ("datasetId", "promptId", "ranWithCandidate") * FROM (
        SELECT j.id, j."completedAt", ${ANSWERED_AT} AS "answeredAt", ${GRADED_AT} AS "gradedAt", ${MEASURED_AT} AS "measuredAt",
          (SELECT "artifactId" FROM "Version" WHERE v.kind = 'AGENT' AND id = j."promptVersionId") AS "promptId", (SELECT "artifactId" FROM "Version" WHERE id = j."datasetVersionId") AS "datasetId",
          v.kind IN ('AGENT', 'PROMPT') AND (ran IS NULL OR v.kind = 'AGENT' AND ran <> v.id OR partner IS NOT NULL AND CASE
            WHEN ${isActiveSql(sql`v.id`)} THEN NOT ${isActiveSql(sql`partner`)}
            ELSE (SELECT count(*) FROM "PointerMove" WHERE "toVersionId" = partner) = 0 END) AS "ranWithCandidate"
        FROM (${ofSubjects} UNION ALL ${ofYardsticks}) j,
          LATERAL (SELECT ${MEASURED_VERSION} AS ran ${FENCE}) build,
          LATERAL (SELECT CASE v.kind WHEN 'AGENT' THEN j."promptVersionId" WHEN 'PROMPT' THEN ran END AS partner) role
      ) jobs ORDER BY "datasetId", "promptId", "ranWithCandidate", "answeredAt" DESC, "gradedAt" DESC, "completedAt" DESC, id DESC
    ) n, LATERAL (SELECT * FROM "Artifact" WHERE id = n."datasetId" ${FENCE}) dataset
    WHERE v.id = ANY (${ids}::uuid[]) ORDER BY n."answeredAt" DESC, n."gradedAt" DESC, n."completedAt" DESC, n.id DESC`
  const newest = await Promise.all(rows.map(async (row) => ({ job: await loadJobHead(ctx, row.jobId), ...row })))
  const byVersion = groupBy(newest, ({ versionId }) => versionId)
  return versionIds.map((id) => byVersion.get(id) ?? [])
})

type Newest = Awaited<ReturnType<typeof loadNewestJobs>>

/** Where an agent ran a dataset with several prompts, or with none too, that of its release decides. Else the newest. */
async function keepOnePromptPerDataset(ctx: Context, artifact: ArtifactHead, newest: Newest) {
  const byDataset = [...groupBy(newest, ({ datasetId }) => datasetId)]
  if (byDataset.every(([, jobs]) => jobs.every(({ promptId }) => promptId === jobs[0]?.promptId))) return newest
  const own = await loadReleasePromptId(ctx, artifact.id)
  const chosen = new Map(
    byDataset.map(([datasetId, jobs]) => [
      datasetId,
      jobs.some(({ promptId }) => promptId === own) ? own : jobs[0]?.promptId,
    ]),
  )
  return newest.filter(({ datasetId, promptId }) => chosen.get(datasetId) === promptId)
}

async function assessNewestJobs(ctx: Context, artifact: ArtifactHead, versionId: string, newest: Newest) {
  const isLive = artifact.activeVersionId === versionId && isInUse(artifact)
  return assessVersion({ kind: artifact.kind, isLive, newest: await keepOnePromptPerDataset(ctx, artifact, newest) })
}

export async function loadVersionState(ctx: Context, { id, artifactId }: Version) {
  const [artifact, newest] = await Promise.all([loadArtifact(ctx, artifactId), loadNewestJobs(ctx, id)])
  return assessNewestJobs(ctx, artifact, id, newest)
}

export const loadActiveVersion = (ctx: Context, artifact: ArtifactHead) =>
  loadVersion(ctx, artifact.activeVersionId as string)

export async function loadArtifactState(ctx: Context, artifact: ArtifactHead) {
  const versionId = artifact.activeVersionId as string
  return assessNewestJobs(ctx, artifact, versionId, await loadNewestJobs(ctx, versionId))
}
