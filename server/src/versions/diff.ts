import { isJsonObject, jsonToText, tryParseJson, type Json } from '@broks-forge/sdk/json'
import { formatPrompt } from '@broks-forge/sdk/prompt'
import { diffWordsWithSpace } from 'diff'

export interface FieldChange {
  path: string
  before: string | null
  after: string | null
}

/** Where a `JsonSetting` may stand as its JSON text. */
const SETTING = /(^|\]\.)(parameters|arguments|schema)$/

function flattenJson(stored: Json | undefined, path: string): [string, string][] {
  const value = typeof stored === 'string' && SETTING.test(path) ? (tryParseJson(stored) ?? stored) : stored
  if (value == null) return []
  if (Array.isArray(value) && value.some(isJsonObject)) {
    return value.flatMap((entry, index) => flattenJson(entry, `${path}[${index}]`))
  }
  if (!isJsonObject(value)) return [[path, jsonToText(value)]]
  return Object.entries(value).flatMap(([key, entry]) => flattenJson(entry, path ? `${path}.${key}` : key))
}

const toFieldMap = (content: Json) => new Map(flattenJson(content, ''))

/** A chat prompt reads better as its messages than as JSON, unless only the JSON differs. */
function showMessages(change: FieldChange) {
  if (change.path !== 'template') return change
  const [before, after] = [change.before && formatPrompt(change.before), change.after && formatPrompt(change.after)]
  return before === after ? change : { ...change, before, after }
}

export function diffFields(before: Json, after: Json): FieldChange[] {
  const [was, is] = [toFieldMap(before), toFieldMap(after)]
  return [...new Set([...was.keys(), ...is.keys()])]
    .filter((path) => was.get(path) !== is.get(path))
    .sort()
    .map((path) => showMessages({ path, before: was.get(path) ?? null, after: is.get(path) ?? null }))
}

export interface WordChange {
  kind: 'SAME' | 'ADDED' | 'REMOVED'
  text: string
}

/** Past this many edits two texts are simply different, and finding the shortest edit would be slow. */
const MAX_EDITS = 1500

export function diffWords(before: string, after: string, maxEditLength = MAX_EDITS): WordChange[] {
  const parts = diffWordsWithSpace(before, after, { maxEditLength })
  if (parts)
    return parts.map(({ added, removed, value }) => ({
      kind: added ? 'ADDED' : removed ? 'REMOVED' : 'SAME',
      text: value,
    }))
  return [
    { kind: 'REMOVED', text: before },
    { kind: 'ADDED', text: after },
  ]
}
