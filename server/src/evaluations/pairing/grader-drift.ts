// A change in the grades of identical answers is no change in the agent, so no verdict may rest on it.
import { ALPHA } from '../../statistics/paired-test.ts'
import { formatCellKey, type PairedCell } from './cells.ts'
import { computeEffect, computePValue, type EffectOptions } from './verdict.ts'

export interface Graded {
  cells: PairedCell[]
  regradedCells?: PairedCell[] | undefined
}

/** The cells as they would be if identical answers had kept their grades. */
export function withoutGraderDrift({ cells, regradedCells = [] }: Graded): PairedCell[] {
  const regraded = new Map(regradedCells.map((cell) => [formatCellKey(cell), cell.items]))
  return cells.flatMap((cell) => {
    const moved = regraded.get(formatCellKey(cell)) ?? 0
    const parts = [
      { ...cell, items: cell.items - moved },
      { ...cell, after: cell.before, items: moved },
    ]
    return parts.filter(({ items }) => items > 0)
  })
}

/** It has given one answer both grades within a job, so some grades differ between any two jobs. */
export const isGraderNoisy = ({ regradedCells = [] }: Graded) =>
  regradedCells.some(({ before, after }) => before.passed * before.failed + after.passed * after.failed > 0)

/** Identical answers got other grades. From a noisy grader, that counts only if the shift is significant at `alpha`. */
export function hasGraderShifted(graded: Graded, alpha = ALPHA) {
  const { regradedCells = [] } = graded
  return regradedCells.length > 0 && (!isGraderNoisy(graded) || computePValue(regradedCells) < alpha)
}

/** NOT_COMPARABLE, with `graderMoved`, where a steady grader would have given another verdict. */
export function computeAgentEffect(graded: Graded, circumstances: EffectOptions) {
  const seen = computeEffect(graded.cells, circumstances)
  const graderMoved =
    hasGraderShifted(graded) &&
    seen.verdict !== 'NOT_COMPARABLE' &&
    seen.verdict !== 'INCOMPLETE' &&
    computeEffect(withoutGraderDrift(graded), { ...circumstances, stoppedEarly: false }).verdict !== seen.verdict
  const effect = graderMoved ? computeEffect(graded.cells, { ...circumstances, isComparable: false }) : seen
  return { ...effect, graderMoved }
}

export type AgentEffect = ReturnType<typeof computeAgentEffect>
