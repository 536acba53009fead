import { withoutNulls } from '@broks-forge/sdk/schema/validation'
import {
  evaluateFields,
  NamedAgent,
  NamedPrompt,
  parseEvaluateFields,
  readNamedAgent,
  readNamedPrompt,
} from '../../evaluations/jobs/actions.graphql.ts'
import { builder } from '../../platform/graphql/builder.ts'
import { Benchmark, RankBy } from './benchmarks.graphql.ts'
import { evaluateMatrix } from './evaluate-matrix.ts'
import { loadBenchmarkJobs } from './benchmarks.ts'
import { dryRun } from '../../evaluations/estimates/dry-run.ts'
import { EstimateType } from '../../evaluations/estimates/estimate.graphql.ts'

const ModelInput = builder.inputType('MatrixModelInput', {
  description: "A model that takes the place of an agent's own.",
  fields: (t) => ({
    model: t.string({ required: true }),
    provider: t.string({ description: "In place of the agent's own provider." }),
  }),
})

const MatrixInput = builder.inputType('EvaluateMatrixInput', {
  description:
    'A job for every combination of agents, prompts and models. The jobs share `concurrency` and `maxCostUsd`.',
  fields: (t) => ({
    name: t.string({ description: "The benchmark's. By default, the dataset's name and what varies." }),
    rankBy: t.field({ type: RankBy, description: 'PASS_RATE by default.' }),
    agents: t.field({ type: [NamedAgent], required: true }),
    prompts: t.field({ type: [NamedPrompt] }),
    models: t.field({ type: [ModelInput] }),
    ...evaluateFields(t),
  }),
})

const parseMatrixInput = ({ agents, prompts, models, ...rest }: typeof MatrixInput.$inferInput) =>
  withoutNulls({
    ...parseEvaluateFields(rest),
    agents: agents.map(readNamedAgent),
    prompts: prompts?.map(readNamedPrompt),
    models: models?.map(withoutNulls),
  })

builder.prismaObjectField(Benchmark, 'replacedSecrets', (t) =>
  t.stringList({
    description: 'In the reply to `evaluateMatrix`: the secrets of its versions that got a new value. Otherwise empty.',
    resolve: (benchmark: { id: string; replacedSecrets?: string[] }) => benchmark.replacedSecrets ?? [],
  }),
)

builder.mutationField('evaluateMatrix', (t) =>
  t.field({
    type: Benchmark,
    description:
      'Brings a project in line with the input and starts a benchmark. If anything is refused, nothing is stored.',
    args: { input: t.arg({ type: MatrixInput, required: true }) },
    resolve: (_root, { input }, ctx) => evaluateMatrix(ctx, parseMatrixInput(input)),
  }),
)

builder.mutationField('dryRunMatrix', (t) =>
  t.field({
    type: EstimateType,
    description: 'As `dryRunEvaluation`, for `evaluateMatrix`.',
    args: { input: t.arg({ type: MatrixInput, required: true }) },
    resolve: (_root, { input }, request) =>
      dryRun(request, parseMatrixInput(input), async (ctx, given) =>
        loadBenchmarkJobs(ctx, (await evaluateMatrix(ctx, given)).id),
      ),
  }),
)
