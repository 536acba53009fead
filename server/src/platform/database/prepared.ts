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

/** Every column of a table, from Prisma's list of them, such as `Prisma.VersionScalarFieldEnum`. */
export const columnsSql = (fields: Record<string, string>) =>
  Prisma.raw(
    Object.values(fields)
      .map((field) => `"${field}"`)
      .join(', '),
  )
