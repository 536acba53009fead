// Follows a job back to those whose answers it holds.
import type { EvaluationJob } from '../../../generated/prisma/client.ts'
import type { Db } from '../../platform/database/database.ts'
import { defineLoader } from '../../platform/graphql/loaders.ts'
import { isCopiedSql } from '../runs/retried-runs.ts'

/** Its runs are copies of its source's, each in the same place. */
export const copiesInPlace = ({ derivation }: Pick<EvaluationJob, 'derivation'>) =>
  derivation === 'RESCORE' || derivation === 'RETRY_ERRORS'

/** The job, and then those that it was retried or re-scored from. */
export async function loadLineage(db: Db, job: EvaluationJob) {
  const lineage = [job]
  for (let last = job; last.sourceId && copiesInPlace(last); lineage.push(last))
    last = await db.evaluationJob.findUniqueOrThrow({ where: { id: last.sourceId } })
  return lineage
}

/** The job whose pins and secrets say what was sent. A re-score has those of its grading. */
export const loadCaller = async (db: Db, job: EvaluationJob) =>
  (await loadLineage(db, job)).find(({ derivation }) => derivation !== 'RESCORE') ?? job

/** For the run `r` of the first job of a lineage: the index of the job that made its call. */
export function callerIndexSql(lineage: EvaluationJob[]) {
  const retried = lineage.flatMap(({ derivation, sourceId }, index) =>
    derivation === 'RETRY_ERRORS'
      ? `WHEN NOT (SELECT ${isCopiedSql.sql} FROM "Run"
          WHERE "jobId" = '${sourceId}' AND sequence = r.sequence AND trial = r.trial) THEN ${index}`
      : [],
  )
  const last = String(lineage.length - 1)
  return retried.length > 0 ? `CASE ${retried.join(' ')} ELSE ${last} END` : last
}

/** A job's source, that job's source, and so on. */
export const loadSourceIds = defineLoader(async ({ db }, jobIds: readonly string[]) => {
  const rows = await db.$queryRaw<{ ids: string[] }[]>`
    SELECT ARRAY(
      WITH RECURSIVE line AS (
        SELECT "sourceId" AS id FROM "EvaluationJob" WHERE id = wanted.id
        UNION SELECT "sourceId" FROM line JOIN "EvaluationJob" USING (id))
      SELECT id::text FROM line WHERE id IS NOT NULL) AS ids
    FROM unnest(${jobIds}::uuid[]) WITH ORDINALITY wanted(id, place) ORDER BY place`
  return rows.map(({ ids }) => ids)
})
