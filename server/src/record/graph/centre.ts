import { badInput } from '@broks-forge/sdk/errors'
import { findOrganization } from '../../access/organizations/organizations.ts'
import { findProject, loadProject } from '../../access/organizations/projects.ts'
import { findJob } from '../../evaluations/jobs/jobs.ts'
import type { Context } from '../../platform/context.ts'
import { findProvider } from '../../providers/providers.ts'
import { findArtifact } from '../../versions/artifacts.ts'
import { parseReferenceKind, type ReferenceKind } from '../references.ts'
import { findModel } from './models.ts'

type Finder = (ctx: Context, id: string) => Promise<{ projectId: string | null } | null>

const FINDERS: Partial<Record<ReferenceKind, Finder>> = {
  ORGANIZATION: async (ctx, id) => (await findOrganization(ctx, id)) && { projectId: null },
  async PROJECT(ctx, id) {
    const project = await findProject(ctx, id)
    // It would also take the id for a slug.
    return project && id === `project:${project.id}` ? { projectId: project.id } : null
  },
  PROVIDER: findProvider,
  MODEL: findModel,
  AGENT: findArtifact,
  PROMPT: findArtifact,
  DATASET: findArtifact,
  EVALUATION: findJob,
}

/** A node that the caller may see, with the ids of its project and organization. Null if there is none. */
export async function findCentre(ctx: Context, id: string) {
  const find =
    id.includes(':') && Object.hasOwn(FINDERS, parseReferenceKind(id)) ? FINDERS[parseReferenceKind(id)] : undefined
  if (!find)
    throw badInput(
      'The graph has organizations, projects, providers, models, agents, prompts, datasets and evaluations. Give the id of one.',
    )
  const found = await find(ctx, id)
  if (!found?.projectId) return found && { id, project: null, organization: id }
  const { organizationId } = await loadProject(ctx, found.projectId)
  return { id, project: `project:${found.projectId}`, organization: `org:${organizationId}` }
}

export type GraphCentre = NonNullable<Awaited<ReturnType<typeof findCentre>>>
