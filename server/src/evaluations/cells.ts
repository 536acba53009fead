// An item's trials in one job, and the items that had the same in both jobs of a pair.
import * as z from 'zod'

export interface Trials {
  passed: number
  /** Errors included. */
  failed: number
  unscored: number
}

/** As a summary stores it: the baseline's passed, failed and unscored trials, the candidate's, and the number of items. */
export const cellSchema = z.tuple([z.number(), z.number(), z.number(), z.number(), z.number(), z.number(), z.number()])

export type Cell = z.output<typeof cellSchema>

export function readCell([passed, failed, unscored, ...rest]: Cell) {
  const after: Trials = { passed: rest[0], failed: rest[1], unscored: rest[2] }
  return { before: { passed, failed, unscored }, after, items: rest[3] }
}

// In SQL an item's trials are one number, so that they can be summed and grouped. An item has at most 100.
export const CODE = { passed: 1, failed: 2 ** 7, unscored: 2 ** 14 }

export const codeOfTrials = ({ passed, failed, unscored }: Trials) =>
  passed + failed * CODE.failed + unscored * CODE.unscored

export const trialsOfCode = (code: number): Trials => ({
  passed: code % CODE.failed,
  failed: Math.floor(code / CODE.failed) % CODE.failed,
  unscored: Math.floor(code / CODE.unscored),
})

export function cellOf(before: Trials, after: Trials, items: number): Cell {
  return [before.passed, before.failed, before.unscored, after.passed, after.failed, after.unscored, items]
}

export const cellOfCodes = ([before, after, items]: [number, number, number]) =>
  cellOf(trialsOfCode(before), trialsOfCode(after), items)

/** The share of its scored trials that an item passed. Null if it has none. */
export const shareOf = ({ passed, failed }: Trials) => (passed + failed === 0 ? null : passed / (passed + failed))

export const atBest = ({ passed, failed, unscored }: Trials): Trials => ({
  passed: passed + unscored,
  failed,
  unscored: 0,
})

export const atWorst = ({ passed, failed, unscored }: Trials): Trials => ({
  passed,
  failed: failed + unscored,
  unscored: 0,
})

export function differenceOf(before: Trials, after: Trials) {
  const [was, is] = [shareOf(before), shareOf(after)]
  return was === null || is === null ? null : is - was
}
