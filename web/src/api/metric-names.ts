// A metric that was given no label is labelled with its type. On screen it reads as the form names that type.
import { humanizeName } from '@broks-forge/sdk/field-labels'
import type { Schema } from './graphql.ts'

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

/** A user's words, a label in quotes, a word that may be a type, or a plainer word where Forge puts a label. */
const SENTENCE_PARTS =
  /"[^"\n]*"|`[^`\n]*`| said:[^]*|(?<=metric “)[^”\n]*|(?<!metric )“[^”\n]*”|\b[A-Z]+_\w+|(?<=(?:rate of|metric) )[A-Z]+\b|^[A-Z]+(?= (?:read|failed)\b)/g

/** The same, in one of Forge's sentences. */
export const nameMetricsIn = (sentence: string) => sentence.replace(SENTENCE_PARTS, formatMetricLabel)
