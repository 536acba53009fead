import { Project, PROJECT_REFERENCE } from '../../access/organizations/projects.graphql.ts'
import { loadProject } from '../../access/organizations/projects.ts'
import { builder, describedEnum } from '../../platform/graphql/builder.ts'
import { defineConnection, pageArgs } from '../../platform/graphql/connections.ts'
import { loadArtifact } from '../../versions/artifacts.ts'
import { Artifact } from '../../versions/interfaces.graphql.ts'
import { DecisionType } from '../decisions/decisions.graphql.ts'
import { loadDecisions } from '../decisions/decisions.ts'
import { REGISTRY_KINDS, listRegistry, type RegistryEntry } from './registry.ts'
import { referenceFields } from '../vocabulary.graphql.ts'

const RegistryKind = builder.enumType('RegistryKind', {
  description:
    'What the registry lists. A job that is a precedent is listed once, as that of the next job to follow it.',
  values: REGISTRY_KINDS,
})

const RegistrySort = describedEnum('RegistrySort', 'The order of the registry.', {
  NEWEST: 'By time, the latest first.',
  OLDEST: 'By time, the earliest first.',
  NAME: 'By the name of the artifact that an entry is, or is about.',
})

const RegistryConnection = defineConnection(
  builder.objectRef<RegistryEntry>('RegistryEntry').implement({
    description: 'An artifact or a derived object.',
    fields: (t) => ({
      ...referenceFields(t),
      detail: t.exposeString('detail', { nullable: true, description: 'A description, or a rationale.' }),
      at: t.expose('at', { type: 'DateTime', description: 'When it happened, or last changed.' }),
      artifact: t.field({
        type: Artifact,
        description: 'What it is or is about. For a job, its agent.',
        resolve: ({ artifactId }, _args, ctx) => loadArtifact(ctx, artifactId),
      }),
      decision: t.field({
        type: DecisionType,
        nullable: true,
        description: 'Null for the other kinds.',
        resolve: async ({ id, artifactId }, _args, ctx) =>
          (await loadDecisions(ctx, artifactId)).find(({ publicId }) => publicId === id),
      }),
      project: t.field({
        type: Project,
        resolve: async ({ artifactId }, _args, ctx) =>
          loadProject(ctx, (await loadArtifact(ctx, artifactId)).projectId),
      }),
    }),
  }),
)

builder.queryField('registry', (t) =>
  t.field({
    type: RegistryConnection,
    description: 'Every artifact and derived object that you may see.',
    args: {
      ...pageArgs(t.arg),
      text: t.arg.string({
        description:
          'Words in its name, description, tags or rationale, or in the name of its dataset. Quotes make a phrase.',
      }),
      kinds: t.arg({ type: [RegistryKind], description: 'By default, all but PRECEDENT.' }),
      project: t.arg.id({ description: PROJECT_REFERENCE }),
      provider: t.arg.id({
        description: 'Jobs that used it, and what is about an artifact with a version that names it.',
      }),
      tag: t.arg.string(),
      onlyPromotions: t.arg.boolean({
        description: 'Of decisions, only promotions and rollbacks: no first versions, archivings or restorings.',
      }),
      sort: t.arg({ type: RegistrySort, defaultValue: 'NEWEST' }),
    },
    resolve: (_root, args, ctx) => listRegistry(ctx, args),
  }),
)
