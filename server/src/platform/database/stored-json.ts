// Reads a Json column as its type. A stored schema gives structure alone, with no limit, default or transform, because
// it must accept what every earlier Forge wrote. A key that is added to one later is optional.
import { ForgeError } from '@broks-forge/sdk/errors'
import { safeValidate } from '@broks-forge/sdk/schema/validation'
import * as z from 'zod'
import { toDotPath } from 'zod/v4/core'

/** Compiling a schema takes as long as some hundreds of checks, and a short command makes only a few. */
const USES_BEFORE_COMPILING = 200

/**
 * Makes the function that reads `column` of a row. It checks each object once, and returns that very object, since
 * fingerprints and comparisons depend on every key, known or not.
 */
export function createJsonParser<Column extends string, Value>(
  table: string,
  column: Column,
  schema: z.ZodType<Value, Value>,
) {
  const checked = new WeakSet<object>()
  let fastest = schema
  let uses = 0
  return (row: { id?: string } & Record<Column, unknown>): Value => {
    const value = row[column]
    if (checked.has(value as object)) return value as Value
    if (++uses === USES_BEFORE_COMPILING) fastest = z.compile(schema)
    if (!z.validate(fastest, value)) {
      const { path = [], message } = safeValidate(schema, value).error?.issues[0] ?? {}
      const field = toDotPath([column, ...path])
      throw new ForgeError('CONFLICT', `The stored ${table} ${row.id} is damaged: ${field} ${message}.`)
    }
    if (typeof value === 'object' && value !== null) checked.add(value)
    return value
  }
}

/** One of the keys of a table of constants. */
export const keySchema = <Key extends string>(table: Record<Key, unknown>) => z.enum(Object.keys(table) as Key[])
