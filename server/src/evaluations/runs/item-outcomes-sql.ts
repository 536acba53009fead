// A job's runs, counted by item and set beside the dataset's items.
import { Prisma, type EvaluationJob } from '../../../generated/prisma/client.ts'
import { FENCE } from '../../platform/database/planner.ts'
import { isJobActive } from '../jobs/pins.ts'

const { sql, raw } = Prisma

export const OUTCOME_KEYS = ['passed', 'failed', 'errored', 'unscored'] as const

/**
 * A row for each item of the dataset: `sequence`, the `columns` selected from the item, a count for each of
 * `OUTCOME_KEYS`, and `first_failed`, a trial. The counts are null for an item with no run. The join is a full one,
 * which PostgreSQL never runs as a nested loop. It would choose that for a new job.
 */
export function selectItemOutcomes(job: EvaluationJob, columns: Prisma.Sql) {
  // A job that is under way may have added a trial since its row was read.
  const hasTrials = job.trials > 1 || isJobActive(job)
  const aggregate = (name: string, value: string) => (hasTrials ? `${name}(${value})` : value)
  const counts = OUTCOME_KEYS.map((key) => `${aggregate('sum', `(outcome = '${key.toUpperCase()}')::int`)} AS ${key}`)
  const firstFailed = aggregate('min', `CASE outcome WHEN 'FAILED' THEN trial END`)
  return sql`
    SELECT * FROM (
      SELECT sequence, ${raw(`${counts.join()}, ${firstFailed}`)} AS first_failed
      FROM "Run" WHERE "jobId" = ${job.id}::uuid ${raw(hasTrials ? 'GROUP BY sequence' : '')}
    ) r FULL JOIN (
      SELECT sequence, ${columns} FROM "DatasetItem" WHERE "versionId" = ${job.datasetVersionId}::uuid
    ) i USING (sequence) ${FENCE}`
}
