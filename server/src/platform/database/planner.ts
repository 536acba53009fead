// Ways to steer PostgreSQL's planner. Use one only where a measurement shows that it pays, with statistics or without.
import { Prisma } from '../../../generated/prisma/client.ts'

/**
 * An optimization fence: a subquery that ends in it is planned alone, and not merged into the query around it. Its
 * columns are then computed once a row, not once for each use. A LATERAL one stays an index lookup for each outer row,
 * where the planner, lacking statistics, might scan the whole table.
 */
export const FENCE = Prisma.raw('OFFSET 0')

/**
 * A constant to add to the GROUP BY of many rows. Its type has no order, so the groups are hashed. PostgreSQL takes a
 * new job for one row, and would sort its runs on disk.
 */
export const HASH_GROUPS = Prisma.raw(`'0'::xid`)

/**
 * A query of rows in the order of a column that their index has. A full join of two such queries is then a merge, where
 * the planner would hash one of them in batches on disk. It ends in a WHERE clause.
 */
export const inIndexOrder = (query: Prisma.Sql, column: string) =>
  Prisma.sql`SELECT * FROM (${query} ORDER BY ${Prisma.raw(column)}) ordered WHERE true`
