import { Prisma, type Version } from '../../generated/prisma/client.ts'
import { ANSWERED_AT } from '../evaluations/answered-at.ts'
import type { Context } from '../platform/context.ts'
import { batched, groupBy } from '../platform/loaders.ts'
import { FENCE } from '../platform/planner.ts'
import { loadArtifact } from '../versions/artifacts.ts'
import { loadVersion } from '../versions/versions.ts'
import { assessVersion, type NewestJob } from './derive-state.ts'
import { isInUse, type ArtifactHead } from './in-use.ts'
import {
  AGENT_VERSION_RUN,
  IS_SETTLED,
  isActive,
  isVisible,
  jobsOfSubject,
  jobsPinning,
  withoutIndex,
} from './job-sql.ts'
import { loadJobHead } from './judged-jobs.ts'
import { loadPromptId } from './releases.ts'

const { sql } = Prisma

type Row = Omit<NewestJob, 'job'> & Record<'versionId' | 'jobId', string> & { promptId: string | null }

/** For an agent or a prompt, the newest job on each dataset, both with and without a candidate partner. For the others, one. */
const loadNewest = batched(async (ctx, versionIds: readonly string[]) => {
  const ids = [...new Set(versionIds)]
  const ofSubjects = jobsOfSubject(
    sql`AND ${IS_SETTLED} AND ${isVisible(ctx)} AND j.summary -> 'ofKnownFailures' IS NULL`,
  )
  const ofYardsticks = jobsPinning(
    sql`AND ${withoutIndex(sql`j.status = 'COMPLETED'`)} AND ${isVisible(ctx)} ORDER BY j."completedAt" DESC, j.id DESC LIMIT 1`,
    ['DATASET', 'PROFILE'],
  )
  const rows = await ctx.db.$queryRaw<Row[]>`
    SELECT v.id AS "versionId", n.id AS "jobId", n."datasetId", n."promptId", n."ranWithCandidate", dataset.name AS "datasetName",
      dataset.status = 'ACTIVE' AND dataset."deletedAt" IS NULL AS "isDatasetInUse"
    FROM "Version" v, LATERAL (
      SELECT DISTINCT ON ("datasetId", "promptId", "ranWithCandidate") * FROM (
        SELECT j.id, j."completedAt", ${ANSWERED_AT} AS "answeredAt",
          (SELECT "artifactId" FROM "Version" WHERE v.kind = 'AGENT' AND id = j."promptVersionId") AS "promptId", (SELECT "artifactId" FROM "Version" WHERE id = j."datasetVersionId") AS "datasetId",
          v.kind IN ('AGENT', 'PROMPT') AND (ran IS NULL OR v.kind = 'AGENT' AND ran <> v.id OR partner IS NOT NULL AND CASE
            WHEN ${isActive(sql`v.id`)} THEN NOT ${isActive(sql`partner`)}
            ELSE (SELECT count(*) FROM "PointerMove" WHERE "toVersionId" = partner) = 0 END) AS "ranWithCandidate"
        FROM (${ofSubjects} UNION ALL ${ofYardsticks}) j,
          LATERAL (SELECT ${AGENT_VERSION_RUN} AS ran ${FENCE}) build,
          LATERAL (SELECT CASE v.kind WHEN 'AGENT' THEN j."promptVersionId" WHEN 'PROMPT' THEN ran END AS partner) role
      ) jobs ORDER BY "datasetId", "promptId", "ranWithCandidate", "answeredAt" DESC, "completedAt" DESC, id DESC
    ) n, LATERAL (SELECT * FROM "Artifact" WHERE id = n."datasetId" ${FENCE}) dataset
    WHERE v.id = ANY (${ids}::uuid[]) ORDER BY n."answeredAt" DESC, n."completedAt" DESC, n.id DESC`
  const newest = await Promise.all(rows.map(async (row) => ({ job: await loadJobHead(ctx, row.jobId), ...row })))
  const byVersion = groupBy(newest, ({ versionId }) => versionId)
  return versionIds.map((id) => byVersion.get(id) ?? [])
})

type Newest = Awaited<ReturnType<typeof loadNewest>>

/** Where an agent ran a dataset with several prompts, or with none too, that of its release decides. Else the newest. */
async function ofOnePrompt(ctx: Context, artifact: ArtifactHead, newest: Newest) {
  if (newest.every(({ promptId }) => promptId === newest[0]?.promptId)) return newest
  const own = await loadPromptId(ctx, artifact.id)
  const chosen = new Map(
    [...groupBy(newest, ({ datasetId }) => datasetId)].map(([datasetId, jobs]) => [
      datasetId,
      jobs.some(({ promptId }) => promptId === own) ? own : jobs[0]?.promptId,
    ]),
  )
  return newest.filter(({ datasetId, promptId }) => chosen.get(datasetId) === promptId)
}

async function stateFrom(ctx: Context, artifact: ArtifactHead, versionId: string, newest: Newest) {
  const isLive = artifact.activeVersionId === versionId && isInUse(artifact)
  return assessVersion({ kind: artifact.kind, isLive, newest: await ofOnePrompt(ctx, artifact, newest) })
}

export async function versionState(ctx: Context, { id, artifactId }: Version) {
  const [artifact, newest] = await Promise.all([loadArtifact(ctx, artifactId), loadNewest(ctx, id)])
  return stateFrom(ctx, artifact, id, newest)
}

export const activeVersionOf = (ctx: Context, artifact: ArtifactHead) =>
  loadVersion(ctx, artifact.activeVersionId as string)

export async function artifactState(ctx: Context, artifact: ArtifactHead) {
  const versionId = artifact.activeVersionId as string
  return stateFrom(ctx, artifact, versionId, await loadNewest(ctx, versionId))
}
