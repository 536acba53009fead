// Decisions, memory and the timeline.
import { Actor, loadActor } from '../../access/actors.graphql.ts'
import { EvaluationJob } from '../../evaluations/jobs/jobs.graphql.ts'
import { loadVisibleJob } from '../../evaluations/jobs/jobs.ts'
import { builder, describedEnum } from '../../platform/graphql/builder.ts'
import { defineConnection, pageArgs, pagedList } from '../../platform/graphql/connections.ts'
import type { Context } from '../../platform/context.ts'
import { Node, registerNode } from '../../platform/graphql/nodes.ts'
import { pageInMemory } from '../../platform/graphql/paging.ts'
import { loadArtifact } from '../../versions/artifacts.ts'
import { VersionDiff } from '../../versions/diff.graphql.ts'
import { Artifact, MoveKind, Version } from '../../versions/interfaces.graphql.ts'
import { loadVersion } from '../../versions/versions.ts'
import { EvidenceConnection, Timing } from '../states/evidence.graphql.ts'
import { listEvidence } from '../states/evidence.ts'
import {
  findDecision,
  loadDecisions,
  searchRationales,
  loadVersionHeads,
  loadTimeline,
  type TimelineEntry,
} from './decisions.ts'
import { describeDecision, findActivatingDecision, isCreation, type Decision } from './derive-decisions.ts'

const RationaleSource = describedEnum('RationaleSource', 'Where a rationale was written.', {
  REASON: 'It was given with the decision.',
  NOTES: 'No reason was given with a promotion, so it is the notes of the version.',
})

const rationaleSource = ({ reason }: Decision) => (reason === null ? 'NOTES' : 'REASON')

async function loadVersionDiff(ctx: Context, fromId: string | null, toId: string) {
  if (!fromId) return null
  const [from, to] = await Promise.all([loadVersion(ctx, fromId), loadVersion(ctx, toId)])
  return { from, to }
}

export const DecisionType = builder.objectRef<Decision>('Decision')
DecisionType.implement({
  description: "One row of an artifact's pointer log, with what was known then and what has been learned since.",
  interfaces: [Node],
  fields: (t) => ({
    id: t.exposeID('publicId'),
    kind: t.expose('kind', { type: MoveKind }),
    headline: t.string({ description: 'Such as "Rolled back to v2".', resolve: describeDecision }),
    isCreation: t.boolean({
      description: 'A first version became active by itself. Its kind is PROMOTION.',
      resolve: isCreation,
    }),
    isRollback: t.exposeBoolean('isRollback', {
      description: 'Its kind is ROLLBACK, and its version had been active before.',
    }),
    artifact: t.field({ type: Artifact, resolve: ({ artifactId }, _args, ctx) => loadArtifact(ctx, artifactId) }),
    version: t.field({
      type: Version,
      description: 'The one made active, or the one that was active at an archiving or a restoring.',
      resolve: ({ versionId }, _args, ctx) => loadVersion(ctx, versionId),
    }),
    actor: t.field({ type: Actor, resolve: ({ createdBy }, _args, ctx) => loadActor(ctx, createdBy) }),
    at: t.expose('createdAt', { type: 'DateTime' }),
    rationale: t.exposeString('rationale', {
      nullable: true,
      description: "Word for word: the reason, else a promoted version's notes.",
    }),
    rationaleSource: t.field({
      type: RationaleSource,
      nullable: true,
      resolve: (decision) => (decision.rationale === null ? null : rationaleSource(decision)),
    }),
    replaced: t.field({
      type: Version,
      nullable: true,
      description: 'Null where the pointer did not move, and for the first version.',
      resolve: ({ replacedVersionId: id }, _args, ctx) => (id ? loadVersion(ctx, id) : null),
    }),
    replacedBy: t.expose('replacedBy', { type: DecisionType, nullable: true, description: 'Null while it stands.' }),
    diff: t.field({
      type: VersionDiff,
      nullable: true,
      description: 'From the version that it replaced.',
      resolve: ({ replacedVersionId, versionId }, _args, ctx) => loadVersionDiff(ctx, replacedVersionId, versionId),
    }),
    baseline: t.field({
      type: EvaluationJob,
      nullable: true,
      description: 'The job that it named as the baseline.',
      resolve: ({ jobId }, _args, ctx) => (jobId ? loadVisibleJob(ctx, jobId) : null),
    }),
    evidence: t.field({
      type: EvidenceConnection,
      description: 'Every ended job that pinned its version, newest first.',
      args: { ...pageArgs(t.arg), timing: t.arg({ type: Timing }) },
      resolve: ({ versionId, createdAt }, args, ctx) => listEvidence(ctx, versionId, args, createdAt),
    }),
  }),
})
export const DecisionConnection = defineConnection(DecisionType, { isSparse: true })
registerNode('decision', DecisionType.name, findDecision)

const MemoryConnection = defineConnection(
  builder.objectRef<Decision>('Memory').implement({
    description: 'A rationale, word for word.',
    fields: (t) => ({
      text: t.string({ resolve: ({ rationale }) => rationale ?? '' }),
      source: t.field({ type: RationaleSource, resolve: rationaleSource }),
      decision: t.field({ type: DecisionType, resolve: (decision) => decision }),
    }),
  }),
)

const TimelineConnection = defineConnection(
  builder.objectRef<TimelineEntry>('TimelineEntry').implement({
    description: 'The making of a version, or a decision.',
    fields: (t) => ({
      at: t.expose('at', { type: 'DateTime' }),
      actor: t.field({ type: Actor, resolve: ({ actor }, _args, ctx) => loadActor(ctx, actor) }),
      version: t.field({ type: Version, resolve: ({ versionId }, _args, ctx) => loadVersion(ctx, versionId) }),
      decision: t.expose('decision', {
        type: DecisionType,
        nullable: true,
        description: 'Null for the making of a version.',
      }),
      rationale: t.string({
        nullable: true,
        description: "The decision's, or the new version's notes.",
        resolve: async ({ decision, versionId }, _args, ctx) =>
          decision ? decision.rationale : (await loadVersion(ctx, versionId)).notes,
      }),
      diff: t.field({
        type: VersionDiff,
        nullable: true,
        description: 'From the version before, or from the one that the decision replaced.',
        resolve: ({ fromVersionId, versionId }, _args, ctx) => loadVersionDiff(ctx, fromVersionId, versionId),
      }),
      evidence: t.field({
        type: EvidenceConnection,
        description: 'Of its version, newest first.',
        args: pageArgs(t.arg),
        resolve: ({ versionId, decision }, args, ctx) => listEvidence(ctx, versionId, args, decision?.createdAt),
      }),
    }),
  }),
)

builder.interfaceFields(Artifact, (t) => ({
  decisions: pagedList(t, DecisionConnection, 'Newest first.', async ({ id }, ctx) =>
    (await loadDecisions(ctx, id)).toReversed(),
  ),
  memory: t.field({
    type: MemoryConnection,
    description: 'Every rationale, oldest first.',
    args: { ...pageArgs(t.arg), search: t.arg.string({ description: 'Words that it must hold, in any order.' }) },
    resolve: ({ id }, args, ctx) => pageInMemory(args, () => searchRationales(ctx, id, args.search)),
  }),
  timeline: pagedList(t, TimelineConnection, 'AI Git: its versions and its decisions, newest first.', ({ id }, ctx) =>
    loadTimeline(ctx, id),
  ),
  isBehind: t.boolean({
    description: 'Its active version is older than its newest.',
    resolve: async ({ id, activeVersionId }, _args, ctx) =>
      (await loadVersionHeads(ctx, id)).at(-1)?.id !== activeVersionId,
  }),
}))

builder.interfaceField(Version, 'activation', (t) =>
  t.field({
    type: DecisionType,
    nullable: true,
    description: 'The decision that last made it active. Null if it never was.',
    resolve: async ({ id, artifactId }, _args, ctx) =>
      findActivatingDecision(await loadDecisions(ctx, artifactId), id, new Date()),
  }),
)

builder.interfaceField(Version, 'decisions', (t) =>
  pagedList(t, DecisionConnection, 'Those about this version, newest first.', async ({ id, artifactId }, ctx) =>
    (await loadDecisions(ctx, artifactId)).filter(({ versionId }) => versionId === id).reverse(),
  ),
)
