import { EvaluationJob } from '../../evaluations/jobs/jobs.graphql.ts'
import { loadJob } from '../../evaluations/jobs/jobs.ts'
import { builder } from '../../platform/graphql/builder.ts'
import { defineConnection, pageArgs, pagedList } from '../../platform/graphql/connections.ts'
import { Node, registerNode } from '../../platform/graphql/nodes.ts'
import { pageByOffset } from '../../platform/graphql/paging.ts'
import { ExplainedChangeType } from '../blame/blame.graphql.ts'
import { DecisionConnection } from '../decisions/decisions.graphql.ts'
import { loadExplainedChanges } from '../blame/explained-changes.ts'
import { BasisEnum } from '../vocabulary.graphql.ts'
import { SHARED_ARTIFACT_KINDS } from './derive-precedents.ts'
import {
  findPrecedent,
  precedentId,
  loadPrecedents,
  loadResolution,
  type Precedent,
  type Resolution,
} from './precedents.ts'

const Shared = builder.enumType('SharedArtifact', {
  description: 'What two jobs have in common.',
  values: SHARED_ARTIFACT_KINDS,
})

const ResolutionType = builder.objectRef<Resolution>('Resolution').implement({
  description: 'What lay between a troubled job and the next one of its agent and dataset that was not.',
  fields: (t) => ({
    job: t.expose('job', { type: EvaluationJob, description: 'The one that was not troubled.' }),
    decisions: pagedList(
      t,
      DecisionConnection,
      "Those between the two jobs on what they pinned, and those that then made the later job's new versions active. Oldest first.",
      ({ decisions }) => decisions,
    ),
    changes: t.field({
      type: [ExplainedChangeType],
      resolve: ({ before, job }, _args, ctx) => loadExplainedChanges(ctx, before, job),
    }),
    basis: t.field({
      type: BasisEnum,
      description: 'That these ended the trouble is a reading of their order.',
      resolve: () => 'INFERRED' as const,
    }),
  }),
})

const PrecedentType = builder.objectRef<Precedent>('Precedent').implement({
  description: 'An earlier troubled job that shares an agent, a prompt or a dataset with a job.',
  interfaces: [Node],
  fields: (t) => ({
    id: t.id({ resolve: precedentId }),
    job: t.field({
      type: EvaluationJob,
      description: 'The earlier one.',
      resolve: ({ earlier }, _args, ctx) => loadJob(ctx, earlier.id),
    }),
    subject: t.expose('subject', { type: EvaluationJob, description: 'The job that it is a precedent of.' }),
    shares: t.expose('shares', { type: [Shared] }),
    cause: t.string({ nullable: true, resolve: ({ earlier }) => earlier.cause?.words }),
    hasSameCause: t.exposeBoolean('hasSameCause'),
    sharedFailures: t.exposeInt('sharedFailures', {
      nullable: true,
      description:
        'Items that failed or errored in both. In a long list it is counted for the first 50 jobs or 300,000 runs.',
    }),
    resolution: t.field({
      type: ResolutionType,
      nullable: true,
      description: 'Null while the trouble lasts.',
      resolve: ({ earlier }, _args, ctx) => loadResolution(ctx, earlier),
    }),
  }),
})
const PrecedentConnection = defineConnection(PrecedentType, { isSparse: true })
registerNode('precedent', PrecedentType.name, findPrecedent)

builder.prismaObjectField(EvaluationJob, 'precedents', (t) =>
  t.field({
    type: PrecedentConnection,
    description: 'Ranked by the same cause, then the same failing items, then recency.',
    args: pageArgs(t.arg),
    resolve: (job, args, ctx) =>
      pageByOffset(args, {
        load: async (take, skip) => (await loadPrecedents(ctx, job)).first(skip + take).slice(skip),
        count: async () => (await loadPrecedents(ctx, job)).counts().count,
      }),
  }),
)
