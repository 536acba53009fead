// SQL that matches the items of one dataset version to those of another.
import { Prisma } from '../../../generated/prisma/client.ts'

/** Three hashes of an item: of its `id` column or else its input, of its other columns and of its expected value. */
const identityHashesSql = (hash: (text: string) => string) =>
  `${hash(`coalesce('id ' || key, 'input ' || input, 'columns ' || columns, '')`)} AS identity,
  coalesce(${hash('columns')}, ${hash(`''`)}) AS rest, coalesce(${hash(`'is ' || expected`)}, ${hash(`''`)}) AS answer`

/** Exported jobs hold these, so they must never change. */
export const IDENTITY_HASHES = identityHashesSql((text) => `md5(${text})::uuid`)

/** Much faster to make and to sort, but PostgreSQL's own and 64 bits long, so they never leave a statement. */
const TRANSIENT_IDENTITY_HASHES = identityHashesSql((text) => `hashtextextended(${text}, 0)`)

/** A hash of an item's `input`, which never leaves a statement. */
export const INPUT_HASH = Prisma.sql`hashtextextended(coalesce(input, ''), 0) AS question`

export const itemIdentitiesSql = (versionId: string, hashes = IDENTITY_HASHES) =>
  Prisma.sql`SELECT sequence, ${Prisma.raw(hashes)}, ${INPUT_HASH} FROM "DatasetItem" WHERE "versionId" = ${versionId}::uuid`

/**
 * Takes two queries like `itemIdentitiesSql`. Gives one with the columns `before` and `after`, the sequences of one item in
 * the two versions, null where a version lacks it; and `agrees`, `same_input` and `same_columns`, whether its expected
 * value, its input and its other columns are the same text in both. An item is known by its `id` column, else by its
 * input. Items that share that are paired first where all else agrees, and the rest in their order.
 */
export const pairItemsSql = (before: Prisma.Sql, after: Prisma.Sql) => Prisma.sql`
  WITH sides AS (
    SELECT *, row_number() OVER (PARTITION BY identity, rest, answer, question, later ORDER BY sequence) AS nth
    FROM (SELECT false AS later, * FROM (${before}) b UNION ALL SELECT true, * FROM (${after}) a) s
  ), alike AS (
    SELECT identity, rest, answer, question,
      min(sequence) FILTER (WHERE NOT later) AS before, min(sequence) FILTER (WHERE later) AS after
    FROM sides GROUP BY identity, rest, answer, question, nth
  ), leftover AS (
    SELECT *, row_number() OVER (PARTITION BY identity, before IS NULL ORDER BY before, after) AS nth
    FROM alike WHERE before IS NULL OR after IS NULL
  )
  SELECT before, after, true AS agrees, true AS same_input, true AS same_columns
  FROM alike WHERE before IS NOT NULL AND after IS NOT NULL
  UNION ALL
  SELECT min(before), min(after), min(answer::text) = max(answer::text),
    min(question) = max(question), min(rest::text) = max(rest::text)
  FROM leftover GROUP BY identity, nth`

/** `pairItemsSql` of two stored versions. */
export const pairVersionsSql = (beforeId: string, afterId: string) =>
  pairItemsSql(
    itemIdentitiesSql(beforeId, TRANSIENT_IDENTITY_HASHES),
    itemIdentitiesSql(afterId, TRANSIENT_IDENTITY_HASHES),
  )
