import { badInput, ForgeError } from '@broks-forge/sdk/errors'
import type { Metric, MetricType } from '@broks-forge/sdk/schema/metric'
import { withExtractedValue } from './extracted-value.ts'
import type { Scorer } from './scorer.ts'
import { cost, latency, tokenCount } from './scorers/ceilings.ts'
import { choiceMatch } from './scorers/choice-match.ts'
import { code } from './scorers/code.ts'
import { contains } from './scorers/contains.ts'
import { custom } from './scorers/custom.ts'
import { exactMatch } from './scorers/exact-match.ts'
import { jsonMatch } from './scorers/json-match.ts'
import { jsonValid } from './scorers/json-valid.ts'
import { judge } from './scorers/judge.ts'
import { length } from './scorers/length.ts'
import { nonEmpty } from './scorers/non-empty.ts'
import { numericMatch } from './scorers/numeric-match.ts'
import { regexMatch } from './scorers/regex-match.ts'
import { retrieval } from './scorers/retrieval.ts'
import { semanticSimilarity } from './scorers/semantic-similarity.ts'
import { tokenF1 } from './scorers/token-f1.ts'
import { toolCallMatch } from './scorers/tool-call-match.ts'

const SCORERS: { [Type in MetricType]: (metric: Metric<Type>) => Scorer } = {
  EXACT_MATCH: exactMatch,
  CONTAINS: contains,
  REGEX_MATCH: regexMatch,
  NUMERIC_MATCH: numericMatch,
  CHOICE_MATCH: choiceMatch,
  JSON_VALID: jsonValid,
  JSON_MATCH: jsonMatch,
  TOKEN_F1: tokenF1,
  NON_EMPTY: nonEmpty,
  LENGTH: length,
  LATENCY: latency,
  COST: cost,
  TOKEN_COUNT: tokenCount,
  TOOL_CALL_MATCH: toolCallMatch,
  RETRIEVAL: retrieval,
  SEMANTIC_SIMILARITY: semanticSimilarity,
  LLM_JUDGE: judge,
  HALLUCINATION_DETECTION: judge,
  CITATION_VERIFICATION: judge,
  CUSTOM: custom,
  CODE: code,
}

/** Throws for options that can never work, such as a bad pattern or schema. */
export const buildScorer = (metric: Metric) =>
  withExtractedValue(metric, (SCORERS[metric.type] as (metric: Metric) => Scorer)(metric))

/** As `buildScorer`, with an error that names the metric. */
export function createScorer(metric: Metric): Scorer {
  try {
    return buildScorer(metric)
  } catch (error) {
    throw error instanceof ForgeError
      ? badInput(`The metric ${metric.label} cannot run: ${error.message.replace(/\.$/, '')}.`, 'metrics')
      : error
  }
}
