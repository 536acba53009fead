// Where the pass rate of a series of comparable jobs dropped, and what changed there. Every state, cause and piece of advice reads this.
import { count, listed, percent } from '@broks-forge/sdk/format'
import type * as z from 'zod'
import type { EvaluationJob } from '../../../generated/prisma/client.ts'
import { storedSummary } from '../summary.ts'
import type { dropSchema } from './drop-schema.ts'

export type Drop = z.output<typeof dropSchema>
export type Part = Drop['changed'][number]
export type FallenSlice = Drop['slices'][number]

/** Null for a job that did not fall, and for one that is not whole. */
export const dropOf = (job: Pick<EvaluationJob, 'summary'>) => storedSummary(job)?.drop ?? null

export const isYardstick = (part: Part) => part === 'DATASET' || part === 'PROFILE'

/** A fall that other items or other grading may explain says nothing sure against the agent. */
export const isByYardstick = ({ changed }: Drop) => changed.some(isYardstick)

export const PART_NAMES: Record<Part, string> = {
  AGENT: 'agent',
  MODEL: 'model',
  PROMPT: 'prompt',
  DATASET: 'dataset',
  PROFILE: 'grading',
}

export const describeSlice = ({ column, value, items, regressed }: FallenSlice) =>
  `${regressed === items ? 'All' : `${count(regressed)} of the`} ${count(items)} compared items with ${column} = ${value} got worse`

const MOST_NAMED = 3

export function describeDrop({ changed, isOverall, before, after, slices, isUnchecked }: Drop) {
  const when =
    changed.length > 0
      ? `when the ${listed(changed.map((part) => PART_NAMES[part]))} changed`
      : 'though no version explains it'
  const named = slices.slice(0, MOST_NAMED).map(describeSlice)
  const lead = (!isOverall && named.shift()) || `Right answers fell from ${percent(before)} to ${percent(after)}`
  return [`${lead} ${when}`, ...named, ...(isUnchecked ? ['Those items have not run since'] : [])].join('. ') + '.'
}
