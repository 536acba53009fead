// The artifacts that a survey of a project goes over.
import { Prisma, type Artifact, type ArtifactKind } from '../../../generated/prisma/client.ts'
import type { Context } from '../../platform/context.ts'
import { loadRows } from '../../platform/graphql/loaders.ts'
import { visibleArtifactsSql } from '../../versions/visible-sql.ts'

export type ArtifactHead = Pick<
  Artifact,
  'id' | 'kind' | 'name' | 'activeVersionId' | 'status' | 'updatedAt' | 'deletedAt'
>

export const isInUse = ({ status, deletedAt }: ArtifactHead) => status === 'ACTIVE' && deletedAt === null

/** A condition on a row `a` of "Artifact": it is in use in the project, and the caller may see it. */
export const inUseSql = (ctx: Context, projectId: string, kinds: ArtifactKind[]) => Prisma.sql`(
  a."projectId" = ${projectId}::uuid AND a.kind = ANY (${kinds}::"ArtifactKind"[])
  AND a.status = 'ACTIVE' AND a."deletedAt" IS NULL AND ${visibleArtifactsSql(ctx, 'a')})`

/** Newest first. */
export const loadArtifactsInUse = (ctx: Context, projectId: string, kinds: ArtifactKind[]) =>
  loadRows<ArtifactHead>(
    ctx,
    Prisma.sql`
  SELECT id, kind, name, "activeVersionId", status, "updatedAt", "deletedAt" FROM "Artifact" a
  WHERE ${inUseSql(ctx, projectId, kinds)} ORDER BY id DESC`,
  )
