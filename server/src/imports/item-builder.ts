import { createHash } from 'node:crypto'
import { badInput, ForgeError } from '@broks-forge/sdk/errors'
import { formatCount } from '@broks-forge/sdk/format'
import { stringifyJson, jsonToText, type Json } from '@broks-forge/sdk/json'
import type { ReadOptions } from '@broks-forge/sdk/schema/dataset'
import { toStorableText } from '@broks-forge/sdk/text'
import type { DatasetContent, Item } from '../datasets/items/item.ts'
import { itemTooLargeError, MAX_COLUMNS, MAX_ITEM_BYTES, MAX_ITEMS, tooManyItemsError } from '../datasets/limits.ts'
import { mapColumns, missingColumnError, type ColumnMapping } from '../datasets/mapping.ts'
import { formatRecordLocation, type FileRow } from '../datasets/formats/rows.ts'

/** A call to the hash for each small item would cost more than the hashing. */
const HASH_STEP = 16_384

const toStoredText = (value: Json) => (value === null ? null : toStorableText(jsonToText(value)))
const isJson = (value: Json) => value !== null && typeof value !== 'string'
const isBlank = (value: Json) => value === null || (typeof value === 'string' && value.trim() === '')

interface Column {
  /** The items that have a value in it. */
  count: number
  /** Its name as a JSON key, with the colon. */
  key: string
  isId: boolean
}

/** Turns rows into items, and keeps the counts and the hash that describe them all. */
export class ItemBuilder {
  readonly #options: ReadOptions
  readonly #hash = createHash('sha256')
  /** Every column seen, by its name. */
  readonly #columns = new Map<string, Column>()
  #mapping: ColumnMapping = { input: null, expected: null }
  #unhashed = ''
  #items = 0
  #bytes = 0
  #hiddenRows = 0

  constructor(options: ReadOptions) {
    this.#options = options
  }

  /** JSON rows need not share their keys. The rows before a column first appears have no value in it. */
  #meetColumns(row: FileRow) {
    const { cells } = row
    if (cells.every(([name]) => this.#columns.has(name))) return
    for (const [name] of cells) {
      if (toStorableText(name) !== name)
        throw badInput(`A column's name at ${formatRecordLocation(row)} is not text. Check the file's \`encoding\`.`)
      if (!this.#columns.has(name))
        this.#columns.set(name, { count: 0, key: `${JSON.stringify(name)}:`, isId: name.toLowerCase() === 'id' })
    }
    if (this.#columns.size > MAX_COLUMNS)
      throw new ForgeError('TOO_LARGE', `A dataset may have at most ${formatCount(MAX_COLUMNS)} columns.`)
    const mapping = mapColumns([...this.#columns.keys()], this.#options, row)
    for (const part of ['input', 'expected'] as const) {
      const earlier = this.#mapping[part]
      if (earlier !== null && earlier !== mapping[part])
        throw badInput(
          `The item at ${formatRecordLocation(row)} has "${mapping[part]}" where earlier items have "${earlier}". Give them one name, or say which with \`${part}\`.`,
        )
    }
    this.#mapping = mapping
  }

  add(row: FileRow): Item {
    if (++this.#items > MAX_ITEMS) throw tooManyItemsError()
    this.#meetColumns(row)
    if (row.isHidden) this.#hiddenRows++
    let input: Json = null
    let expected: Json = null
    let key: Json = null
    const others: string[] = []
    for (const [name, value] of row.cells) {
      const column = this.#columns.get(name)
      if (!column || (name === this.#mapping.expected ? isBlank(value) : value === null)) continue
      column.count++
      if (name === this.#mapping.input) input = value
      else if (name === this.#mapping.expected) expected = value
      else {
        others.push(column.key + stringifyJson(typeof value === 'string' ? toStorableText(value) : value))
        if (column.isId) key = value
      }
    }
    if (input === null && this.#options.input !== null && !(this.#options.turns ?? this.#options.goal)) {
      throw badInput(
        `The item at ${formatRecordLocation(row)} has no value for its input, "${this.#mapping.input ?? 'input'}".`,
      )
    }
    const item = {
      sequence: this.#items,
      key: toStoredText(key),
      input: toStoredText(input),
      inputIsJson: isJson(input),
      expected: toStoredText(expected),
      expectedIsJson: isJson(expected),
      // Sorted, so that moving a column makes no new version.
      columns: others.length > 0 ? `{${others.sort().join(',')}}` : null,
    }
    const values = `${item.input ?? ''}\0${item.expected ?? ''}\0${item.columns ?? ''}`
    const bytes = Buffer.byteLength(values) - 2
    if (bytes > MAX_ITEM_BYTES) throw itemTooLargeError(row)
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
      throw missingColumnError('expected', this.#options.expected, [...this.#columns.keys()])
    const { turns, goal, checks } = this.#options
    const roles = (turns ?? goal ?? checks) ? { turns, goal, checks } : undefined
    const content: DatasetContent = {
      itemCount: this.#items,
      expectedCount: expected === null ? 0 : (this.#columns.get(expected)?.count ?? 0),
      bytes: this.#bytes,
      inputColumn: input,
      expectedColumn: expected,
      columns: [...this.#columns]
        .filter(([name]) => name !== input && name !== expected)
        .map(([name, column]) => ({ name, count: column.count })),
      ...(roles && { roles }),
      ...(this.#hiddenRows > 0 && { hiddenRows: this.#hiddenRows }),
    }
    // The names count too, because templates refer to them. An empty column does not: JSON has no need to write one.
    const filled = content.columns.filter((column) => column.count > 0).map(({ name }) => name.toLowerCase())
    const names = [
      input?.toLowerCase(),
      content.expectedCount > 0 ? expected?.toLowerCase() : undefined,
      ...filled.sort(),
    ]
    return { content, identity: [this.#hash.update(this.#unhashed).digest('hex'), names, ...(roles ? [roles] : [])] }
  }
}
