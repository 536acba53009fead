// Items that lie inside other objects, as SQuAD's questions lie in paragraphs, and those in articles.
import { badInput, ForgeError, messageOf } from '@broks-forge/sdk/errors'
import { quoteList } from '@broks-forge/sdk/format'
import { at, isJsonObject, textOf, type Json, type JsonObject } from '@broks-forge/sdk/json'
import type { ReadOptions } from '@broks-forge/sdk/schema/dataset'
import { LosslessNumber } from 'lossless-json'
import { compilePath, stepsOf, type Location } from '../platform/json-path.ts'
import { MAX_FILE_BYTES, MAX_ITEMS, tooManyItems } from './limits.ts'
import { candidatesFor } from './mapping.ts'
import { pathText, placeOf, type Place, type Row } from './rows.ts'

const isPlain = (value: Json) => !Array.isArray(value) && !isJsonObject(value)

/** A path's filters compare only ordinary numbers. */
function withDoubles(value: Json): Json {
  if (value instanceof LosslessNumber) return Number(value.value)
  if (Array.isArray(value)) return value.map(withDoubles)
  if (!isJsonObject(value)) return value
  return Object.fromEntries(Object.entries(value).map(([key, member]) => [key, withDoubles(member)]))
}

/** Gives where the items are in a document. A match that is a list stands for its entries. */
export function recordFinder(path: string) {
  const query = compilePath(path, 'records')
  function matches(document: Json) {
    try {
      return query(withDoubles(document))
    } catch (error) {
      throw badInput(`\`records\` cannot be followed in this file: ${messageOf(error)}`, 'records')
    }
  }
  return (document: Json) => {
    let items = 0
    return matches(document).flatMap((location): Location[] => {
      const value = at(document, location)
      if ((items += Array.isArray(value) ? value.length : 1) > MAX_ITEMS) throw tooManyItems()
      return Array.isArray(value) ? value.map((_, index) => [...location, index]) : [location]
    })
  }
}

/**
 * Gives the error for a document in which part of the path is missing, which would silently drop items. An empty list
 * and a filter that matches nothing are not errors.
 */
export function breakFinder(path: string) {
  let way = '$'
  const steps = stepsOf(path).map(({ text, keys }) => {
    // A search at any depth passes through values of every kind, so only its own step is checked.
    const holders = way.includes('..') ? () => [] : compilePath(way, 'records')
    way += text
    return { keys, holders, find: keys.length > 0 ? compilePath(`$${text}`, 'records') : undefined }
  })
  return (value: Json, place: Place) => {
    const document = withDoubles(value)
    for (const { keys, holders, find } of steps) {
      const stop = holders(document).find((location) => {
        const holder = at(document, location) ?? null
        const isEmpty = Array.isArray(holder) && holder.length === 0
        return find ? !isEmpty && find(holder).length === 0 : isPlain(holder)
      })
      if (!stop) continue
      const where = placeOf(stop.length > 0 ? { ...place, path: stop } : place)
      const what = find ? `has no ${quoteList(keys)}` : 'is not a list'
      return badInput(
        `\`records\` cannot follow ${path}: ${where} ${what}. Where there are no items, write an empty list.`,
        'records',
      )
    }
    return undefined
  }
}

/** Gives items the plain fields of the objects around them. Each item stores a copy, so the copies count as file size. */
export function enclosingFields() {
  const known = new WeakMap<JsonObject, Row['cells']>()
  let copied = 0
  function plainFields(holder: Json | undefined) {
    if (!isJsonObject(holder)) return []
    const fields = known.get(holder) ?? Object.entries(holder).filter(([, value]) => isPlain(value))
    known.set(holder, fields)
    return fields
  }
  return (own: Row['cells'], document: Json, location: Location) => {
    const cells = new Map(own)
    for (let depth = location.length - 1; depth >= 0; depth--) {
      for (const [key, value] of plainFields(at(document, location.slice(0, depth)))) {
        if (key === location[depth]) continue
        let name = key
        // An item is known by its `id`, which must be its own.
        while (cells.has(name) || name.toLowerCase() === 'id') name = `parent_${name}`
        cells.set(name, value)
        copied += name.length + textOf(value).length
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

interface Nested {
  /** Null stands for every entry of a list. */
  steps: (string | null)[]
  columns: string[]
}

/** The lists of objects with an input column that a value holds, going by the first entry of each list. */
function nestedIn(value: Json | undefined, steps: Nested['steps'] = []): Nested[] {
  if (steps.length > DEPTH_SEARCHED) return []
  if (Array.isArray(value)) return nestedIn(value[0], [...steps, null])
  if (!isJsonObject(value)) return []
  const columns = Object.keys(value)
  const deeper = Object.entries(value).flatMap(([key, member]) => nestedIn(member, [...steps, key]))
  const isItem = steps.at(-1) === null && candidatesFor('input', columns, {}).length > 0
  return isItem ? [{ steps, columns }, ...deeper] : deeper
}

const isGraded = ({ columns }: Nested) => candidatesFor('expected', columns, {}).length > 0

/** `text` is as often a passage, a document or a chat message as it is an input. */
const asksSomething = (columns: string[]) =>
  candidatesFor('input', columns, {}).some((name) => name.toLowerCase() !== 'text')

const recordsOption = (steps: Nested['steps']) => `\`records: ${JSON.stringify(pathText(steps))}\``

export function noRecords(path: string, document: Json | undefined) {
  const nested = nestedIn(document)
  const likely = nested.find(isGraded) ?? nested[0]
  const hint = likely ? ` Perhaps ${recordsOption(likely.steps)}.` : ''
  return badInput(`\`records\` finds nothing at ${path}.${hint}`, 'records')
}

/** Refuses a first row that is a group of items. `steps` lead to the rows from the top of the file or of a line. */
export function refuseGroup(row: Row, steps: Nested['steps'], options: ReadOptions) {
  const columns = row.cells.map(([name]) => name)
  const nested = nestedIn(Object.fromEntries(row.cells))
  const lacksInput = options.input === undefined && candidatesFor('input', columns, options).length === 0
  const isItem = asksSomething(columns) || candidatesFor('expected', columns, options).length > 0
  // One list of questions and answers beside a named input is more likely its examples or its history.
  const leastLists = options.input === undefined ? 1 : 2
  const questions = nested.find(
    (list) =>
      isGraded(list) && asksSomething(list.columns) && list.steps.filter((step) => step === null).length >= leastLists,
  )
  const items = isItem
    ? undefined
    : (questions ?? (lacksInput ? nested.find((list) => asksSomething(list.columns)) : undefined))
  if (!items) return
  throw badInput(
    `The object at ${placeOf(row)} holds items of its own. To import those, set ${recordsOption([...steps, ...items.steps])}. ` +
      `To take each such object as one item, set ${recordsOption(steps)}.`,
    'records',
  )
}
