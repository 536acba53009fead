// What a node rests on, and what rests on it.
import { listed, plural } from '@broks-forge/sdk/format'
import type { Context } from '../../platform/context.ts'
import { groupBy } from '../../platform/loaders.ts'
import { kindOfId } from '../references.ts'
import type { Centre } from './centre.ts'
import { foldJobs, nodeOf, sizeOf, type GraphNode } from './drawing.ts'
import { agentLinks, jobBatches, type Batch } from './links.ts'
import { parseModelId } from './models.ts'
import { backingEdges, startOf } from './walk.ts'

const nodesOf = (ids: string[], distance: number) => [...new Set(ids)].map((id) => nodeOf(id, distance))

const folded = (batches: Batch[], via: string, distance: number) =>
  [...groupBy(batches, ({ agent }) => agent).values()]
    .flatMap((ofAgent) => foldJobs(ofAgent, via))
    .map((node) => ({ ...node, distance }))

function headlineOf(impact: GraphNode[]) {
  const counts = [...groupBy(impact, ({ kind }) => kind)].map(([kind, nodes]) =>
    plural(sizeOf(nodes), kind.toLowerCase()),
  )
  return counts.length > 0 ? `A change to it bears on ${listed(counts)}.` : 'Nothing depends on it.'
}

async function dependenciesOf(ctx: Context, centre: Centre) {
  const { id } = centre
  const owner = parseModelId(id)?.ownerId
  if (owner) return owner.startsWith('provider:') ? [owner] : []
  if (kindOfId(id) === 'AGENT') return (await agentLinks(ctx, [id])).flatMap(({ uses }) => uses)
  return (await startOf(ctx, centre)).references?.map(({ to }) => to) ?? []
}

/** The impact is the dependents, the evaluations of dependent agents, and the agents and prompts that all those measured. */
export async function evolutionOf(ctx: Context, centre: Centre) {
  const { id } = centre
  const isUsed = ['PROVIDER', 'MODEL', 'AGENT', 'PROMPT', 'DATASET'].includes(kindOfId(id))
  const [dependencies, agents, all] = await Promise.all([
    dependenciesOf(ctx, centre),
    isUsed ? agentLinks(ctx, [id]) : [],
    isUsed ? jobBatches(ctx, [id]) : [],
  ])
  const batches = all.filter(({ agent, uses }) => agent === id || uses.includes(id))
  const things = backingEdges(agents, batches).flatMap(({ from, to, kind }) =>
    kind === 'USES' ? (to === id ? from : []) : from === id ? to : [],
  )
  const dependents = [...nodesOf(things, 1), ...folded(batches, id, 1)]

  const ofAgents =
    things.length > 0
      ? await jobBatches(
          ctx,
          things.filter((thing) => kindOfId(thing) === 'AGENT'),
        )
      : []
  const further = ofAgents.filter(({ key }) => !batches.some((batch) => batch.key === key))
  const measured = [...batches, ...further].flatMap(({ agent, uses }) => [
    agent,
    ...uses.filter((used) => kindOfId(used) === 'PROMPT'),
  ])
  const impact = [
    ...nodesOf(things, 1),
    ...nodesOf(
      measured.filter((thing) => thing !== id && !things.includes(thing)),
      2,
    ),
    ...folded(
      [...batches, ...further].sort((a, b) => (a.key < b.key ? 1 : -1)),
      id,
      further.length > 0 ? 2 : 1,
    ),
  ]
  return {
    subject: nodeOf(id),
    dependencies: nodesOf(dependencies, 1),
    dependents,
    impact,
    headline: headlineOf(impact),
  }
}

export type Evolution = Awaited<ReturnType<typeof evolutionOf>>
