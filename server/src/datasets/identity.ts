// Which item of one dataset version is which item of another.
import { Prisma } from '../../generated/prisma/client.ts'

/**
 * Three hashes of a `DatasetItem`: of what it is known by, of its other columns and of its expected value. Exported
 * jobs hold them, so they must never change.
 */
export const IDENTITY = `md5(coalesce('id ' || key, 'input ' || input, 'columns ' || columns, ''))::uuid AS identity,
  md5(coalesce(columns, ''))::uuid AS rest, md5(coalesce('is ' || expected, ''))::uuid AS answer`

export const identified = (versionId: string) =>
  Prisma.sql`SELECT sequence, ${Prisma.raw(IDENTITY)} FROM "DatasetItem" WHERE "versionId" = ${versionId}::uuid`

/**
 * Takes two queries like `identified`. Gives one with the columns `before` and `after`, the sequences of one item in
 * the two versions, null where a version lacks it; and `agrees`, whether its expected value is the same in both. An
 * item is known by its `id` column, else by its input. Items that share that are paired first where all else agrees,
 * and the rest in their order.
 */
export const pairedItems = (before: Prisma.Sql, after: Prisma.Sql) => Prisma.sql`
  WITH sides AS (
    SELECT *, row_number() OVER (PARTITION BY identity, rest, answer, later ORDER BY sequence) AS nth
    FROM (SELECT false AS later, * FROM (${before}) b UNION ALL SELECT true, * FROM (${after}) a) s
  ), alike AS (
    SELECT identity, answer, min(sequence) FILTER (WHERE NOT later) AS before, min(sequence) FILTER (WHERE later) AS after
    FROM sides GROUP BY identity, rest, answer, nth
  ), leftover AS (
    SELECT *, row_number() OVER (PARTITION BY identity, before IS NULL ORDER BY before, after) AS nth
    FROM alike WHERE before IS NULL OR after IS NULL
  )
  SELECT before, after, true AS agrees FROM alike WHERE before IS NOT NULL AND after IS NOT NULL
  UNION ALL
  SELECT min(before), min(after), min(answer::text) = max(answer::text) FROM leftover GROUP BY identity, nth`
