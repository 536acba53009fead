// How erased and expired texts show. The `erasure` folder removes them.
import { Prisma } from '../../generated/prisma/client.ts'

/** Stored where a text was, so that nothing shows a removed text as an empty one. */
export const ERASED = '[erased]'
export const EXPIRED = '[expired]'

export interface Erasable {
  erasedAt: Date | null
  expiredAt?: Date | null
}

export type TextLoss = 'were erased' | 'have expired'

/** What became of its texts, to follow "its texts". Null if it has them. */
export const describeTextLoss = ({ erasedAt, expiredAt }: Erasable): TextLoss | null =>
  erasedAt ? 'were erased' : expiredAt ? 'have expired' : null

/** SQL for `mark` in place of a text, and null where there was none. */
export const replaceTextSql = (column: string, mark = ERASED) =>
  Prisma.sql`CASE WHEN ${Prisma.raw(`"${column}"`)} IS NOT NULL THEN ${mark}::text END`
