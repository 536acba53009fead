/** Where a suite's cases keep what promptfoo's code reads from its `context`. */
export interface ColumnNames {
  /** Each variable's column. */
  vars: Record<string, string>
  description?: string | undefined
  metadata?: string | undefined
  assert?: string | undefined
  /** Lists the variables that are null, as an item has no such cell. */
  nulls?: string | undefined
}

export function readContext(names: ColumnNames, columns: Record<string, unknown>) {
  const read = (column: string | undefined) => (column && Object.hasOwn(columns, column) ? columns[column] : undefined)
  const entries = Object.entries(names.vars).map(([name, column]) => [name, read(column)] as const)
  const nulls = ((read(names.nulls) ?? []) as string[]).map((name) => [name, null] as const)
  const vars = Object.fromEntries([...entries.filter(([, value]) => value !== undefined), ...nulls])
  const assert = read(names.assert)
  return {
    vars,
    test: {
      vars,
      description: read(names.description),
      metadata: read(names.metadata) ?? {},
      ...(assert !== undefined && { assert }),
    },
  }
}
