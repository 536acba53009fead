// The three ways to create a version, the same for every kind of artifact.
import { validate, withoutNulls } from '@broks-forge/sdk/schema/validation'
import type * as z from 'zod'
import type { Artifact, ArtifactKind, Project } from '../../generated/prisma/client.ts'
import { requireProject } from '../access/organizations/projects.ts'
import { defineTransaction, type Context } from '../platform/context.ts'
import { artifactFieldsSchema, createArtifact, ensureArtifact, requireArtifact } from './artifacts.ts'
import type { SavedVersion } from './secret-versions.ts'

type LoadExtras = (ctx: Context, project: Project) => Promise<Partial<Parameters<typeof createArtifact>[3]>>

export function createVersioning<Input>(
  kind: ArtifactKind,
  schema: z.ZodType<Input>,
  add: (ctx: Context, artifact: Artifact, input: Input) => Promise<SavedVersion>,
) {
  const newArtifact = artifactFieldsSchema.extend({ version: schema })
  return {
    /** A new artifact with its first version. */
    create: defineTransaction(async (ctx, input: { project: string }, firstVersion: unknown, extras?: LoadExtras) => {
      const project = await requireProject(ctx, input.project, 'MEMBER')
      const { version, ...fields } = validate(newArtifact, { ...withoutNulls(input), version: firstVersion })
      const artifact = await createArtifact(ctx, project, kind, { ...fields, ...(await extras?.(ctx, project)) })
      await add(ctx, artifact, version as Input)
      return ctx.db.artifact.findUniqueOrThrow({ where: { id: artifact.id } })
    }),

    createVersion: defineTransaction(async (ctx, id: string, input: unknown) =>
      add(ctx, await requireArtifact(ctx, id, 'MEMBER', kind), validate(schema, input)),
    ),

    /** The version of the named artifact that matches `input`, making whatever is missing. Call it in a transaction. */
    async ensureVersion(ctx: Context, project: Project, name: string, input: Input) {
      const artifact = await ensureArtifact(ctx, project, kind, name)
      return { ...(await add(ctx, artifact, input)), artifact }
    },
  }
}
