import { readsLists } from '@broks-forge/sdk/schema/metric'
import { metricTypeSchema } from '@broks-forge/sdk/schema/stored-profile'
import * as z from 'zod'
import { Prisma, type EvaluationJob } from '../../../generated/prisma/client.ts'
import { ENDINGS } from '../../agents/transcript.ts'
import { listScoreKeys } from '../../metrics/score-keys.ts'
import { ERROR_CLASSES } from '../../platform/network/failures.ts'
import { loadRows, defineSharedLoader } from '../../platform/graphql/loaders.ts'
import { createJsonParser, keySchema } from '../../platform/database/stored-json.ts'
import { TRUNCATING_REASONS } from '../../providers/backends/finish-reason.ts'
import type { Db } from '../../platform/database/database.ts'
import { prepared } from '../../platform/database/prepared.ts'
import { dropSchema } from '../drops/drop-schema.ts'
import { failedAttemptsSchema } from '../runs/failed-attempts.ts'
import { loadGateSides } from '../pairing/gate-sides.ts'
import { countMustPass, mustPassCountsSchema } from './must-pass.ts'
import { computePairedCounts, pairedCountsSchema } from '../pairing/pairing.ts'
import { selectLaterCaller } from '../jobs/later-caller.ts'
import { parsePins } from '../jobs/pins.ts'
import { reusedCountsSchema, reusedCountsSql } from '../reuse/reused-counts.ts'
import { countFinishedRuns } from './rates.ts'
import { countSliceFloors } from './slice-floors.ts'
import { sliceCountsSchema } from './slices.ts'
import { parseGateRules } from '../jobs/stored-gate.ts'

const [number, numberOrNull] = [z.number(), z.number().nullable()]
const counts = { passed: number, failed: number, errored: number, unscored: number, scoredItems: number }

const metricSummarySchema = z.object({
  ...counts,
  label: z.string(),
  type: metricTypeSchema,
  meanScore: numberOrNull,
  /** Absent for one that applies to every item. */
  notApplicable: number.optional(),
  /** The runs whose expected value is a list, by how it was read. */
  lists: z.object({ byEntry: number, passedByEntry: number, whole: number }).optional(),
})

/** Counts only. Rates and intervals are derived from them on read. */
const summarySchema = z.object({
  ...counts,
  truncated: number,
  /** The unscored runs to which nothing applies. */
  uncovered: number.optional(),
  metrics: z.array(metricSummarySchema),
  errors: z.array(z.object({ errorClass: keySchema(ERROR_CLASSES), count: number })),
  /** Missing where they were not recorded. */
  failedAttempts: z.array(failedAttemptsSchema.extend({ runs: number })).optional(),
  latencyMs: z.object({ min: number, mean: number, p50: number, p95: number, p99: number, max: number }).nullable(),
  /** `settledItems` are those for which it is known whether every trial passed. */
  trials: z
    .object({
      settledItems: number,
      passedEveryTrial: number,
      flakyItems: number,
      count: number,
      /** Of the items whose trials were all scored. */
      itemsByPasses: z.array(z.object({ passes: number, items: number })),
    })
    .nullable(),
  /** The conversations, by how they ended. */
  endings: z.partialRecord(keySchema(ENDINGS), number).nullish(),
  inputTokens: numberOrNull,
  outputTokens: numberOrNull,
  cachedTokens: numberOrNull,
  reasoningTokens: numberOrNull,
  costUsd: numberOrNull,
  judgeCostUsd: numberOrNull.optional(),
  simulatorCostUsd: numberOrNull.optional(),
  runsWithTokens: number,
  runsWithCost: number,
  /** The next two are missing in a summary from 0.6.0 or before, when every answer was timed and none was kept. */
  runsWithLatency: number.optional(),
  /** Answers that wait for judges. They count among the costs alone. */
  ungraded: number.optional(),
  /** Against the gate's baseline, once the job is complete. */
  paired: pairedCountsSchema.optional(),
  mustPass: mustPassCountsSchema.optional(),
  reused: reusedCountsSchema.optional(),
  /** In the order of the gate's. */
  sliceFloors: z.array(sliceCountsSchema).optional(),
  /** When its source was graded, if its own grades are no newer than that. */
  gradedAt: z.string().optional(),
  drop: dropSchema.optional(),
  ofKnownFailures: z.boolean().optional(),
  /** The agent is code, whose calls may block each other. */
  ofCode: z.boolean().optional(),
})

export type Summary = z.output<typeof summarySchema>
export type MetricSummary = z.output<typeof metricSummarySchema>
export type Latency = NonNullable<Summary['latencyMs']>
export type TrialSummary = NonNullable<Summary['trials']>

/** For a `GROUP BY sequence`: the item both passed and did not. */
export const IS_FLAKY = Prisma.sql`bool_or(outcome = 'PASSED') AND bool_or(outcome IN ('FAILED', 'ERRORED'))`

const NO_LISTS = { byEntry: 0, passedByEntry: 0, whole: 0 }
const NOT_COUNTED = { passed: 0, failed: 0, errored: 0, unscored: 0, scoredItems: 0, meanScore: null, lists: NO_LISTS }

type CountedJob = Pick<EvaluationJob, 'id' | 'pins' | 'trials' | 'recordsAttempts'>

/** Counts a job's runs in one statement, so its parts agree even while runs are being written. */
function summaryQuery(job: CountedJob) {
  const runs = Prisma.sql`"Run" WHERE "jobId" = ${job.id}::uuid`
  const items = Prisma.raw(job.trials > 1 ? 'count(DISTINCT sequence)' : 'count(*)')
  const general = listScoreKeys(parsePins(job).profile).filter(({ isPartial }) => !isPartial)
  const ofAnError = JSON.stringify(Object.fromEntries(general.map(({ label }) => [label, {}])))
  return Prisma.sql`
    WITH totals AS (
      SELECT count(*) FILTER (WHERE outcome = 'PASSED') AS passed,
        count(*) FILTER (WHERE outcome = 'FAILED') AS failed,
        count(*) FILTER (WHERE outcome = 'ERRORED') AS errored,
        count(*) FILTER (WHERE outcome = 'UNSCORED') AS unscored,
        count(*) FILTER (WHERE outcome = 'UNSCORED' AND scores = '{}') AS uncovered,
        ${items} FILTER (WHERE outcome <> 'UNSCORED') AS "scoredItems",
        count(*) FILTER (WHERE "finishReason" = ANY (${TRUNCATING_REASONS}::text[])) AS truncated,
        sum("inputTokens") AS "inputTokens", sum("outputTokens") AS "outputTokens",
        sum("cachedTokens") AS "cachedTokens", sum("reasoningTokens") AS "reasoningTokens",
        count(coalesce("inputTokens", "outputTokens")) AS "runsWithTokens",
        sum("costUsd") AS "costUsd", count("costUsd") AS "runsWithCost", sum("judgeCostUsd") AS "judgeCostUsd",
        count("latencyMs") FILTER (WHERE outcome <> 'ERRORED') AS "runsWithLatency", count("failedAttempts") AS retried,
        sum("simulatorCostUsd")::float8 AS "simulatorCostUsd", count(ending) AS conversations
      FROM ${runs}
    ), metrics AS (
      SELECT label, count(*) FILTER (WHERE passed = 'true') AS passed, count(*) FILTER (WHERE passed = 'false') AS failed,
        count(*) FILTER (WHERE passed = 'null') AS unscored, count(*) FILTER (WHERE passed IS NULL) AS errored,
        avg(score)::float8 AS "meanScore",
        ${items} FILTER (WHERE passed IS DISTINCT FROM 'null') AS "scoredItems",
        json_build_object('byEntry', count(*) FILTER (WHERE list = 'ANY'), 'whole', count(*) FILTER (WHERE list = 'WHOLE'),
          'passedByEntry', count(*) FILTER (WHERE list = 'ANY' AND passed = 'true')) AS lists
      FROM (
        SELECT sequence, key COLLATE "C" AS label, CASE WHEN NOT is_error THEN value -> 'passed' END AS passed,
          (value ->> 'score')::numeric AS score, value ->> 'list' AS list
        FROM (SELECT sequence, outcome = 'ERRORED' AS is_error,
            CASE outcome WHEN 'ERRORED' THEN scores || ${ofAnError}::jsonb ELSE scores END AS scores FROM ${runs}) r,
          jsonb_each(scores) WHERE value <> 'null'
      ) scores GROUP BY label
    ), paid AS (
      SELECT sum("costUsd")::float8 AS "costUsd", sum("runsWithCost") AS "runsWithCost",
        sum("judgeCostUsd")::float8 AS "judgeCostUsd", sum(ungraded) AS ungraded
      FROM (SELECT "costUsd", "runsWithCost", "judgeCostUsd", 0 AS ungraded FROM totals UNION ALL
        SELECT sum("costUsd"), count("costUsd"), sum("judgeCostUsd"), count(*)
        FROM "UngradedRun" WHERE "jobId" = ${job.id}::uuid) parts
    ), latency AS (
      SELECT percentile_disc(ARRAY[0, 0.5, 0.95, 0.99, 1]) WITHIN GROUP (ORDER BY "latencyMs") AS at,
        round(avg("latencyMs")::numeric, 1) AS mean
      FROM ${runs} AND outcome <> 'ERRORED' HAVING count("latencyMs") > 0
    ), errors AS (
      SELECT "errorClass", count(*) FROM ${runs} AND outcome = 'ERRORED' GROUP BY 1 ORDER BY 2 DESC, 1
    ), attempts AS (
      SELECT target, provider, cause, sum(a.attempts) AS attempts, count(*) AS runs
      FROM (SELECT "failedAttempts", "reusedFrom" FROM ${runs} AND "failedAttempts" IS NOT NULL) r,
        jsonb_to_recordset("failedAttempts") AS a(target text, provider text, cause text, attempts int)
      WHERE "reusedFrom" IS NULL OR target <> 'AGENT'
      GROUP BY 1, 2, 3 ORDER BY 4 DESC, 1, 2, 3
    ), items AS (
      SELECT count(*) FILTER (WHERE outcome = 'PASSED') AS passes, count(*) FILTER (WHERE outcome <> 'UNSCORED') AS scored,
        bool_or(outcome IN ('FAILED', 'ERRORED')) AS missed, ${IS_FLAKY} AS flaky
      FROM ${runs} AND ${job.trials > 1} GROUP BY sequence
    )
    SELECT to_jsonb(totals) - 'retried' - 'conversations' || to_jsonb(paid) || ${reusedCountsSql(job)} || jsonb_build_object(
      'failedAttempts', CASE WHEN retried > 0 THEN (SELECT coalesce(json_agg(attempts.*), '[]') FROM attempts) ELSE '[]' END,
      'endings', CASE WHEN conversations > 0 THEN (SELECT json_object_agg(ending, count) FROM (
        SELECT ending, count(*) FROM ${runs} AND ending IS NOT NULL
          AND (ending <> 'SIMULATOR_FAILED' OR outcome = 'UNSCORED') GROUP BY 1) endings) END,
      'metrics', (SELECT coalesce(json_agg(metrics), '[]') FROM metrics),
      'latencyMs', (SELECT json_build_object(
        'min', at[1], 'p50', at[2], 'p95', at[3], 'p99', at[4], 'max', at[5], 'mean', mean) FROM latency),
      'errors', (SELECT coalesce(json_agg(errors), '[]') FROM errors),
      'trials', (SELECT json_build_object(
        'settledItems', count(*) FILTER (WHERE passes = ${job.trials} OR missed),
        'passedEveryTrial', count(*) FILTER (WHERE passes = ${job.trials}), 'count', ${job.trials}::int,
        'itemsByPasses', (SELECT coalesce(json_agg(counts ORDER BY passes), '[]') FROM (
          SELECT passes, count(*) AS items FROM items WHERE scored = ${job.trials} GROUP BY passes) counts),
        'flakyItems', count(*) FILTER (WHERE flaky)) FROM items HAVING ${job.trials > 1})
    ) AS summary FROM totals, paid`
}

type SummaryRows = [{ summary: Summary }]

function toSummary(job: CountedJob, [{ summary }]: SummaryRows): Summary {
  const metrics = listScoreKeys(parsePins(job).profile).map(({ label, type, isPartial }) => {
    const counted = summary.metrics.find((metric) => metric.label === label) ?? NOT_COUNTED
    const notApplicable = isPartial ? countFinishedRuns(summary) - countFinishedRuns(counted) : undefined
    const hasLists = readsLists(type) || Boolean(counted.lists?.byEntry || counted.lists?.whole)
    return { ...counted, label, type, notApplicable, lists: hasLists ? counted.lists : undefined }
  })
  return {
    ...summary,
    metrics,
    uncovered: summary.uncovered || undefined,
    failedAttempts: job.recordsAttempts ? summary.failedAttempts : undefined,
  }
}

export const computeSummary = async (db: Db, job: CountedJob) =>
  toSummary(job, await db.$queryRaw(prepared`${summaryQuery(job)}`))

/** `computeSummary` for a request, whose jobs share a statement. */
export const loadRecount = defineSharedLoader(
  ({ id }: CountedJob) => id,
  async (ctx, job) => toSummary(job, (await loadRows(ctx, summaryQuery(job))) as SummaryRows),
)

/** What the gate needs beside the recount, so that it can be judged from the job's row alone. */
export async function computeGateCounts(
  db: Db,
  job: EvaluationJob,
): Promise<Pick<Summary, 'paired' | 'mustPass' | 'sliceFloors'>> {
  const sides = await loadGateSides(db, job)
  const { mustPass, sliceFloors } = parseGateRules(job)
  const [tally] = sides ? await computePairedCounts(db, [sides]) : []
  const { baselineId: id, agentId, trials, maxTrials } = job
  const topUp = job.topsUpId && { isTopUp: true, isOvertaken: (await db.$executeRaw(selectLaterCaller(job))) > 0 }
  const rounds = maxTrials === null ? undefined : { trials, maxTrials }
  const ofOneAgent = id !== null && (await db.evaluationJob.count({ where: { id, agentId } })) > 0
  return {
    paired: tally && { ...tally, ofOneAgent, rounds, ...topUp },
    mustPass: mustPass === undefined ? undefined : await countMustPass(db, job, mustPass),
    sliceFloors: await countSliceFloors(db, job, sliceFloors),
  }
}

export const countRunsWithLatency = (summary: Summary) =>
  summary.runsWithLatency ?? countFinishedRuns(summary) - summary.errored

/** For a run that reported it. `isPartial` says that some answered runs did not. */
export function computeMeanUsage(summary: Summary) {
  const { costUsd, inputTokens, outputTokens, runsWithCost, runsWithTokens } = summary
  const answered = countFinishedRuns(summary) - summary.errored
  const mean = (sum: number | null, runs: number) =>
    sum === null ? null : { value: sum / runs, isPartial: runs < answered }
  return {
    costUsd: mean(costUsd, runsWithCost),
    tokens: mean(inputTokens === null || outputTokens === null ? null : inputTokens + outputTokens, runsWithTokens),
  }
}

/** Null until the job has ended. */
export const parseSummary = createJsonParser('EvaluationJob', 'summary', summarySchema.nullable())

export const loadSummary = async (db: Db, job: EvaluationJob) => parseSummary(job) ?? computeSummary(db, job)
