import { badInput } from '@broks-forge/sdk/errors'
import { escapeLike, splitSearch, toStorableText } from '@broks-forge/sdk/text'
import type { InputFieldBuilder } from '@pothos/core'
import type * as Rows from '../../generated/prisma/client.ts'
import { Prisma } from '../../generated/prisma/client.ts'
import { Project, PROJECT_REFERENCE } from '../access/organizations/projects.graphql.ts'
import { builder, type SchemaTypes } from '../platform/graphql/builder.ts'
import { defineConnection, pageArgs } from '../platform/graphql/connections.ts'
import { Node, registerNode } from '../platform/graphql/nodes.ts'
import { pageNewestFirst } from '../platform/graphql/paging.ts'
import { findArtifact, findArtifactBySlug, loadArtifact } from './artifacts.ts'
import { listVersions } from './history.ts'
import { Artifact, ArtifactStatus, Version } from './interfaces.graphql.ts'
import { kindNoun, kindTypeName } from './kinds.ts'
import { findVersion, loadVersion } from './versions.ts'
import { visibleArtifactsSql } from './visible-sql.ts'

/** Makes a kind's two types with their root field and list. The kind's module adds the fields that are its own. */
export function defineArtifactKind(kind: Rows.ArtifactKind, descriptions: { artifact: string; version: string }) {
  const noun = kindNoun(kind)
  const artifactType = builder.objectRef<Rows.Artifact>(kindTypeName(kind))
  const versionType = builder.objectRef<Rows.Version>(`${kindTypeName(kind)}Version`)
  const artifactConnection = defineConnection(artifactType)
  const versionConnection = defineConnection(versionType)

  builder.objectType(artifactType, {
    description: descriptions.artifact,
    interfaces: [Node, Artifact],
    fields: (t) => ({
      activeVersion: t.field({
        type: versionType,
        // An artifact and its first version are made in one transaction.
        resolve: (artifact, _args, ctx) => loadVersion(ctx, artifact.activeVersionId as string),
      }),
      versions: t.field({
        type: versionConnection,
        description: 'Newest first.',
        args: pageArgs(t.arg),
        resolve: (artifact, args, ctx) => listVersions(ctx, artifact.id, args),
      }),
    }),
  })
  registerNode(noun, artifactType.name, findArtifact)

  builder.objectType(versionType, {
    description: descriptions.version,
    interfaces: [Node, Version],
    fields: (t) => ({
      [noun]: t.field({ type: artifactType, resolve: (version, _args, ctx) => loadArtifact(ctx, version.artifactId) }),
    }),
  })
  registerNode(`${noun}-version`, versionType.name, findVersion)

  builder.queryField(noun, (t) =>
    t.field({
      type: artifactType,
      nullable: true,
      description: 'By id, or by project and slug.',
      args: { id: t.arg.id(), project: t.arg.id({ description: PROJECT_REFERENCE }), slug: t.arg.string() },
      resolve(_root, { id, project, slug }, ctx) {
        if (id != null) return findArtifact(ctx, id, kind)
        if (project != null && slug != null) return findArtifactBySlug(ctx, project, kind, slug)
        throw badInput('Give an id, or a project and a slug.')
      },
    }),
  )

  builder.prismaObjectField(Project, `${noun}s`, (t) =>
    t.field({
      type: artifactConnection,
      description: 'Newest first.',
      args: {
        ...pageArgs(t.arg),
        status: t.arg({ type: ArtifactStatus }),
        search: t.arg.string({ description: 'Words in the name.' }),
        tag: t.arg.string(),
      },
      resolve(project, { status, search, tag, ...page }, ctx) {
        const conditions = [
          Prisma.sql`a."projectId" = ${project.id}::uuid AND a.kind = ${kind}::"ArtifactKind" AND a."deletedAt" IS NULL`,
          visibleArtifactsSql(ctx, 'a'),
        ]
        if (status) conditions.push(Prisma.sql`a.status = ${status}::"ArtifactStatus"`)
        const patterns = splitSearch(toStorableText(search ?? '')).map((word) => `%${escapeLike(word)}%`)
        if (patterns.length > 0) conditions.push(Prisma.sql`a.name ILIKE ALL (${patterns}::text[])`)
        if (tag) conditions.push(Prisma.sql`${toStorableText(tag)} = ANY (a.tags)`)
        return pageNewestFirst(ctx, page, 'Artifact', Prisma.join(conditions, ' AND '), { alias: 'a' })
      },
    }),
  )

  return { artifactType, versionType }
}

/** The fields that every `create…` input starts with. */
export const newArtifactFields = (t: InputFieldBuilder<SchemaTypes, 'InputObject'>) => ({
  project: t.id({ required: true, description: PROJECT_REFERENCE }),
  name: t.string({ required: true }),
  description: t.string(),
  tags: t.stringList(),
})
