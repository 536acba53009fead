// The gate's rules as inputs and as fields. Their names and descriptions come from the schema that `forge.yaml` uses.
import { gateSchema, type ComparisonRules, type GateRules, type SliceFloor } from '@broks-forge/sdk/schema/job'
import { whereSchema } from '@broks-forge/sdk/schema/where'
import type { InputFieldBuilder, ObjectFieldBuilder } from '@pothos/core'
import { builder, type SchemaTypes } from '../../platform/graphql/builder.ts'

type Types<Rules> = Record<keyof Rules, 'Float' | 'Int' | 'Boolean' | 'String'>

const COMPARISON_RULE_TYPES: Types<ComparisonRules> = {
  margin: 'Float',
  strict: 'Boolean',
  maxRegressed: 'Int',
  latencyTolerance: 'Float',
  costTolerance: 'Float',
  tokensTolerance: 'Float',
}

const GATE_RULE_TYPES: Types<Omit<GateRules, 'metricFloors' | 'sliceFloors'>> = {
  ...COMPARISON_RULE_TYPES,
  minPassRate: 'Float',
  baseline: 'String',
  allowMissingBaseline: 'Boolean',
  failFast: 'Boolean',
  mustPass: 'String',
  maxP95LatencyMs: 'Float',
  maxMeanCostUsd: 'Float',
  maxMeanTokens: 'Float',
}

const describeRule = (name: keyof GateRules) => gateSchema.shape[name].description

function createRuleFields<Field>(
  types: Partial<Types<GateRules>>,
  make: (name: keyof GateRules, options: { type: 'Float'; description: string | undefined }) => Field,
) {
  const entries = Object.entries(types) as [keyof GateRules, 'Float'][]
  return Object.fromEntries(
    entries.map(([name, type]) => [name, make(name, { type, description: describeRule(name) })]),
  )
}

const createInputFields = (t: InputFieldBuilder<SchemaTypes, 'InputObject'>, types: Partial<Types<GateRules>>) =>
  createRuleFields(types, (_name, options) => t.field(options))

const createOutputFields = <Rules extends GateRules>(
  t: ObjectFieldBuilder<SchemaTypes, Rules>,
  types: Partial<Types<GateRules>>,
) =>
  createRuleFields(types, (name, options) =>
    t.field({ ...options, nullable: true, resolve: (rules) => rules[name] as number }),
  )

const FLOOR = "A floor for one metric's pass rate."

const MetricFloorInput = builder.inputType('MetricFloorInput', {
  description: FLOOR,
  fields: (t) => ({ metric: t.string({ required: true }), minPassRate: t.float({ required: true }) }),
})

const MetricFloor = builder.objectRef<{ metric: string; minPassRate: number }>('MetricFloor').implement({
  description: FLOOR,
  fields: (t) => ({ metric: t.exposeString('metric'), minPassRate: t.exposeFloat('minPassRate') }),
})

const SLICE_FLOOR = 'A floor for the pass rate of the items with some values in their columns.'
const WHERE = { type: 'JSON', description: whereSchema.description } as const

const SliceFloorInput = builder.inputType('SliceFloorInput', {
  description: SLICE_FLOOR,
  fields: (t) => ({ where: t.field({ ...WHERE, required: true }), minPassRate: t.float({ required: true }) }),
})

const SliceFloorType = builder.objectRef<SliceFloor>('SliceFloor').implement({
  description: SLICE_FLOOR,
  fields: (t) => ({
    where: t.field({ ...WHERE, resolve: ({ where }) => where }),
    minPassRate: t.exposeFloat('minPassRate'),
  }),
})

export const GateInput = builder.inputType('GateInput', {
  description: 'What a job must meet.',
  fields: (t) => ({
    ...createInputFields(t, GATE_RULE_TYPES),
    metricFloors: t.field({ type: [MetricFloorInput], description: describeRule('metricFloors') }),
    sliceFloors: t.field({ type: [SliceFloorInput], description: describeRule('sliceFloors') }),
  }),
})

export const gateRuleFields = <Rules extends GateRules>(t: ObjectFieldBuilder<SchemaTypes, Rules>) => ({
  ...createOutputFields(t, GATE_RULE_TYPES),
  metricFloors: t.field({ type: [MetricFloor], resolve: ({ metricFloors }) => metricFloors ?? [] }),
  sliceFloors: t.field({ type: [SliceFloorType], resolve: ({ sliceFloors }) => sliceFloors ?? [] }),
})

const RULES = 'How two jobs are compared.'

export const ComparisonRulesInput = builder.inputType('ComparisonRulesInput', {
  description: RULES,
  fields: (t) => createInputFields(t, COMPARISON_RULE_TYPES),
})

export const ComparisonRulesType = builder.objectRef<ComparisonRules>('ComparisonRules').implement({
  description: `${RULES} Null is the default.`,
  fields: (t) => createOutputFields(t, COMPARISON_RULE_TYPES),
})
