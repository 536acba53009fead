import { pluralize } from '@broks-forge/sdk/format'
import { slugify } from '@broks-forge/sdk/text'
import { Prisma } from '../../../generated/prisma/client.ts'
import { visibleProjectsSql } from '../../access/authorize.ts'
import { loadProject } from '../../access/organizations/projects.ts'
import type { Context } from '../../platform/context.ts'
import { countRows } from '../../platform/graphql/loaders.ts'
import { parseUuid } from '../../platform/ids.ts'
import { isDeletedArtifact, loadReferenceTitle } from '../references.ts'
import type { GraphNode } from './graph-builder.ts'

/** A project that was renamed may have the name of another, and is then told apart by its slug. */
async function loadProjectTitle(ctx: Context, projectId: string) {
  const { name, slug, organizationId } = await loadProject(ctx, projectId)
  if (slug === slugify(name)) return name
  const namesakes = Prisma.sql`"Project"
    WHERE "organizationId" = ${organizationId}::uuid AND lower(name) = lower(${name}) AND ${visibleProjectsSql(ctx)}`
  return (await countRows(ctx, namesakes)) > 1 ? `${name} (${slug})` : name
}

async function loadTitle(ctx: Context, id: string) {
  const projectId = parseUuid('project', id)
  if (projectId) return loadProjectTitle(ctx, projectId)
  const [title, isDeleted] = await Promise.all([loadReferenceTitle(ctx, id), isDeletedArtifact(ctx, id)])
  return isDeleted ? `${title} (deleted)` : title
}

export async function loadNodeTitle(ctx: Context, { id, kind, crowd }: GraphNode) {
  if (!crowd) return loadTitle(ctx, id)
  if (crowd.newest) return `${pluralize(crowd.count, 'evaluation')} of ${await loadTitle(ctx, crowd.of)}`
  return pluralize(crowd.count, `more ${kind.toLowerCase()}`)
}
