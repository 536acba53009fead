// The transcripts of the trials that are shown for an item of a comparison.
import type { TurnExcerpt } from '@broks-forge/sdk/turn-wording'
import { loadTurnExcerpt } from '../../evaluations/reads/turn-excerpts.ts'
import { loadTranscript, toSideRunPlace, type RunPlace } from '../../evaluations/reads/transcripts.ts'
import type { Context } from '../../platform/context.ts'
import { loadItemResult, type LocatedResult } from './item-results.ts'
import type { ComparedItem } from './items.ts'
import { listTurnChanges } from './turn-changes.ts'

function findPlace(result: LocatedResult | null): RunPlace | null {
  if (result?.trial == null) return null
  return toSideRunPlace(result.item.comparison.sides[result.which], result.sequence, result.trial)
}

export function loadItemTranscript(ctx: Context, result: LocatedResult) {
  const [place, { textLoss }] = [findPlace(result), result.item.comparison.sides[result.which]]
  return place && loadTranscript(ctx, place, { textLoss, results: result.results })
}

/** The baseline's is of the same turn as the candidate's. */
export async function loadItemExcerpt(ctx: Context, result: LocatedResult | null): Promise<TurnExcerpt | null> {
  const place = findPlace(result)
  if (!result || !place) return null
  const own = await loadTurnExcerpt(ctx, place)
  if (!own || result.which === 'after') return own
  const other = await loadItemExcerpt(ctx, await loadItemResult(ctx, result.item, 'after', 0))
  return other && other.number !== own.number ? loadTurnExcerpt(ctx, { ...place, wanted: other.number }) : own
}

export async function loadTurnChanges(ctx: Context, item: ComparedItem) {
  const sides = await Promise.all([loadItemResult(ctx, item, 'before', 0), loadItemResult(ctx, item, 'after', 0)])
  const [was, is] = await Promise.all(sides.map((result) => result && loadItemTranscript(ctx, result)))
  return was?.turns && is?.turns ? listTurnChanges(was.turns, is.turns) : null
}
