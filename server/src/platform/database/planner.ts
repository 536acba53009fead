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
 * A `FENCE` for runs that are joined with others by `sequence`. Their index gives that order for nothing, and the join
 * becomes a merge where it would be a hash of every row.
 */
export const FENCE_BY_SEQUENCE = Prisma.raw('ORDER BY sequence OFFSET 0')
