// The graph around one node, breadth first, with the same few statements for each ring of nodes at one distance.
import { badInput } from '@broks-forge/sdk/errors'
import type { Context } from '../../platform/context.ts'
import type { ReferenceKind } from '../references.ts'
import type { Centre } from './centre.ts'
import { Drawing, foldJobs, nodeOf, type Edge, type GraphNode } from './drawing.ts'
import { agentLinks, contentsOf, jobBatches, type AgentLink, type Batch } from './links.ts'
import { parseModelId } from './models.ts'

export const MAX_DEPTH = 4

/** New neighbours of one kind that a node may bring: fewer, the more nodes a ring has. */
const mostFor = (ring: number) => Math.max(1, Math.min(8, Math.floor(24 / ring)))

const edge = (from: string, kind: Edge['kind'], to: string): Edge => ({ from, to, kind, count: 1 })

const ownerOf = (id: string) => parseModelId(id)?.ownerId

/** Between agents, models and providers, as far as these rows show them. */
export function backingEdges(agents: AgentLink[], batches: Batch[]) {
  const models = new Set(
    [...agents, ...batches].flatMap(({ uses }) => uses).filter((id) => ownerOf(id)?.startsWith('provider:')),
  )
  return [
    ...agents.flatMap(({ agent, uses }) => uses.map((id) => edge(agent, 'USES', id))),
    ...[...models].map((id) => edge(ownerOf(id) as string, 'PROVIDES', id)),
  ]
}

const IN_A_PROJECT: ReferenceKind[] = ['AGENT', 'PROMPT', 'DATASET', 'PROVIDER']

/** Nearly everything links to a project, a provider or a model, so those are expanded only if the walk starts there. */
async function widen(ctx: Context, drawing: Drawing, centre: Centre, ring: GraphNode[]) {
  const most = mostFor(ring.length)
  const idsOf = (...kinds: ReferenceKind[]) =>
    ring.filter(({ kind, crowd }) => !crowd && kinds.includes(kind)).map(({ id }) => id)
  const hubs = idsOf('PROVIDER', 'MODEL').filter((id) => id === centre.id)
  const sources = [...idsOf('AGENT', 'PROMPT', 'DATASET'), ...hubs]
  const parents = idsOf('ORGANIZATION', 'PROJECT').filter((id) => id === centre.id || centre.project === null)
  const [agents, batches, contents] = await Promise.all([
    sources.length > 0 ? agentLinks(ctx, sources) : [],
    sources.length > 0 ? jobBatches(ctx, sources, centre.id) : [],
    parents.length > 0 ? contentsOf(ctx, parents, most) : [],
  ])
  const backing = backingEdges(agents, batches)
  for (const known of backing) drawing.connect(known)

  for (const { parent, ids, count } of contents)
    drawing.reveal(
      parent,
      ids.map((id) => edge(parent, 'CONTAINS', id)),
      most,
      count - ids.length,
    )
  for (const { id, kind, crowd, references } of ring) {
    if (references && (!crowd || crowd.newest)) drawing.reveal(id, references, most)
    if (crowd) continue
    if (sources.includes(id)) {
      drawing.reveal(
        id,
        backing.filter(({ from, to }) => from === id || to === id),
        most,
      )
      drawing.revealJobs(id, batches, most)
    }
    const owner = ownerOf(id)
    if (owner?.startsWith('provider:')) drawing.reveal(id, [edge(owner, 'PROVIDES', id)], most)
    if (centre.project && IN_A_PROJECT.includes(kind) && !drawing.nodes.has(centre.project))
      drawing.reveal(id, [edge(centre.project, 'CONTAINS', id)], most)
    if (id === centre.project) drawing.reveal(id, [edge(centre.organization, 'CONTAINS', id)], most)
  }
}

export async function startOf(ctx: Context, { id }: Centre) {
  return id.startsWith('evaluation:') ? (foldJobs(await jobBatches(ctx, [id]), id)[0] as GraphNode) : nodeOf(id)
}

export async function walk(ctx: Context, centre: Centre, depth: number) {
  if (depth < 0 || depth > MAX_DEPTH) throw badInput(`depth must be from 0 to ${MAX_DEPTH}.`, 'depth')
  const drawing = new Drawing()
  drawing.add(await startOf(ctx, centre))
  while (drawing.distance < depth) {
    const ring = [...drawing.nodes.values()].filter(({ distance }) => distance === drawing.distance)
    drawing.distance++
    await widen(ctx, drawing, centre, ring)
  }
  for (const { id } of drawing.nodes.values())
    drawing.connect(edge(ownerOf(id)?.replace(/^project:.*/, '') ?? '', 'PROVIDES', id))
  return drawing
}
