import { badInput, ForgeError } from '@broks-forge/sdk/errors'
import { quoteList } from '@broks-forge/sdk/format'
import { at, isJsonObject, parseJson, tryParseJson, type Json } from '@broks-forge/sdk/json'
import type { ReadOptions } from '@broks-forge/sdk/schema/dataset'
import { invalidJson, jsonParser } from './json-parser.ts'
import {
  isTooDeep,
  itemTooLarge,
  MAX_DEPTH,
  MAX_DOCUMENT_BYTES,
  MAX_DOCUMENT_TOKENS,
  MAX_RAW_ITEM_LENGTH,
} from './limits.ts'
import { mayHoldNonFinite, withoutNonFinite, withWordsWhole } from './python-json.ts'
import { breakFinder, enclosingFields, noRecords, recordFinder, refuseGroup } from './records.ts'
import { inBatches, lookAhead, placeOf, prepend, type Place, type Row, type Rows } from './rows.ts'

/** The keys under which an object may hold the list of items. */
const LIST_KEYS = ['items', 'data', 'examples', 'rows', 'cases', 'tests']

/** The value of a line of JSON Lines, or of the whole file. */
interface Document extends Place {
  value: Json
}

const tooDeep = (line: number) => badInput(`The item at line ${line} is nested over ${MAX_DEPTH} deep.`)

function cellsOf(value: Json | undefined, place: Place): Row['cells'] {
  if (typeof value === 'string') return [['input', value]]
  if (isJsonObject(value)) return Object.entries(value)
  throw badInput(
    `The item at ${placeOf(place)} must be an object, such as {"input": "…", "expected": "…"}.`,
    place.path && 'records',
  )
}

/** Most lines hold only strings, each key once. The built-in parser reads those exactly, and several times faster. */
function plainObjectOf(source: string) {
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
      value = plainObjectOf(json) ?? parseJson(json.trim())
    } catch (error) {
      throw invalidJson(line, error)
    }
    if (isTooDeep(value)) throw tooDeep(line)
    return { line, value }
  }
  for await (const piece of text) {
    const joined = partial + piece
    const hasNonFinite = mayHoldNonFinite(joined)
    const lines = joined.split('\n')
    partial = lines.pop() ?? ''
    yield lines.map((source) => read(source, hasNonFinite)).filter((document) => document !== undefined)
    if (partial.length > MAX_RAW_ITEM_LENGTH) throw itemTooLarge({ line: line + 1 })
  }
  const last = read(partial, true)
  if (last) yield [last]
}

async function* itemsOfLines(text: AsyncIterable<string>, options: ReadOptions): Rows {
  let isFirst = true
  for await (const lines of readLines(text)) {
    const rows = lines.map((document) => ({ line: document.line, cells: cellsOf(document.value, document) }))
    if (isFirst && rows[0]) refuseGroup(rows[0], [], options)
    isFirst &&= rows.length === 0
    yield rows
  }
}

async function* itemsOfList(text: AsyncIterable<string>, isList: boolean, options: ReadOptions): Rows {
  const rows: Row[] = []
  const lists = new Set<string>()
  let held = 0
  const paths = isList ? ['$.*'] : LIST_KEYS.map((key) => `$.${key}.*`)
  const parser = jsonParser(paths, isList ? 1 : 2, ({ value, line, key, holder }) => {
    if (typeof key !== 'number') return
    if (isTooDeep(value)) throw tooDeep(line)
    const row = { line, cells: cellsOf(value, { line }) }
    if (lists.size === 0) refuseGroup(row, isList ? [null] : [String(holder), null], options)
    if (lists.add(String(holder)).size > 1) {
      throw badInput(
        `The file has lists under ${quoteList([...lists])}. Say which holds the items, as in \`records: $.${holder}\`.`,
        'records',
      )
    }
    rows.push(row)
    held = 0
  })
  for await (const piece of withWordsWhole(text)) {
    const { line } = parser.write(piece)
    if (held > MAX_RAW_ITEM_LENGTH) throw itemTooLarge({ line })
    held += piece.length
    yield rows.splice(0)
  }
  parser.end()
  if (!isList && lists.size === 0) {
    throw badInput(
      `A JSON dataset is a list of items, or an object with that list under one of ${quoteList(LIST_KEYS)}. ` +
        'For a list elsewhere, set `records` to its JSONPath, such as $.results.questions.',
      'records',
    )
  }
}

const tooLargeToHold = () =>
  new ForgeError(
    'TOO_LARGE',
    'With `records`, a JSON file is read whole, and may have at most 100 MB and 10,000,000 keys and values. Split it, or save it as JSON Lines.',
  )

/** A path may look anywhere, and an object's own fields may follow the items in it, so the file is held whole. */
async function* readWhole(text: AsyncIterable<string>): AsyncIterable<Document[]> {
  const documents: Document[] = []
  const parser = jsonParser(['$'], 0, ({ value }) => documents.push({ line: 1, unit: 'position', value }))
  let bytes = 0
  for await (const piece of withWordsWhole(text)) {
    const { line, depth, tokens } = parser.write(piece)
    if (depth > MAX_DEPTH) throw tooDeep(line)
    if ((bytes += Buffer.byteLength(piece)) > MAX_DOCUMENT_BYTES || tokens > MAX_DOCUMENT_TOKENS) throw tooLargeToHold()
  }
  parser.end()
  if (documents.some(({ value }) => isTooDeep(value))) throw badInput(`The file is nested over ${MAX_DEPTH} deep.`)
  yield documents
}

async function* itemsAt(records: string, documents: AsyncIterable<Document[]>): Rows {
  const find = recordFinder(records)
  const breakIn = breakFinder(records)
  const withEnclosing = enclosingFields()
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
        const own = cellsOf(at(value, path), { line, unit, path })
        return { line, unit, path, cells: withEnclosing(own, value, path) }
      })
    }
  }
  if (found === 0) throw noRecords(records, first)
}

/** Reads a JSON document or JSON Lines. People give either one either name, so the content decides. */
export async function* readJson(
  source: AsyncIterable<string>,
  namedAsLines: boolean,
  options: ReadOptions,
  fileSize: number,
): Rows {
  const { head, rest } = await lookAhead(source, 64 * 1024)
  const [first = '', second] = head.trim().split(/\n\s*/, 2)
  if (first === '') throw badInput('The file is empty.')
  const isOneLineOfMany = second !== undefined && tryParseJson(withoutNonFinite(first)) !== undefined
  const isLines = isOneLineOfMany || (namedAsLines && !first.startsWith('[') && first.trim() !== '{')
  const text = prepend(head, rest)
  if (options.records === undefined)
    yield* isLines ? itemsOfLines(text, options) : itemsOfList(text, first.startsWith('['), options)
  else if (!isLines && fileSize > MAX_DOCUMENT_BYTES) throw tooLargeToHold()
  else yield* itemsAt(options.records, isLines ? readLines(text) : readWhole(text))
}
