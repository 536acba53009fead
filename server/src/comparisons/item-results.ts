// What one job made of one item of a comparison.
import { clip } from '@broks-forge/sdk/format'
import type { Trials } from '../evaluations/cells.ts'
import type { SideName } from '../evaluations/pairing.ts'
import { loadShownTrial, type ShownTrial } from '../evaluations/reads/shown-trials.ts'
import { runUuid } from '../evaluations/runs.ts'
import { listScores, type ListedScore } from '../metrics/scores.ts'
import type { Context } from '../platform/context.ts'
import { uuidOf } from '../platform/ids.ts'
import type { ComparedItem } from './items.ts'

export const MAX_SHOWN_LENGTH = 20_000

export interface ItemResult extends Trials, Omit<ShownTrial, 'scores' | 'trial'> {
  sequence: number
  runId: string | null
  results: ListedScore[]
}

/** Of several trials it gives the one that shows the change: for a regression, a pass before and a failure after. */
export async function itemResult(ctx: Context, item: ComparedItem, which: SideName, length: number) {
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
  const jobId = uuidOf('evaluation', side.id)
  const cut = (text: string | null) => text && clip(text, length)
  return {
    ...row,
    ...trials,
    sequence,
    input: cut(input),
    expected: cut(expected),
    output: cut(output),
    runId: jobId && trial ? `run:${runUuid({ id: jobId, trials: side.trials }, { sequence, trial })}` : null,
    results: listScores(side.profile.metrics, scores ?? {}),
  } satisfies ItemResult
}
