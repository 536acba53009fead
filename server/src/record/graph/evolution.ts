// What a node rests on, and what rests on it.
import { formatList, pluralize } from '@broks-forge/sdk/format'
import type { Context } from '../../platform/context.ts'
import { groupBy } from '../../platform/graphql/loaders.ts'
import { isDeletedArtifact, parseReferenceKind } from '../references.ts'
import { providerAndModelEdges, loadCentreNode, type GraphCentre } from './walk.ts'
import { toJobNodes, createGraphNode, countRepresented, type GraphNode } from './graph-builder.ts'
import { loadAgentLinks, loadJobGroups, type JobGroup } from './links.ts'
import { parseModelId } from './models.ts'

const createNodes = (ids: string[], distance: number) => [...new Set(ids)].map((id) => createGraphNode(id, distance))

const toJobNodesByAgent = (batches: JobGroup[], via: string, distance: number) =>
  [...groupBy(batches, ({ agent }) => agent).values()]
    .flatMap((ofAgent) => toJobNodes(ofAgent, via))
    .map((node) => ({ ...node, distance }))

function formatHeadline(impact: GraphNode[]) {
  const counts = [...groupBy(impact, ({ kind }) => kind)].map(([kind, nodes]) =>
    pluralize(countRepresented(nodes), kind.toLowerCase()),
  )
  return counts.length > 0 ? `A change to it bears on ${formatList(counts)}.` : 'Nothing depends on it.'
}

async function loadDependencies(ctx: Context, centre: GraphCentre) {
  const { id } = centre
  const owner = parseModelId(id)?.ownerId
  if (owner) return owner.startsWith('provider:') ? [owner] : []
  if (parseReferenceKind(id) === 'AGENT') return (await loadAgentLinks(ctx, [id])).flatMap(({ uses }) => uses)
  return (await loadCentreNode(ctx, centre)).references?.map(({ to }) => to) ?? []
}

/** The impact is the dependents, the evaluations of dependent agents, and the agents and prompts that all those measured. */
export async function loadEvolution(ctx: Context, centre: GraphCentre) {
  const { id } = centre
  const isUsed = ['PROVIDER', 'MODEL', 'AGENT', 'PROMPT', 'DATASET'].includes(parseReferenceKind(id))
  const [dependencies, agents, all] = await Promise.all([
    loadDependencies(ctx, centre),
    isUsed ? loadAgentLinks(ctx, [id]) : [],
    isUsed ? loadJobGroups(ctx, [id]) : [],
  ])
  const batches = all.filter(({ agent, uses }) => agent === id || uses.includes(id))
  const things = providerAndModelEdges(agents, batches).flatMap(({ from, to, kind }) =>
    kind === 'USES' ? (to === id ? from : []) : from === id ? to : [],
  )
  const dependents = [...createNodes(things, 1), ...toJobNodesByAgent(batches, id, 1)]

  const dependentAgents = things.filter((thing) => parseReferenceKind(thing) === 'AGENT')
  const ofAgents = things.length > 0 ? await loadJobGroups(ctx, dependentAgents) : []
  const further = ofAgents.filter(({ key }) => !batches.some((batch) => batch.key === key))
  const measured = [...batches, ...further].flatMap(({ agent, uses }) => [
    agent,
    ...uses.filter((used) => parseReferenceKind(used) === 'PROMPT'),
  ])
  const others = [...new Set(measured)].filter((thing) => thing !== id && !things.includes(thing))
  const areDeleted = await Promise.all(others.map((thing) => isDeletedArtifact(ctx, thing)))
  const indirect = others.filter((_thing, index) => !areDeleted[index])
  const newestFirst = [...batches, ...further].sort((a, b) => (a.key < b.key ? 1 : -1))
  const jobs = toJobNodesByAgent(newestFirst, id, further.length > 0 ? 2 : 1)
  const impact = [...createNodes(things, 1), ...createNodes(indirect, 2), ...jobs]
  const headline = formatHeadline(impact)
  return { subject: createGraphNode(id), dependencies: createNodes(dependencies, 1), dependents, impact, headline }
}

export type Evolution = Awaited<ReturnType<typeof loadEvolution>>
