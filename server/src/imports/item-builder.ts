import { createHash } from 'node:crypto'
import { badInput, ForgeError } from '@broks-forge/sdk/errors'
import { formatCount } from '@broks-forge/sdk/format'
import { stringifyJson, jsonToText, type Json } from '@broks-forge/sdk/json'
import { toStorableText } from '@broks-forge/sdk/text'
import { FileCollector, withoutHashes } from '../datasets/attachments/file-collector.ts'
import { createItemLookups, listInheritedUses, type DatasetContent, type Item } from '../datasets/items/item.ts'
import { itemTooLargeError, MAX_COLUMNS, MAX_ITEM_BYTES, MAX_ITEMS, tooManyItemsError } from '../datasets/limits.ts'
import {
  mapColumns,
  MAPPED_PARTS,
  requireNamedColumns,
  ROLES,
  type ColumnMapping,
  type MappingOptions,
  type Role,
} from '../datasets/mapping.ts'
import { formatRecordLocation, type FileRow } from '../datasets/formats/rows.ts'
import type { Scenario } from '../datasets/items/scenario.ts'
import { ChecksCollector, parseChecks } from '../metrics/item-checks.ts'
import { describeConversation, parseScenario, toRoleValues } from './parse-scenario.ts'
import { createRoleDetector, refuseMisspeltRole, type ListRole } from './unused-roles.ts'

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
  role?: Role | undefined
  detectRole: ReturnType<typeof createRoleDetector>
  /** What one of its values looks like, though it is an ordinary column. */
  unusedRole?: ListRole | undefined
}

/** Names the item in a fault that `work` finds in it. */
function withPlace<T>(row: FileRow, work: () => T) {
  try {
    return work()
  } catch (error) {
    throw error instanceof ForgeError ? badInput(`The item at ${formatRecordLocation(row)}: ${error.message}`) : error
  }
}

/** Turns rows into items, and keeps the counts and the hash that describe them all. */
export class ItemBuilder {
  readonly files: FileCollector
  readonly #options: MappingOptions
  readonly #hash = createHash('sha256')
  /** Every column seen, by its name. */
  readonly #columns = new Map<string, Column>()
  readonly #checks = new ChecksCollector()
  #mapping: ColumnMapping = { input: null, expected: null, turns: null, goal: null, checks: null }
  /** For the columns seen so far. */
  #lookups: ReturnType<typeof createItemLookups> | undefined
  #unhashed = ''
  #items = 0
  #bytes = 0
  #hiddenRows = 0

  constructor(options: MappingOptions) {
    this.#options = options
    this.files = new FileCollector(options)
  }

  /** JSON rows need not share their keys. The rows before a column first appears have no value in it. */
  #meetColumns(row: FileRow) {
    const { cells } = row
    if (cells.every(([name]) => this.#columns.has(name))) return
    for (const [name] of cells) {
      if (toStorableText(name) !== name)
        throw badInput(
          `A column's name at ${formatRecordLocation(row)} is not text. Check the file's encoding (\`encoding\`).`,
        )
      if (!this.#columns.has(name))
        this.#columns.set(name, {
          count: 0,
          key: `${JSON.stringify(name)}:`,
          isId: name.toLowerCase() === 'id',
          detectRole: createRoleDetector(name),
        })
    }
    if (this.#columns.size > MAX_COLUMNS)
      throw new ForgeError('TOO_LARGE', `A dataset may have at most ${formatCount(MAX_COLUMNS)} columns.`)
    const mapping = mapColumns([...this.#columns.keys()], this.#options, row)
    for (const part of MAPPED_PARTS) {
      const earlier = this.#mapping[part]
      if (earlier !== null && earlier !== mapping[part])
        throw badInput(
          `The item at ${formatRecordLocation(row)} has "${mapping[part]}" where earlier items have "${earlier}". Give them one name, or say which is the ${part} column (\`${part}\`).`,
        )
    }
    this.#mapping = mapping
    this.#lookups = undefined
    for (const [name, column] of this.#columns) column.role = ROLES.find((role) => mapping[role] === name)
  }

  #findMappedColumn(part: keyof ColumnMapping) {
    const name = this.#mapping[part]
    return name === null ? undefined : this.#columns.get(name)
  }

  /** Gives the members that they add to the item's columns. */
  #addRoles(scenario: Scenario) {
    const values = toRoleValues(scenario)
    return ROLES.flatMap((role) => {
      const column = this.#findMappedColumn(role)
      if (!column || values[role] === null) return []
      column.count++
      return column.key + stringifyJson(values[role])
    })
  }

  #requireOneKind(row: FileRow, input: Json, scenario: Scenario | undefined) {
    const { input: inputColumn, turns, goal } = this.#mapping
    const item = `The item at ${formatRecordLocation(row)}`
    const kinds = [input !== null && 'an input', scenario?.turns && 'turns', scenario?.goal && 'a goal'].filter(Boolean)
    if (kinds.length > 1) {
      const advice =
        input === null || inputColumn === 'input'
          ? ''
          : ` If "${inputColumn}" is not the input, choose no input column (\`input: null\`).`
      throw badInput(
        `${item} has both ${kinds[0]} and ${kinds[1]}. An item is one message, a list of turns or a goal, so keep one.${advice}`,
      )
    }
    if (kinds.length === 1 || this.#options.input === null) return
    if ((turns ?? goal) !== null) throw badInput(`${item} has no input, turns or goal. It needs one of them.`)
    throw badInput(`${item} has no value for its input, "${inputColumn ?? 'input'}".`)
  }

  #addChecks(scenario: Scenario, item: Item) {
    const checks = parseChecks(scenario)
    if (checks.length === 0) return
    const { input, expected, turns, goal } = this.#mapping
    const columns = [...this.#columns.keys()]
      .filter((name) => name !== input && name !== expected)
      .map((name) => ({ name }))
    const roles = { turns: turns ?? undefined, goal: goal ?? undefined }
    this.#lookups ??= createItemLookups(
      { inputColumn: input, expectedColumn: expected, roles, columns },
      { withExpected: true },
    )
    this.#checks.add(checks, this.#lookups(item))
  }

  add(row: FileRow): Item {
    if (++this.#items > MAX_ITEMS) throw tooManyItemsError()
    this.#meetColumns(row)
    if (row.isHidden) this.#hiddenRows++
    let input: Json = null
    let expected: Json = null
    let key: Json = null
    let written: Partial<Record<Role, Json>> | undefined
    const others: string[] = []
    for (const [name, value] of row.cells) {
      const column = this.#columns.get(name)
      if (!column || (name === this.#mapping.expected ? isBlank(value) : value === null)) continue
      if (column.role) {
        ;(written ??= {})[column.role] = value
        continue
      }
      column.count++
      if (name === this.#mapping.input) input = value
      else if (name === this.#mapping.expected) expected = value
      else {
        others.push(column.key + stringifyJson(typeof value === 'string' ? toStorableText(value) : value))
        if (column.isId) key = value
        column.unusedRole ??= column.detectRole(value)
        if (column.unusedRole) refuseMisspeltRole(name, column.unusedRole, this.#options, row)
      }
    }
    const scenario = written && withPlace(row, parseScenario.bind(null, written))
    const place = () => formatRecordLocation(row)
    const turns = scenario?.turns
    if (turns) withPlace(row, () => this.files.resolveTurns(turns, place))
    const resolved = this.files.mayBeIn(input) && withPlace(row, () => this.files.resolveInput(input, place))
    if (resolved) {
      input = resolved
      key ??= withoutHashes(resolved)
    }
    if (scenario) others.push(...this.#addRoles(scenario))
    const description = scenario ? describeConversation(scenario) : null
    // A table's writer may fill a conversation's input with an empty text.
    if (description !== null && input !== null && isBlank(input)) {
      ;(this.#findMappedColumn('input') as Column).count--
      input = null
    }
    if (scenario || input === null) this.#requireOneKind(row, input, scenario)
    const item = {
      sequence: this.#items,
      key: toStoredText(key),
      input: description ?? toStoredText(input),
      inputIsJson: isJson(input),
      expected: toStoredText(expected),
      expectedIsJson: isJson(expected),
      // Sorted, so that moving a column makes no new version.
      columns: others.length > 0 ? `{${others.sort().join(',')}}` : null,
    }
    const values = `${item.input ?? ''}\0${item.expected ?? ''}\0${item.columns ?? ''}`
    const bytes = Buffer.byteLength(values) - 2
    if (bytes - (description ? Buffer.byteLength(description) : 0) > MAX_ITEM_BYTES) throw itemTooLargeError(row)
    if (scenario) withPlace(row, () => this.#addChecks(scenario, item))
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
    requireNamedColumns([...this.#columns.keys()], this.#mapping, this.#options)
    const isUsed = (part: keyof ColumnMapping) => Boolean(this.#findMappedColumn(part)?.count)
    const used = ROLES.filter(isUsed).map((role) => [role, this.#mapping[role] as string] as const)
    const { expected } = this.#mapping
    // A table of conversations may have an empty column for inputs, which YAML would not.
    const input = isUsed('input') ? this.#mapping.input : null
    const checks = this.#checks.finish()
    const uses = this.#checks.listUses(this.#options.usedLabels)
    const unusedRoles = [...this.#columns].flatMap(([column, { unusedRole: role }]) => (role ? { column, role } : []))
    const files = this.files.summarize()
    const content: DatasetContent = {
      itemCount: this.#items,
      expectedCount: expected === null ? 0 : (this.#columns.get(expected)?.count ?? 0),
      bytes: this.#bytes,
      inputColumn: input,
      expectedColumn: expected,
      columns: [...this.#columns]
        .filter(
          ([name, { role, count }]) => name !== this.#mapping.input && name !== expected && !(role && count === 0),
        )
        .map(([name, column]) => ({ name, count: column.count })),
      ...(used.length > 0 && { roles: Object.fromEntries(used) }),
      ...(checks && { checks }),
      ...(uses.length > 0 && { uses }),
      ...(unusedRoles.length > 0 && { unusedRoles }),
      ...(files && { files }),
      ...(this.#hiddenRows > 0 && { hiddenRows: this.#hiddenRows }),
    }
    // The names count too, because templates refer to them. An empty column does not: JSON has no need to write one.
    const filled = content.columns.filter((column) => column.count > 0).map(({ name }) => name.toLowerCase())
    const names = [
      input?.toLowerCase(),
      content.expectedCount > 0 ? expected?.toLowerCase() : undefined,
      ...filled.sort(),
    ]
    const roles = used.map(([role, name]) => [role, name.toLowerCase()])
    // These change how the items are graded, so a file with the same items must not get this version.
    const inherited = listInheritedUses(content).map((label) => ['use', label])
    const identity = [this.#hash.update(this.#unhashed).digest('hex'), names, ...roles, ...inherited]
    return { content, identity, usedFiles: [...this.files.used.values()] }
  }
}
