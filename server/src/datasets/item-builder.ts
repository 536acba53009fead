import { createHash } from 'node:crypto'
import { badInput, ForgeError } from '../platform/errors.ts'
import { stringifyJson, textOf, type Json } from '../platform/json.ts'
import { count, storable } from '../platform/text.ts'
import type { ReadOptions } from './import-schema.ts'
import type { DatasetContent, Item } from './item.ts'
import { itemTooLarge, MAX_COLUMNS, MAX_ITEM_BYTES, MAX_ITEMS, tooManyItems } from './limits.ts'
import { mapColumns, missingColumn, type Mapping } from './mapping.ts'
import { placeOf, type Row } from './rows.ts'

/** A call to the hash for each small item would cost more than the hashing. */
const HASH_STEP = 16_384

const stored = (value: Json) => (value === null ? null : storable(textOf(value)))
const isJson = (value: Json) => value !== null && typeof value !== 'string'
const isBlank = (value: Json) => value === null || (typeof value === 'string' && value.trim() === '')

/** Turns rows into items, and keeps the counts and the hash that describe them all. */
export class ItemBuilder {
  readonly #options: ReadOptions
  readonly #hash = createHash('sha256')
  /** Every column seen, with the number of items that have a value in it. */
  readonly #counts = new Map<string, number>()
  #mapping: Mapping = { input: null, expected: null }
  #unhashed = ''
  #items = 0
  #bytes = 0

  constructor(options: ReadOptions) {
    this.#options = options
  }

  /** JSON rows need not share their keys. The rows before a column's first showing have no value in it. */
  #meetColumns(row: Row) {
    const { cells } = row
    if (cells.every(([name]) => this.#counts.has(name))) return
    for (const [name] of cells) {
      if (storable(name) !== name)
        throw badInput(`A column's name at ${placeOf(row)} is not text. Check the file's \`encoding\`.`)
      this.#counts.set(name, this.#counts.get(name) ?? 0)
    }
    if (this.#counts.size > MAX_COLUMNS)
      throw new ForgeError('TOO_LARGE', `A dataset may have at most ${count(MAX_COLUMNS)} columns.`)
    const mapping = mapColumns([...this.#counts.keys()], this.#options, placeOf(row))
    for (const part of ['input', 'expected'] as const) {
      const earlier = this.#mapping[part]
      if (earlier !== null && earlier !== mapping[part])
        throw badInput(`The item at ${placeOf(row)} has "${mapping[part]}" where earlier items have "${earlier}".`)
    }
    this.#mapping = mapping
  }

  add(row: Row): Item {
    if (++this.#items > MAX_ITEMS) throw tooManyItems()
    this.#meetColumns(row)
    let input: Json = null
    let expected: Json = null
    let key: Json = null
    const others: string[] = []
    for (const [name, value] of row.cells) {
      if (name === this.#mapping.expected ? isBlank(value) : value === null) continue
      this.#counts.set(name, (this.#counts.get(name) ?? 0) + 1)
      if (name === this.#mapping.input) input = value
      else if (name === this.#mapping.expected) expected = value
      else {
        others.push(`${JSON.stringify(name)}:${stringifyJson(typeof value === 'string' ? storable(value) : value)}`)
        if (name.toLowerCase() === 'id') key = value
      }
    }
    if (input === null && this.#options.input !== null) {
      throw badInput(`The item at ${placeOf(row)} has no value for its input, "${this.#mapping.input ?? 'input'}".`)
    }
    const item = {
      sequence: this.#items,
      key: stored(key),
      input: stored(input),
      inputIsJson: isJson(input),
      expected: stored(expected),
      expectedIsJson: isJson(expected),
      // Sorted, so that moving a column makes no new version.
      columns: others.length > 0 ? `{${others.sort().join(',')}}` : null,
    }
    const values = `${item.input ?? ''}\0${item.expected ?? ''}\0${item.columns ?? ''}`
    const bytes = Buffer.byteLength(values) - 2
    if (bytes > MAX_ITEM_BYTES) throw itemTooLarge(row.line, row.unit)
    this.#bytes += bytes
    this.#unhashed += `${Number(item.inputIsJson)}${Number(item.expectedIsJson)}${values}\0`
    if (this.#unhashed.length > HASH_STEP) {
      this.#hash.update(this.#unhashed)
      this.#unhashed = ''
    }
    return item
  }

  finish() {
    if (this.#items === 0) throw badInput('The file has no items.')
    const { input, expected } = this.#mapping
    if (this.#options.expected && expected === null)
      throw missingColumn('expected', this.#options.expected, [...this.#counts.keys()])
    const content: DatasetContent = {
      itemCount: this.#items,
      expectedCount: expected === null ? 0 : (this.#counts.get(expected) ?? 0),
      bytes: this.#bytes,
      inputColumn: input,
      expectedColumn: expected,
      columns: [...this.#counts]
        .filter(([name]) => name !== input && name !== expected)
        .map(([name, items]) => ({ name, count: items })),
    }
    // The names count too, because templates refer to them. An empty column does not: JSON has no need to write one.
    const filled = content.columns.filter((column) => column.count > 0).map(({ name }) => name.toLowerCase())
    const names = [
      input?.toLowerCase(),
      content.expectedCount > 0 ? expected?.toLowerCase() : undefined,
      ...filled.sort(),
    ]
    return { content, identity: [this.#hash.update(this.#unhashed).digest('hex'), names] }
  }
}
