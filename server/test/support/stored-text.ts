import { sql } from './infrastructure.ts'

/** The tables that have a row which matches the pattern. */
export async function tablesHolding(url, pattern) {
  const tables = await sql(url, `SELECT tablename FROM pg_tables WHERE schemaname = 'public'`)
  const searches = tables.map(
    ({ tablename }) => `SELECT '${tablename}' AS name FROM "${tablename}" t WHERE t::text ~ $1`,
  )
  return (await sql(url, `${searches.join(' UNION ')} ORDER BY 1`, [pattern])).map(({ name }) => name)
}
