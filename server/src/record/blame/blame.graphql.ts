import { Agent } from '../../agents/agents.graphql.ts'
import { PinEnum } from '../../comparisons/comparison.graphql.ts'
import { DatasetItem } from '../../datasets/items/items.graphql.ts'
import { loadItem } from '../../datasets/items/items.ts'
import { EvaluationJob } from '../../evaluations/jobs/jobs.graphql.ts'
import { loadJob } from '../../evaluations/jobs/jobs.ts'
import type { ItemRun } from '../../evaluations/reads/item-history.ts'
import { Run } from '../../evaluations/runs/runs.graphql.ts'
import { toRunUuid } from '../../evaluations/runs/numbering.ts'
import { builder, describedEnum } from '../../platform/graphql/builder.ts'
import { defineConnection, pagedList } from '../../platform/graphql/connections.ts'
import { loadArtifact } from '../../versions/artifacts.ts'
import { FieldChangeType } from '../../versions/diff.graphql.ts'
import { Version } from '../../versions/interfaces.graphql.ts'
import { DecisionType } from '../decisions/decisions.graphql.ts'
import { BasisEnum } from '../vocabulary.graphql.ts'
import { loadBlamedChanges, loadBlameHeadline, loadBlame, requireBlame, type Blame } from './blame.ts'
import { BLAME_STATUSES } from './derive-blame.ts'
import type { ExplainedChange } from './explained-changes.ts'

const BlameStatus = describedEnum('BlameStatus', "How an item stands in an agent's jobs.", BLAME_STATUSES)

export const ExplainedChangeType = builder.objectRef<ExplainedChange>('ExplainedChange').implement({
  description: 'A pinned input that differs between two jobs, and why it was changed.',
  fields: (t) => ({
    pin: t.expose('pin', { type: PinEnum }),
    before: t.exposeString('before', { nullable: true }),
    after: t.exposeString('after', { nullable: true }),
    fields: t.expose('fields', { type: [FieldChangeType] }),
    version: t.expose('version', {
      type: Version,
      nullable: true,
      description: "The later job's. Null if it pinned no other.",
    }),
    decision: t.expose('decision', {
      type: DecisionType,
      nullable: true,
      description: 'Null if the version was never made active.',
    }),
    rationale: t.exposeString('rationale', {
      nullable: true,
      description: "The decision's, else the version's notes.",
    }),
  }),
})

const ItemRunType = builder.objectRef<ItemRun>('ItemAppearance').implement({
  description: "An item's trials in one job.",
  fields: (t) => ({
    job: t.field({ type: EvaluationJob, resolve: ({ jobId }, _args, ctx) => loadJob(ctx, jobId) }),
    runId: t.id({
      description: 'Of a trial that did not pass, if there is one.',
      resolve: async (entry, _args, ctx) => `run:${toRunUuid(await loadJob(ctx, entry.jobId), entry)}`,
    }),
    passed: t.exposeInt('passed'),
    failed: t.exposeInt('failed'),
    errored: t.exposeInt('errored'),
    unscored: t.exposeInt('unscored'),
  }),
})
const ItemRunConnection = defineConnection(ItemRunType)

const BlameType = builder.objectRef<Blame>('Blame').implement({
  description:
    "One item across an agent's jobs on any version of its dataset: where it last broke, and what changed there.",
  fields: (t) => ({
    status: t.expose('status', { type: BlameStatus }),
    headline: t.string({ resolve: (blame, _args, ctx) => loadBlameHeadline(ctx, blame) }),
    basis: t.field({
      type: BasisEnum,
      resolve: ({ status, broke }) => (broke ? 'INFERRED' : status === 'UNMEASURED' ? 'UNKNOWN' : 'DERIVED'),
    }),
    agent: t.field({ type: Agent, resolve: ({ agentId }, _args, ctx) => loadArtifact(ctx, agentId) }),
    item: t.field({ type: DatasetItem, resolve: ({ item }, _args, ctx) => loadItem(ctx, item) }),
    broke: t.expose('broke', {
      type: ItemRunType,
      nullable: true,
      description: 'The first job of its latest run of failures.',
    }),
    lastPassed: t.expose('lastPassed', { type: ItemRunType, nullable: true, description: 'The job before that one.' }),
    changes: t.field({
      type: [ExplainedChangeType],
      description: 'Between those two.',
      resolve: (blame, _args, ctx) => loadBlamedChanges(ctx, blame),
    }),
    history: pagedList(t, ItemRunConnection, 'Newest first.', ({ history }) => history.toReversed()),
  }),
})

builder.objectField(Run, 'blame', (t) =>
  t.field({
    type: BlameType,
    description: "Of its item, as things stood at this run's job.",
    resolve: ({ job, sequence }, _args, ctx) =>
      loadBlame(ctx, job.agentId, { versionId: job.datasetVersionId, sequence }, job.id),
  }),
)

builder.queryField('blame', (t) =>
  t.field({
    type: BlameType,
    description: "An item's outcomes across an agent's jobs, and the change that broke it.",
    args: { item: t.arg.id({ required: true }), agent: t.arg.id({ required: true }) },
    resolve: (_root, { item, agent }, ctx) => requireBlame(ctx, item, agent),
  }),
)
