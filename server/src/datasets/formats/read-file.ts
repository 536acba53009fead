// From a file's bytes to its rows.
import { pipeline, Readable } from 'node:stream'
import { finished } from 'node:stream/promises'
import { createGunzip } from 'node:zlib'
import { badInput, systemErrorCode } from '@broks-forge/sdk/errors'
import type { DatasetFileFormat, ReadOptions } from '@broks-forge/sdk/schema/dataset'
import { OLD_WORKBOOK_MESSAGE, requireFileKind, type DatasetFile } from './file.ts'
import { mayExceedItemLimit, refuseTooManyLines } from './count-ahead.ts'
import { fileTooLargeError, MAX_FILE_BYTES, MAX_ITEMS } from '../limits.ts'
import { withRolesByName, type MappingOptions } from '../mapping.ts'
import { withPromptfooColumns } from './promptfoo.ts'
import { readCsv } from './read-csv.ts'
import { readJson } from './read-json.ts'
import { readXlsx } from '../workbook/read-xlsx.ts'
import { inBatches, type FileRow, type RowBatches } from './rows.ts'

const EXTENSIONS: Record<string, DatasetFileFormat> = {
  csv: 'CSV',
  tsv: 'TSV',
  tab: 'TSV',
  json: 'JSON',
  jsonl: 'JSONL',
  ndjson: 'JSONL',
  yaml: 'YAML',
  yml: 'YAML',
  xlsx: 'XLSX',
  xlsm: 'XLSX',
  parquet: 'PARQUET',
}

type TextFormat = Exclude<DatasetFileFormat, 'YAML' | 'XLSX' | 'PARQUET'>

const READERS: Record<TextFormat, (text: AsyncIterable<string>, options: ReadOptions, fileSize: number) => RowBatches> =
  {
    CSV: (text, options) => readCsv(text, [',', ';', '\t', '|'], options),
    TSV: (text, options) => readCsv(text, ['\t', ',', ';', '|'], options),
    JSON: (text, options, fileSize) => readJson(text, false, options, fileSize),
    JSONL: (text, options, fileSize) => readJson(text, true, options, fileSize),
  }

/** Small enough that parsing one piece does not hold up other requests. */
const PIECE_BYTES = 64 * 1024

/** The most that one byte of gzip can inflate to. */
const GZIP_RATIO = 1032

const isNamedGzip = (file: Pick<DatasetFile, 'name'>) => /\.gz$/i.test(file.name)

async function* readBytes(file: DatasetFile) {
  const isGzip = isNamedGzip(file)
  requireFileKind(await file.slice(0, 8), isGzip ? 'GZIP' : 'TEXT')
  const source = isGzip
    ? pipeline(Readable.from(file.bytes()), createGunzip({ chunkSize: PIECE_BYTES }), () => {})
    : file.bytes()
  let size = 0
  try {
    for await (const chunk of source as AsyncIterable<Uint8Array>) {
      if (isGzip && size === 0) requireFileKind(chunk, 'TEXT')
      if ((size += chunk.length) > MAX_FILE_BYTES) throw fileTooLargeError()
      for (let at = 0; at < chunk.length; at += PIECE_BYTES) yield chunk.subarray(at, at + PIECE_BYTES)
    }
  } catch (error) {
    throw systemErrorCode(error)?.startsWith('Z_') ? badInput('The gzip file is damaged or cut short.') : error
  }
}

async function* decode(bytes: AsyncIterable<Uint8Array>, encoding = 'utf-8') {
  const wrongEncoding = () =>
    badInput(
      `The file is not ${encoding.toUpperCase()} text. Save it as UTF-8, or set its encoding (\`encoding\`): ` +
        'windows-1252 for a CSV from Excel on Windows, utf-16le for its "Unicode Text".',
      'encoding',
    )
  try {
    const decoder = new TextDecoder(encoding, { fatal: true })
    for await (const piece of bytes) yield decoder.decode(piece, { stream: true })
    yield decoder.decode()
  } catch (error) {
    if (systemErrorCode(error) === 'ERR_ENCODING_NOT_SUPPORTED')
      throw badInput(`"${encoding}" is not a known encoding.`, 'encoding')
    throw systemErrorCode(error) === 'ERR_ENCODING_INVALID_ENCODED_DATA' ? wrongEncoding() : error
  }
}

/** Windows and old Mac line ends become `\n`, inside values too, so a file reads the same however it was checked out. */
async function* withPlainLineEnds(text: AsyncIterable<string>) {
  let afterReturn = false
  for await (const piece of text) {
    if (piece === '') continue
    yield (afterReturn && piece.startsWith('\n') ? piece.slice(1) : piece).replace(/\r\n?/g, '\n')
    afterReturn = piece.endsWith('\r')
  }
}

const readDecodedText = (file: DatasetFile, { encoding }: ReadOptions) =>
  withPlainLineEnds(decode(readBytes(file), encoding))

async function countAhead(file: DatasetFile, format: TextFormat, options: ReadOptions) {
  if (file.size * (isNamedGzip(file) ? GZIP_RATIO : 1) < MAX_ITEMS) return
  const head = Buffer.from(await file.slice(0, PIECE_BYTES)).toString('latin1')
  if (!isNamedGzip(file) && !mayExceedItemLimit(head, file.size)) return
  for await (const [first] of readText(file, format, options, 1)) {
    if (first)
      return refuseTooManyLines(readDecodedText(file, options), first.line, format === 'CSV' || format === 'TSV')
  }
}

/** Lets go of the file even if the reader stops before its end. */
async function* readText(file: DatasetFile, format: TextFormat, options: ReadOptions, most?: number): RowBatches {
  // Inflating is far quicker than parsing, so a file that could be too large is measured first.
  if (most === undefined && isNamedGzip(file) && file.size * GZIP_RATIO > MAX_FILE_BYTES)
    await finished(Readable.from(readBytes(file)).resume())
  // With `records`, a line is any number of items.
  if (most === undefined && options.records === undefined) await countAhead(file, format, options)
  const text = readDecodedText(file, options)
  try {
    yield* READERS[format](text, options, file.size)
  } finally {
    await text.return()
  }
}

/** An import reads a file more than once. */
const parsedYaml = new WeakMap<DatasetFile, Promise<FileRow[]>>()

async function* readYamlRows(file: DatasetFile, options: ReadOptions): RowBatches {
  const { readYaml } = await import('./read-yaml.ts')
  const parsing = parsedYaml.get(file) ?? readYaml(readDecodedText(file, options))
  parsedYaml.set(file, parsing)
  // Copies, since later steps write to the cells.
  for (const rows of inBatches(await parsing))
    yield rows.map((row) => ({ ...row, cells: row.cells.map((cell) => [...cell]) }))
}

export function detectFileFormat({ name }: Pick<DatasetFile, 'name'>, options: ReadOptions) {
  const extension = /\.(\w+)(\.gz)?$/i.exec(name)?.[1]?.toLowerCase() ?? ''
  return options.format ?? (Object.hasOwn(EXTENSIONS, extension) ? EXTENSIONS[extension] : undefined)
}

const isBinary = (format: DatasetFileFormat | undefined) => format === 'XLSX' || format === 'PARQUET'

/** Whether reading even its first row may block the event loop for long. */
export function isReadWhole(file: Pick<DatasetFile, 'name'>, options: ReadOptions) {
  const format = detectFileFormat(file, options)
  return isBinary(format) || format === 'YAML' || options.records !== undefined
}

/** Only in YAML do `turns`, `goal` and `checks` have their meaning with no option. */
export const withFormatRoles = (file: Pick<DatasetFile, 'name'>, options: MappingOptions) =>
  detectFileFormat(file, options) === 'YAML' ? withRolesByName(options) : options

export const isCompressed = (file: Pick<DatasetFile, 'name'>, options: ReadOptions) =>
  isBinary(detectFileFormat(file, options)) || isNamedGzip(file)

const UNKNOWN_FORMAT =
  'Forge reads .csv, .tsv, .json, .jsonl and .yaml files, each also with .gz, and .xlsx and .parquet. Save it as one, or paste it and choose its format (`format`).'

function requireOptionsForFormat(format: DatasetFileFormat, { header, records }: ReadOptions) {
  const isJson = format === 'JSON' || format === 'JSONL'
  if (records !== undefined && !isJson)
    throw badInput(
      `A path to the items (\`records\`) is for JSON and JSON Lines, and this file is ${format}. Remove it.`,
      'records',
    )
  if (header !== undefined && (isJson || format === 'YAML' || format === 'PARQUET'))
    throw badInput(
      `A choice of first row (\`header\`) is for CSV, TSV and workbooks, and this file is ${format}. Remove it.`,
      'header',
    )
}

async function openRowReader(file: DatasetFile, format: DatasetFileFormat, options: ReadOptions, most?: number) {
  if (format === 'YAML') return readYamlRows(file, options)
  if (format === 'XLSX') return readXlsx(file, options)
  if (format === 'PARQUET') return (await import('./read-parquet.ts')).readParquet(file, most)
  return readText(file, format, options, most)
}

/** `most` says that only so many rows are wanted, which spares work on the rest of the file. */
export async function* readRows(file: DatasetFile, options: ReadOptions, most?: number): RowBatches {
  const format = detectFileFormat(file, options)
  if (!format) throw badInput(/\.xls$/i.test(file.name) ? OLD_WORKBOOK_MESSAGE : UNKNOWN_FORMAT, 'format')
  requireOptionsForFormat(format, options)
  const rows = withPromptfooColumns(await openRowReader(file, format, options, most), options)
  if (!file.isInline) return yield* rows
  for await (const batch of rows) yield batch.map((row) => ({ ...row, unit: 'position' }))
}
