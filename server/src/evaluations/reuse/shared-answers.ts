// An answer that one side of a comparison reused from the other agrees with itself, which shows nothing.
import { Prisma } from '../../../generated/prisma/client.ts'
import { FENCE } from '../../platform/database/planner.ts'
import type { Side } from '../pairing/sides.ts'

const { sql } = Prisma

/** The jobs that made the calls of a side's runs, but for those that it reused. A file does not tell those apart. */
const listCallersSql = ({ jobs, exportedFrom }: Side) => sql`ARRAY(
  WITH RECURSIVE line AS (
    SELECT unnest(${exportedFrom ? [exportedFrom] : jobs.map(({ id }) => id)}::uuid[]) AS id
    UNION SELECT "sourceId" FROM line JOIN "EvaluationJob" USING (id)
    WHERE "sourceId" IS NOT NULL AND (derivation <> 'REUSE' OR ${exportedFrom !== undefined})
  ) SELECT left(id::text, 28) FROM line)`

/** A run's UUID starts as its job's does. */
const withoutCopiesOf = (side: Side, other: Side): Side =>
  side.hasReusedAnswers
    ? {
        ...side,
        runs: sql`${side.runs} AND (left("reusedFrom"::text, 28) = ANY (${listCallersSql(other)})) IS NOT TRUE`,
      }
    : side

/** Where both reused one answer of a third job. The full join keeps PostgreSQL from choosing a nested loop. */
const withoutTwinsIn = (side: Side, other: Side): Side => ({
  ...side,
  runs: sql`SELECT * FROM (
    SELECT * FROM (${side.runs}) own FULL JOIN (
      SELECT "reusedFrom" AS twin FROM (${other.runs}) r WHERE "reusedFrom" IS NOT NULL) twins ON twin = "reusedFrom" ${FENCE}
  ) joined WHERE twin IS NULL`,
})

/** The two sides, with each answer that they share taken off one of them. Null if they can share none. */
export function separateSharedAnswers(before: Side, after: Side) {
  if (!before.hasReusedAnswers && !after.hasReusedAnswers) return null
  const later = withoutCopiesOf(after, before)
  return {
    before: withoutCopiesOf(before, after),
    after: before.hasReusedAnswers && after.hasReusedAnswers ? withoutTwinsIn(later, before) : later,
  }
}
