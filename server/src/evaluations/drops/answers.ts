// Two jobs side by side, on their answers alone. An error says nothing of whether a version gets an item right.
import type { Prisma } from '../../../generated/prisma/client.ts'
import type { ScoreKey } from '../../metrics/score-keys.ts'
import type { Db } from '../../platform/database/database.ts'
import { findGradingMismatch, listSharedMetrics } from '../pairing/grading-match.ts'
import { toCell, type CellRow } from '../pairing/cells.ts'
import { selectOutcomeCells } from '../pairing/outcome-cells.ts'
import { computePairedCounts, type PairedColumn, type SideName, type Sides } from '../pairing/pairing.ts'
import { scorePartSql, scoreSql } from '../runs/score-sql.ts'
import { findRegressedSlices, selectSlices, type SliceRow } from '../pairing/slices.ts'
import { countChanges, computeEffect, WHOLE_JOBS } from '../pairing/verdict.ts'

const ANSWER_COLUMN: PairedColumn = {
  letter: `CASE outcome WHEN 'PASSED' THEN 'P' WHEN 'FAILED' THEN 'F' ELSE 'U' END`,
}

/** Where none of them applies, or the run errored, it is unscored. */
function toAllMetricsColumn(keys: ScoreKey[]): PairedColumn {
  const results = keys.map((key) => scorePartSql(key, 'passed'))
  const allPassed = keys.map(
    (key, index) => `(${results[index]} = 'true'${key.isPartial ? ` OR ${scoreSql(key)} IS NULL` : ''})`,
  )
  return {
    letter: `CASE WHEN 'false' IN (${results}) THEN 'F' WHEN 'true' IN (${results}) AND ${allPassed.join(' AND ')} THEN 'P' ELSE 'U' END`,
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
  const cells = (await db.$queryRaw<CellRow[]>(selectOutcomeCells(sides, answerColumn))).map(toCell)
  const effect = computeEffect(cells, { ...WHOLE_JOBS, margin: 1 })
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
