// Items that lie inside other objects, as SQuAD's questions lie in paragraphs, and those in articles.
import { badInput, ForgeError, errorMessage } from '@broks-forge/sdk/errors'
import { formatQuotedList } from '@broks-forge/sdk/format'
import { getAtPath, isJsonObject, jsonToText, type Json, type JsonObject } from '@broks-forge/sdk/json'
import type { ReadOptions } from '@broks-forge/sdk/schema/dataset'
import { LosslessNumber } from 'lossless-json'
import { compileJsonPath, parsePathSteps, type Location } from '../../platform/json-path.ts'
import { MAX_FILE_BYTES, MAX_ITEMS, tooManyItemsError } from '../limits.ts'
import { findColumnCandidates, ROLES } from '../mapping.ts'
import { formatJsonPath, formatRecordLocation, type RecordLocation, type FileRow } from './rows.ts'

const isPlain = (value: Json) => !Array.isArray(value) && !isJsonObject(value)

/** A path's filters compare only ordinary numbers. */
function withDoubles(value: Json): Json {
  if (value instanceof LosslessNumber) return Number(value.value)
  if (Array.isArray(value)) return value.map(withDoubles)
  if (!isJsonObject(value)) return value
  return Object.fromEntries(Object.entries(value).map(([key, member]) => [key, withDoubles(member)]))
}

/** Gives where the items are in a document. A match that is a list stands for its entries. */
export function createRecordFinder(path: string) {
  const query = compileJsonPath(path, 'records')
  function matches(document: Json) {
    try {
      return query(withDoubles(document))
    } catch (error) {
      throw badInput(
        `The path to the items (\`records\`) cannot be followed in this file: ${errorMessage(error)}`,
        'records',
      )
    }
  }
  return (document: Json) => {
    let items = 0
    return matches(document).flatMap((location): Location[] => {
      const value = getAtPath(document, location)
      if ((items += Array.isArray(value) ? value.length : 1) > MAX_ITEMS) throw tooManyItemsError()
      return Array.isArray(value) ? value.map((_, index) => [...location, index]) : [location]
    })
  }
}

/**
 * Gives the error for a document in which part of the path is missing, which would silently drop items. An empty list
 * and a filter that matches nothing are not errors.
 */
export function createBrokenPathFinder(path: string) {
  let way = '$'
  const steps = parsePathSteps(path).map(({ text, keys }) => {
    // A search at any depth passes through values of every kind, so only its own step is checked.
    const holders = way.includes('..') ? () => [] : compileJsonPath(way, 'records')
    way += text
    return { keys, holders, find: keys.length > 0 ? compileJsonPath(`$${text}`, 'records') : undefined }
  })
  return (value: Json, place: RecordLocation) => {
    const document = withDoubles(value)
    for (const { keys, holders, find } of steps) {
      const stop = holders(document).find((location) => {
        const holder = getAtPath(document, location) ?? null
        const isEmpty = Array.isArray(holder) && holder.length === 0
        return find ? !isEmpty && find(holder).length === 0 : isPlain(holder)
      })
      if (!stop) continue
      const where = formatRecordLocation(stop.length > 0 ? { ...place, path: stop } : place)
      const what = find ? `has no ${formatQuotedList(keys)}` : 'is not a list'
      return badInput(
        `The path to the items (\`records\`) cannot follow ${path}: ${where} ${what}. Where there are no items, write an empty list.`,
        'records',
      )
    }
    return undefined
  }
}

/** Gives items the plain fields of the objects around them. Each item stores a copy, so the copies count as file size. */
export function createParentFieldCopier() {
  const known = new WeakMap<JsonObject, FileRow['cells']>()
  let copied = 0
  function plainFields(holder: Json | undefined) {
    if (!isJsonObject(holder)) return []
    const fields = known.get(holder) ?? Object.entries(holder).filter(([, value]) => isPlain(value))
    known.set(holder, fields)
    return fields
  }
  return (own: FileRow['cells'], document: Json, location: Location) => {
    const cells = new Map(own)
    for (let depth = location.length - 1; depth >= 0; depth--) {
      for (const [key, value] of plainFields(getAtPath(document, location.slice(0, depth)))) {
        if (key === location[depth]) continue
        let name = key
        // An item is known by its `id`, which must be its own.
        while (cells.has(name) || name.toLowerCase() === 'id') name = `parent_${name}`
        cells.set(name, value)
        copied += name.length + jsonToText(value).length
      }
    }
    if (copied <= MAX_FILE_BYTES) return [...cells]
    throw new ForgeError(
      'TOO_LARGE',
      'The items are over 500 MB once each has the fields of the objects around it. Split the file.',
    )
  }
}

const DEPTH_SEARCHED = 6

interface NestedList {
  /** Null stands for every entry of a list. */
  steps: (string | null)[]
  columns: string[]
}

/** The lists of objects with an input column that a value holds, going by the first entry of each list. */
function findNestedLists(value: Json | undefined, steps: NestedList['steps'] = []): NestedList[] {
  if (steps.length > DEPTH_SEARCHED) return []
  if (Array.isArray(value)) return findNestedLists(value[0], [...steps, null])
  if (!isJsonObject(value)) return []
  const columns = Object.keys(value)
  const deeper = Object.entries(value).flatMap(([key, member]) => findNestedLists(member, [...steps, key]))
  const isItem = steps.at(-1) === null && findColumnCandidates('input', columns, {}).length > 0
  return isItem ? [{ steps, columns }, ...deeper] : deeper
}

const isGraded = ({ columns }: NestedList) => findColumnCandidates('expected', columns, {}).length > 0

/** `text` is as often a passage, a document or a chat message as it is an input. */
const hasQuestionColumn = (columns: string[]) =>
  findColumnCandidates('input', columns, {}).some((name) => name.toLowerCase() !== 'text')

function suggestPath(steps: NestedList['steps']) {
  const path = formatJsonPath(steps)
  return `${path} (\`records: ${JSON.stringify(path)}\`)`
}

export function noRecordsError(path: string, document: Json | undefined) {
  const nested = findNestedLists(document)
  const likely = nested.find(isGraded) ?? nested[0]
  const hint = likely ? ` Perhaps ${suggestPath(likely.steps)}.` : ''
  return badInput(`The path to the items (\`records\`) finds nothing at ${path}.${hint}`, 'records')
}

/** Refuses a first row that is a group of items. `steps` lead to the rows from the top of the file or of a line. */
export function refuseNestedItems(row: FileRow, steps: NestedList['steps'], options: ReadOptions) {
  const columns = row.cells.map(([name]) => name)
  if (ROLES.some((role) => findColumnCandidates(role, columns, options).length > 0)) return
  const nested = findNestedLists(Object.fromEntries(row.cells))
  const lacksInput = options.input === undefined && findColumnCandidates('input', columns, options).length === 0
  const isItem = hasQuestionColumn(columns) || findColumnCandidates('expected', columns, options).length > 0
  // One list of questions and answers beside a named input is more likely its examples or its history.
  const leastLists = options.input === undefined ? 1 : 2
  const questions = nested.find(
    (list) =>
      isGraded(list) &&
      hasQuestionColumn(list.columns) &&
      list.steps.filter((step) => step === null).length >= leastLists,
  )
  const items = isItem
    ? undefined
    : (questions ?? (lacksInput ? nested.find((list) => hasQuestionColumn(list.columns)) : undefined))
  if (!items) return
  throw badInput(
    `The object at ${formatRecordLocation(row)} holds items of its own. To import those, set the path to the items to ${suggestPath([...steps, ...items.steps])}. ` +
      `To take each such object as one item, set it to ${suggestPath(steps)}.`,
    'records',
  )
}
