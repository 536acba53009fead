// A graph as it is being built. Whatever it leaves out is counted in a crowd: one node that stands for many.
import { groupBy } from '../../platform/graphql/loaders.ts'
import { parseReferenceKind, type ReferenceKind } from '../references.ts'
import { MAX_SEPARATE_JOBS, type JobGroup } from './links.ts'

export const EDGE_KINDS = {
  CONTAINS: 'An organization its projects; a project its agents, prompts, datasets and providers.',
  PROVIDES: 'A provider a model.',
  USES: 'An agent its provider and model; an evaluation its prompt, dataset, provider, model and judges.',
  EVALUATES: 'An evaluation its agent.',
  ABOUT: 'A derived object what it is derived from.',
}

export interface GraphEdge {
  from: string
  to: string
  kind: keyof typeof EDGE_KINDS
  /** How many references it stands for. */
  count: number
}

/** Groups of jobs, or ids. With `beyond`, also the parent's other children of their kind, which the walk did not read. */
export type CrowdMembers =
  | { batches: JobGroup[] }
  | { ids: string[]; beyond?: { parent: string; read: string[] } | undefined }

export interface GraphNode {
  id: string
  kind: ReferenceKind
  distance: number
  /** Set for a crowd. `of` is where its members can be seen, and `newest` is one of them if they are all one agent's. */
  crowd?: { count: number; of: string; newest?: string | undefined; members: CrowdMembers } | undefined
  /** An evaluation's, or a crowd of them's, whether or not the other ends are drawn. */
  references?: GraphEdge[]
}

export const createGraphNode = (id: string, distance = 0): GraphNode => ({ id, kind: parseReferenceKind(id), distance })

/** How many things these nodes stand for. */
export const countRepresented = (nodes: GraphNode[]) => nodes.reduce((sum, { crowd }) => sum + (crowd?.count ?? 1), 0)

function toReferenceEdges(from: string, batches: JobGroup[]) {
  const edges = batches.flatMap(({ agent, uses, count }): GraphEdge[] => [
    { from, to: agent, kind: 'EVALUATES', count },
    ...uses.map((to): GraphEdge => ({ from, to, kind: 'USES', count })),
  ])
  return [...groupBy(edges, ({ to }) => to).values()].map((alike) => ({
    ...(alike[0] as GraphEdge),
    count: sumCounts(alike),
  }))
}

const sumCounts = (rows: { count: number }[]) => rows.reduce((sum, { count }) => sum + count, 0)

function createJobCrowd(batches: JobGroup[], id: string, of: string, newest: string | undefined): GraphNode {
  const crowd = { count: sumCounts(batches), of, newest, members: { batches } }
  return { id, kind: 'EVALUATION', distance: 0, crowd, references: toReferenceEdges(id, batches) }
}

/** Takes one agent's job groups, newest first, that were reached from `via`. */
export function toJobNodes(batches: JobGroup[], via: string): GraphNode[] {
  const [{ agent, jobs }] = batches as [JobGroup]
  if (sumCounts(batches) > MAX_SEPARATE_JOBS)
    return [createJobCrowd(batches, `crowd:evaluation:${agent}:${via}`, agent, jobs[0])]
  return batches.flatMap((batch) =>
    batch.jobs.map((id) => ({ ...createGraphNode(id), references: toReferenceEdges(id, [{ ...batch, count: 1 }]) })),
  )
}

export class GraphBuilder {
  readonly nodes = new Map<string, GraphNode>()
  readonly #edges = new Map<string, GraphEdge>()
  readonly #batches = new Set<string>()
  /** Of the nodes that are added next. */
  distance = 0

  add(node: GraphNode) {
    if (!this.nodes.has(node.id)) this.nodes.set(node.id, { ...node, distance: this.distance })
  }

  /** It is drawn if both its ends come to be. */
  connect(edge: GraphEdge) {
    this.#edges.set(`${edge.from} ${edge.to}`, edge)
  }

  /** Adds the far ends of a node's edges: up to `most` new ones of each kind, and a crowd for the rest. */
  addNeighbours(id: string, edges: GraphEdge[], most: number, unlisted = 0) {
    const farEnd = ({ from, to }: GraphEdge) => (from === id ? to : from)
    for (const edge of edges) this.connect(edge)
    for (const [kind, alike] of groupBy(edges, (edge) => parseReferenceKind(farEnd(edge)))) {
      const fresh = alike.filter((edge) => !this.nodes.has(farEnd(edge)))
      // A crowd of one would take as much room as the thing itself.
      const rest = fresh.length + unlisted > most + 1 ? fresh.splice(most) : []
      for (const edge of fresh) this.add(createGraphNode(farEnd(edge)))
      const count = rest.length + unlisted
      if (count === 0) continue
      const [crowdId, sample] = [`crowd:${kind.toLowerCase()}:${id}`, alike[0] as GraphEdge]
      const beyond = unlisted > 0 ? { parent: id, read: alike.map(farEnd) } : undefined
      const members = { ids: rest.map(farEnd), beyond }
      this.add({ id: crowdId, kind, distance: 0, crowd: { count, of: this.nodes.get(id)?.crowd?.of ?? id, members } })
      const end = sample.from === id ? { to: crowdId } : { from: crowdId }
      this.connect({ ...sample, ...end, count: sumCounts(rest) + unlisted })
    }
  }

  /** Adds the evaluations that refer to a node: those of up to `most` agents, and a crowd for the rest. */
  addJobs(id: string, batches: JobGroup[], most: number) {
    const fresh = batches.filter(
      ({ key, agent, uses }) => !this.#batches.has(key) && (agent === id || uses.includes(id)),
    )
    for (const { key } of fresh) this.#batches.add(key)
    const byAgent = [...groupBy(fresh, ({ agent }) => agent).values()]
    const rest = byAgent.length > most + 1 ? byAgent.splice(most).flat() : []
    for (const node of byAgent.flatMap((ofAgent) => toJobNodes(ofAgent, id))) this.add(node)
    if (rest.length > 0) this.add(createJobCrowd(rest, `crowd:evaluation:${id}`, id, undefined))
  }

  finish() {
    const nodes = [...this.nodes.values()]
    const edges = [...this.#edges.values(), ...nodes.flatMap(({ references = [] }) => references)]
    const drawn = edges.filter(({ from, to }) => this.nodes.has(from) && this.nodes.has(to))
    return { nodes, edges: [...new Map(drawn.map((edge) => [`${edge.from} ${edge.to}`, edge])).values()] }
  }
}
