import type { Range } from '@broks-forge/sdk/estimate-wording'
import { builder, describedEnum } from '../../platform/graphql/builder.ts'
import {
  EvaluateInput,
  parseEvaluateInput,
  parseJobOptionsInput,
  StartEvaluationInput,
} from '../jobs/actions.graphql.ts'
import { evaluate } from '../start/evaluate.ts'
import { COST_BASES } from './costs.ts'
import { CALLEE_ROLES } from './count-calls.ts'
import { dryRun, estimateEvaluation } from './dry-run.ts'
import type { CalleeEstimate, Estimate } from './estimate.ts'

const RangeType = builder.objectRef<Range>('EstimateRange').implement({
  description: 'The two are equal unless the trials are automatic, or a simulated user decides how long to talk.',
  fields: (t) => ({ low: t.exposeFloat('low'), high: t.exposeFloat('high') }),
})

const CalleeRole = describedEnum('CalleeRole', 'Whom a job calls.', CALLEE_ROLES)
const CostBasis = describedEnum('CostBasis', 'Where an estimated cost comes from.', COST_BASES)

const CalleeType = builder.objectRef<CalleeEstimate>('CalleeEstimate').implement({
  description: 'The calls that one job would make to one agent, model or scorer. Retries are not counted.',
  fields: (t) => ({
    job: t.exposeString('job', { description: 'Its agent, model and prompt, which tell the jobs of a matrix apart.' }),
    role: t.expose('role', { type: CalleeRole }),
    label: t.exposeString('label', { nullable: true, description: 'Of its metric or check.' }),
    model: t.exposeString('model', { nullable: true }),
    calls: t.expose('calls', { type: RangeType }),
    reusedCalls: t.exposeFloat('reusedCalls', { description: 'The calls that `reuse` saves, at the least.' }),
    costUsd: t.expose('costUsd', { type: RangeType, nullable: true, description: 'Null if it is unknown.' }),
    basis: t.expose('basis', { type: CostBasis, nullable: true }),
    measuredIn: t.id({
      nullable: true,
      description: 'The job that measured it.',
      resolve: ({ measuredIn }) => measuredIn && `evaluation:${measuredIn}`,
    }),
  }),
})

export const EstimateType = builder.objectRef<Estimate>('Estimate').implement({
  description: 'The calls that a job or a matrix would make, and their likely cost.',
  fields: (t) => ({
    headline: t.exposeString('headline'),
    jobs: t.exposeInt('jobs'),
    items: t.exposeInt('items', { description: 'Of each job.' }),
    trials: t.expose('trials', { type: RangeType }),
    calls: t.expose('calls', { type: RangeType }),
    costUsd: t.expose('costUsd', { type: RangeType, nullable: true, description: 'Null if any of it is unknown.' }),
    knownCostUsd: t.expose('knownCostUsd', {
      type: RangeType,
      nullable: true,
      description: 'Of the callees whose cost is known. Null if there is none.',
    }),
    callees: t.expose('callees', { type: [CalleeType] }),
    notes: t.exposeStringList('notes'),
  }),
})

builder.queryField('estimateEvaluation', (t) =>
  t.field({
    type: EstimateType,
    description: 'What `startEvaluation` would call. It checks neither the gate nor whether an address may be called.',
    args: { input: t.arg({ type: StartEvaluationInput, required: true }) },
    resolve: (_root, { input }, ctx) => estimateEvaluation(ctx, parseJobOptionsInput(input)),
  }),
)

builder.mutationField('dryRunEvaluation', (t) =>
  t.field({
    type: EstimateType,
    description:
      'What `evaluate` would call. It refuses what that would, by doing its work and rolling it back. It stores and calls nothing.',
    args: { input: t.arg({ type: EvaluateInput, required: true }) },
    resolve: (_root, { input }, request) =>
      dryRun(request, parseEvaluateInput(input), async (ctx, given) => [await evaluate(ctx, given)]),
  }),
)
