// Follows a retry or a re-score back to the job that made its calls. A reused run names its call itself.
import type { EvaluationJob } from '../../../generated/prisma/client.ts'
import type { Db } from '../../platform/database/database.ts'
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
