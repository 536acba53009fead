// A large batch's spans, in groups that cross from a thread and are stored in one short step each.
import { stringifyJson, type JsonObject } from '@broks-forge/sdk/json'
import { LosslessNumber } from 'lossless-json'
import type { ReportedSpan } from './otlp-spans.ts'

const GROUP_LENGTH = 1_000_000
/** Added to the length of each span's attributes, for its other fields. */
const SPAN_LENGTH = 1000

function mapLeaves(value: unknown, map: (leaf: unknown) => unknown): unknown {
  if (Array.isArray(value)) return value.map((entry) => mapLeaves(entry, map))
  if (typeof value !== 'object' || value === null || value instanceof LosslessNumber) return map(value)
  return Object.fromEntries(Object.entries(value).map(([key, entry]) => [key, mapLeaves(entry, map)]))
}

const mapAttributeLeaves = (span: ReportedSpan, map: (leaf: unknown) => unknown) => ({
  ...span,
  attributes: mapLeaves(span.attributes, map) as JsonObject,
})

/** A structured clone keeps no class, so integers cross as bigints. */
export function* packGroups(spans: ReportedSpan[]) {
  let group: ReportedSpan[] = []
  let length = 0
  for (const span of spans) {
    group.push(mapAttributeLeaves(span, (leaf) => (leaf instanceof LosslessNumber ? BigInt(leaf.value) : leaf)))
    if ((length += SPAN_LENGTH + stringifyJson(span.attributes).length) < GROUP_LENGTH) continue
    yield group
    group = []
    length = 0
  }
  if (group.length > 0) yield group
}

export const unpackGroup = (group: ReportedSpan[]) =>
  group.map((span) =>
    mapAttributeLeaves(span, (leaf) => (typeof leaf === 'bigint' ? new LosslessNumber(String(leaf)) : leaf)),
  )
