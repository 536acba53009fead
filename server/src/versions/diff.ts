import { getMember, isJsonObject, jsonToText, tryParseJson, type Json } from '@broks-forge/sdk/json'
import { formatPrompt } from '@broks-forge/sdk/prompt'
import { diffArrays, diffWordsWithSpace } from 'diff'

export interface FieldChange {
  path: string
  before: string | null
  after: string | null
  /** The label of the metric that the field belongs to. */
  metric?: string | undefined
  /** The metric changed its place. `before` and `after` are the places, counted from 1. */
  isMove?: boolean
}

/** Where a `JsonSetting` may stand as its JSON text. */
const SETTING = /(^|\]\.)(parameters|arguments|schema)$/

function flattenJson(stored: Json | undefined, path: string): [string, string][] {
  const value = typeof stored === 'string' && SETTING.test(path) ? (tryParseJson(stored) ?? stored) : stored
  if (value == null) return []
  if (Array.isArray(value) && (path === 'metrics' || value.some(isJsonObject))) {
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

function diffByPath(before: Json, after: Json): FieldChange[] {
  const [was, is] = [toFieldMap(before), toFieldMap(after)]
  return [...new Set([...was.keys(), ...is.keys()])]
    .filter((path) => was.get(path) !== is.get(path))
    .sort()
    .map((path) => showMessages({ path, before: was.get(path) ?? null, after: is.get(path) ?? null }))
}

function listMetrics(content: Json) {
  const metrics = getMember(content, 'metrics')
  return Array.isArray(metrics) ? metrics : []
}

const getLabel = (metric: Json | undefined) => (metric ? jsonToText(getMember(metric, 'label') ?? '') : undefined)

/** Puts each earlier metric at the index of the later one with its label. The rest fill the gaps, and then follow. */
function alignMetrics(earlier: Json[], later: Json[]) {
  const labels = later.map(getLabel)
  const gone = earlier.filter((metric) => !labels.includes(getLabel(metric)))
  const aligned = labels.map((label) => earlier.find((metric) => getLabel(metric) === label) ?? gone.shift() ?? null)
  return [...aligned, ...gone]
}

/** The fewest that explain the new order. A metric that only made way for another has not moved. */
function findMoves(earlier: Json[], later: Json[]): FieldChange[] {
  const [was, is] = [earlier.map(getLabel), later.map(getLabel)]
  const parts = diffArrays(
    was.filter((label) => is.includes(label)),
    is.filter((label) => was.includes(label)),
  )
  return parts
    .flatMap(({ added, value }) => (added ? value : []))
    .map((metric) => ({
      path: `metrics[${is.indexOf(metric)}].position`,
      before: String(was.indexOf(metric) + 1),
      after: String(is.indexOf(metric) + 1),
      metric,
      isMove: true,
    }))
}

export function diffFields(before: Json, after: Json): FieldChange[] {
  const [earlier, later] = [listMetrics(before), listMetrics(after)]
  if (!isJsonObject(before) || earlier.length + later.length === 0) return diffByPath(before, after)
  const aligned = alignMetrics(earlier, later)
  const changes = diffByPath({ ...before, metrics: aligned }, after).map((change) => {
    const index = Number(/^metrics\[(\d+)]/.exec(change.path)?.[1])
    return Number.isNaN(index) ? change : { ...change, metric: getLabel(later[index] ?? aligned[index]) }
  })
  return [...findMoves(earlier, later), ...changes]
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
