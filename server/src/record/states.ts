import { Prisma, type Artifact, type Version } from '../../generated/prisma/client.ts'
import { loadJob } from '../evaluations/jobs.ts'
import type { Context } from '../platform/context.ts'
import { batched, groupBy } from '../platform/loaders.ts'
import { loadArtifact } from '../versions/artifacts.ts'
import { loadVersion } from '../versions/versions.ts'
import { assessVersion, type NewestJob } from './derive-state.ts'
import { isVisible, pins } from './job-sql.ts'

const { sql } = Prisma

type Row = Omit<NewestJob, 'job'> & Record<'versionId' | 'jobId', string>

/** For an agent or a prompt, the newest job on each dataset, with and without a candidate beside it. For the others, one. */
const loadNewest = batched(async (ctx, versions: readonly Version[]) => {
  const ids = [...new Set(versions.map(({ id }) => id))]
  const rows = await ctx.db.$queryRaw<Row[]>`
    SELECT v.id AS "versionId", n.id AS "jobId", n."datasetId", n."ranWithCandidate", dataset.name AS "datasetName",
      dataset.status = 'ACTIVE' AND dataset."deletedAt" IS NULL AS "isDatasetInUse"
    FROM "Version" v, LATERAL (
      SELECT DISTINCT ON (of_dataset, "ranWithCandidate") * FROM (
        SELECT j.id, j."completedAt", d."artifactId" AS "datasetId", CASE WHEN is_subject THEN d."artifactId" END AS of_dataset,
          partner IS NOT NULL AND (SELECT 1 FROM "PointerMove" WHERE "toVersionId" = partner LIMIT 1) IS NULL AS "ranWithCandidate"
        FROM "EvaluationJob" j,
          LATERAL (SELECT "artifactId" FROM "Version" WHERE id = j."datasetVersionId" OFFSET 0) d,
          LATERAL (SELECT v.kind IN ('AGENT', 'PROMPT') AS is_subject,
            CASE v.kind WHEN 'AGENT' THEN j."promptVersionId" WHEN 'PROMPT' THEN j."agentVersionId" END AS partner) role
        WHERE ${pins(sql`v.id`)} AND (j.status = 'COMPLETED' OR (j.status = 'FAILED' AND is_subject)) AND ${isVisible(ctx)}
      ) jobs ORDER BY of_dataset, "ranWithCandidate", "completedAt" DESC, id DESC
    ) n, LATERAL (SELECT * FROM "Artifact" WHERE id = n."datasetId" OFFSET 0) dataset
    WHERE v.id = ANY (${ids}::uuid[]) ORDER BY n."completedAt" DESC, n.id DESC`
  const newest = await Promise.all(rows.map(async (row) => ({ ...row, job: await loadJob(ctx, row.jobId) })))
  const byVersion = groupBy(newest, ({ versionId }) => versionId)
  return versions.map(({ id }): NewestJob[] => byVersion.get(id) ?? [])
})

export const isInUse = ({ status, deletedAt }: Artifact) => status === 'ACTIVE' && deletedAt === null

export async function versionState(ctx: Context, version: Version) {
  const [artifact, newest] = await Promise.all([loadArtifact(ctx, version.artifactId), loadNewest(ctx, version)])
  return assessVersion({
    kind: version.kind,
    isLive: artifact.activeVersionId === version.id && isInUse(artifact),
    newest,
  })
}

export const activeVersionOf = (ctx: Context, artifact: Artifact) =>
  loadVersion(ctx, artifact.activeVersionId as string)

export const artifactState = async (ctx: Context, artifact: Artifact) =>
  versionState(ctx, await activeVersionOf(ctx, artifact))
