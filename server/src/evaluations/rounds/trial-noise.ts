// How much an agent's results vary from one trial of an item to the next. It is the only noise that more trials remove.
import { DEFAULT_MAX_TRIALS } from '@broks-forge/sdk/schema/job'
import type { PairedCell } from '../pairing/cells.ts'

/** Of a trial that passes half of the time. */
export const MAX_VARIANCE = 0.25

/** So many items each passed and failed so many trials. */
export interface TrialGroup {
  passed: number
  failed: number
  items: number
}

export interface TrialNoise {
  /** Those with two scored trials or more. */
  items: number
  /** Of one trial, averaged over those items. */
  variance: number
  /** The part of the variance of all runs that lies within items. */
  share: number
}

/** Null where no item has two scored trials. */
export function estimateTrialNoise(groups: TrialGroup[]): TrialNoise | null {
  let [count, variances, rates] = [0, 0, 0]
  for (const { passed, failed, items } of groups) {
    const trials = passed + failed
    if (trials < 2) continue
    count += items
    variances += (items * passed * failed) / (trials * (trials - 1))
    rates += (items * passed) / trials
  }
  if (count === 0) return null
  const [variance, rate] = [variances / count, rates / count]
  return { items: count, variance, share: variance === 0 ? 0 : Math.min(1, variance / (rate * (1 - rate))) }
}

type SideName = 'before' | 'after'

export const estimateSideNoise = (cells: PairedCell[], side: SideName) =>
  estimateTrialNoise(cells.map((cell) => ({ ...cell[side], items: cell.items })))

/** Takes both jobs' trials of an item for trials of one agent, so a real change counts as noise too. */
export const estimateJointNoise = (cells: PairedCell[]) =>
  estimateTrialNoise(
    cells.map(({ before, after, items }) => ({
      passed: before.passed + after.passed,
      failed: before.failed + after.failed,
      items,
    })),
  )

/** It ran each item more than once, and none both passed and failed. */
export const isSteady = (cells: PairedCell[], side: SideName) => estimateSideNoise(cells, side)?.variance === 0

export const countSideTrials = ([cell]: PairedCell[], side: SideName) =>
  cell ? cell[side].passed + cell[side].failed + cell[side].unscored : 0

/** A baseline's luck stays with every build that is compared with it, so its standard error should be a small part of the margin. */
const BASELINE_ERROR_IN_MARGINS = 1 / 3

/** The trials that a baseline with this noise should have, up to `most`. */
export function countTrialsForBaseline(
  { items, variance }: Pick<TrialNoise, 'items' | 'variance'>,
  margin: number,
  most = DEFAULT_MAX_TRIALS,
) {
  if (variance === 0) return 1
  return Math.min(most, Math.ceil(Math.min(variance, MAX_VARIANCE) / items / (margin * BASELINE_ERROR_IN_MARGINS) ** 2))
}

/** The candidate has more trials than its baseline, and shows an agent too noisy for so few. */
export function isLimitedByBaseline(cells: PairedCell[], margin: number) {
  const [trials, noise] = [countSideTrials(cells, 'before'), estimateSideNoise(cells, 'after')]
  return noise !== null && trials < countSideTrials(cells, 'after') && trials < countTrialsForBaseline(noise, margin)
}
