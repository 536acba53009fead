// The column values in which a job's wrong answers are concentrated.
import type { EvaluationJob } from '../../../generated/prisma/client.ts'
import { loadFailuresByColumn, type ColumnFailures } from '../../evaluations/reads/failures-by-column.ts'
import { toRunUuid } from '../../evaluations/runs/numbering.ts'
import type { Context } from '../../platform/context.ts'
import { fisherExactTest, type HitCount } from '../../statistics/fisher-exact.ts'
import { ALPHA } from '../../statistics/paired-test.ts'

export interface WeakSlice extends Omit<ColumnFailures, 'first'> {
  /** The id of one of its failed runs. */
  example: string
  /** The same counts over the other items. */
  rest: HitCount
}

/** By Fisher's exact test with a Bonferroni correction, the lowest p-value first. */
function findWeakSlices<Slice extends HitCount>(whole: HitCount, slices: Slice[]) {
  const tried = slices.filter(({ of }) => of < whole.of)
  return tried
    .map((slice) => ({
      ...slice,
      pValue: fisherExactTest(slice, whole) * tried.length,
      rest: { hits: whole.hits - slice.hits, of: whole.of - slice.of },
    }))
    .filter(({ pValue }) => pValue < ALPHA)
    .sort((a, b) => a.pValue - b.pValue || b.hits - a.hits)
}

export async function loadWeakSlices(ctx: Context, job: EvaluationJob): Promise<WeakSlice[]> {
  const { whole, slices } = await loadFailuresByColumn(ctx, job)
  return findWeakSlices(whole, slices).map(({ first: [sequence, trial], ...slice }) => ({
    ...slice,
    example: `run:${toRunUuid(job, { sequence, trial })}`,
  }))
}
