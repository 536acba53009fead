// An item's trials in one job, and the items that had the same in both jobs of a pair.
import * as z from 'zod'
import { memoize } from '../../platform/memoize.ts'

/** `failed` includes errors. */
const trialsSchema = z.object({ passed: z.number(), failed: z.number(), unscored: z.number() })

export const cellSchema = z.object({ before: trialsSchema, after: trialsSchema, items: z.number() })

export type TrialCounts = z.output<typeof trialsSchema>
export type PairedCell = z.output<typeof cellSchema>

/**
 * In SQL an item's trials are a letter each, in the order passed, failed, unscored: 'PPF'. Such a column joins and
 * groups much faster than three counts.
 */
const formatTrials = ({ passed, failed, unscored }: TrialCounts) =>
  'P'.repeat(passed) + 'F'.repeat(failed) + 'U'.repeat(unscored)

/** Such as 'PP>PF'. */
export const formatCellKey = ({ before, after }: PairedCell) => `${formatTrials(before)}>${formatTrials(after)}`

export const parseTrials = memoize((letters): Readonly<TrialCounts> => {
  const count = (letter: string) => letters.split(letter).length - 1
  return { passed: count('P'), failed: count('F'), unscored: count('U') }
})

/** SQL that leaves one of the letters. */
export const onlyLetterSql = (letters: string, letter: string) =>
  `translate(${letters}, '${'PFU'.replace(letter, '')}', '')`

/** A cell as SQL gives it. */
export type CellRow = Record<'before' | 'after', string> & { items: number }

export const toCell = ({ before, after, items }: CellRow): PairedCell => ({
  before: parseTrials(before),
  after: parseTrials(after),
  items,
})

/** The share of its scored trials that an item passed. Null if it has none. */
export const computeItemPassRate = ({ passed, failed }: TrialCounts) =>
  passed + failed === 0 ? null : passed / (passed + failed)

export const unscoredAsPassed = ({ passed, failed, unscored }: TrialCounts): TrialCounts => ({
  passed: passed + unscored,
  failed,
  unscored: 0,
})

export const unscoredAsFailed = ({ passed, failed, unscored }: TrialCounts): TrialCounts => ({
  passed,
  failed: failed + unscored,
  unscored: 0,
})

export function computeItemDelta(before: TrialCounts, after: TrialCounts) {
  const [was, is] = [computeItemPassRate(before), computeItemPassRate(after)]
  return was === null || is === null ? null : is - was
}
