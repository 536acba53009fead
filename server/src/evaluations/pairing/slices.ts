// The column values, such as a topic or a language, in which a comparison's regressions are concentrated.
import { Prisma } from '../../../generated/prisma/client.ts'
import { COLUMNS_JSON } from '../../datasets/items/items.ts'
import { FENCE, HASH_GROUPS } from '../../platform/database/planner.ts'
import { toCell, type CellRow, type PairedCell } from './cells.ts'
import { selectPairedRuns, type PairedColumn, type SideName, type Sides } from './pairing.ts'
import { sumDifferences } from '../../statistics/differences.ts'
import { fisherExactTest } from '../../statistics/fisher-exact.ts'
import { ALPHA, signFlipTest } from '../../statistics/paired-test.ts'
import { classifyItemChange, countChanges, toDifferences } from './verdict.ts'

export const MIN_SLICE_ITEMS = 5

/** A condition on a column's `key` and `value`. Longer values are content, not categories, and so are turns, goals and checks. */
export const isCategorySql = (
  versionId: string | null,
) => Prisma.sql`lower(key) <> 'id' AND length(value) BETWEEN 1 AND 100
  AND key <> ALL (ARRAY(SELECT role.value FROM "Version", jsonb_each_text(content -> 'roles') role WHERE id = ${versionId}::uuid))`

export interface SliceRow {
  column: string
  value: string
  rows: CellRow[]
}

/** Regressed items, among those that had a pass to lose. */
function countRegressions(cells: PairedCell[]) {
  const exposed = cells.filter(
    ({ before, after }) => before.passed > 0 && classifyItemChange(before, after) !== 'UNSCORED',
  )
  return { hits: countChanges(cells).REGRESSED, of: exposed.reduce((sum, { items }) => sum + items, 0) }
}

export function findRegressedSlices(all: PairedCell[], slices: SliceRow[]) {
  const whole = countRegressions(all)
  const tried = slices
    .map(({ rows, ...slice }) => ({ ...slice, cells: rows.map(toCell) }))
    .map((slice) => ({ ...slice, part: countRegressions(slice.cells) }))
    .filter(({ part }) => part.of > 0 && part.of < whole.of)
  return tried
    .flatMap(({ column, value, cells, part }) => {
      const differences = toDifferences(cells)
      const { n, sum } = sumDifferences(differences)
      // SQL returns a small slice only if all of it failed, so the correction counts every slice of that size that the items could form.
      const tries = n < MIN_SLICE_ITEMS ? Math.max(tried.length, whole.of / part.of) : tried.length
      const pValue = Math.min(1, fisherExactTest(part, whole) * tries)
      if (pValue >= ALPHA) return []
      const isBroken = part.hits >= 2 && cells.every(({ after }) => after.passed === 0)
      // A noisy slice has many regressed items and as many improved ones. It must also have dropped.
      if (!isBroken && (sum >= 0 || signFlipTest(differences) / 2 >= ALPHA)) return []
      const { REGRESSED: regressed, IMPROVED: improved } = countChanges(cells)
      return { column, value, items: n, regressed, improved, delta: sum / n, pValue, isBroken }
    })
    .sort(
      (a, b) => a.pValue - b.pValue || b.regressed - a.regressed || (a.column + a.value < b.column + b.value ? -1 : 1),
    )
}

export type Slice = ReturnType<typeof findRegressedSlices>[number]

/** A query of one JSON list of `SliceRow`, by the columns of the later side, which is a job. */
export const selectSlices = (sides: Sides, outcomeOf: (which: SideName) => PairedColumn) => Prisma.sql`
  WITH alike AS (
    SELECT columns, b0, a0, count(*) AS items FROM (
      SELECT * FROM (${selectPairedRuns(sides, (_side, which) => [outcomeOf(which)])}) pairs FULL JOIN (
        SELECT sequence, columns FROM "DatasetItem" WHERE "versionId" = ${sides.after.versionId}::uuid
      ) i ON i.sequence = after ${FENCE}) joined
    WHERE apart IS NULL AND b0 IS NOT NULL AND columns IS NOT NULL GROUP BY ${HASH_GROUPS}, columns, b0, a0
  )
  SELECT coalesce(json_agg(slices), '[]') FROM (SELECT key AS column, value,
    json_agg(json_build_object('before', b0, 'after', a0, 'items', items)) AS rows FROM (
    SELECT key, value, b0, a0, sum(items) AS items FROM alike, json_each_text(${COLUMNS_JSON})
    WHERE ${isCategorySql(sides.after.versionId)} GROUP BY key, value, b0, a0
  ) cells GROUP BY key, value
  HAVING sum(items) >= ${MIN_SLICE_ITEMS} OR sum(items) >= 2 AND bool_and(a0 NOT LIKE 'P%')) slices`
