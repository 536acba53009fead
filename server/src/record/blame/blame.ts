import { notFound } from '@broks-forge/sdk/errors'
import { formatList } from '@broks-forge/sdk/format'
import type { ItemKey } from '../../datasets/items/item-heads.ts'
import { findItem } from '../../datasets/items/items.ts'
import { findStoredDrop, type ChangedPart } from '../../evaluations/drops/drop.ts'
import { loadJob } from '../../evaluations/jobs/jobs.ts'
import { loadItemHistory, type ItemRun } from '../../evaluations/reads/item-history.ts'
import type { Context } from '../../platform/context.ts'
import { findArtifact } from '../../versions/artifacts.ts'
import { BLAME_STATUSES, deriveBlame } from './derive-blame.ts'
import { loadExplainedChanges } from './explained-changes.ts'
import { loadJobTitle } from '../references.ts'

type Numbered = Pick<ItemRun, 'numbers'>

/** Whether a job pinned no version that is later than the subject's. */
export const isNoLaterThan = ({ numbers }: Numbered, subject: Numbered | undefined) =>
  numbers.every((number, at) => number <= (subject?.numbers[at] ?? 0))

export async function loadBlame(ctx: Context, agentId: string, item: ItemKey, upTo?: string) {
  const history = await loadItemHistory(ctx, { ...item, agentId })
  const subject = history.find(({ jobId }) => jobId === upTo) ?? history.at(-1)
  // A later version that was only tried, or was rolled back, cannot have broken an earlier one.
  const line = history.filter((entry) => isNoLaterThan(entry, subject))
  return { agentId, item, history, ...deriveBlame(line, upTo) }
}

export type Blame = Awaited<ReturnType<typeof loadBlame>>

export async function requireBlame(ctx: Context, itemId: string, agentId: string) {
  const [item, agent] = await Promise.all([findItem(ctx, itemId), findArtifact(ctx, agentId, 'AGENT')])
  if (!item || !agent) throw item ? notFound('agent', agentId) : notFound('item', itemId)
  return loadBlame(ctx, agent.id, { versionId: item.versionId, sequence: item.sequence })
}

/** A dataset's other items, and the number of trials, cannot have broken this one. Nor can what a drop ruled out. */
export async function loadBlamedChanges(ctx: Context, { lastPassed, broke }: Blame) {
  if (!lastPassed || !broke) return []
  const [before, after] = await Promise.all([loadJob(ctx, lastPassed.jobId), loadJob(ctx, broke.jobId)])
  const drop = findStoredDrop(after)
  const cleared = (pin: ChangedPart) => drop?.goodId === before.id && !drop.changed.includes(pin)
  return (await loadExplainedChanges(ctx, before, after)).filter(({ pin }) =>
    pin === 'DATASET' ? lastPassed.content !== broke.content : pin !== 'TRIALS' && !cleared(pin),
  )
}

export async function loadBlameHeadline(ctx: Context, blame: Blame) {
  const { status, broke } = blame
  if (!broke) return BLAME_STATUSES[status]
  const [title, changes] = await Promise.all([loadJobTitle(ctx, broke.jobId), loadBlamedChanges(ctx, blame)])
  const what =
    changes.length > 0 ? `, where the ${formatList(changes.map(({ pin }) => pin.toLowerCase()))} changed` : ''
  return `It broke in the job of ${title}${what}${status === 'FIXED' ? ', and passes again in the newest job' : ''}.`
}
