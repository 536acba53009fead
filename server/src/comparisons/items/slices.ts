import { datasetContent } from '../../datasets/items/item.ts'
import { OUTCOME_COLUMN } from '../../evaluations/pairing/pairing.ts'
import { findRegressedSlices, selectSlices, type Slice, type SliceRow } from '../../evaluations/pairing/slices.ts'
import type { Context } from '../../platform/context.ts'
import { loadJson } from '../../platform/graphql/loaders.ts'
import { loadVersion } from '../../versions/versions.ts'
import type { Comparison } from '../compare.ts'
import { queueIfLarge } from '../large-reads.ts'

export async function loadRegressedSlices(
  ctx: Context,
  { sides, tally, counts, verdict, candidate }: Comparison,
): Promise<Slice[]> {
  if (counts.REGRESSED === 0 || verdict === 'NOT_COMPARABLE') return []
  if (datasetContent(await loadVersion(ctx, candidate.datasetVersionId)).columns.length === 0) return []
  const query = selectSlices(sides, () => OUTCOME_COLUMN)
  return findRegressedSlices(tally.cells, await queueIfLarge(ctx, [sides], () => loadJson<SliceRow[]>(ctx, query)))
}
