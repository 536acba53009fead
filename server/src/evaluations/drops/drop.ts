// Where a series of comparable jobs fell, and what differed there. Every state, cause and piece of advice reads this.
import { count, listed, percent } from '@broks-forge/sdk/format'
import type { EvaluationJob } from '../../../generated/prisma/client.ts'
import type { Pin } from '../setup.ts'

export type Part = Exclude<Pin, 'TRIALS'>

export interface FallenSlice {
  column: string
  value: string
  items: number
  regressed: number
}

export interface Drop {
  /** The last job before the fall, and the first after it, which may be this one. */
  goodId: string
  sinceId: string
  /** What differed between those two, of what could have caused it. */
  changed: Part[]
  /** False where only slices fell, and the whole did not fall significantly. */
  isOverall: boolean
  /** The versions of the good job had been active. */
  wasLive: boolean
  /** The shares of right answers in the good job and in this one. A call that errored is no answer. */
  before: number
  after: number
  regressed: number
  slices: FallenSlice[]
  /** This job left out the items that fell, so the figures are those of the last one that ran them. */
  isUnchecked?: boolean | undefined
}

/** Null for a job that did not fall, and for one that is not whole. */
export const dropOf = (job: Pick<EvaluationJob, 'summary'>) => (job.summary as { drop?: Drop } | null)?.drop ?? null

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
