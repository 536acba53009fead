// `failFast`: the job's random order, and the sequential test over the part of it that has finished.
import { Prisma, type EvaluationJob } from '../../../generated/prisma/client.ts'
import type { Services } from '../../platform/context.ts'
import { createDropDetector } from '../../statistics/sequential-test.ts'
import { unscoredAsPassed, unscoredAsFailed, computeItemDelta, parseTrials } from '../pairing/cells.ts'
import { loadGateSides } from '../pairing/gate-sides.ts'
import { findGradingMismatch } from '../pairing/grading-match.ts'
import { OUTCOME_COLUMN, selectPairedRuns, selectPerItem } from '../pairing/pairing.ts'
import { failsFast } from '../jobs/pins.ts'
import { shuffleOrderSql } from '../pairing/sides.ts'

const { sql } = Prisma

export interface EarlyStop {
  /** The item at a position. Nothing past the first round, which is the only one that the test reads. */
  sequenceAt(position: number): number | undefined
  isTooEarlyFor(position: number): boolean
  /** Reads the items whose runs are all before a position. If they show a drop, gives how many it took. */
  readUpTo(position: number): Promise<number | undefined>
}

export async function openEarlyStop({ db, executorPool }: Services, job: EvaluationJob): Promise<EarlyStop | null> {
  const isFirstRound = job.maxTrials === null || job.trials === 1
  const sides = failsFast(job) && isFirstRound ? await loadGateSides(db, job) : null
  if (!sides || sides.before.textLoss || findGradingMismatch(sides.before.profile, sides.after.profile)) return null
  const ask = async <Row extends object>({ text, values }: Prisma.Sql) =>
    (await executorPool.query<Row>(text, values)).rows

  const [{ order, baseline }] = (await ask(sql`
    SELECT json_agg(after) AS order, json_agg(letters) AS baseline FROM (
      SELECT after, CASE WHEN apart IS NULL OR apart = 'NOT_RUN' THEN b0 END AS letters
      FROM (${selectPairedRuns(sides, () => [OUTCOME_COLUMN])}) pairs WHERE after IS NOT NULL ORDER BY ${shuffleOrderSql(job.id, sql`after`)}
    ) items`)) as [{ order: number[]; baseline: (string | null)[] }]

  const showsDrop = createDropDetector()
  let [read, finished] = [0, 0]
  let hasAnswer = false
  let shownAfter: number | undefined

  return {
    sequenceAt: (position) => order[Math.floor(position / job.trials)],
    isTooEarlyFor: (position) => position < job.planned && position >= finished + 2 * job.concurrency,
    async readUpTo(position) {
      const items = Math.floor(Math.min(position, job.planned) / job.trials)
      if (shownAfter === undefined && items > read) {
        const runs = sql`${sides.after.runs} AND sequence = ANY (${order.slice(read, items)}::int[])`
        const answered = { sum: `(outcome <> 'ERRORED')::int` }
        const rows = await ask<{ sequence: number; c0: string; c1: number }>(
          selectPerItem({ ...sides.after, runs }, [OUTCOME_COLUMN, answered]),
        )
        const results = new Map(rows.map((row) => [row.sequence, row]))
        for (; read < items && shownAfter === undefined; read++) {
          const { c0 = '', c1 = 0 } = results.get(order[read] as number) ?? {}
          // What was not scored is read in the candidate's favour, so that it never causes a stop.
          const difference = computeItemDelta(
            unscoredAsFailed(parseTrials(baseline[read] ?? '')),
            unscoredAsPassed(parseTrials(c0)),
          )
          hasAnswer ||= c1 > 0
          // An agent that never answers has not regressed. Its job fails, and says why.
          if (difference !== null && showsDrop(difference) && hasAnswer) shownAfter = read + 1
        }
      }
      if (shownAfter === undefined) finished = Math.max(finished, position)
      return shownAfter
    },
  }
}
