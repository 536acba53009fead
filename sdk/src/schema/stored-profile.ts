// A profile as versions and jobs store it: its structure alone, without the limits and defaults of the input.
import * as z from 'zod'
import { storedSetting } from './json-setting.ts'

export const TOOL_CALL_MODES = ['EXACT', 'UNORDERED', 'SUPERSET', 'SUBSET'] as const
export const ARGUMENT_MATCHES = ['SUBSET', 'EXACT', 'IGNORE'] as const
export const RETRIEVAL_MEASURES = ['RECALL', 'PRECISION', 'MRR', 'NDCG'] as const

function stored<Type extends string, Shape extends z.ZodRawShape>(type: Type, options: Shape) {
  /** `ifExpected` is only in jobs of 0.4.0 and before, whose default metric skipped an item with no expected value. */
  const shared = { label: z.string(), weight: z.number(), ifExpected: z.literal(true).optional() }
  const when = z.record(z.string(), z.array(z.string())).optional()
  return z.object({ type: z.literal(type), ...shared, when, onlyIfUsed: z.literal(true).optional(), ...options })
}

const [maybeText, maybeNumber] = [z.string().optional(), z.number().optional()]
const [flag, threshold] = [z.boolean(), z.number()]
const maybeTexts = z.array(z.string()).optional()
const of = maybeText
const ifOn = z.literal(true).optional()
const storedValue = {
  of,
  value: z.union([z.string(), z.array(z.string())]).optional(),
  list: z.enum(['ANY', 'WHOLE']).optional(),
}
const storedModel = { provider: z.string(), model: maybeText, threshold }
const storedJudge = { ...storedModel, of, rubric: maybeText, context: maybeText, parameters: storedSetting.optional() }
const storedTool = z.union([z.string(), z.object({ name: z.string(), arguments: storedSetting.optional() })])

/** A metric as a profile version pins it: labelled, and without its secrets. */
const storedMetricSchema = z.discriminatedUnion('type', [
  stored('EXACT_MATCH', { ...storedValue, caseSensitive: flag, verbatim: ifOn, negate: ifOn }),
  stored('CONTAINS', { ...storedValue, caseSensitive: flag, verbatim: ifOn, negate: flag, all: flag.optional() }),
  stored('REGEX_MATCH', { of, pattern: z.string(), fullMatch: flag, negate: flag }),
  stored('NUMERIC_MATCH', { ...storedValue, tolerance: z.number(), min: maybeNumber, max: maybeNumber }),
  stored('CHOICE_MATCH', storedValue),
  stored('JSON_VALID', { of, schema: storedSetting.optional() }),
  stored('JSON_MATCH', { of, value: maybeText, subset: flag }),
  stored('TOKEN_F1', { ...storedValue, threshold }),
  stored('NON_EMPTY', { of }),
  stored('LENGTH', { of, min: maybeNumber, max: maybeNumber }),
  stored('LATENCY', { threshold }),
  stored('COST', { threshold }),
  stored('TOKEN_COUNT', { threshold }),
  stored('TOOL_CALL_MATCH', {
    tools: z.array(storedTool).optional(),
    column: maybeText,
    mode: z.enum(TOOL_CALL_MODES).optional(),
    argumentMatch: z.enum(ARGUMENT_MATCHES).optional(),
    ordered: flag,
    only: maybeTexts,
    forbidden: maybeTexts,
    maxCalls: maybeNumber,
    before: z.array(z.array(z.string())).optional(),
  }),
  stored('RETRIEVAL', {
    column: z.string(),
    measure: z.enum(RETRIEVAL_MEASURES),
    k: maybeNumber,
    threshold: maybeNumber,
  }),
  stored('SEMANTIC_SIMILARITY', { ...storedValue, ...storedModel, negate: ifOn }),
  stored('LLM_JUDGE', { ...storedJudge, negate: ifOn }),
  stored('HALLUCINATION_DETECTION', storedJudge),
  stored('CITATION_VERIFICATION', storedJudge),
  stored('CUSTOM', { of, url: z.string(), headerNames: z.array(z.string()), version: maybeText, threshold }),
  stored('CODE', { of, module: maybeText, codeHash: z.string(), version: maybeText, threshold }),
])

const storedSimulatorSchema = z.object({
  provider: z.string(),
  model: maybeText,
  maxTurns: z.number(),
  instructions: maybeText,
  parameters: storedSetting.optional(),
})

export const metricTypeSchema = z.enum(storedMetricSchema.options.map(({ shape }) => shape.type.value))

/** What a job pins of its dataset's checks. */
const pinnedChecksSchema = z.object({
  /** What their scores are stored under. `use` is the label of the profile's metric that gives them. */
  keys: z.array(
    z.object({ label: z.string(), type: metricTypeSchema, turn: maybeNumber, use: maybeText, provider: maybeText }),
  ),
  types: z.array(metricTypeSchema),
  /** `written` is how the checks name it. */
  judges: z.array(
    z.object({
      provider: z.string(),
      model: z.string(),
      parameters: storedSetting.optional(),
      written: z.object({ provider: z.string(), model: maybeText }).optional(),
    }),
  ),
  variables: z.array(z.string()),
  /** The metrics that no item names with `use`, but that the dataset's source did. They apply to no item. */
  inheritedUses: z.array(z.string()).optional(),
  /** The metrics are the default ones, which yield to an item's checks. */
  replacesDefaults: z.literal(true).optional(),
  /** The default metrics that are left with no item. */
  unusedDefaults: z.array(z.string()).optional(),
})

export const storedProfileSchema = z.object({
  metrics: z.array(storedMetricSchema),
  passThreshold: maybeNumber,
  simulator: storedSimulatorSchema.optional(),
  /** Only in a job, and only if its items have any. */
  checks: pinnedChecksSchema.optional(),
})
