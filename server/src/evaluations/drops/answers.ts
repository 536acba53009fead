// Two jobs side by side, on their answers alone. An error says nothing of whether a version gets an item right.
import type { Metric } from '@broks-forge/sdk/schema/metric'
import type { Prisma } from '../../../generated/prisma/client.ts'
import type { Db } from '../../platform/database/database.ts'
import { HASH_GROUPS } from '../../platform/database/planner.ts'
import { toCell, type CellRow } from '../pairing/cells.ts'
import { findGradingMismatch, listSharedMetrics } from '../pairing/grading-match.ts'
import {
  selectPairedRuns,
  computePairedCounts,
  type PairedColumn,
  type SideName,
  type Sides,
} from '../pairing/pairing.ts'
import { scorePartSql } from '../runs/score-sql.ts'
import { findRegressedSlices, selectSlices, type SliceRow } from '../pairing/slices.ts'
import { countChanges, computeEffect } from '../pairing/verdict.ts'

const ANSWER_COLUMN: PairedColumn = {
  letter: `CASE outcome WHEN 'PASSED' THEN 'P' WHEN 'FAILED' THEN 'F' ELSE 'U' END`,
}

function toAllMetricsColumn(metrics: Metric[]): PairedColumn {
  const results = metrics.map((metric) => scorePartSql(metric, 'passed'))
  const [anyFailed, allPassed] = [
    `'false' IN (${results})`,
    results.map((result) => `${result} = 'true'`).join(' AND '),
  ]
  return {
    letter: `CASE WHEN ${anyFailed} THEN 'F' WHEN ${allPassed} THEN 'P' ELSE 'U' END`,
  }
}

const loadScalar = async <Value>(db: Db, query: Prisma.Sql) =>
  (await db.$queryRaw<[{ value: Value }]>`SELECT (${query}) AS value`)[0].value

/** Jobs with other metrics are compared on those that both have, if there are any, unless `byOutcome` is set. */
export async function compareAnswers(db: Db, sides: Sides, { byOutcome = false } = {}) {
  const profiles = [sides.before.profile, sides.after.profile] as const
  const mismatch = findGradingMismatch(...profiles)
  const shared = mismatch && mismatch !== 'SIMULATOR' && !byOutcome ? listSharedMetrics(...profiles) : []
  const answerColumn = (which: SideName) =>
    shared.length > 0 ? toAllMetricsColumn(shared.map((metric) => metric[which])) : ANSWER_COLUMN
  const rows = await db.$queryRaw<CellRow[]>`
    SELECT b0 AS before, a0 AS after, count(*)::int AS items FROM (${selectPairedRuns(sides, (_side, which) => [answerColumn(which)])}) pairs
    WHERE apart IS NULL GROUP BY ${HASH_GROUPS}, b0, a0`
  const cells = rows.map(toCell)
  const effect = computeEffect(cells, { margin: 1, isComparable: true, isFinished: true, stoppedEarly: false })
  const mayGather = effect.counts.REGRESSED >= 2 && cells.some(({ after }) => after.passed > 0)
  const slices = mayGather
    ? findRegressedSlices(cells, await loadScalar<SliceRow[]>(db, selectSlices(sides, answerColumn)))
    : []
  return { ...effect, slices, isGradedAlike: !mismatch || shared.length > 0 }
}

export type AnswerEffect = Awaited<ReturnType<typeof compareAnswers>>

/** Whether nearly as many items as `worse` got worse with the very answers that they had. */
export async function didGraderMove(db: Db, sides: Sides, worse: number) {
  const [tally] = await computePairedCounts(db, [sides])
  return countChanges(tally?.regradedCells ?? []).REGRESSED >= worse * 0.8
}
