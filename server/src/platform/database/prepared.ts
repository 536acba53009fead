// Statements that a connection parses once, and that PostgreSQL may stop planning anew after five runs.
import { Prisma } from '../../../generated/prisma/client.ts'
import { sha256 } from '../fingerprint.ts'
import { memoize } from '../memoize.ts'

const MARK = '/* prepared */'

/**
 * `Prisma.sql` for a statement that runs often, has few texts, and has one good plan whatever its parameters are. It must
 * name the columns that it returns, since PostgreSQL refuses a prepared statement whose columns a migration has changed.
 */
export const prepared = (...statement: Parameters<typeof Prisma.sql>) =>
  Prisma.sql`${Prisma.raw(MARK)} ${Prisma.sql(...statement)}`

const toName = memoize((text) => sha256(text).slice(0, 32))

/** Empty for a statement that is not to be prepared. */
export const nameStatement = ({ sql }: { sql: string }) => (sql.startsWith(MARK) ? toName(sql) : '')

type Fields = Record<string, string>

/** Every column of a table, from Prisma's list of them, such as `Prisma.VersionScalarFieldEnum`. */
export const columnsSql = (fields: Fields, alias: string) =>
  Prisma.raw(
    Object.values(fields)
      .map((field) => `${alias}."${field}"`)
      .join(', '),
  )

/** `columnsSql` for a second table of a statement. `nestJoined` reads them. */
export const joinedColumnsSql = (fields: Fields, alias: string) =>
  Prisma.raw(
    Object.values(fields)
      .map((field) => `${alias}."${field}" AS "${alias}.${field}"`)
      .join(', '),
  )

/** Moves the columns of `joinedColumnsSql` into an object under `alias`, as Prisma's `include` does with a second statement. */
export function nestJoined<Row>(flat: object, alias: string) {
  const [row, joined]: [Record<string, unknown>, Record<string, unknown>] = [{}, {}]
  for (const [name, value] of Object.entries(flat)) {
    if (name.startsWith(`${alias}.`)) joined[name.slice(alias.length + 1)] = value
    else row[name] = value
  }
  return { ...row, [alias]: joined } as Row
}
