// What one job made of one item of a comparison.
import { truncate } from '@broks-forge/sdk/format'
import type { TurnExcerpt } from '@broks-forge/sdk/turn-wording'
import type { TrialCounts } from '../../evaluations/pairing/cells.ts'
import type { SideName } from '../../evaluations/pairing/pairing.ts'
import { loadShownTrial, type ShownTrial } from '../../evaluations/reads/shown-trials.ts'
import { findSideRunId } from '../../evaluations/pairing/sides.ts'
import { listScores, type ListedScore } from '../../metrics/scores.ts'
import type { Context } from '../../platform/context.ts'
import type { ComparedItem } from './items.ts'

export const MAX_SHOWN_LENGTH = 20_000

export interface ItemResult extends TrialCounts, Omit<ShownTrial, 'scores' | 'trial'> {
  sequence: number
  runId: string | null
  results: ListedScore[]
  /** In a report, the turn that stands for a conversation. */
  excerpt?: TurnExcerpt | null | undefined
}

/** With what leads back to its run. */
export interface LocatedResult extends ItemResult, Pick<ShownTrial, 'trial'> {
  item: ComparedItem
  which: SideName
}

/** Of several trials it gives the one that shows the change: for a regression, a pass before and a failure after. */
export async function loadItemResult(ctx: Context, item: ComparedItem, which: SideName, length: number) {
  const [place, side] = [item[which], item.comparison.sides[which]]
  if (!place) return null
  const { sequence, trials } = place
  const wantsPass = (item.kind === 'IMPROVED') === (which === 'after')
  const { trial, scores, input, expected, output, ...row } = await loadShownTrial(ctx, {
    side,
    length,
    sequence,
    wantsPass,
  })
  const cut = (text: string | null) => text && truncate(text, length)
  return {
    ...row,
    ...trials,
    item,
    which,
    sequence,
    trial,
    input: cut(input),
    expected: cut(expected),
    output: cut(output),
    runId: trial ? findSideRunId(side, { sequence, trial }) : null,
    results: listScores(side.profile, scores ?? {}),
  } satisfies LocatedResult
}
