// How the grades of the same items moved from job to job.
import type { Db } from '../../platform/database/database.ts'
import { FENCE } from '../../platform/database/planner.ts'
import { answerKeySql } from '../runs/answer-sql.ts'

/** A sample of this size tells how random an agent is, and keeps the cost the same for any dataset. */
const MAX_SAMPLED_ITEMS = 2000

export interface Flips {
  /** Newest first. */
  jobIds: string[]
  /** Answered and graded in two of the jobs or more. */
  items: number
  /** Passed in one job and failed in the next, or the reverse, with another answer. */
  flipped: number
  /** Of those, the ones that failed in the newest job. */
  failing: number
  /** The most that got worse from one job to the next while as many got better. A change moves them all one way. */
  swapped: number
}

/** Each series is of jobs with one trial on one dataset version, newest first. Errors, and answers that are gone, are left out. */
export async function countFlips(db: Db, series: string[][]): Promise<Flips[]> {
  return db.$queryRaw<Flips[]>`
    SELECT ids AS "jobIds", counted.* FROM jsonb_array_elements(${JSON.stringify(series)}::jsonb) WITH ORDINALITY s(ids, position),
    LATERAL (
      WITH steps AS (
        SELECT sequence, age, passed, passed <> lag(passed) OVER item AND answer <> lag(answer) OVER item AS flipped
        FROM jsonb_array_elements_text(ids) WITH ORDINALITY j(id, age), LATERAL (
          SELECT sequence, outcome = 'PASSED' AS passed, hashtextextended(${answerKeySql()}, 0) AS answer FROM "Run"
          WHERE "jobId" = j.id::uuid AND sequence <= ${MAX_SAMPLED_ITEMS}::int AND outcome IN ('PASSED', 'FAILED')
            AND (SELECT coalesce("erasedAt", "expiredAt") IS NULL FROM "EvaluationJob" WHERE id = j.id::uuid) ${FENCE}) r
        WINDOW item AS (PARTITION BY sequence ORDER BY age DESC)
      ), items AS (
        SELECT bool_or(flipped) AS flipped, bool_or(age = 1 AND NOT passed) AS fails FROM steps GROUP BY sequence HAVING count(*) > 1
      )
      SELECT count(*)::int AS items, count(*) FILTER (WHERE flipped)::int AS flipped,
        count(*) FILTER (WHERE flipped AND fails)::int AS failing,
        coalesce((SELECT least(count(*) FILTER (WHERE passed), count(*) FILTER (WHERE NOT passed)) AS pairs
          FROM steps WHERE flipped GROUP BY age ORDER BY pairs DESC LIMIT 1), 0)::int AS swapped
      FROM items
    ) counted ORDER BY position`
}
