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

/** These two are of a `value`, and null where it is no number, or neither `true` nor `false`. */
const AS_NUMBER = Prisma.sql`CASE WHEN value ~ ${ONLY_NUMBER} THEN value::numeric END`
const AS_BOOLEAN = Prisma.sql`CASE WHEN lower(value) IN ('true', 'false') THEN lower(value) END`

const toText = (value: WhereValue) => String(value ?? '').trim()

const listNumbers = (values: WhereValue[]) => values.filter((value) => typeof value === 'number').map(String)

/**
 * A condition on a row of `cellValuesSql`. Text is compared as it is written, so 007 is not 7. Numbers are compared by
 * value if either side is one, so 1.0 is 1.
 */
function isAnyOfSql(values: WhereValue[]) {
  const texts = values.map(toText)
  const booleans = texts.map((text) => text.toLowerCase()).filter((text) => text === 'true' || text === 'false')
  const numerals = texts.filter((text) => new RegExp(ONLY_NUMBER).test(text))
  return Prisma.sql`value = ANY (${texts}::text[]) OR lower(value) = ANY (${booleans}::text[])
    OR CASE WHEN ${numerals.length > 0} AND value ~ ${ONLY_NUMBER} THEN value::numeric = ANY (
      (CASE WHEN is_number THEN ${numerals}::text[] ELSE ${listNumbers(values)}::text[] END)::numeric[]) END`
}

const matchesValuesSql = (cell: Prisma.Sql, values: WhereValue[]) =>
  Prisma.sql`EXISTS (SELECT FROM (${cellValuesSql(cell)}) cells WHERE ${isAnyOfSql(values)})`

/** The `index` of the first of `values` that matches none of `present`, which are rows of `cellValuesSql`. */
export const selectFirstUnmatched = (present: Prisma.Sql, values: WhereValue[]) => Prisma.sql`
  WITH found AS MATERIALIZED (
    SELECT DISTINCT coalesce(${AS_BOOLEAN}, value) AS text, ${AS_NUMBER} AS number, is_number
    FROM (${present}) present WHERE ${isAnyOfSql(values)}
  ), wanted AS MATERIALIZED (
    SELECT coalesce(${AS_BOOLEAN}, value) AS text, ${AS_NUMBER} AS number, is_number, place
    FROM unnest(${values.map(toText)}::text[], ${values.map((value) => typeof value === 'number')}::boolean[])
      WITH ORDINALITY given(value, is_number, place)
  )
  SELECT place::int - 1 AS index FROM wanted w WHERE NOT EXISTS (
    SELECT FROM found f WHERE f.text = w.text OR f.number = w.number AND (f.is_number OR w.is_number))
  ORDER BY place LIMIT 1`

/** `cellValuesSql`, with each value's `number`. */
export const numberedValuesSql = (cell: Prisma.Sql) =>
  Prisma.sql`SELECT value, is_number, ${AS_NUMBER} AS number FROM (${cellValuesSql(cell)}) written`

/**
 * Names the group of a row of `numberedValuesSql`, among all the rows of its query, as a match would. Numerals are one group
 * where a cell, or one of `values`, is that number. Other text stays apart, so the versions 1.1 and 1.10 do.
 */
export const groupValueSql = (values: WhereValue[]) => Prisma.sql`coalesce(
  CASE WHEN bool_or(is_number) OVER (PARTITION BY number) OR number = ANY (${listNumbers(values)}::text[]::numeric[])
    THEN trim_scale(number)::text END, ${AS_BOOLEAN}, value)`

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
