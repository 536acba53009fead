// Whether an item that two sides share was edited in its input, its turns, goal or checks, or in a column that both read.
import { Prisma } from '../../../generated/prisma/client.ts'
import { textAsJsonSql } from '../../datasets/items/items.ts'
import { listColumnsBothRead, listRoleColumns } from './columns-read.ts'
import type { Side } from './sides.ts'

const { sql, join, raw } = Prisma

export type ReadItems = Pick<Side, 'contents' | 'reader' | 'lacksColumns'>

/** A file may have been reformatted, so JSON is compared by its value, unless it has a number too large for that. */
const jsonDiffersSql = (was: Prisma.Sql, is: Prisma.Sql) => sql`
  CASE WHEN (${was})::text IS NOT DISTINCT FROM (${is})::text THEN false
    WHEN concat(${was}, ${is}) ~ '[0-9][eE][-+]?[0-9]{4,}([]},[:space:]]|$)' THEN true
    ELSE (${was})::jsonb IS DISTINCT FROM (${is})::jsonb END`

/** What the user says in a cell of turns, without their checks. */
const listMessagesSql = (turns: Prisma.Sql) =>
  sql`(SELECT json_agg(turn -> 'user') FROM json_array_elements(${turns}) turn)`

/** A condition on a row `p` of `pairedItems`. It reads the two items only where their hashes differ. */
export function isEditedSql(before: ReadItems, after: ReadItems, { withChecks = true } = {}) {
  const inBoth = (differs: Prisma.Sql) => sql`(SELECT ${differs}
    FROM (SELECT * FROM (${before.contents}) i WHERE sequence = p.before LIMIT 1) was,
      (SELECT * FROM (${after.contents}) i WHERE sequence = p.after LIMIT 1) edited)`
  const parsed = (column: string) => textAsJsonSql(raw(column))
  const inInput = sql`NOT p.same_input AND ${inBoth(sql`CASE WHEN was."inputIsJson" AND edited."inputIsJson"
    THEN ${jsonDiffersSql(parsed('was.input'), parsed('edited.input'))} ELSE true END`)}`
  const columns = listColumnsBothRead(before.reader(), after.reader()).map((names) =>
    jsonDiffersSql(
      sql`${parsed('was.columns')} -> ${names.before}::text`,
      sql`${parsed('edited.columns')} -> ${names.after}::text`,
    ),
  )
  const roles = listRoleColumns(before.reader(), after.reader()).filter(({ role }) => withChecks || role !== 'checks')
  for (const { role, ...names } of roles) {
    const read = (cell: Prisma.Sql) => (withChecks || role !== 'turns' ? cell : listMessagesSql(cell))
    const [was, is] = [
      sql`${parsed('was.columns')} -> ${names.before}::text`,
      sql`${parsed('edited.columns')} -> ${names.after}::text`,
    ]
    columns.push(jsonDiffersSql(read(was), read(is)))
  }
  if (columns.length === 0) return inInput
  const inColumns = before.lacksColumns ? sql`true` : inBoth(join(columns, ' OR '))
  // The same columns mean something else once an option points at one of them.
  const mayDiffer = roles.some((names) => names.before !== names.after) ? sql`true` : sql`NOT p.same_columns`
  return sql`(${inInput} OR ${mayDiffer} AND ${inColumns})`
}
