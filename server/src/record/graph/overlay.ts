// The derived objects of a graph's centre and of its nearest nodes.
import { loadJob } from '../../evaluations/jobs.ts'
import type { Context } from '../../platform/context.ts'
import { loadArtifact } from '../../versions/artifacts.ts'
import { hasClaim } from '../claims.ts'
import { loadDecisions } from '../decisions.ts'
import { hasEnded } from '../job-sql.ts'
import { knowledgeOf } from '../knowledge.ts'
import { precedentId, precedentsOf } from '../precedents.ts'
import type { Drawing, GraphNode } from './drawing.ts'

const MOST_OF_A_KIND = 3

/** The centre has all of its own. Another node has its claim, knowledge and latest decision, or its evidence. */
async function derivedFrom(ctx: Context, { id, kind, distance }: GraphNode) {
  const uuid = id.slice(id.indexOf(':') + 1)
  if (kind === 'EVALUATION') {
    const job = await loadJob(ctx, uuid)
    const precedents = distance === 0 ? (await precedentsOf(ctx, job)).first(Infinity).map(precedentId) : []
    return [...(hasEnded(job) ? [`observation:${id}`, `evidence:${id}`] : []), ...precedents]
  }
  if (kind !== 'AGENT' && kind !== 'PROMPT' && kind !== 'DATASET') return []
  const artifact = await loadArtifact(ctx, uuid)
  const [decisions, knowledge] = await Promise.all([loadDecisions(ctx, uuid), knowledgeOf(ctx, artifact)])
  const decided = decisions.map(({ publicId }) => publicId).reverse()
  return [
    ...(hasClaim(artifact) ? [`claim:${id}`] : []),
    ...(knowledge ? [`knowledge:${id}`] : []),
    ...decided.slice(0, distance === 0 ? undefined : 1),
  ]
}

export async function addDerived(ctx: Context, drawing: Drawing) {
  const near = [...drawing.nodes.values()].filter(({ distance, crowd }) => distance <= 1 && !crowd)
  const derived = await Promise.all(near.map((node) => derivedFrom(ctx, node)))
  for (const [index, { id, distance }] of near.entries()) {
    drawing.distance = distance + 1
    drawing.reveal(
      id,
      (derived[index] ?? []).map((from) => ({ from, to: id, kind: 'ABOUT', count: 1 })),
      MOST_OF_A_KIND,
    )
  }
}
