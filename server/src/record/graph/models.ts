// A model is only a name that an agent or a judge uses. It belongs to a provider or, behind an agent's own URL, to a project.
import { findProject } from '../../access/organizations/projects.ts'
import type { Context } from '../../platform/context.ts'
import { findProvider } from '../../providers/providers.ts'

export interface ModelReference {
  /** A provider's or a project's public id. */
  ownerId: string
  name: string
}

export const modelId = ({ ownerId, name }: ModelReference) => `model:${ownerId}:${encodeURIComponent(name)}`

export function parseModelId(id: string): ModelReference | null {
  const [, ownerId, name] = /^model:((?:provider|project):[0-9a-f-]{36}):([^:]+)$/.exec(id) ?? []
  const model = ownerId && name ? { ownerId, name: new URLSearchParams(`name=${name}`).get('name') ?? '' } : null
  return model && !model.name.includes('\0') && modelId(model) === id ? model : null
}

export async function findModel(ctx: Context, id: string) {
  const model = parseModelId(id)
  if (!model) return null
  const provider = await findProvider(ctx, model.ownerId)
  const projectId =
    provider?.projectId ??
    (model.ownerId.startsWith('project:') ? (await findProject(ctx, model.ownerId))?.id : undefined)
  return projectId ? { ...model, provider, projectId } : null
}
