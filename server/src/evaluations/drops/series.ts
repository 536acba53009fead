// The earlier jobs that a job can be compared with.
import { Prisma, type EvaluationJob } from '../../../generated/prisma/client.ts'
import type { Db } from '../../platform/database/database.ts'
import { prepared } from '../../platform/database/prepared.ts'
import { ANSWERED_AT, GRADED_AT } from '../jobs/answered-at.ts'
import { BASELINE_ERROR_RATE_LIMIT } from '../baselines/baseline-limits.ts'
import { parsePins } from '../jobs/pins.ts'
import { DECIDES_STATE, HAS_ALL_RUNS } from '../jobs/part.ts'

/** Further back than this, too much else has changed for a difference to explain anything. */
const MAX_EARLIER_JOBS = 100

export interface EarlierJob {
  id: string
  /** Of right answers. */
  rate: number
  hasDrop: boolean
  /** The same versions of the dataset and the profile. */
  hasSameYardstick: boolean
  /** In any version, or none as the job has none. */
  hasSamePrompt: boolean
  wasLive: boolean
  /** It was made the baseline of versions that were active already, which accepts its level. */
  isAccepted: boolean
}

/**
 * Complete jobs of the same agent and dataset, newest first, back to the last whose level was accepted. A job of a later
 * version, or one that tried another model, is no ancestor: it would make every run of the live release look like a fall.
 * Nor is one with another prompt altogether, where any has the job's own.
 */
export async function loadEarlierJobs(db: Db, job: EvaluationJob, gradedAt?: string, limit = MAX_EARLIER_JOBS) {
  const { readingRules = null, gradingRules = null } = parsePins(job)
  const wasAnsweredBefore = Prisma.sql`
    WHERE (${ANSWERED_AT}, ${GRADED_AT}) <= ((SELECT ${ANSWERED_AT} FROM "EvaluationJob" j WHERE id = ${job.id}::uuid),
      coalesce(${gradedAt ?? null}::timestamptz, 'infinity'))`
  const all = await db.$queryRaw<EarlierJob[]>(prepared`
    WITH own AS (SELECT id, "artifactId", number FROM "Version"
      WHERE id IN (${job.agentVersionId}::uuid, ${job.promptVersionId}::uuid, ${job.datasetVersionId}::uuid)
    ), family AS (SELECT v.id, v.number > own.number AS "isLater" FROM own, "Version" v WHERE v."artifactId" = own."artifactId")
    SELECT id, coalesce(passed::float8 / nullif(passed + failed, 0), 0) AS rate, summary -> 'drop' IS NOT NULL AS "hasDrop",
      ("datasetVersionId", "profileVersionId")
        IS NOT DISTINCT FROM (${job.datasetVersionId}::uuid, ${job.profileVersionId}::uuid) AS "hasSameYardstick",
      coalesce("promptVersionId" IN (SELECT id FROM family), ${job.promptVersionId === null}) AS "hasSamePrompt",
      (SELECT count(DISTINCT "toVersionId") = num_nonnulls(j."agentVersionId", j."promptVersionId") FROM "PointerMove"
        WHERE "toVersionId" IN (j."agentVersionId", j."promptVersionId")) AS "wasLive",
      (SELECT bool_and("fromVersionId" = "toVersionId") FROM "PointerMove"
        WHERE ("artifactId" = j."agentId" OR "toVersionId" = j."promptVersionId") AND "jobId" = j.id) IS TRUE AS "isAccepted"
    FROM (
      SELECT * FROM "EvaluationJob" j
      WHERE "agentId" = ${job.agentId}::uuid AND id <> ${job.id}::uuid
        AND (${HAS_ALL_RUNS} AND ${DECIDES_STATE} AND errored::float8 / planned < ${BASELINE_ERROR_RATE_LIMIT}::float8) IS TRUE
        AND ("datasetVersionId" IN (SELECT id FROM family)) IS TRUE
        AND ("agentVersionId" IN (SELECT id FROM family WHERE "isLater")
          OR "promptVersionId" IN (SELECT id FROM family WHERE "isLater")) IS NOT TRUE
        AND ("modelOverride" IS NULL OR "modelOverride" = ${parsePins(job).agent.model ?? null}
          OR id IN (SELECT "jobId" FROM "PointerMove" WHERE "artifactId" = ${job.agentId}::uuid))
        AND ((pins ->> 'readingRules')::int, (pins ->> 'gradingRules')::int) IS NOT DISTINCT FROM (${readingRules}::int, ${gradingRules}::int)
      ORDER BY id DESC LIMIT ${Prisma.raw(String(MAX_EARLIER_JOBS))}) j
    ${job.sourceId === null ? Prisma.empty : wasAnsweredBefore}
    ORDER BY "hasSamePrompt" DESC, ${ANSWERED_AT} DESC, ${GRADED_AT} DESC, id DESC LIMIT ${Prisma.raw(String(limit))}`)
  const series = all.some(({ hasSamePrompt }) => hasSamePrompt) ? all.filter(({ hasSamePrompt }) => hasSamePrompt) : all
  const accepted = series.findIndex(({ isAccepted }) => isAccepted)
  return accepted < 0 ? series : series.slice(0, accepted + 1)
}
