// The executor's SQL. Each statement is atomic and safe to repeat, so a lost reply or a dead worker loses nothing.
import type pg from 'pg'
import type { Item } from '../../../datasets/items/item.ts'
import type { LaneTicket } from '../../../platform/context.ts'
import type { CostCoverage } from '../../summaries/cost-coverage.ts'
import type { JobStop } from '../../jobs/end-job.ts'
import { WAITS_FOR_TURN } from '../../jobs/matrix-limits.ts'
import type { OutcomeCounts } from '../../summaries/rates.ts'
import type { ErrorClass } from '../../../platform/network/failures.ts'

export const LEASE_MS = 6000
const LEASE_END = `clock_timestamp() + interval '${LEASE_MS} milliseconds'`
const IS_FREE = '(l."leaseUntil" IS NULL OR l."leaseUntil" < now())'
const IS_ACTIVE = `(j.status IN ('PENDING', 'RUNNING'))`

/** A lane that this worker holds. `epoch` and `resumes` fence it: a statement that carries older ones changes nothing. */
export interface Lease extends LaneTicket {
  slots: number
  resumes: number
  /** The job's positions that have an answer stored, and no run. */
  answered: number[]
  /** The positions that an earlier holder had claimed. */
  inherited: number[]
}

// The job's row is always locked before a lane's. `IS TRUE` keeps a plan on the job's key, and off the index of statuses.
const TAKE = `
  WITH job AS (
    UPDATE "EvaluationJob" j SET status = 'RUNNING', "startedAt" = coalesce("startedAt", now()), "updatedAt" = now()
    WHERE id = $1 AND ${IS_ACTIVE} IS TRUE AND NOT ${WAITS_FOR_TURN} RETURNING id, resumes
  )
  UPDATE "Lane" l SET epoch = epoch + 1, "leaseUntil" = ${LEASE_END}, running = 0, "pauseReason" = NULL, "paidUsd" = 0
  FROM job WHERE l."jobId" = job.id AND number = $2 AND epoch = $3 AND ${IS_FREE}
  RETURNING "jobId", number, epoch, slots, job.resumes, claimed AS inherited,
    ARRAY(SELECT position FROM "UngradedRun" WHERE "jobId" = job.id) AS answered`

export async function takeLane(pool: pg.Pool, { jobId, number, epoch }: LaneTicket) {
  return (await pool.query<Lease>({ name: 'take lane', text: TAKE, values: [jobId, number, epoch] })).rows[0]
}

export interface LaneReport {
  /** Each finished run as JSON text, and its position. */
  finished: { position: number; json: string }[]
  /** Rows of `UngradedRun`, as JSON text. */
  ungraded?: { json: string }[]
  /** How many more positions to claim. */
  want: number
  running: number
  /** The known cost of every call under this lease so far. */
  paidUsd: number
  pauseMs: number
  pauseReason?: string | undefined
  costCoverage?: CostCoverage | undefined
  stop: JobStop | undefined
}

export interface JobProgress extends OutcomeCounts {
  claimed: number[]
  unclaimed: number
  spentUsd: number
  pauseMs: number
  isStopping: boolean
}

const RUN_COLUMNS = Object.entries({
  sequence: 'int',
  trial: 'int',
  outcome: '"RunOutcome"',
  prompt: 'text',
  output: 'text',
  reasoning: 'text',
  toolCalls: 'text',
  latencyMs: 'float8',
  firstTokenMs: 'float8',
  inputTokens: 'int',
  outputTokens: 'int',
  cachedTokens: 'int',
  reasoningTokens: 'int',
  costUsd: 'numeric',
  judgeCostUsd: 'numeric',
  simulatorCostUsd: 'numeric',
  httpStatus: 'int',
  attempts: 'int',
  failedAttempts: 'jsonb',
  finishReason: 'text',
  error: 'text',
  errorClass: 'text',
  scores: 'jsonb',
  transcript: 'text',
  ending: 'text',
  reusedFrom: 'uuid',
})

const RUN_NAMES = RUN_COLUMNS.map(([name]) => `"${name}"`).join(', ')

const SYNC_LANE = `
  WITH job AS (
    SELECT id, cursor AS first,
      CASE WHEN "stopReason" IS NULL THEN least(planned, cursor + $7::int) ELSE cursor END AS beyond
    FROM "EvaluationJob" WHERE id = $1 AND resumes = $4 AND (status = 'RUNNING') IS TRUE FOR NO KEY UPDATE
  ), before AS (
    SELECT l."paidUsd" FROM "Lane" l, job WHERE l."jobId" = job.id AND number = $2 FOR NO KEY UPDATE OF l
  ), lane AS (
    UPDATE "Lane" l SET "leaseUntil" = ${LEASE_END}, running = $8, "pauseReason" = $13, "paidUsd" = $16,
      claimed = ARRAY((SELECT unnest(l.claimed) EXCEPT SELECT unnest($6::int[]))
                      UNION ALL SELECT generate_series(job.first, job.beyond - 1) ORDER BY 1)
    FROM job, before WHERE l."jobId" = job.id AND number = $2 AND epoch = $3
    RETURNING l.claimed, job.beyond, l."paidUsd" - before."paidUsd" AS cost
  ), incoming AS (
    SELECT r.* FROM lane, json_to_recordset($5::json)
      AS r(${RUN_COLUMNS.map(([name, type]) => `"${name}" ${type}`).join(', ')})
  ), written AS (
    INSERT INTO "Run" ("jobId", "completedAt", ${RUN_NAMES}) SELECT $1, now(), ${RUN_NAMES} FROM incoming
    ON CONFLICT DO NOTHING RETURNING outcome
  ), graded AS (
    DELETE FROM "UngradedRun" u USING lane WHERE u."jobId" = $1 AND position = ANY ($6)
  ), ungraded AS (
    INSERT INTO "UngradedRun" ("jobId", position, run, "costUsd", "judgeCostUsd")
    SELECT $1, r.* FROM lane, json_to_recordset($14::json)
      AS r(position int, run text, "costUsd" numeric, "judgeCostUsd" numeric)
    ON CONFLICT ("jobId", position) DO UPDATE SET run = excluded.run, "judgeCostUsd" = excluded."judgeCostUsd"
  ), added AS (
    SELECT count(*) FILTER (WHERE outcome = 'PASSED') AS passed, count(*) FILTER (WHERE outcome = 'FAILED') AS failed,
      count(*) FILTER (WHERE outcome = 'ERRORED') AS errored, count(*) FILTER (WHERE outcome = 'UNSCORED') AS unscored
    FROM written
  )
  UPDATE "EvaluationJob" j SET cursor = lane.beyond, "updatedAt" = now(), "spentUsd" = "spentUsd" + lane.cost,
    passed = j.passed + added.passed, failed = j.failed + added.failed,
    errored = j.errored + added.errored, unscored = j.unscored + added.unscored,
    "pausedUntil" = greatest("pausedUntil", now() + nullif($9::float8, 0) * interval '1 millisecond'),
    "costCoverage" = coalesce($15::jsonb, "costCoverage"),
    "stopCause" = coalesce("stopCause", $10), "stopReason" = coalesce("stopReason", $11),
    "stoppedAfter" = CASE WHEN "stopReason" IS NULL THEN $12::int ELSE "stoppedAfter" END
  FROM lane, added WHERE j.id = $1
  RETURNING lane.claimed, planned - cursor AS unclaimed, j.passed, j.failed, j.errored, j.unscored,
    "spentUsd"::float8, "stopReason" IS NOT NULL AS "isStopping",
    greatest(0, extract(epoch FROM "pausedUntil" - clock_timestamp()) * 1000)::float8 AS "pauseMs"`

const toJsonList = (rows: { json: string }[]) => `[${rows.map(({ json }) => json).join(',')}]`

/**
 * A lane's one round trip: it writes finished runs, counts them, claims more, renews the lease and reads the job.
 * Gives nothing if the job is no longer running or the lane has passed to someone else.
 */
export async function syncLane(pool: pg.Pool, { jobId, number, epoch, resumes }: Lease, report: LaneReport) {
  const { finished, ungraded = [], want, running, pauseMs, pauseReason, costCoverage, stop } = report
  const positions = finished.map(({ position }) => position)
  const stopping = [stop?.cause, stop?.reason, stop?.afterItems]
  const values = [
    jobId,
    number,
    epoch,
    resumes,
    toJsonList(finished),
    positions,
    want,
    running,
    pauseMs,
    ...stopping,
    pauseReason,
    toJsonList(ungraded),
    costCoverage,
    report.paidUsd,
  ]
  return (await pool.query<JobProgress>({ name: 'lane exchange', text: SYNC_LANE, values })).rows[0]
}

/** Says whether the lane should be queued again. */
export async function releaseLane(pool: pg.Pool, { jobId, number, epoch }: Lease) {
  const { rows } = await pool.query<{ hasWork: boolean }>({
    name: 'release lane',
    text: `UPDATE "Lane" l SET "leaseUntil" = NULL, running = 0, "pauseReason" = NULL, "queuedAt" = now()
     FROM "EvaluationJob" j WHERE j.id = l."jobId" AND l."jobId" = $1 AND number = $2 AND epoch = $3
     RETURNING ${IS_ACTIVE} AND j."stopReason" IS NULL AND (l.claimed <> '{}' OR j.cursor < j.planned) AS "hasWork"`,
    values: [jobId, number, epoch],
  })
  return rows[0]?.hasWork ?? false
}

/**
 * Lanes that nobody holds and that were not queued lately: their worker died, or the queue lost them. The first lane
 * is included even with no work left, because its holder may have died before it could end the job.
 */
export async function claimOrphanedLanes(pool: pg.Pool, onlyJobs: string[] | null) {
  const { rows } = await pool.query<LaneTicket>(
    `UPDATE "Lane" SET "queuedAt" = now() WHERE ("jobId", number) IN (
       SELECT l."jobId", l.number FROM "Lane" l JOIN "EvaluationJob" j ON j.id = l."jobId"
       WHERE ${IS_ACTIVE} AND ${IS_FREE} AND l."queuedAt" < now() - interval '3 seconds' AND NOT ${WAITS_FOR_TURN}
         AND (l.claimed <> '{}' OR j.cursor < j.planned OR l.number = 0) AND ($1::uuid[] IS NULL OR j.id = ANY ($1))
       FOR UPDATE OF l SKIP LOCKED)
     RETURNING "jobId", number, epoch`,
    [onlyJobs],
  )
  return rows
}

/** How many other jobs have pinned a provider, and have a worker or are about to get one. */
export async function countOtherJobsUsing(pool: pg.Pool, providerId: string, jobId: string) {
  const { rows } = await pool.query<{ jobs: number }>(
    `SELECT count(DISTINCT j.id)::int AS jobs FROM "Lane" l JOIN "EvaluationJob" j ON j.id = l."jobId"
     WHERE ${IS_ACTIVE} AND j.id <> $2 AND j.pins->'providers' ? $1 AND NOT ${WAITS_FOR_TURN}
       AND (l."leaseUntil" > now() OR l."queuedAt" > now() - interval '${LEASE_MS} milliseconds')`,
    [providerId, jobId],
  )
  return rows[0]?.jobs ?? 0
}

export async function loadLaneItems(pool: pg.Pool, versionId: string, sequences: number[]) {
  const { rows } = await pool.query<Item>({
    name: 'lane items',
    text: `SELECT i.* FROM unnest($2::int[]) AS wanted, LATERAL (
             SELECT sequence, key, input, "inputIsJson", expected, "expectedIsJson", columns
             FROM "DatasetItem" WHERE "versionId" = $1 AND sequence = wanted LIMIT 1) i`,
    values: [versionId, sequences],
  })
  return new Map(rows.map((item) => [item.sequence, item]))
}

/** The errors of these runs, in their order, as far as they have finished. */
export async function loadRunErrors(pool: pg.Pool, jobId: string, places: { sequence: number; trial: number }[]) {
  const { rows } = await pool.query<{ errorClass: ErrorClass | null; httpStatus: number | null; error: string | null }>(
    `SELECT r.* FROM unnest($2::int[], $3::int[]) WITH ORDINALITY AS p(sequence, trial, position), LATERAL (
       SELECT "errorClass", "httpStatus", error FROM "Run" WHERE "jobId" = $1 AND sequence = p.sequence AND trial = p.trial LIMIT 1
     ) r ORDER BY position`,
    [jobId, places.map(({ sequence }) => sequence), places.map(({ trial }) => trial)],
  )
  return rows
}
