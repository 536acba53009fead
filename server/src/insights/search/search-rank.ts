// How well a row matches a text. PostgreSQL folds the case of both sides, so that they are folded alike.
import { escapeLike } from '@broks-forge/sdk/text'
import { Prisma } from '../../../generated/prisma/client.ts'

const regexLiteral = (text: string) => text.replace(/[\\^$.*+?()[\]{}|]/g, '\\$&')

/**
 * An expression from 0, the best match, to 5, or null for no match. `rest` is whatever else describes the row, and is
 * computed only where the name is not enough.
 */
export function searchRankSql(words: string[], name: Prisma.Sql, rest: Prisma.Sql) {
  if (words.length === 0) return Prisma.sql`0`
  const phrase = words.join(' ')
  const patterns = Prisma.join(words.map((word) => Prisma.sql`lower(${`%${escapeLike(word)}%`})`))
  return Prisma.sql`CASE
    WHEN lower(${name}) LIKE ALL (ARRAY[${patterns}]) THEN CASE strpos(lower(${name}), lower(${phrase}))
      WHEN 0 THEN 4
      WHEN 1 THEN CASE WHEN lower(${name}) = lower(${phrase}) THEN 0 ELSE 1 END
      ELSE CASE WHEN lower(${name}) ~ lower(${`[^[:alnum:]]${regexLiteral(phrase)}`}) THEN 2 ELSE 3 END END
    WHEN lower(concat_ws(' ', ${name}, ${rest})) LIKE ALL (ARRAY[${patterns}]) THEN 5 END`
}

/** The part of a job's UUID that the text could be. Shorter ones would match many jobs by chance. */
export const parseJobIdFragment = (words: string[]) =>
  /^(?:evaluation:)?([0-9a-f-]{6,36})$/.exec(words.join(' ').toLowerCase())?.[1]
