import { badInput, ForgeError } from '@broks-forge/sdk/errors'
import { formatQuotedList } from '@broks-forge/sdk/format'
import { getAtPath, isJsonObject, parseJson, tryParseJson, type Json } from '@broks-forge/sdk/json'
import type { ReadOptions } from '@broks-forge/sdk/schema/dataset'
import { invalidJsonError, createStreamingJsonParser } from './json-parser.ts'
import {
  isTooDeep,
  itemTooLargeError,
  MAX_DEPTH,
  MAX_DOCUMENT_BYTES,
  MAX_DOCUMENT_TOKENS,
  MAX_RAW_ITEM_LENGTH,
} from '../limits.ts'
import { mayHoldNonFinite, withoutNonFinite, withWordsWhole } from './python-json.ts'
import {
  createBrokenPathFinder,
  createParentFieldCopier,
  noRecordsError,
  createRecordFinder,
  refuseNestedItems,
} from './nested-records.ts'
import {
  inBatches,
  lookAhead,
  formatRecordLocation,
  prepend,
  type RecordLocation,
  type FileRow,
  type RowBatches,
} from './rows.ts'

/** The keys under which an object may hold the list of items. */
export const LIST_KEYS = ['items', 'data', 'examples', 'rows', 'cases', 'tests']

/** The value of a line of JSON Lines, or of the whole file. */
interface Document extends RecordLocation {
  value: Json
}

export const tooDeepError = (line: number) => badInput(`The item at line ${line} is nested over ${MAX_DEPTH} deep.`)

export function toRowCells(value: Json | undefined, place: RecordLocation): FileRow['cells'] {
  if (typeof value === 'string') return [['input', value]]
  if (isJsonObject(value)) return Object.entries(value)
  throw badInput(
    `The item at ${formatRecordLocation(place)} must be an object, such as {"input": "…", "expected": "…"}.`,
    place.path && 'records',
  )
}

/** Most lines hold only strings, each key once. The built-in parser reads those exactly, and several times faster. */
function tryParsePlainObject(source: string) {
  try {
    const value = JSON.parse(source) as Json
    const members = isJsonObject(value) ? Object.values(value) : [null]
    const isPlain =
      members.every((member) => typeof member === 'string') && source.split('":').length === members.length + 1
    return isPlain ? value : undefined
  } catch {
    return undefined
  }
}

async function* readLines(text: AsyncIterable<string>): AsyncIterable<Document[]> {
  let line = 0
  let partial = ''
  function read(source: string, hasNonFinite: boolean) {
    line++
    if (source.trim() === '') return undefined
    const json = hasNonFinite ? withoutNonFinite(source) : source
    let value: Json
    try {
      value = tryParsePlainObject(json) ?? parseJson(json.trim())
    } catch (error) {
      throw invalidJsonError(line, error)
    }
    if (isTooDeep(value)) throw tooDeepError(line)
    return { line, value }
  }
  for await (const piece of text) {
    const joined = partial + piece
    const hasNonFinite = mayHoldNonFinite(joined)
    const lines = joined.split('\n')
    partial = lines.pop() ?? ''
    yield lines.map((source) => read(source, hasNonFinite)).filter((document) => document !== undefined)
    if (partial.length > MAX_RAW_ITEM_LENGTH) throw itemTooLargeError({ line: line + 1 })
  }
  const last = read(partial, true)
  if (last) yield [last]
}

async function* readLineItems(text: AsyncIterable<string>, options: ReadOptions): RowBatches {
  let isFirst = true
  for await (const lines of readLines(text)) {
    const rows = lines.map((document) => ({ line: document.line, cells: toRowCells(document.value, document) }))
    if (isFirst && rows[0]) refuseNestedItems(rows[0], [], options)
    isFirst &&= rows.length === 0
    yield rows
  }
}

async function* readListItems(text: AsyncIterable<string>, isList: boolean, options: ReadOptions): RowBatches {
  const rows: FileRow[] = []
  const lists = new Set<string>()
  let held = 0
  const paths = isList ? ['$.*'] : LIST_KEYS.map((key) => `$.${key}.*`)
  const parser = createStreamingJsonParser(paths, isList ? 1 : 2, ({ value, line, key, holder }) => {
    if (typeof key !== 'number') return
    if (isTooDeep(value)) throw tooDeepError(line)
    const row = { line, cells: toRowCells(value, { line }) }
    if (lists.size === 0) refuseNestedItems(row, isList ? [null] : [String(holder), null], options)
    if (lists.add(String(holder)).size > 1) {
      throw badInput(
        `The file has lists under ${formatQuotedList([...lists])}. Give the path to the items, such as $.${holder} (\`records: $.${holder}\`).`,
        'records',
      )
    }
    rows.push(row)
    held = 0
  })
  for await (const piece of withWordsWhole(text)) {
    const { line } = parser.write(piece)
    if (held > MAX_RAW_ITEM_LENGTH) throw itemTooLargeError({ line })
    held += piece.length
    yield rows.splice(0)
  }
  parser.end()
  if (!isList && lists.size === 0) {
    throw badInput(
      `A JSON dataset is a list of items, or an object with that list under one of ${formatQuotedList(LIST_KEYS)}. ` +
        'For a list elsewhere, set the path to the items (`records`) to its JSONPath, such as $.results.questions.',
      'records',
    )
  }
}

const tooLargeToHold = () =>
  new ForgeError(
    'TOO_LARGE',
    'With a path to the items (`records`), a JSON file is read whole, and may have at most 100 MB and 10,000,000 keys and values. Split it, or save it as JSON Lines.',
  )

/** A path may look anywhere, and an object's own fields may follow the items in it, so the file is held whole. */
async function* readWhole(text: AsyncIterable<string>): AsyncIterable<Document[]> {
  const documents: Document[] = []
  const parser = createStreamingJsonParser(['$'], 0, ({ value }) =>
    documents.push({ line: 1, unit: 'position', value }),
  )
  let bytes = 0
  for await (const piece of withWordsWhole(text)) {
    const { line, depth, tokens } = parser.write(piece)
    if (depth > MAX_DEPTH) throw tooDeepError(line)
    if ((bytes += Buffer.byteLength(piece)) > MAX_DOCUMENT_BYTES || tokens > MAX_DOCUMENT_TOKENS) throw tooLargeToHold()
  }
  parser.end()
  if (documents.some(({ value }) => isTooDeep(value))) throw badInput(`The file is nested over ${MAX_DEPTH} deep.`)
  yield documents
}

async function* readItemsAtPath(records: string, documents: AsyncIterable<Document[]>): RowBatches {
  const find = createRecordFinder(records)
  const breakIn = createBrokenPathFinder(records)
  const withEnclosing = createParentFieldCopier()
  let first: Json | undefined
  let found = 0
  let broken: Error | undefined
  for await (const batch of documents) {
    first ??= batch[0]?.value
    const matches = batch.flatMap((document) => find(document.value).map((path) => ({ document, path })))
    found += matches.length
    for (const { value, ...place } of batch) broken ??= breakIn(value, place)
    // A path that finds nothing at all has a better message, below.
    if (broken && found > 0) throw broken
    for (const some of inBatches(matches)) {
      yield some.map(({ document: { line, unit, value }, path }) => {
        const own = toRowCells(getAtPath(value, path), { line, unit, path })
        return { line, unit, path, cells: withEnclosing(own, value, path) }
      })
    }
  }
  if (found === 0) throw noRecordsError(records, first)
}

/** Reads a JSON document or JSON Lines. People give either one either name, so the content decides. */
export async function* readJson(
  source: AsyncIterable<string>,
  namedAsLines: boolean,
  options: ReadOptions,
  fileSize: number,
): RowBatches {
  const { head, rest } = await lookAhead(source, 64 * 1024)
  const [first = '', second] = head.trim().split(/\n\s*/, 2)
  if (first === '') throw badInput('The file is empty.')
  const isOneLineOfMany = second !== undefined && tryParseJson(withoutNonFinite(first)) !== undefined
  const isLines = isOneLineOfMany || (namedAsLines && !first.startsWith('[') && first.trim() !== '{')
  const text = prepend(head, rest)
  if (options.records === undefined)
    yield* isLines ? readLineItems(text, options) : readListItems(text, first.startsWith('['), options)
  else if (!isLines && fileSize > MAX_DOCUMENT_BYTES) throw tooLargeToHold()
  else yield* readItemsAtPath(options.records, isLines ? readLines(text) : readWhole(text))
}
