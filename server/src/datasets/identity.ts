// Which item of one dataset version is which item of another.
import { Prisma } from '../../generated/prisma/client.ts'

const identified = (versionId: string) => Prisma.sql`
  SELECT sequence, md5(coalesce('id ' || key, 'input ' || input, 'columns ' || columns, ''))::uuid AS identity,
    md5(coalesce(columns, ''))::uuid AS rest
  FROM "DatasetItem" WHERE "versionId" = ${versionId}::uuid`

/**
 * A query with the columns `before` and `after`: the sequences of one item in the two versions, null where a version
 * lacks it. An item is known by its `id` column, else by its input. Items that share that are paired first where
 * their other columns agree, and the rest in their order.
 */
export const pairedItems = (beforeId: string, afterId: string) => Prisma.sql`
  WITH sides AS (
    SELECT *, row_number() OVER (PARTITION BY identity, rest, later ORDER BY sequence) AS nth
    FROM (SELECT false AS later, * FROM (${identified(beforeId)}) b UNION ALL SELECT true, * FROM (${identified(afterId)}) a) s
  ), alike AS (
    SELECT identity, min(sequence) FILTER (WHERE NOT later) AS before, min(sequence) FILTER (WHERE later) AS after
    FROM sides GROUP BY identity, rest, nth
  ), leftover AS (
    SELECT *, row_number() OVER (PARTITION BY identity, before IS NULL ORDER BY before, after) AS nth
    FROM alike WHERE before IS NULL OR after IS NULL
  )
  SELECT before, after FROM alike WHERE before IS NOT NULL AND after IS NOT NULL
  UNION ALL
  SELECT min(before), min(after) FROM leftover GROUP BY identity, nth`
