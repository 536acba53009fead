// A metric that was given no label is labelled with its type. On screen it reads as the form names that type.
import type { Schema } from '../../api/graphql.ts'
import { humanizeName } from '../display/format.ts'

const TYPES = {
  CHOICE_MATCH: true,
  CITATION_VERIFICATION: true,
  CODE: true,
  CONTAINS: true,
  COST: true,
  CUSTOM: true,
  EXACT_MATCH: true,
  HALLUCINATION_DETECTION: true,
  JSON_MATCH: true,
  JSON_VALID: true,
  LATENCY: true,
  LENGTH: true,
  LLM_JUDGE: true,
  NON_EMPTY: true,
  NUMERIC_MATCH: true,
  REGEX_MATCH: true,
  RETRIEVAL: true,
  SEMANTIC_SIMILARITY: true,
  TOKEN_COUNT: true,
  TOKEN_F1: true,
  TOOL_CALL_MATCH: true,
} satisfies Record<Schema<'MetricType'>, true>

function findDefaultLabelType(label: string) {
  const type = /^(\w+)(?: check)?(?: \d+)?(?: \(turn \d+\))?$/.exec(label)?.[1]
  return type && Object.hasOwn(TYPES, type) ? type : undefined
}

/** `LLM_JUDGE 2` reads "LLM judge 2". A label that someone chose stays as it is. */
export function formatMetricLabel(label: string) {
  const type = findDefaultLabelType(label)
  return type ? label.replace(type, humanizeName) : label
}

/** The same, for the labels of these metrics in one of the server's sentences. Quoted text is left alone. */
export function nameMetricsIn(sentence: string, metrics: { label: string }[]) {
  const types = new Set(metrics.map(({ label }) => findDefaultLabelType(label)))
  return sentence.replace(/"[^"]*"|(?<!= )\b\w+/g, (word) => (types.has(word) ? humanizeName(word) : word))
}
