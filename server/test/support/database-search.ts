// Searches a whole database, so that a table or a column that is added later is searched too.
const COLUMNS = `
  SELECT format('%I.%I', table_schema, table_name) AS "table", array_agg(CASE WHEN data_type = 'bytea'
    THEN format('encode(%I, ''escape'')', column_name) ELSE format('%I::text', column_name) END ORDER BY ordinal_position) AS texts,
    array_agg(column_name::text ORDER BY ordinal_position) AS names
  FROM information_schema.columns JOIN information_schema.tables USING (table_schema, table_name)
  WHERE table_type = 'BASE TABLE' AND table_schema NOT IN ('pg_catalog', 'information_schema') GROUP BY 1 ORDER BY 1`

/** Every `Table.column`, in any schema and of any type, in which some row matches the pattern in any letter case. */
export async function columnsHolding({ pool }, pattern: string): Promise<string[]> {
  const searches = (await pool.query(COLUMNS)).rows.map(({ table, texts, names }) => {
    const short = table.replace(/^public\.|"/g, '')
    const found = texts.map((text, index) => `CASE WHEN ${text} ~* $1 THEN '${short}.${names[index]}' END`)
    return `SELECT unnest(ARRAY[${found}]) AS name FROM ${table}`
  })
  const { rows } = await pool.query(
    `SELECT DISTINCT name FROM (${searches.join(' UNION ALL ')}) found WHERE name IS NOT NULL ORDER BY 1`,
    [pattern],
  )
  return rows.map(({ name }) => name)
}
