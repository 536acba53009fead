import { Prisma } from '../../../generated/prisma/client.ts'

const { sql, raw } = Prisma

/** The space that some rows take. `fixed` stands for a row's header, its numbers and its entry in the index. */
export function sumBytesSql(table: string, fixed: number, columns: string[], rows: Prisma.Sql) {
  const sizes = columns.map((column) => `coalesce(pg_column_size("${column}"), 0)`).join(' + ')
  return sql`(SELECT coalesce(sum(${raw(`${fixed}::int8 + ${sizes}`)}), 0)::float8 FROM ${raw(`"${table}"`)} WHERE ${rows})`
}
