// What every artifact and version has. `kind-types.graphql.ts` makes each kind's own types from these.
import type * as Rows from '../../generated/prisma/client.ts'
import { Actor, loadActor } from '../access/actors.graphql.ts'
import { Project } from '../access/organizations/projects.graphql.ts'
import { loadProject } from '../access/organizations/projects.ts'
import { builder, describedEnum } from '../platform/graphql/builder.ts'
import { defineConnection, pageArgs } from '../platform/graphql/connections.ts'
import { Node } from '../platform/graphql/nodes.ts'
import { loadArtifact, updateArtifact } from './artifacts.ts'
import { loadDistinctName } from './distinct-name.ts'
import { loadMoveReason, listPointerMoves, listVersions } from './history.ts'
import { artifactId, kindTypeName, versionId } from './kinds.ts'
import { changeStatus, promoteVersion } from './lifecycle.ts'
import { loadVersion } from './versions.ts'

export const ArtifactStatus = describedEnum('ArtifactStatus', 'Whether an artifact is in use.', {
  ACTIVE: 'In use.',
  ARCHIVED: 'Kept with its history. It takes no new version, promotion or job until it is restored.',
})

export const MoveKind = describedEnum('MoveKind', 'What a row of the pointer log records.', {
  PROMOTION: 'The pointer moved to a newer version, or a job was named as the baseline of the active one.',
  ROLLBACK: 'The pointer moved to an older version.',
  DEPRECATION: 'The artifact was archived.',
  RESTORATION: 'The artifact was restored.',
})

export const Artifact = builder.interfaceRef<Rows.Artifact>('Artifact')
export const Version = builder.interfaceRef<Rows.Version>('Version')

export const PointerMove = builder.prismaObject('PointerMove', {
  description: "One row of an artifact's pointer log, which is only ever appended to.",
  fields: (t) => ({
    number: t.exposeInt('number'),
    kind: t.expose('kind', { type: MoveKind }),
    reason: t.string({
      nullable: true,
      description: "One given at the promotion of a job is as visible as the job's agent.",
      resolve: async ({ id, jobId, reason }, _args, ctx) => (jobId ? (await loadMoveReason(ctx, id)).reason : reason),
    }),
    from: t.field({
      type: Version,
      nullable: true,
      resolve: (move, _args, ctx) => (move.fromVersionId ? loadVersion(ctx, move.fromVersionId) : null),
    }),
    to: t.field({
      type: Version,
      nullable: true,
      resolve: (move, _args, ctx) => (move.toVersionId ? loadVersion(ctx, move.toVersionId) : null),
    }),
    createdAt: t.expose('createdAt', { type: 'DateTime' }),
    createdBy: t.field({ type: Actor, resolve: (move, _args, ctx) => loadActor(ctx, move.createdBy) }),
  }),
})
const PointerMoveConnection = defineConnection(PointerMove)

builder.interfaceType(Artifact, {
  description: 'An agent, prompt, dataset or profile: a name, immutable versions, and a pointer to the active one.',
  interfaces: [Node],
  resolveType: ({ kind }) => kindTypeName(kind),
  fields: (t) => ({
    id: t.id({ resolve: artifactId }),
    name: t.exposeString('name'),
    distinctName: t.string({
      description: 'Its name, followed by its slug where another of its kind in the project has that name too.',
      resolve: (artifact, _args, ctx) => loadDistinctName(ctx, artifact),
    }),
    slug: t.exposeString('slug', { description: 'Unique among its kind in the project. It stays through a rename.' }),
    description: t.exposeString('description', { nullable: true }),
    tags: t.exposeStringList('tags'),
    status: t.expose('status', { type: ArtifactStatus }),
    revision: t.exposeInt('revision', { description: 'Send it with an edit. A stale one is a CONFLICT.' }),
    project: t.field({ type: Project, resolve: (artifact, _args, ctx) => loadProject(ctx, artifact.projectId) }),
    // Each kind narrows this to its own type of version.
    activeVersion: t.field({
      type: Version,
      resolve: (artifact, _args, ctx) => loadVersion(ctx, artifact.activeVersionId as string),
    }),
    versionCount: t.int({ resolve: (artifact, _args, ctx) => listVersions(ctx, artifact.id, {}).totalCount() }),
    pointerLog: t.field({
      type: PointerMoveConnection,
      description: 'Every promotion, rollback, archiving and restoring, newest first.',
      args: pageArgs(t.arg),
      resolve: (artifact, args, ctx) => listPointerMoves(ctx, artifact.id, args),
    }),
    createdAt: t.expose('createdAt', { type: 'DateTime' }),
    createdBy: t.field({ type: Actor, resolve: (artifact, _args, ctx) => loadActor(ctx, artifact.createdBy) }),
    updatedAt: t.expose('updatedAt', { type: 'DateTime' }),
    deletedAt: t.expose('deletedAt', {
      type: 'DateTime',
      nullable: true,
      description: 'A deleted artifact is in no list, and still opens only if a job pinned it.',
    }),
  }),
})

builder.interfaceType(Version, {
  description: 'One immutable version of an artifact.',
  interfaces: [Node],
  resolveType: ({ kind }) => `${kindTypeName(kind)}Version`,
  fields: (t) => ({
    id: t.id({ resolve: versionId }),
    number: t.exposeInt('number', { description: 'From 1.' }),
    notes: t.exposeString('notes', { nullable: true }),
    artifact: t.field({ type: Artifact, resolve: (version, _args, ctx) => loadArtifact(ctx, version.artifactId) }),
    isActive: t.boolean({
      resolve: async (version, _args, ctx) =>
        (await loadArtifact(ctx, version.artifactId)).activeVersionId === version.id,
    }),
    createdAt: t.expose('createdAt', { type: 'DateTime' }),
    createdBy: t.field({ type: Actor, resolve: (version, _args, ctx) => loadActor(ctx, version.createdBy) }),
  }),
})

const UpdateArtifactInput = builder.inputType('UpdateArtifactInput', {
  description: 'What is left out stays as it is.',
  fields: (t) => ({
    revision: t.int({ required: true }),
    name: t.string(),
    description: t.string(),
    tags: t.stringList(),
  }),
})

export const PREVIOUS_VERSIONS = 'The active versions that you read. If this would replace any other, it is a CONFLICT.'

builder.mutationFields((t) => {
  const id = t.arg.id({ required: true })
  const reason = t.arg.string({ description: 'Kept in the pointer log, word for word.' })
  return {
    promoteVersion: t.field({
      type: Version,
      description: 'Makes a version the active one. Promoting an older version is a rollback.',
      args: { id, reason, previousVersionIds: t.arg.idList({ description: PREVIOUS_VERSIONS }) },
      resolve: (_root, args, ctx) => promoteVersion(ctx, args.id, args),
    }),
    updateArtifact: t.field({
      type: Artifact,
      description: 'Edits the name, description or tags of an agent, prompt, dataset or profile.',
      args: { id, input: t.arg({ type: UpdateArtifactInput, required: true }) },
      resolve: (_root, args, ctx) => updateArtifact(ctx, args.id, args.input),
    }),
    archiveArtifact: t.field({
      type: Artifact,
      description: 'Takes an artifact out of use.',
      args: { id, reason },
      resolve: (_root, args, ctx) => changeStatus(ctx, args.id, 'ARCHIVED', args.reason),
    }),
    restoreArtifact: t.field({
      type: Artifact,
      description: 'Puts an archived artifact back in use.',
      args: { id, reason },
      resolve: (_root, args, ctx) => changeStatus(ctx, args.id, 'ACTIVE', args.reason),
    }),
  }
})
