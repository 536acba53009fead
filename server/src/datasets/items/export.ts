// Streams a version as a file that imports back as the same version. The database writes the lines, which is several
// times faster than passing rows to this process.
import { badInput } from '@broks-forge/sdk/errors'
import { Prisma, type Version } from '../../../generated/prisma/client.ts'
import type { Services } from '../../platform/context.ts'
import { inBulkQueue } from '../../platform/concurrency/request-queues.ts'
import type { VersionWithArtifact } from '../../versions/versions.ts'
import { FORMULA_START, FORMULA_GUARD, escapeFormula, NEGATIVE_NUMBER } from '../formats/formula-guard.ts'
import { columnNames, datasetContent, type DatasetContent } from './item.ts'
import { COLUMNS_JSON } from './items.ts'
import { hasConversations } from './scenario.ts'
import { loadSequenceRanges, itemToRow } from './stored-rows.ts'

const { sql, join } = Prisma

/** `line` is made from an item's row. Reads the next page while the one before is being sent. */
async function* streamLines(services: Services, version: VersionWithArtifact, line: Prisma.Sql) {
  const { db, pool } = services
  const { projectId } = version.artifact
  let reading: Promise<string> | undefined
  for (const { first, last } of await inBulkQueue(services, projectId, () => loadSequenceRanges(db, version))) {
    const { text, values } = sql`
      SELECT string_agg(${line}, '') AS lines FROM (
        SELECT * FROM "DatasetItem" WHERE "versionId" = ${version.id} AND sequence BETWEEN ${first} AND ${last} ORDER BY sequence
      ) page`
    const before = reading
    reading = inBulkQueue(services, projectId, () => pool.query<{ lines: string }>(text, values)).then(
      ({ rows }) => rows[0]?.lines ?? '',
    )
    reading.catch(() => {})
    if (before) yield await before
  }
  if (reading) yield await reading
}

/** A conversation's stored input only describes it, and is no part of the file. */
function writtenInputSql(content: DatasetContent) {
  if (!hasConversations(content)) return sql`input`
  const { turns = null, goal = null } = content.roles ?? {}
  return sql`(CASE WHEN coalesce(${COLUMNS_JSON} -> ${turns}::text, ${COLUMNS_JSON} -> ${goal}::text) IS NULL THEN input END)`
}

const toJsonKey = (name: string | null) => (name === null ? null : `${JSON.stringify(name)}:`)

export async function* exportItemsAsJsonLines(services: Services, version: VersionWithArtifact) {
  const content = datasetContent(version)
  // The first line names every column, as a header would.
  const first = await services.db.datasetItem.findFirstOrThrow({ where: { versionId: version.id, sequence: 1 } })
  const blanks = itemToRow(first, content)
    .cells.filter(([name, value]) => value === null && name !== content.expectedColumn)
    .map(([name]) => `${toJsonKey(name)}null`)
  // Stored JSON goes out as it is, so its numbers keep their digits. A part that is null drops out with its name.
  const line = sql`'{' || concat_ws(',',
    ${toJsonKey(content.inputColumn)}::text || CASE WHEN "inputIsJson" THEN input ELSE to_json(${writtenInputSql(content)})::text END,
    ${toJsonKey(content.expectedColumn)}::text || CASE WHEN "expectedIsJson" THEN expected ELSE coalesce(to_json(expected)::text, 'null') END,
    substr(columns, 2, length(columns) - 2),
    CASE WHEN sequence = 1 THEN ${blanks.join(',') || null}::text END
  ) || '}' || chr(10)`
  yield* streamLines(services, version, line)
}

/** The text of each column, in the order of `columnNames`. */
const columnValuesSql = (content: DatasetContent) => [
  ...(content.inputColumn === null ? [] : [writtenInputSql(content)]),
  ...(content.expectedColumn === null ? [] : [sql`expected`]),
  ...content.columns.map(({ name }) => sql`(columns::json ->> ${name}::text)`),
]

/** What `trim` takes off, as an import does to tell a blank row or a header. */
const SPACES =
  ' \t\n\v\f\u00a0\u1680\u2000\u2001\u2002\u2003\u2004\u2005\u2006\u2007\u2008\u2009\u200a\u2028\u2029\u202f\u205f\u3000\ufeff'

/** A stored JSON object whose values are all strings of this pattern. */
const jsonObjectPattern = (value: string) => String.raw`^\{("(?:[^"\\]|\\.)*":"${value}",?)+\}$`
const ALL_TEXT = jsonObjectPattern(String.raw`(?:[^"\\]|\\.)*`)
const ALL_PLAIN_TEXT = jsonObjectPattern(String.raw`(?:[^"\\]|\\[^r])+`)

/** An item's columns without its turns and checks, which an import reads from their JSON text. */
function textColumnsSql({ roles }: DatasetContent) {
  const lists = [roles?.turns ?? [], roles?.checks ?? []].flat()
  return lists.length === 0
    ? sql`columns`
    : sql`(SELECT '{' || string_agg(to_json(c.key)::text || ':' || c.value::text, ',') || '}'
        FROM json_each(${COLUMNS_JSON}) c WHERE c.key <> ALL (${lists}::text[]))`
}

const unfitForCsvError = (reason: string) =>
  badInput(`CSV cannot hold this dataset: ${reason}. Export it as JSON Lines, with the format jsonl.`, 'format')

/** Refuses a version that would not come back from CSV as it is. */
async function requireFitForCsv({ db }: Services, version: Version) {
  const content = datasetContent(version)
  const names = columnNames(content)
  const odd = names.find((name) => name !== name.trim() || /^$|^sep=|[\r\n]/i.test(name))
  if (odd !== undefined) throw unfitForCsvError(`a header cannot name the column ${JSON.stringify(odd)}`)
  // The first test only spares most rows the second, which is slow.
  const rowIs = (texts: string[]) =>
    join(
      columnValuesSql(content).map((value, index) => {
        const wanted = texts[index] ?? ''
        const start = `${SPACES}${[...wanted][0] ?? ''}`
        return sql`strpos(${start}, left(coalesce(${value}, ''), 1)) > 0 AND btrim(coalesce(${value}, ''), ${SPACES}) = ${wanted}`
      }),
      ' AND ',
    )
  const [unfit] = await db.$queryRaw<{ sequence: number; fault: string }[]>`
    SELECT * FROM (
      SELECT sequence, CASE
        WHEN "inputIsJson" OR "expectedIsJson" OR ${textColumnsSql(content)} !~ ${ALL_TEXT} THEN 'has JSON, not text, in a column'
        WHEN input = '' OR strpos(${writtenInputSql(content)}, chr(13)) > 0 OR strpos(expected, chr(13)) > 0 OR ${textColumnsSql(content)} !~ ${ALL_PLAIN_TEXT}
          THEN 'has an empty text or a carriage return'
        WHEN ${rowIs([])} THEN 'would be a blank row'
        WHEN ${names.length > 1} AND ${rowIs(names)} THEN 'would repeat the header'
      END AS fault FROM "DatasetItem" WHERE "versionId" = ${version.id}::uuid
    ) items WHERE fault IS NOT NULL ORDER BY sequence LIMIT 1`
  if (unfit) throw unfitForCsvError(`item ${unfit.sequence} ${unfit.fault}`)
}

/** Always in quotes, since a spreadsheet may also split at a semicolon or a tab. */
const csvCellSql = (value: Prisma.Sql) => sql`coalesce(
  CASE WHEN ${value} ~ ${FORMULA_START.source} AND ${value} !~ ${NEGATIVE_NUMBER.source} THEN ${`"${FORMULA_GUARD}`} ELSE '"' END
  || replace(${value}, '"', '""') || '"', '')`

/** Checks every item first, so that a refusal comes in place of the file and not part of the way through it. */
export async function exportItemsAsCsv(services: Services, version: VersionWithArtifact) {
  await inBulkQueue(services, version.artifact.projectId, () => requireFitForCsv(services, version))
  const { stringify } = await import('csv-stringify/sync')
  const content = datasetContent(version)
  // Excel needs the byte-order mark to read UTF-8.
  const header = stringify([columnNames(content).map(escapeFormula)], {
    bom: true,
    record_delimiter: '\r\n',
    quoted_match: /[;|\t]/,
  })
  const line = sql`array_to_string(ARRAY[${join(columnValuesSql(content).map(csvCellSql))}], ',') || chr(13) || chr(10)`
  async function* file() {
    yield header
    yield* streamLines(services, version, line)
  }
  return file()
}
