// Claims and knowledge.
import { Agent } from '../../agents/agents.graphql.ts'
import { ComparisonType } from '../../comparisons/comparison.graphql.ts'
import { loadJob } from '../../evaluations/jobs/jobs.ts'
import { builder } from '../../platform/graphql/builder.ts'
import { pageArgs, pagedList } from '../../platform/graphql/connections.ts'
import { Node, registerNode } from '../../platform/graphql/nodes.ts'
import { Prompt } from '../../prompts/prompts.graphql.ts'
import { loadArtifact } from '../../versions/artifacts.ts'
import { Artifact, Version } from '../../versions/interfaces.graphql.ts'
import { artifactId } from '../../versions/kinds.ts'
import { loadActiveVersion } from '../states/states.ts'
import { DecisionType } from '../decisions/decisions.graphql.ts'
import { EvidenceConnection } from '../states/evidence.graphql.ts'
import { listEvidence } from '../states/evidence.ts'
import { BasisEnum, ConfidenceEnum, StandingEnum, StateEnum } from '../vocabulary.graphql.ts'
import {
  loadClaim,
  findClaim,
  hasClaim,
  loadDecisionOutcome,
  loadReplacedVersion,
  findKnowledge,
  loadKnowledge,
  type Claim,
  type Knowledge,
} from './claims.ts'
import { compareVersions } from './version-pairs.ts'

const ClaimType = builder.objectRef<Claim>('Claim').implement({
  description:
    'What the active version of an agent or a prompt achieves, and how it compares with the one that it replaced.',
  interfaces: [Node],
  fields: (t) => ({
    id: t.id({ resolve: ({ artifact }) => `claim:${artifactId(artifact)}` }),
    statement: t.exposeString('statement'),
    standing: t.expose('standing', {
      type: StandingEnum,
      description: 'Of the version. The statement is what was measured, and is true either way.',
    }),
    state: t.field({ type: StateEnum, resolve: ({ assessment }) => assessment.state }),
    basis: t.expose('basis', { type: BasisEnum }),
    confidence: t.expose('confidence', { type: ConfidenceEnum, nullable: true }),
    artifact: t.expose('artifact', { type: Artifact }),
    version: t.expose('version', { type: Version }),
    replaced: t.field({
      type: Version,
      nullable: true,
      resolve: ({ artifact }, _args, ctx) => loadReplacedVersion(ctx, artifact),
    }),
    comparison: t.field({
      type: ComparisonType,
      nullable: true,
      description:
        'With the replaced version, by jobs on one dataset that differ in nothing else. Null if there are none.',
      async resolve({ artifact, version }, _args, ctx) {
        const replaced = await loadReplacedVersion(ctx, artifact)
        return replaced && compareVersions(ctx, replaced, version)
      },
    }),
    evidence: pagedList(
      t,
      EvidenceConnection,
      'The jobs that decide it: the newest on each dataset, the gravest first.',
      ({ assessment: { decidingJobs }, version }, ctx) =>
        Promise.all(decidingJobs.map(async ({ job }) => ({ job: await loadJob(ctx, job.id), versionId: version.id }))),
    ),
  }),
})
registerNode('claim', ClaimType.name, findClaim)

const KnowledgeType = builder.objectRef<Knowledge>('Knowledge').implement({
  description: 'What was chosen, why, and what came of it. It is about the newest decision that has evidence.',
  interfaces: [Node],
  fields: (t) => ({
    id: t.id({ resolve: ({ artifact }) => `knowledge:${artifactId(artifact)}` }),
    artifact: t.expose('artifact', { type: Artifact }),
    decision: t.expose('decision', { type: DecisionType }),
    chosen: t.exposeString('chosen'),
    rationale: t.string({ nullable: true, resolve: ({ decision }) => decision.rationale }),
    outcome: t.exposeString('outcome'),
    state: t.field({
      type: StateEnum,
      description: 'Of the version chosen.',
      resolve: ({ assessment }) => assessment.state,
    }),
    basis: t.field({
      type: BasisEnum,
      resolve: ({ assessment }) => (assessment.decidingJobs.length > 0 ? 'DERIVED' : 'UNKNOWN'),
    }),
    confidence: t.expose('confidence', { type: ConfidenceEnum, nullable: true }),
    evidence: t.field({
      type: EvidenceConnection,
      description: 'Newest first.',
      args: pageArgs(t.arg),
      resolve: ({ decision }, args, ctx) => listEvidence(ctx, decision.versionId, args, decision.createdAt),
    }),
  }),
})
registerNode('knowledge', KnowledgeType.name, findKnowledge)

for (const type of [Agent, Prompt])
  builder.objectField(type, 'claim', (t) =>
    t.field({ type: ClaimType, resolve: (artifact, _args, ctx) => loadClaim(ctx, artifact) }),
  )

builder.objectField(DecisionType, 'outcome', (t) =>
  t.string({
    nullable: true,
    description: 'What came of the version that it chose. Null for an archiving or a restoring.',
    resolve: (decision, _args, ctx) => loadDecisionOutcome(ctx, decision),
  }),
)

builder.interfaceField(Artifact, 'knowledge', (t) =>
  t.field({
    type: KnowledgeType,
    nullable: true,
    description: 'Null until a job has run a version that was made active, and for a profile.',
    resolve: (artifact, _args, ctx) => loadKnowledge(ctx, artifact),
  }),
)

builder.interfaceField(Version, 'againstActive', (t) =>
  t.field({
    type: ComparisonType,
    nullable: true,
    description:
      'For an agent or a prompt: with the active version, by jobs on one dataset that differ in nothing else.',
    async resolve(version, _args, ctx) {
      const active = await loadActiveVersion(ctx, await loadArtifact(ctx, version.artifactId))
      return hasClaim(version) && active.id !== version.id ? compareVersions(ctx, active, version) : null
    },
  }),
)
