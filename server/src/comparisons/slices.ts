import { OUTCOME } from '../evaluations/pairing.ts'
import { gatherings, sliceQuery, type Slice, type SliceRow } from '../evaluations/slices.ts'
import type { Context } from '../platform/context.ts'
import { loadJson } from '../platform/loaders.ts'
import type { Comparison } from './compare.ts'
import { readPairs } from './large-reads.ts'

export async function slicesOf(ctx: Context, { sides, tally, counts, verdict }: Comparison): Promise<Slice[]> {
  if (counts.REGRESSED === 0 || verdict === 'NOT_COMPARABLE') return []
  const query = sliceQuery(sides, () => OUTCOME)
  return gatherings(tally.cells, await readPairs(ctx, [sides], () => loadJson<SliceRow[]>(ctx, query)))
}
