// What `baseline: active` stands for. It moves only with a promotion, so no later run of a bad build can replace it.
import type { Profile } from '@broks-forge/sdk/schema/metric'
import type { EvaluationJob, PointerMove, Version } from '../../../generated/prisma/client.ts'
import type { Db } from '../../platform/database/database.ts'
import { BASELINE_ERROR_RATE_LIMIT } from './baseline-limits.ts'
import { findGradingMismatch } from '../pairing/grading-match.ts'
import { haveItemsInCommon } from '../pairing/pairing.ts'
import { parsePins } from '../jobs/pins.ts'
import { toSideItems, type SideItems } from '../pairing/sides.ts'
import { HAS_ALL_RUNS } from '../jobs/part.ts'
import { GRADED_AT, MEASURED_AT } from '../jobs/answered-at.ts'

export interface BaselineCriteria {
  profile: Profile
  items: SideItems
  agentId: string
  promptId: string | undefined
  datasetId: string
  modelOverride: string | undefined
}

type ActiveBaseline = EvaluationJob & { promotedAt: Date }

/** The move that made an artifact's active version so. */
const loadLastPointerMove = (db: Db, artifactId: string) =>
  db.pointerMove.findFirstOrThrow({
    where: { artifactId, kind: { in: ['PROMOTION', 'ROLLBACK'] } },
    orderBy: { number: 'desc' },
  })

/** A rollback that names no job goes back to the baseline that the version had. */
async function findNamedJob(db: Db, { kind, jobId, toVersionId }: PointerMove) {
  if (jobId || kind !== 'ROLLBACK') return jobId
  return (await db.pointerMove.findFirst({ where: { toVersionId, jobId: { not: null } }, orderBy: { number: 'desc' } }))
    ?.jobId
}

/**
 * The job named at the promotion, else the last before it, else the first after it. Of those before it, one on the
 * candidate's dataset comes first, so that a quick run on a few of its items does not stand in for a whole one.
 */
export async function findActiveBaseline(db: Db, candidate: BaselineCriteria): Promise<ActiveBaseline | null> {
  const agent = await loadLastPointerMove(db, candidate.agentId)
  const prompt = candidate.promptId ? await loadLastPointerMove(db, candidate.promptId) : null
  const moves = [agent, prompt ?? []].flat().sort((a, b) => b.createdAt.getTime() - a.createdAt.getTime())
  const promotedAt = (moves[0] ?? agent).createdAt
  const named = (await Promise.all(moves.map((move) => findNamedJob(db, move)))).flatMap((id) => id ?? [])
  // Jobs that differ only in when they ran are equally comparable, so only the best of each kind is looked at.
  const ranked = await db.$queryRaw<{ id: string }[]>`
    WITH jobs AS (
      SELECT j.id, j."datasetVersionId", j.pins -> 'profile' AS profile, row_number() OVER (ORDER BY
        array_position(${named}::uuid[], j.id), NOT is_earlier, is_earlier AND d."artifactId" <> ${candidate.datasetId}::uuid,
        CASE WHEN is_earlier THEN ${MEASURED_AT} END DESC, CASE WHEN is_earlier THEN ${GRADED_AT} END DESC,
        CASE WHEN is_earlier THEN j."completedAt" END DESC, j."completedAt", j.id) AS rank
      FROM "EvaluationJob" j JOIN "Version" d ON d.id = j."datasetVersionId",
        LATERAL (SELECT j."completedAt" <= ${promotedAt}::timestamptz AS is_earlier) t
      WHERE (j."agentVersionId" = ${agent.toVersionId}::uuid OR j.id = ANY (ARRAY(
          SELECT "jobId" FROM "PointerMove" WHERE "toVersionId" = ${agent.toVersionId}::uuid)))
        AND j."promptVersionId" IS NOT DISTINCT FROM ${prompt?.toVersionId ?? null}::uuid
        AND ${HAS_ALL_RUNS} AND j.errored::float8 / j.planned < ${BASELINE_ERROR_RATE_LIMIT}::float8
        AND (j."topsUpId" IS NULL OR j.id = ANY (${named}::uuid[]))
        AND (j."modelOverride" IS NULL OR j."modelOverride" = ${candidate.modelOverride ?? null} OR j.id = ANY (${named}::uuid[])
          OR j."agentVersionId" <> ${agent.toVersionId}::uuid)
    )
    SELECT id FROM (SELECT DISTINCT ON ("datasetVersionId", profile) id, rank FROM jobs ORDER BY "datasetVersionId", profile, rank) best
    ORDER BY rank`
  const jobs = await db.evaluationJob.findMany({
    where: { id: { in: ranked.map(({ id }) => id) } },
    include: { datasetVersion: true },
  })
  for (const { id } of ranked) {
    const job = jobs.find((found) => found.id === id) as EvaluationJob & { datasetVersion: Version }
    if (findGradingMismatch(parsePins(job).profile, candidate.profile)) continue
    if (await haveItemsInCommon(db, toSideItems(job.datasetVersion), candidate.items)) return { ...job, promotedAt }
  }
  return null
}
