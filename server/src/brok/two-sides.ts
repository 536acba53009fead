// A question that names two jobs or two versions is answered by their paired comparison.
import type { Comparison } from '../comparisons/compare.ts'
import { unknown } from '../diagnosis/statements.ts'
import { confidenceOf, type State } from '../record/vocabulary.ts'
import type { Reply } from './intent.ts'
import { openComparison, tellComparison } from './tell.ts'

const STATES: Partial<Record<Comparison['verdict'], State>> = {
  REGRESSED: 'FAILED',
  INCONCLUSIVE: 'ATTENTION',
  INCOMPLETE: 'UNKNOWN',
  NOT_COMPARABLE: 'UNKNOWN',
}

/** `comparisons` has the one first on which the candidate does worst. */
export function tellTwoSides(lead: string, comparisons: Comparison[], ids: string[]): Reply {
  const [first] = comparisons
  if (!first) {
    const steps = [unknown('They have no whole job on the same dataset.', ...ids)]
    return { state: 'UNKNOWN', headline: `${lead}: cannot tell.`, steps, next: ['EVIDENCE_SHOW'] }
  }
  return {
    state: STATES[first.verdict] ?? 'HEALTHY',
    headline: `${lead}: ${first.headline}`,
    steps: comparisons.map((comparison) => tellComparison('Item by item', comparison)),
    actions: [openComparison(first)],
    confidence: confidenceOf(first.items),
    next: ['REVISION_DIFF', 'EVIDENCE_SHOW'],
  }
}
