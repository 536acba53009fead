// A change in the grades of identical answers is no change in the agent, so no verdict may rest on it.
import { formatCellKey, type PairedCell } from '../evaluations/pairing/cells.ts'
import { computeEffect, type EffectOptions } from '../evaluations/pairing/verdict.ts'

interface Graded {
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

/** NOT_COMPARABLE, with `graderMoved`, where a steady grader would have given another verdict. */
export function computeAgentEffect(graded: Graded, circumstances: EffectOptions) {
  const seen = computeEffect(graded.cells, circumstances)
  const graderMoved =
    Boolean(graded.regradedCells?.length) &&
    seen.verdict !== 'NOT_COMPARABLE' &&
    seen.verdict !== 'INCOMPLETE' &&
    computeEffect(withoutGraderDrift(graded), { ...circumstances, stoppedEarly: false }).verdict !== seen.verdict
  const effect = graderMoved ? computeEffect(graded.cells, { ...circumstances, isComparable: false }) : seen
  return { ...effect, graderMoved }
}

export type AgentEffect = ReturnType<typeof computeAgentEffect>
