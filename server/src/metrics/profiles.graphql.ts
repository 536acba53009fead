import { badInput } from '@broks-forge/sdk/errors'
import { PRESETS, type Preset } from '@broks-forge/sdk/presets'
import { toApiSetting } from '@broks-forge/sdk/schema/json-setting'
import { metricSchema, metricTypesWithOption, type Metric, type MetricType } from '@broks-forge/sdk/schema/metric'
import { withoutNulls } from '@broks-forge/sdk/schema/validation'
import { builder, describedEnum } from '../platform/graphql/builder.ts'
import { defineArtifactKind, newArtifactFields } from '../versions/kind-types.graphql.ts'
import { HeaderInput, parseHeaderInputs, SECRETS_FROM } from '../versions/secret-headers.graphql.ts'
import { parseProfile, profiles } from './profiles.ts'

export const { artifactType: Profile, versionType: ProfileVersion } = defineArtifactKind('PROFILE', {
  artifact: 'The metrics that decide whether a run passes.',
  version: 'One list of metrics. It becomes the active version at once.',
})

export const MetricTypeEnum = builder.enumType('MetricType', {
  description: 'A way to grade a run. Each value says when it passes.',
  values: Object.fromEntries(
    metricSchema.options.map(({ shape, description }) => [
      shape.type.value,
      { value: shape.type.value as MetricType, description },
    ]),
  ),
})

export const MetricObject = builder.objectRef<Metric>('Metric').implement({
  description: 'One metric of a profile.',
  fields: (t) => ({
    type: t.field({ type: MetricTypeEnum, resolve: ({ type }) => type }),
    label: t.string({ description: 'Unique in the profile.', resolve: ({ label }) => label }),
    weight: t.float({ resolve: ({ weight }) => weight }),
    options: t.field({
      type: 'JSON',
      description: 'The options of its type, with defaults filled in.',
      resolve: ({ type, label, weight, ...options }) => ({
        ...options,
        ...('schema' in options && { schema: toApiSetting(options.schema) }),
        ...('parameters' in options && { parameters: toApiSetting(options.parameters) }),
      }),
    }),
  }),
})

builder.objectFields(ProfileVersion, (t) => ({
  metrics: t.field({
    type: [MetricObject],
    resolve: (version) => parseProfile(version).metrics,
  }),
  passThreshold: t.float({
    nullable: true,
    description: 'The weighted share of metrics that a run must pass. Null means all of them.',
    resolve: (version) => parseProfile(version).passThreshold,
  }),
}))

const takenBy = (option: string) => ({ description: `For ${metricTypesWithOption(option).join(', ')}.` })

const ListReading = describedEnum('ListReading', 'How a metric reads an expected value that is a list.', {
  ANY: 'Each entry is an acceptable answer.',
  WHOLE: 'The list is one value.',
})

const ToolCallMode = describedEnum('ToolCallMode', 'How the calls that were made are held against the expected ones.', {
  EXACT: 'The same calls, in the same order.',
  UNORDERED: 'The same calls, in any order.',
  SUPERSET: 'Every expected call, and perhaps others.',
  SUBSET: 'No call beyond the expected ones.',
})

const ArgumentMatch = describedEnum('ArgumentMatch', "How a call's arguments are held against the expected ones.", {
  SUBSET: 'It has them, and perhaps others. This is the default.',
  EXACT: 'It has them, and no others.',
  IGNORE: 'Only its name counts.',
})

const RetrievalMeasure = describedEnum('RetrievalMeasure', 'A measure of a ranked list, as trec_eval defines it.', {
  RECALL: 'The share of the relevant documents that were retrieved.',
  PRECISION: 'The share of the retrieved documents that are relevant.',
  MRR: 'One over the rank of the first relevant document.',
  NDCG: 'The grades, discounted by rank, as a share of those of the best order.',
})

const MetricInput = builder.inputType('MetricInput', {
  description: 'A metric. An option that its type does not take is an error.',
  fields: (t) => ({
    type: t.field({ type: MetricTypeEnum, required: true }),
    label: t.string(),
    weight: t.float(),
    when: t.field({
      type: 'JSON',
      description: 'Limits it to items with these column values, as `{category: ["billing", "refunds"]}`.',
    }),
    onlyIfUsed: t.boolean({ description: 'Limits it to the items and turns whose checks name it with `use`.' }),
    threshold: t.float(takenBy('threshold')),
    of: t.string(takenBy('of')),
    value: t.string(takenBy('value')),
    values: t.stringList({
      description: `In place of \`value\`, a list of alternatives. ${takenBy('list').description}`,
    }),
    list: t.field({ type: ListReading, ...takenBy('list') }),
    all: t.boolean(takenBy('all')),
    caseSensitive: t.boolean(takenBy('caseSensitive')),
    verbatim: t.boolean(takenBy('verbatim')),
    negate: t.boolean(takenBy('negate')),
    pattern: t.string(takenBy('pattern')),
    fullMatch: t.boolean(takenBy('fullMatch')),
    tolerance: t.float(takenBy('tolerance')),
    min: t.float(takenBy('min')),
    max: t.float(takenBy('max')),
    schema: t.field({ type: 'JSON', ...takenBy('schema') }),
    subset: t.boolean(takenBy('subset')),
    tools: t.field({ type: 'JSON', ...takenBy('tools') }),
    column: t.string(takenBy('column')),
    ordered: t.boolean(takenBy('ordered')),
    mode: t.field({ type: ToolCallMode, ...takenBy('mode') }),
    argumentMatch: t.field({ type: ArgumentMatch, ...takenBy('argumentMatch') }),
    only: t.stringList(takenBy('only')),
    forbidden: t.stringList(takenBy('forbidden')),
    maxCalls: t.int(takenBy('maxCalls')),
    before: t.field({ type: t.listRef(t.listRef('String')), ...takenBy('before') }),
    measure: t.field({ type: RetrievalMeasure, ...takenBy('measure') }),
    k: t.int(takenBy('k')),
    provider: t.id(takenBy('provider')),
    model: t.string(takenBy('model')),
    rubric: t.string(takenBy('rubric')),
    context: t.string(takenBy('context')),
    parameters: t.field({ type: 'JSON', ...takenBy('parameters') }),
    url: t.string(takenBy('url')),
    module: t.string(takenBy('module')),
    codeHash: t.string(takenBy('codeHash')),
    version: t.string(takenBy('version')),
    headers: t.field({ type: [HeaderInput], ...takenBy('headers') }),
  }),
})

/** A column's value is compared as text, so a number or a boolean stands for its text. */
function readCondition(value: unknown): unknown {
  if (Array.isArray(value)) return value.map(readCondition)
  if (typeof value !== 'object' || value === null) return value == null ? value : String(value)
  return Object.fromEntries(Object.entries(value).map(([column, each]) => [column, readCondition(each)]))
}

const readMetrics = (metrics: (typeof MetricInput.$inferInput)[]) =>
  metrics.map(({ values, ...metric }) => {
    if (values && metric.value != null) throw badInput('A metric takes either value or values.', 'metrics')
    const [when, headers] = [readCondition(metric.when), parseHeaderInputs(metric.headers)]
    return withoutNulls({ ...metric, value: values ?? metric.value, when, headers })
  })

const PresetEnum = describedEnum(
  'Preset',
  'A ready-made list of metrics.',
  Object.fromEntries(Object.entries(PRESETS).map(([name, { about }]) => [name, about])) as Record<Preset, string>,
)

const SimulatorInput = builder.inputType('SimulatorInput', {
  description: 'The model that plays the user, for items with a goal.',
  fields: (t) => ({
    provider: t.id({ required: true }),
    model: t.string({ description: "The provider's default if left out." }),
    maxTurns: t.int({ description: 'The most messages that it sends in one conversation. The default is 10.' }),
    instructions: t.string({ description: 'How the user behaves, whatever their goal.' }),
    parameters: t.field({ type: 'JSON' }),
  }),
})

export const ProfileVersionInput = builder.inputType('ProfileVersionInput', {
  description: 'A list of metrics.',
  fields: (t) => ({
    preset: t.field({ type: PresetEnum }),
    judge: t.id({ description: "The provider for the preset's judge metrics." }),
    metrics: t.field({ type: [MetricInput], description: "They follow the preset's, if there is one." }),
    passThreshold: t.float(),
    simulator: t.field({ type: SimulatorInput }),
    notes: t.string(),
    secretsFrom: t.id({ description: SECRETS_FROM }),
  }),
})

export const readProfileVersion = (input: typeof ProfileVersionInput.$inferInput) =>
  withoutNulls({
    ...input,
    metrics: input.metrics && readMetrics(input.metrics),
    simulator: input.simulator && withoutNulls(input.simulator),
  })

const CreateProfileInput = builder.inputType('CreateProfileInput', {
  description: 'A new profile with its first version.',
  fields: (t) => ({ ...newArtifactFields(t), version: t.field({ type: ProfileVersionInput, required: true }) }),
})

builder.mutationFields((t) => ({
  createProfile: t.field({
    type: Profile,
    description: 'A bad pattern or schema is refused here, before any job uses it.',
    args: { input: t.arg({ type: CreateProfileInput, required: true }) },
    resolve: (_root, { input }, ctx) => profiles.create(ctx, input, readProfileVersion(input.version)),
  }),
  createProfileVersion: t.field({
    type: ProfileVersion,
    description: 'It becomes the active version. The same metrics give the version that already holds them.',
    args: { profileId: t.arg.id({ required: true }), input: t.arg({ type: ProfileVersionInput, required: true }) },
    resolve: (_root, { profileId, input }, ctx) => profiles.createVersion(ctx, profileId, readProfileVersion(input)),
  }),
}))
