// The derived objects of a graph's centre and of its nearest nodes.
import { loadJob } from '../../evaluations/jobs/jobs.ts'
import type { Context } from '../../platform/context.ts'
import { loadArtifact } from '../../versions/artifacts.ts'
import { hasClaim, loadKnowledge } from '../claims/claims.ts'
import { loadDecisions } from '../decisions/decisions.ts'
import { hasEnded } from '../job-sql.ts'
import { precedentId, loadPrecedents } from '../precedents/precedents.ts'
import type { GraphBuilder, GraphNode } from './graph-builder.ts'

const MAX_PER_KIND = 3

/** The centre has all of its own. Another node has its claim, knowledge and latest decision, or its evidence. */
async function loadDerivedIds(ctx: Context, { id, kind, distance }: GraphNode) {
  const uuid = id.slice(id.indexOf(':') + 1)
  if (kind === 'EVALUATION') {
    const job = await loadJob(ctx, uuid)
    const precedents = distance === 0 ? (await loadPrecedents(ctx, job)).first(Infinity).map(precedentId) : []
    return [...(hasEnded(job) ? [`observation:${id}`, `evidence:${id}`] : []), ...precedents]
  }
  if (kind !== 'AGENT' && kind !== 'PROMPT' && kind !== 'DATASET') return []
  const artifact = await loadArtifact(ctx, uuid)
  const [decisions, knowledge] = await Promise.all([loadDecisions(ctx, uuid), loadKnowledge(ctx, artifact)])
  const decided = decisions.map(({ publicId }) => publicId).reverse()
  return [
    ...(hasClaim(artifact) ? [`claim:${id}`] : []),
    ...(knowledge ? [`knowledge:${id}`] : []),
    ...decided.slice(0, distance === 0 ? undefined : 1),
  ]
}

export async function addDerivedNodes(ctx: Context, drawing: GraphBuilder) {
  const near = [...drawing.nodes.values()].filter(({ distance, crowd }) => distance <= 1 && !crowd)
  const derived = await Promise.all(near.map((node) => loadDerivedIds(ctx, node)))
  for (const [index, { id, distance }] of near.entries()) {
    drawing.distance = distance + 1
    const edges = (derived[index] ?? []).map((from) => ({ from, to: id, kind: 'ABOUT', count: 1 }) as const)
    drawing.addNeighbours(id, edges, MAX_PER_KIND)
  }
}
