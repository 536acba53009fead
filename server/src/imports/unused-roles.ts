// Finds checks and turns in a column that is not read as such, where they would grade or send nothing.
import { badInput } from '@broks-forge/sdk/errors'
import { getMember, isJsonObject, tryParseJson, type Json } from '@broks-forge/sdk/json'
import { metricTypeSchema } from '@broks-forge/sdk/schema/stored-profile'
import { distance } from 'fastest-levenshtein'
import { formatRecordLocation, type FileRow } from '../datasets/formats/rows.ts'
import type { MappingOptions } from '../datasets/mapping.ts'

export type ListRole = 'checks' | 'turns'

const METRIC_TYPES = new Set<unknown>(metricTypeSchema.options)
/** A CSV cell holds a list as JSON text. This spares parsing most other texts. */
const MAY_HOLD_ROLE = /^\s*[[{][^]*?"(type|use|user)"\s*:/

const hasOnlyKeys = (entry: Json, keys: string[]) =>
  isJsonObject(entry) && Object.keys(entry).every((key) => keys.includes(key))

const isCheck = (entry: Json) =>
  METRIC_TYPES.has(getMember(entry, 'type')) ||
  (typeof getMember(entry, 'use') === 'string' && hasOnlyKeys(entry, ['use']))

const isTurn = (entry: Json) => getMember(entry, 'user') !== undefined && hasOnlyKeys(entry, ['user', 'checks'])

const sortLetters = (word: string) => [...word].sort().join('')

/** Swapped letters count as one slip. */
function countSlips(name: string, role: ListRole) {
  const word = name.toLowerCase()
  const edits = distance(word, role)
  return edits === 2 && sortLetters(word) === sortLetters(role) ? 1 : edits
}

/** Makes the test of what a value in this column looks like. A list of texts is turns only under a name that says so. */
export function createRoleDetector(name: string) {
  const isNamedTurns = countSlips(name, 'turns') <= 1
  return (cell: Json): ListRole | undefined => {
    const value =
      typeof cell !== 'string' ? cell : isNamedTurns || MAY_HOLD_ROLE.test(cell) ? tryParseJson(cell) : undefined
    if (value === undefined) return undefined
    if (!Array.isArray(value)) return isCheck(value) ? 'checks' : undefined
    if (value.some(isCheck)) return 'checks'
    const hasTurn = isNamedTurns ? value.length > 0 : value.some(isTurn)
    return hasTurn && value.every((entry) => typeof entry === 'string' || isTurn(entry)) ? 'turns' : undefined
  }
}

/** Where a role is found by its name, as in YAML, a near miss of that name is a slip. */
export function refuseMisspeltRole(name: string, role: ListRole, options: MappingOptions, row: FileRow) {
  const isByName = options[role] === undefined && options.roleNames?.some((pair) => pair.every((each) => each === role))
  if (!isByName || countSlips(name, role) > 2) return
  throw badInput(
    `The item at ${formatRecordLocation(row)} has ${role} under "${name}", where they would not be used. Write \`${role}\`, or give an ordinary column a name less like it.`,
  )
}
