// The column values, such as a topic or a language, in which a comparison's regressions gather.
import { Prisma } from '../../generated/prisma/client.ts'
import { COLUMNS_JSON } from '../datasets/items.ts'
import { cellOfCodes, readCell, type Cell } from '../evaluations/cells.ts'
import { BY_HASH, OUTCOME, pairedRuns } from '../evaluations/pairing.ts'
import type { Context } from '../platform/context.ts'
import { loadJson } from '../platform/loaders.ts'
import { sumsOf } from '../statistics/differences.ts'
import { gatheringTest } from '../statistics/gathering.ts'
import { ALPHA, signFlipTest } from '../statistics/paired-test.ts'
import type { Comparison } from './compare.ts'
import { changeOf, countChanges, differencesOf } from './verdict.ts'

export const MIN_SLICE_ITEMS = 5

/** A condition on a column's `key` and `value`. Longer values are content, not categories. */
export const CATEGORIES = Prisma.sql`lower(key) <> 'id' AND length(value) BETWEEN 1 AND 100`

interface Tried {
  column: string
  value: string
  cells: Cell[]
}

/** Regressed items, among those that had a pass to lose. */
function hitsOf(cells: Cell[]) {
  const exposed = cells
    .map(readCell)
    .filter(({ before, after }) => before.passed > 0 && changeOf(before, after) !== 'UNSCORED')
  return { hits: countChanges(cells).REGRESSED, of: exposed.reduce((sum, { items }) => sum + items, 0) }
}

export function gatherings(all: Cell[], slices: Tried[]) {
  const whole = hitsOf(all)
  const tried = slices
    .map((slice) => ({ ...slice, part: hitsOf(slice.cells) }))
    .filter(({ part }) => part.of > 0 && part.of < whole.of)
  return tried
    .flatMap(({ column, value, cells, part }) => {
      const pValue = Math.min(1, gatheringTest(part, whole) * tried.length)
      if (pValue >= ALPHA) return []
      // A noisy slice has many regressed items and as many improved ones. It must also have dropped.
      const differences = differencesOf(cells)
      const { n, sum } = sumsOf(differences)
      if (sum >= 0 || signFlipTest(differences) / 2 >= ALPHA) return []
      const { REGRESSED: regressed, IMPROVED: improved } = countChanges(cells)
      return { column, value, items: n, regressed, improved, delta: sum / n, pValue }
    })
    .sort(
      (a, b) => a.pValue - b.pValue || b.regressed - a.regressed || (a.column + a.value < b.column + b.value ? -1 : 1),
    )
}

export type Slice = ReturnType<typeof gatherings>[number]

export async function slicesOf(
  ctx: Context,
  { sides, tally, candidate, counts, verdict }: Comparison,
): Promise<Slice[]> {
  if (counts.REGRESSED === 0 || verdict === 'NOT_COMPARABLE') return []
  const rows = await loadJson<{ column: string; value: string; codes: [number, number, number][] }[]>(
    ctx,
    Prisma.sql`
    WITH alike AS (
      SELECT columns, b0, a0, count(*) AS items FROM (
        SELECT * FROM (${pairedRuns(sides, () => [OUTCOME])}) pairs FULL JOIN (
          SELECT sequence, columns FROM "DatasetItem" WHERE "versionId" = ${candidate.datasetVersionId}::uuid
        ) i ON i.sequence = after OFFSET 0) joined
      WHERE apart IS NULL AND b0 IS NOT NULL AND columns IS NOT NULL GROUP BY ${BY_HASH}, columns, b0, a0
    )
    SELECT coalesce(json_agg(slices), '[]') FROM (SELECT key AS column, value, json_agg(json_build_array(b0, a0, items)) AS codes FROM (
      SELECT key, value, b0, a0, sum(items) AS items FROM alike, json_each_text(${COLUMNS_JSON})
      WHERE ${CATEGORIES} GROUP BY key, value, b0, a0
    ) cells GROUP BY key, value HAVING sum(items) >= ${MIN_SLICE_ITEMS}) slices`,
  )
  return gatherings(
    tally.cells,
    rows.map(({ codes, ...slice }) => ({ ...slice, cells: codes.map(cellOfCodes) })),
  )
}
