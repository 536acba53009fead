// Where the pass rate of a series of comparable jobs dropped, and what changed there. Every state, cause and piece of advice reads this.
import { formatCount, formatList, formatPercent } from '@broks-forge/sdk/format'
import type * as z from 'zod'
import type { EvaluationJob } from '../../../generated/prisma/client.ts'
import { parseSummary } from '../summaries/summary.ts'
import type { dropSchema } from './drop-schema.ts'

export type Drop = z.output<typeof dropSchema>
export type ChangedPart = Drop['changed'][number]
export type DroppedSlice = Drop['slices'][number]

/** Null for a job that did not fall, and for one that is not whole. */
export const findStoredDrop = (job: Pick<EvaluationJob, 'summary'>) => parseSummary(job)?.drop ?? null

export const isDatasetOrProfile = (part: ChangedPart) => part === 'DATASET' || part === 'PROFILE'

/** A fall that other items or other grading may explain says nothing sure against the agent. */
export const involvesDatasetOrProfile = ({ changed }: Drop) => changed.some(isDatasetOrProfile)

/** All that changed where it began, whether it is still blamed or not. */
export const listDropParts = ({ changed, cleared = [] }: Drop) => [...changed, ...cleared]

/** Under a quarter of the drop. */
export const isNearlyNoFall = (fall: number, { before, after }: Drop) => fall * 4 < before - after

export const PART_NAMES: Record<ChangedPart, string> = {
  AGENT: 'agent',
  MODEL: 'model',
  PROMPT: 'prompt',
  DATASET: 'dataset',
  PROFILE: 'grading',
}

export const describeSlice = ({ column, value, items, regressed }: DroppedSlice) =>
  `${regressed === items ? 'All' : `${formatCount(regressed)} of the`} ${formatCount(items)} compared items with ${column} = ${value} got worse`

const MAX_NAMED_SLICES = 3

export const formatParts = (parts: ChangedPart[]) => formatList(parts.map((part) => PART_NAMES[part]))

export function describeDrop({ changed, cleared = [], isOverall, before, after, slices, isUnchecked }: Drop) {
  const when =
    changed.length > 0
      ? `when the ${formatParts(changed)} changed`
      : cleared.length > 0
        ? `when the ${formatParts(cleared)} changed, though what ran before has since done as badly`
        : 'though no version explains it'
  const named = slices.slice(0, MAX_NAMED_SLICES).map(describeSlice)
  const lead =
    (!isOverall && named.shift()) || `Right answers fell from ${formatPercent(before)} to ${formatPercent(after)}`
  return [`${lead} ${when}`, ...named, ...(isUnchecked ? ['Those items have not run since'] : [])].join('. ') + '.'
}
