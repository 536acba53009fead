// Hand-written statements that answer what a comparison answers, for jobs of one trial and items with unique inputs.
import { uuidIn } from './database.ts'

const runsOf = (job: string) => `SELECT * FROM "Run" WHERE "jobId" = '${uuidIn(job)}'`

const itemsOf = (job: string) => `SELECT * FROM "DatasetItem"
  WHERE "versionId" = (SELECT "datasetVersionId" FROM "EvaluationJob" WHERE id = '${uuidIn(job)}')`

const PASSES = [
  `outcome = 'PASSED'`,
  ...['EXACT_MATCH', 'CONTAINS', 'NON_EMPTY'].map(
    (label) => `(outcome = 'PASSED' OR scores -> '${label}' -> 'passed' = 'true')`,
  ),
]

/** Whether a run passed, as `p0`, and each of its three metrics, as `p1` to `p3`. The offset keeps scores out of the join. */
const passesOf = (runs: string) =>
  `SELECT sequence, "latencyMs", ${PASSES.map((passes, at) => `${passes} AS p${at}`).join()} FROM (${runs}) r OFFSET 0`

export const bySequence = (baseline: string, candidate: string) => {
  const imported = `SELECT * FROM "ImportedRun" WHERE "baselineId" = '${uuidIn(baseline)}'`
  const before = baseline.startsWith('baseline:') ? imported : runsOf(baseline)
  return `(${passesOf(before)}) b JOIN (${passesOf(runsOf(candidate))}) a USING (sequence)`
}

export function byInput(baseline: string, candidate: string) {
  const side = (job: string) => `(${passesOf(runsOf(job))}) r JOIN (${itemsOf(job)}) i USING (sequence)`
  return `(SELECT * FROM ${side(baseline)}) b JOIN (SELECT * FROM ${side(candidate)}) a USING (input, expected)`
}

const changes = (at: number) =>
  `count(*) FILTER (WHERE b.p${at} AND NOT a.p${at})::int, count(*) FILTER (WHERE a.p${at} AND NOT b.p${at})::int`

/** Items compared; regressed and improved, overall and for each metric; and the two mean latencies. */
export const counts = (pairs: string) =>
  `SELECT count(*)::int, ${PASSES.map((_, at) => changes(at)).join()}, avg(b."latencyMs"), avg(a."latencyMs") FROM ${pairs}`

/** The number of regressed items, and the first 50 with their texts. */
export const firstRegressed = (baseline: string, candidate: string) => `
  SELECT total, sequence, input, was, now FROM (
    SELECT count(*) OVER ()::int AS total, sequence, b.output AS was, a.output AS now
    FROM (${runsOf(baseline)}) b JOIN (${runsOf(candidate)}) a USING (sequence)
    WHERE b.outcome = 'PASSED' AND a.outcome <> 'PASSED' ORDER BY sequence LIMIT 50
  ) page, LATERAL (SELECT input FROM (${itemsOf(candidate)}) i WHERE i.sequence = page.sequence LIMIT 1) i
  ORDER BY sequence`

/** Each topic's items and passes, the lowest pass rate first. */
export const passesByTopic = (job: string) => `
  SELECT * FROM (
    SELECT columns::json ->> 'topic' AS topic, count(*)::int AS items, count(*) FILTER (WHERE outcome = 'PASSED')::int AS passed
    FROM (${runsOf(job)}) r JOIN (${itemsOf(job)}) i USING (sequence) GROUP BY 1
  ) topics ORDER BY passed::float8 / items, topic COLLATE "C"`

/** The column value with the most regressed items. */
export const worstSlice = (baseline: string, candidate: string) => `
  SELECT key, value, sum(items)::int, sum(regressed)::int FROM (
    SELECT columns, count(*) AS items, count(*) FILTER (WHERE b.p0 AND NOT a.p0) AS regressed
    FROM ${bySequence(baseline, candidate)} JOIN (${itemsOf(candidate)}) i USING (sequence) GROUP BY columns
  ) alike, json_each_text(columns::json) GROUP BY key, value ORDER BY 4 DESC LIMIT 1`
