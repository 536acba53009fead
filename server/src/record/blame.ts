import { notFound } from '@broks-forge/sdk/errors'
import { listed } from '@broks-forge/sdk/format'
import type { Key } from '../datasets/item-heads.ts'
import { findItem } from '../datasets/items.ts'
import { dropOf, type Part } from '../evaluations/drops/drop.ts'
import { loadJob } from '../evaluations/jobs.ts'
import { loadItemHistory } from '../evaluations/reads/item-history.ts'
import type { Context } from '../platform/context.ts'
import { findArtifact } from '../versions/artifacts.ts'
import { BLAME_STATUSES, deriveBlame } from './derive-blame.ts'
import { explainedChanges } from './explained-changes.ts'
import { jobTitle } from './references.ts'

export async function blameOf(ctx: Context, agentId: string, item: Key, upTo?: string) {
  const history = await loadItemHistory(ctx, { ...item, agentId })
  const subject = history.find(({ jobId }) => jobId === upTo) ?? history.at(-1)
  // A later version that was only tried, or was rolled back, cannot have broken an earlier one.
  const line = history.filter(({ numbers }) => numbers.every((number, at) => number <= (subject?.numbers[at] ?? 0)))
  return { agentId, item, history, ...deriveBlame(line, upTo) }
}

export type Blame = Awaited<ReturnType<typeof blameOf>>

export async function openBlame(ctx: Context, itemId: string, agentId: string) {
  const [item, agent] = await Promise.all([findItem(ctx, itemId), findArtifact(ctx, agentId, 'AGENT')])
  if (!item || !agent) throw item ? notFound('agent', agentId) : notFound('item', itemId)
  return blameOf(ctx, agent.id, { versionId: item.versionId, sequence: item.sequence })
}

/** A dataset's other items, and the number of trials, cannot have broken this one. Nor can what a drop ruled out. */
export async function blamedChanges(ctx: Context, { lastPassed, broke }: Blame) {
  if (!lastPassed || !broke) return []
  const [before, after] = await Promise.all([loadJob(ctx, lastPassed.jobId), loadJob(ctx, broke.jobId)])
  const drop = dropOf(after)
  const cleared = (pin: Part) => drop?.goodId === before.id && !drop.changed.includes(pin)
  return (await explainedChanges(ctx, before, after)).filter(({ pin }) =>
    pin === 'DATASET' ? lastPassed.content !== broke.content : pin !== 'TRIALS' && !cleared(pin),
  )
}

export async function blameHeadline(ctx: Context, blame: Blame) {
  const { status, broke } = blame
  if (!broke) return BLAME_STATUSES[status]
  const [title, changes] = await Promise.all([jobTitle(ctx, broke.jobId), blamedChanges(ctx, blame)])
  const what = changes.length > 0 ? `, where the ${listed(changes.map(({ pin }) => pin.toLowerCase()))} changed` : ''
  return `It broke in the job of ${title}${what}${status === 'FIXED' ? ', and passes again in the newest job' : ''}.`
}
