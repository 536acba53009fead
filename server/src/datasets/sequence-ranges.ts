// Batches of items or runs by their sequence. A range is read by the index, whatever PostgreSQL knows of the table.
import { Prisma } from '../../generated/prisma/client.ts'
import type { Db } from '../platform/database/database.ts'

const { sql, join } = Prisma

export type SequenceRange = Record<'first' | 'last', number>

export const inRange = ({ first, last }: SequenceRange) => sql`sequence BETWEEN ${first} AND ${last}`

/** From the lowest sequence beyond `after` in any source, which is a table and a WHERE clause. Null if there is none. */
export async function findNextRange(db: Db, sources: Prisma.Sql[], after: number, length: number) {
  const firsts = sources.map((rows) => sql`(SELECT min(sequence) FROM ${rows} AND sequence > ${after})`)
  const [{ first }] = await db.$queryRaw<[{ first: number | null }]>`SELECT least(${join(firsts)}) AS first`
  return first === null ? null : { first, last: first + length - 1 }
}
