// The graph around one node, breadth first, with the same few statements for each ring of nodes at one distance.
import { badInput } from '@broks-forge/sdk/errors'
import type { Context } from '../../platform/context.ts'
import { findOrganization } from '../../access/organizations/organizations.ts'
import { findProject, loadProject } from '../../access/organizations/projects.ts'
import { findJob } from '../../evaluations/jobs/jobs.ts'
import { findProvider } from '../../providers/providers.ts'
import { findArtifact } from '../../versions/artifacts.ts'
import { parseReferenceKind, type ReferenceKind } from '../references.ts'
import { GraphBuilder, toJobNodes, createGraphNode, type GraphEdge, type GraphNode } from './graph-builder.ts'
import { loadAgentLinks, loadChildIds, loadJobGroups, type AgentLink, type JobGroup } from './links.ts'
import { parseModelId, findModel } from './models.ts'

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
  const kind = parseReferenceKind(id)
  const find = id.includes(':') && Object.hasOwn(FINDERS, kind) ? FINDERS[kind] : undefined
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

export const MAX_GRAPH_DEPTH = 4

/** New neighbours of one kind that a node may bring: fewer, the more nodes a ring has. */
const maxNeighbours = (ring: number) => Math.max(1, Math.min(8, Math.floor(24 / ring)))

const edge = (from: string, kind: GraphEdge['kind'], to: string): GraphEdge => ({ from, to, kind, count: 1 })

const modelOwnerId = (id: string) => parseModelId(id)?.ownerId

/** Between agents, models and providers, as far as these rows show them. */
export function providerAndModelEdges(agents: AgentLink[], batches: JobGroup[]) {
  const models = new Set(
    [...agents, ...batches].flatMap(({ uses }) => uses).filter((id) => modelOwnerId(id)?.startsWith('provider:')),
  )
  return [
    ...agents.flatMap(({ agent, uses }) => uses.map((id) => edge(agent, 'USES', id))),
    ...[...models].map((id) => edge(modelOwnerId(id) as string, 'PROVIDES', id)),
  ]
}

const IN_A_PROJECT: ReferenceKind[] = ['AGENT', 'PROMPT', 'DATASET', 'PROVIDER']

/** Nearly everything links to a project, a provider or a model, so those are expanded only if the walk starts there. */
async function expandRing(ctx: Context, drawing: GraphBuilder, centre: GraphCentre, ring: GraphNode[]) {
  const most = maxNeighbours(ring.length)
  const listIds = (...kinds: ReferenceKind[]) =>
    ring.filter(({ kind, crowd }) => !crowd && kinds.includes(kind)).map(({ id }) => id)
  const hubs = listIds('PROVIDER', 'MODEL').filter((id) => id === centre.id)
  const sources = [...listIds('AGENT', 'PROMPT', 'DATASET'), ...hubs]
  const parents = listIds('ORGANIZATION', 'PROJECT').filter((id) => id === centre.id || centre.project === null)
  const [agents, batches, contents] = await Promise.all([
    sources.length > 0 ? loadAgentLinks(ctx, sources) : [],
    sources.length > 0 ? loadJobGroups(ctx, sources, centre.id) : [],
    parents.length > 0 ? loadChildIds(ctx, parents, most) : [],
  ])
  const backing = providerAndModelEdges(agents, batches)
  for (const known of backing) drawing.connect(known)

  for (const { parent, ids, count } of contents) {
    const edges = ids.map((id) => edge(parent, 'CONTAINS', id))
    drawing.addNeighbours(parent, edges, most, count - ids.length)
  }
  for (const { id, kind, crowd, references } of ring) {
    if (references && (!crowd || crowd.newest)) drawing.addNeighbours(id, references, most)
    if (crowd) continue
    if (sources.includes(id)) {
      const edges = backing.filter(({ from, to }) => from === id || to === id)
      drawing.addNeighbours(id, edges, most)
      drawing.addJobs(id, batches, most)
    }
    const owner = modelOwnerId(id)
    if (owner?.startsWith('provider:')) drawing.addNeighbours(id, [edge(owner, 'PROVIDES', id)], most)
    if (centre.project && IN_A_PROJECT.includes(kind) && !drawing.nodes.has(centre.project))
      drawing.addNeighbours(id, [edge(centre.project, 'CONTAINS', id)], most)
    if (id === centre.project) drawing.addNeighbours(id, [edge(centre.organization, 'CONTAINS', id)], most)
  }
}

export async function loadCentreNode(ctx: Context, { id }: GraphCentre) {
  return id.startsWith('evaluation:')
    ? (toJobNodes(await loadJobGroups(ctx, [id]), id)[0] as GraphNode)
    : createGraphNode(id)
}

export async function walkGraph(ctx: Context, centre: GraphCentre, depth: number) {
  if (depth < 0 || depth > MAX_GRAPH_DEPTH) throw badInput(`depth must be from 0 to ${MAX_GRAPH_DEPTH}.`, 'depth')
  const drawing = new GraphBuilder()
  drawing.add(await loadCentreNode(ctx, centre))
  while (drawing.distance < depth) {
    const ring = [...drawing.nodes.values()].filter(({ distance }) => distance === drawing.distance)
    drawing.distance++
    await expandRing(ctx, drawing, centre, ring)
  }
  for (const { id } of drawing.nodes.values())
    drawing.connect(edge(modelOwnerId(id)?.replace(/^project:.*/, '') ?? '', 'PROVIDES', id))
  return drawing
}
