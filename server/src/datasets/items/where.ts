// SQL that picks a version's items by the values of their columns.
import { badInput } from '@broks-forge/sdk/errors'
import { formatQuotedList } from '@broks-forge/sdk/format'
import type { Where, WhereValue } from '@broks-forge/sdk/schema/where'
import { Prisma } from '../../../generated/prisma/client.ts'
import { columnNames, findVariableSource, type ColumnNames, type VariableSource } from './item.ts'
import { COLUMNS_JSON, textAsJsonSql } from './items.ts'

export const BLANKS = ' \t\r\n\u00a0'

/** Short enough that `numeric` takes it. */
const NUMBER = String.raw`-?(?:0|[1-9][0-9]{0,99})(?:\.[0-9]{1,100})?(?:[eE][+-]?[0-9]{1,3})?`
const ONLY_NUMBER = `^${NUMBER}$`
const STRING = String.raw`"(?:[^"\\\u0001-\u001f]|\\["\\/bfnrt]|\\u(?!0000|[dD][89a-fA-F])[0-9a-fA-F]{4})*"`
const ENTRY = String.raw`[ \t\r\n]*(?:${STRING}|${NUMBER}|true|false)[ \t\r\n]*`
/** A CSV cell can hold a list only as JSON text. */
const LIST_AS_TEXT = String.raw`^\[(?:${ENTRY}(?:,${ENTRY})*)?\]$`

/** `place` is where the name was written, such as `gate.sliceFloors[0].where`. */
export function requireColumn(dataset: ColumnNames, name: string, place: string) {
  const source = findVariableSource(name, dataset)
  if (source) return source
  throw badInput(
    `${place} names the column "${name}", but the dataset's columns are ${formatQuotedList(columnNames(dataset))}.`,
    place,
  )
}

/** The `json` that a "DatasetItem" row has in a column. */
export function cellSql(source: VariableSource) {
  if (source.from === 'column') return Prisma.sql`${COLUMNS_JSON} #> ${[source.name, ...(source.path ?? [])]}::text[]`
  const text = Prisma.raw(source.from)
  return Prisma.sql`CASE WHEN ${Prisma.raw(`"${source.from}IsJson"`)} THEN ${textAsJsonSql(text)} ELSE to_json(${text}) END
    #> ${source.path ?? []}::text[]`
}

/**
 * A query of the values in a `cellSql`: one, or each entry of a list. `value` is its text without
 * the space around it, and '' for a blank, a missing value or an empty list. `is_number` is false for a number in quotes.
 */
export const cellValuesSql = (cell: Prisma.Sql) => Prisma.sql`
  SELECT btrim(coalesce(coalesce(entry, cell) #>> '{}', ''), CASE WHEN entry IS NULL AND list IS NOT NULL THEN '[] ' ELSE ${BLANKS} END) AS value,
    json_typeof(coalesce(entry, cell)) = 'number' AS is_number
  FROM unnest(ARRAY[${cell}]) cell,
    unnest(ARRAY[CASE WHEN json_typeof(cell) = 'array' THEN cell
      WHEN left(cell::text, 2) = '"[' AND cell #>> '{}' ~ ${LIST_AS_TEXT} THEN (cell #>> '{}')::json END]) list
    LEFT JOIN json_array_elements(list) entry ON true`

/** Text is compared as it is written, so 007 is not 7. Numbers are compared by value if either side is one, so 1.0 is 1. */
function matchesValuesSql(cell: Prisma.Sql, values: WhereValue[]) {
  const texts = values.map((value) => String(value ?? '').trim())
  const booleans = texts.map((text) => text.toLowerCase()).filter((text) => text === 'true' || text === 'false')
  const numerals = texts.filter((text) => new RegExp(ONLY_NUMBER).test(text))
  const numbers = values.filter((value) => typeof value === 'number').map(String)
  return Prisma.sql`EXISTS (SELECT FROM (${cellValuesSql(cell)}) cells
    WHERE value = ANY (${texts}::text[]) OR lower(value) = ANY (${booleans}::text[])
      OR CASE WHEN ${numerals.length > 0} AND value ~ ${ONLY_NUMBER} THEN value::numeric = ANY (
        (CASE WHEN is_number THEN ${numerals}::text[] ELSE ${numbers}::text[] END)::numeric[]) END)`
}

/** A condition on a "DatasetItem" row, or on any row whose cells `toCell` gives. It refuses a column that the dataset lacks. */
export const matchesWhereSql = (dataset: ColumnNames, where: Where, place: string, toCell = cellSql) =>
  Prisma.join(
    Object.entries(where).map(([name, values]) =>
      matchesValuesSql(toCell(requireColumn(dataset, name, place)), [values].flat()),
    ),
    ' AND ',
    '(',
    ')',
  )
