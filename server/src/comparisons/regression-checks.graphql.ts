import { withoutNulls } from '@broks-forge/sdk/schema/validation'
import { Actor, loadActor } from '../access/actors.graphql.ts'
import { Project } from '../access/organizations/projects.graphql.ts'
import { loadProject } from '../access/organizations/projects.ts'
import { ComparisonRulesInput, ComparisonRulesType } from '../evaluations/jobs/gate-rules.graphql.ts'
import { builder } from '../platform/graphql/builder.ts'
import { defineConnection, pageArgs } from '../platform/graphql/connections.ts'
import { Node, registerNode } from '../platform/graphql/nodes.ts'
import { ComparisonType } from './comparison.graphql.ts'
import * as checks from './regression-checks.ts'

const RegressionCheck = builder.prismaObject('RegressionCheck', {
  description: 'A baseline, a candidate and rules, saved under a name.',
  interfaces: [Node],
  fields: (t) => ({
    id: t.id({ resolve: checks.toCheckId }),
    name: t.exposeString('name'),
    rules: t.field({ type: ComparisonRulesType, resolve: checks.parseCheckRules }),
    comparison: t.field({
      type: ComparisonType,
      description: 'Its findings, derived on read.',
      resolve: (check, _args, ctx) => checks.loadCheckComparison(ctx, check),
    }),
    project: t.field({ type: Project, resolve: (check, _args, ctx) => loadProject(ctx, check.projectId) }),
    revision: t.exposeInt('revision', { description: 'Send it with an edit. A stale one is a CONFLICT.' }),
    createdAt: t.expose('createdAt', { type: 'DateTime' }),
    createdBy: t.field({ type: Actor, resolve: (check, _args, ctx) => loadActor(ctx, check.createdBy) }),
  }),
})
const RegressionCheckConnection = defineConnection(RegressionCheck)
registerNode('regression-check', RegressionCheck.name, checks.findCheck)

builder.prismaObjectField(Project, 'regressionChecks', (t) =>
  t.field({
    type: RegressionCheckConnection,
    description: 'Newest first.',
    args: pageArgs(t.arg),
    resolve: ({ id }, args, ctx) => checks.listChecks(ctx, id, args),
  }),
)

builder.queryField('regressionCheck', (t) =>
  t.field({
    type: RegressionCheck,
    nullable: true,
    description: "Null for a missing id and for another tenant's.",
    args: { id: t.arg.id({ required: true }) },
    resolve: (_root, { id }, ctx) => checks.findCheck(ctx, id),
  }),
)

const CreateInput = builder.inputType('CreateRegressionCheckInput', {
  description: 'Two jobs of one project.',
  fields: (t) => ({
    name: t.string({ required: true }),
    baselineId: t.id({ required: true }),
    candidateId: t.id({ required: true }),
    rules: t.field({ type: ComparisonRulesInput }),
    idempotencyKey: t.string({ description: 'The same key with the same inputs gives the check that it first made.' }),
  }),
})

const UpdateInput = builder.inputType('UpdateRegressionCheckInput', {
  description: 'What is left out stays as it is. `rules` replaces them all.',
  fields: (t) => ({
    revision: t.int({ required: true }),
    name: t.string(),
    baselineId: t.id(),
    candidateId: t.id(),
    rules: t.field({ type: ComparisonRulesInput }),
  }),
})

builder.mutationFields((t) => {
  const id = t.arg.id({ required: true })
  return {
    createRegressionCheck: t.field({
      type: RegressionCheck,
      description: 'Saves a comparison under a name.',
      args: { input: t.arg({ type: CreateInput, required: true }) },
      resolve: (_root, { input }, ctx) =>
        checks.createRegressionCheck(ctx, { ...withoutNulls(input), rules: withoutNulls(input.rules ?? {}) }),
    }),
    updateRegressionCheck: t.field({
      type: RegressionCheck,
      description: "Changes a regression check's name, jobs or rules.",
      args: { id, input: t.arg({ type: UpdateInput, required: true }) },
      resolve(_root, { input, ...args }, ctx) {
        const edit = withoutNulls({ ...input, rules: input.rules && withoutNulls(input.rules) })
        return checks.updateRegressionCheck(ctx, args.id, input.revision, edit)
      },
    }),
    deleteRegressionCheck: t.field({
      type: RegressionCheck,
      description: 'Its jobs stay. Needs ADMIN.',
      args: { id },
      resolve: (_root, args, ctx) => checks.deleteRegressionCheck(ctx, args.id),
    }),
  }
})
