// Every metric's options. The API, `forge.yaml` and its JSON Schema all read them from here.
import * as z from 'zod'
import { codeHash, codeModule } from './code.ts'
import { headersSchema } from './headers.ts'
import { exactJsonSchema, jsonSchema } from './json-setting.ts'
import { ARGUMENT_MATCHES, RETRIEVAL_MEASURES, TOOL_CALL_MODES, type storedProfileSchema } from './stored-profile.ts'
import { httpUrl, prose, share, text, valueName } from './validation.ts'
import { PRESETS, type Preset } from '../presets.ts'

export const metricLabel = text(100).trim().min(1)

// `forge.yaml` gives a number or a boolean as the text that it was written in, so an editor must not mark one.
const cellText = text(1000)
  .trim()
  .meta({ type: ['string', 'number', 'boolean'] })

const when = z
  .record(
    text(200).trim().min(1),
    z.union([cellText, z.array(cellText).min(1).max(1000)], { error: 'must be a text, or a list of texts' }),
  )
  .refine((columns) => Object.keys(columns).length > 0, 'must name a column')
  .refine((columns) => Object.keys(columns).length <= 20, 'must name at most 20 columns')
  .describe('Limits it to the items that have, in each of these columns, the value or one of the values.')

function metric<Type extends string, Shape extends z.ZodRawShape>(type: Type, passesWhen: string, options: Shape) {
  const shared = {
    label: metricLabel.optional().describe('Names its results. The type by default.'),
    weight: z.number().positive().default(1).describe('Its share under a pass threshold (`passThreshold`).'),
    when: when.optional(),
    onlyIfUsed: z.boolean().optional().describe('Limits it to the items and turns whose checks name it (`use`).'),
  }
  return z.strictObject({ type: z.literal(type), ...shared, ...options }).describe(passesWhen)
}

const flag = z.boolean().default(false)
const template = text(100_000).min(1)
const VALUE_HELP = 'May use {{column}} and {{expected}}. The expected value by default.'
const graded = {
  of: valueName.optional().describe('A value that the agent extracts (`extract`), to read in place of the output.'),
}
const compared = {
  ...graded,
  value: z
    .union([template, z.array(template).min(1).max(10_000)], { error: 'must be a text, or a list of texts' })
    .optional()
    .describe(`${VALUE_HELP} A list gives alternatives.`),
  list: z
    .enum(['ANY', 'WHOLE'])
    .optional()
    .describe('Whether a list of expected values holds alternatives, or is one value. By default, the output decides.'),
}
const verbatim = z
  .boolean()
  .optional()
  .describe('Compares the texts as they are, with no trimming or Unicode normalization.')
const negate = z.boolean().optional().describe('Passes where it would have failed, and the reverse.')
const ceiling = (unit: string) => ({ threshold: z.number().min(0).describe(`The most that passes, in ${unit}.`) })
const isMinBelowMax = ({ min = -Infinity, max = Infinity }: { min?: number | undefined; max?: number | undefined }) =>
  min <= max
const OUT_OF_ORDER = 'has a min above its max'

const toolName = text(200).min(1)
const toolNames = z.array(toolName).min(1).max(100)
const expectedTool = z.union([toolName, z.strictObject({ name: toolName, arguments: exactJsonSchema.optional() })], {
  error: 'must be a name, or a name with arguments',
})

const toolCallMatch = metric('TOOL_CALL_MATCH', 'The calls to tools are the expected ones, and break no rule.', {
  tools: z.array(expectedTool).max(100).optional(),
  column: text(200).min(1).optional().describe("The column that lists each item's tools."),
  mode: z
    .enum(TOOL_CALL_MODES)
    .optional()
    .describe('How the calls are held against the expected ones. By default each must be made, and others may be.'),
  argumentMatch: z
    .enum(ARGUMENT_MATCHES)
    // The default is left out, so that a profile which spells it out makes the same version.
    .transform((match) => (match === 'SUBSET' ? undefined : match))
    .optional()
    .describe('SUBSET, the default, allows further arguments.'),
  ordered: flag,
  only: toolNames.optional().describe('The tools to compare and to count. Calls to others are ignored.'),
  forbidden: toolNames.optional().describe('Tools that must never be called.'),
  maxCalls: z.int().min(0).optional().describe('The most calls that pass.'),
  before: z
    .array(
      z
        .array(toolName)
        .length(2, 'must be two tools, such as [find_order, refund]')
        .refine(([first, second]) => first !== second, 'must be two different tools'),
    )
    .min(1)
    .max(100)
    .optional()
    .describe('Pairs of tools. The second must not be called until the first has been.'),
})
  .refine(
    ({ tools, column }) => tools === undefined || column === undefined,
    'needs either expected calls (`tools`) or a column',
  )
  .refine(
    ({ tools, column, forbidden, maxCalls, before }) =>
      (tools ?? column ?? forbidden ?? maxCalls ?? before) !== undefined,
    'needs expected calls (`tools`) or a column, or else forbidden tools, a most calls allowed or tools that must come first (`forbidden`, `maxCalls`, `before`)',
  )
  .refine(
    ({ tools, column, forbidden, maxCalls, before, mode, argumentMatch, ordered }) =>
      (tools ?? column) !== undefined ||
      (forbidden ?? maxCalls ?? before) === undefined ||
      !(mode ?? argumentMatch ?? ordered),
    'needs expected calls (`tools`) or a column for its rules on calls, arguments and order (`mode`, `argumentMatch`, `ordered`) to apply to',
  )
  .refine(
    ({ tools, only }) =>
      !only || !tools?.length || tools.some((tool) => only.includes(typeof tool === 'string' ? tool : tool.name)),
    'looks only at tools (`only`) that are not among its expected calls (`tools`), so none would be compared. Check their spelling',
  )
  .refine(
    ({ mode, ordered }) => !(ordered && mode === 'UNORDERED'),
    'takes calls either in the expected order (`ordered`) or in any order (`mode: UNORDERED`)',
  )

const provider = text(200).trim().min(1).describe('The name or id of a provider.')
const model = text(200).trim().min(1).optional().describe("The provider's default if left out.")

const judge = {
  ...graded,
  provider,
  model,
  rubric: text(20_000)
    .trim()
    .min(1)
    .optional()
    .describe('What a good answer is like. May use {{column}} and {{expected}}.'),
  context: text(200)
    .trim()
    .min(1)
    .optional()
    .describe('The column with the source text. By default, what was retrieved, or else a column named "context".'),
  threshold: share.default(0.7),
  parameters: exactJsonSchema.optional().describe('For the judge, such as temperature.'),
}

const ownScorer = {
  version: text(200)
    .trim()
    .min(1)
    .optional()
    .describe('Change it when your scorer changes, so that its old grades are not compared with its new ones.'),
  threshold: share.default(0.5),
}

export const metricSchema = z.discriminatedUnion('type', [
  metric('EXACT_MATCH', 'The trimmed, Unicode-normalized output equals the expected value.', {
    ...compared,
    caseSensitive: flag,
    verbatim,
    negate,
  }),
  metric('CONTAINS', 'The output holds the value.', {
    ...compared,
    caseSensitive: flag,
    verbatim,
    negate: flag,
    all: z.boolean().optional().describe('Requires every entry of a list.'),
  })
    .refine(({ all, negate }) => !(all && negate), 'takes either all or negate, which already forbids every entry')
    .refine(({ all, list }) => !(all && list === 'WHOLE'), 'takes either all or list: WHOLE'),
  metric('REGEX_MATCH', 'The output matches the pattern.', {
    ...graded,
    pattern: text(2000).min(1),
    fullMatch: flag,
    negate: flag,
  }),
  metric('NUMERIC_MATCH', 'The last quantity in the output equals the last in the expected value, or is in range.', {
    ...compared,
    tolerance: z.number().min(0).default(0),
    min: z.number().optional(),
    max: z.number().optional(),
  })
    .refine(isMinBelowMax, OUT_OF_ORDER)
    .refine(
      (options) =>
        (options.min ?? options.max) === undefined ||
        ((options.value ?? options.list) === undefined && options.tolerance === 0),
      'takes either min and max, or value and tolerance',
    ),
  metric('CHOICE_MATCH', 'The letter that the output finally chose is the expected one.', compared),
  metric('JSON_VALID', 'The output is JSON that fits the schema.', { ...graded, schema: jsonSchema.optional() }),
  metric('JSON_MATCH', 'The output equals the expected JSON, whatever the key order.', {
    ...graded,
    value: template.optional().describe(VALUE_HELP),
    subset: flag,
  }),
  metric('TOKEN_F1', 'The words of the output overlap those of the expected value.', {
    ...compared,
    threshold: share.default(0.5),
  }),
  metric('NON_EMPTY', 'The output is not blank.', graded),
  metric('LENGTH', "The output's character count is in range.", {
    ...graded,
    min: z.int().min(0).optional(),
    max: z.int().min(0).optional(),
  })
    .refine(isMinBelowMax, OUT_OF_ORDER)
    .refine(({ min, max }) => (min ?? max) !== undefined, 'needs a min or a max'),
  metric('LATENCY', 'The call took no longer than the threshold.', ceiling('milliseconds')),
  metric('COST', 'The call cost no more than the threshold.', ceiling('US dollars')),
  metric('TOKEN_COUNT', 'The call used no more tokens than the threshold.', ceiling('input and output tokens')),
  toolCallMatch,
  metric('RETRIEVAL', 'The documents that were retrieved are the relevant ones.', {
    column: text(200).min(1).describe("The column with each item's relevant ids, or its ids with their grades."),
    measure: z.enum(RETRIEVAL_MEASURES).default('RECALL'),
    k: z.int().min(1).max(1_000_000).optional().describe('How many of the first documents count. All by default.'),
    threshold: share.optional().describe('By default, half of the best score that the item allows.'),
  }),
  metric('SEMANTIC_SIMILARITY', 'The embeddings of the output and the expected value are close.', {
    ...compared,
    provider,
    model,
    threshold: share.default(0.75),
    negate,
  }),
  metric('LLM_JUDGE', 'A judge model finds that the output meets the rubric.', { ...judge, negate }),
  metric('HALLUCINATION_DETECTION', 'A judge model finds every claim supported by the context.', judge),
  metric('CITATION_VERIFICATION', 'A judge model finds every citation real and rightly used.', judge),
  metric('CUSTOM', 'Your HTTP scorer says so.', {
    ...graded,
    url: httpUrl.describe('A key in it is encrypted if it has a name such as api_key, or is written {{secret:VALUE}}.'),
    headers: headersSchema.optional(),
    ...ownScorer,
  }),
  metric('CODE', 'Your function says so. It runs in the runner.', {
    ...graded,
    module: codeModule.optional().describe('Such as ./score.ts, ./score.ts#grade or ./score.py#grade.'),
    codeHash: codeHash.optional().describe('The CLI and the SDK set it.'),
    ...ownScorer,
  }),
])

export type MetricInput = z.output<typeof metricSchema>

export const CANNOT_FAIL =
  'can never fail, as mode: SUPERSET with no tools allows any call. Leave the mode out to allow none, or list the tools'

/** Asked only of what is newly written, so that a stored metric or check still runs. */
export function canFail(given: MetricInput | Metric) {
  if (given.type !== 'TOOL_CALL_MATCH' || given.mode !== 'SUPERSET' || given.tools?.length !== 0) return true
  return Boolean(given.forbidden?.length || given.before) || given.maxCalls !== undefined
}
export type MetricType = MetricInput['type']

export const metricTypesWithOption = (option: string) =>
  metricSchema.options.filter(({ shape }) => option in shape).map(({ shape }) => shape.type.value)

export const readsLists = (type: MetricType) => metricTypesWithOption('list').includes(type)

export type Profile = z.output<typeof storedProfileSchema>
export type Metric<Type extends MetricType = MetricType> = Extract<Profile['metrics'][number], { type: Type }>

export const simulatorSchema = z
  .strictObject({
    provider,
    model,
    maxTurns: z.int().min(1).max(100).default(10).describe('The most messages that it sends in one conversation.'),
    instructions: text(20_000).trim().min(1).optional().describe('How the user behaves, whatever their goal.'),
    parameters: exactJsonSchema.optional().describe('For its model, such as temperature.'),
  })
  .describe('The model that plays the user, for items with a goal.')

export const profileVersionSchema = z.object({
  preset: z
    .enum(Object.keys(PRESETS) as Preset[])
    .optional()
    .describe('A ready-made list of metrics, which `metrics` adds to.'),
  judge: provider.optional().describe("The provider for the preset's judge metrics."),
  metrics: z.array(metricSchema.refine(canFail, CANNOT_FAIL)).min(1).max(50).optional(),
  passThreshold: share
    .positive()
    .optional()
    .describe('The weighted share of metrics that a run must pass. All by default.'),
  simulator: simulatorSchema.optional(),
  notes: prose.optional(),
  secretsFrom: z.string().optional(),
})
