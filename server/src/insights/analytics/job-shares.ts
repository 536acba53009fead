// What each job adds to the totals. A run counts once, in the job that made its call.
import { Prisma } from '../../../generated/prisma/client.ts'
import type { Context } from '../../platform/context.ts'
import { visibleArtifactsSql } from '../../versions/visible-sql.ts'
import type { DayWindow } from './day-window.ts'

const summaryAs = (alias: string, summary: string) =>
  Prisma.raw(`jsonb_to_record(${summary}) AS ${alias}(
    passed int, failed int, errored int, unscored int, "scoredItems" int, "latencyMs" jsonb, "runsWithLatency" int,
    "runsWithTokens" int, "inputTokens" int8, "outputTokens" int8,
    "runsWithCost" int, "costUsd" numeric, "judgeCostUsd" numeric, "simulatorCostUsd" numeric, endings jsonb)`)

/** While a job runs it has no summary, and these are null. */
const ownCallsSql = (summary: string, condition: string) => Prisma.sql`
  SELECT j.id, j.day, j.key, j.status, j."partItems", j."spentUsd", s.passed, s.failed, s.errored, s.unscored, s."scoredItems" AS items,
    coalesce(s."runsWithLatency", s.passed + s.failed + s.unscored) AS "runsWithLatency",
    (s."latencyMs" ->> 'mean')::float8 AS "meanLatencyMs",
    s."runsWithTokens", s."inputTokens", s."outputTokens", s."runsWithCost", s."costUsd", s."judgeCostUsd", s."simulatorCostUsd"
  FROM jobs j, ${summaryAs('s', summary)} WHERE ${Prisma.raw(condition)}`

const ORIGINAL = ownCallsSql('j.summary', 'j.derivation IS NULL')

/** Without the answers that it reused. Every judge's cost in its summary is its own. */
const REUSING = ownCallsSql(
  `(j.summary #> '{reused,own}') || jsonb_build_object('judgeCostUsd', j.summary -> 'judgeCostUsd')`,
  `j."sourceId" IS NOT NULL AND j.derivation = 'REUSE'`,
)

const IS_WHOLE_RETRY = Prisma.sql`j.derivation = 'RETRY_ERRORS' AND j.status = 'COMPLETED'`

/**
 * A retry's summary less the runs that it copied, which are its source's but for those that it made again. Where those errored
 * runs had tokens, the copies' tokens are not known. Nor is the latency, since both means are rounded.
 */
const RETRY = Prisma.sql`
  SELECT j.id, j.day, j.key, j.status, j."partItems", j."spentUsd", s.passed - o.passed, s.failed - o.failed, s.errored,
    s.unscored - copied.unscored, ceil((o.errored - s.unscored + o.unscored)::float8 / j.trials)::int, NULL, NULL,
    own."runsWithTokens",
    CASE WHEN own."runsWithTokens" > 0 AND s."inputTokens" >= coalesce(o."inputTokens", 0)
      THEN s."inputTokens" - coalesce(o."inputTokens", 0) END,
    CASE WHEN own."runsWithTokens" > 0 AND s."outputTokens" >= coalesce(o."outputTokens", 0)
      THEN s."outputTokens" - coalesce(o."outputTokens", 0) END,
    own."runsWithCost", CASE WHEN own."runsWithCost" > 0 THEN greatest(j."spentUsd" - own."judgeCostUsd" - own."simulatorCostUsd", 0) END,
    nullif(own."judgeCostUsd", 0), nullif(own."simulatorCostUsd", 0)
  FROM jobs j JOIN "EvaluationJob" source ON source.id = j."sourceId",
    ${summaryAs('s', 'j.summary')}, ${summaryAs('o', 'source.summary')},
    LATERAL (SELECT o.passed + o.failed + unscored AS runs, unscored
      FROM (SELECT o.unscored - coalesce((o.endings ->> 'SIMULATOR_FAILED')::int, 0) AS unscored) kept) copied,
    LATERAL (SELECT
      CASE WHEN o."runsWithTokens" <= copied.runs THEN greatest(s."runsWithTokens" - o."runsWithTokens", 0) END
        AS "runsWithTokens",
      greatest(s."runsWithCost" - least(o."runsWithCost", copied.runs), 0) AS "runsWithCost",
      greatest(s."judgeCostUsd" - coalesce(o."judgeCostUsd", 0), 0) AS "judgeCostUsd",
      greatest(s."simulatorCostUsd" - coalesce(o."simulatorCostUsd", 0), 0) AS "simulatorCostUsd") own
  WHERE j."sourceId" IS NOT NULL AND ${IS_WHOLE_RETRY}`

/** A re-score calls only judges. An unfinished retry's summary does not tell its own runs from its copies. */
const SPENDING_ONLY = Prisma.sql`
  SELECT j.id, j.day, j.key, j.status, j."partItems", j."spentUsd", NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL,
    CASE WHEN j.derivation = 'RESCORE' THEN (j.summary ->> 'judgeCostUsd')::numeric END, NULL
  FROM jobs j WHERE j."sourceId" IS NOT NULL AND j.derivation <> 'REUSE' AND NOT (${IS_WHOLE_RETRY})`

const MONEY = ['spentUsd', 'costUsd', 'judgeCostUsd', 'simulatorCostUsd', 'runsWithCost']
const RUN_FIGURES =
  'passed, failed, errored, unscored, items, "runsWithLatency", "meanLatencyMs", "runsWithTokens", "inputTokens", "outputTokens"'

/** A part's calls are spend like any other. Its outcomes and latency are of other items than the rest of a trend. */
const TREND_FIGURES = RUN_FIGURES.replace(/[^, ]+/g, (name) =>
  name.includes('Tokens') ? name : `CASE WHEN "partItems" IS NULL THEN ${name} END AS ${name}`,
)

const moneyColumns = (value: (name: string) => string) =>
  Prisma.raw(MONEY.map((name) => `${value(`"${name}"`)} AS "${name}"`).join())

/** A job that is running again is spending now. */
const UNFINISHED_AT = Prisma.sql`CASE WHEN j.resumes > 0 THEN j."updatedAt" ELSE j."createdAt" END`

/**
 * A row for each visible job of the window, and one with no `status` for what a job spent in it before a stop that it
 * was resumed from. `day` counts from 0, and `key` is an expression over the job `j`.
 */
export function jobSharesSql(ctx: Context, projectId: string, { edges }: DayWindow, key: Prisma.Sql) {
  const moments = edges.map((edge) => edge.toISOString())
  const isInWindow = (column: Prisma.Sql) =>
    Prisma.sql`${column} >= ${moments[0]}::timestamptz AND ${column} < ${moments.at(-1)}::timestamptz`
  const toDay = (moment: Prisma.Sql) => Prisma.sql`width_bucket(${moment}, ${moments}::timestamptz[]) - 1`
  const visible = Prisma.sql`"EvaluationJob" j JOIN "Artifact" agent ON agent.id = j."agentId"
    WHERE j."projectId" = ${projectId}::uuid AND agent."projectId" = ${projectId}::uuid
      AND ${visibleArtifactsSql(ctx, 'agent')}`
  return Prisma.sql`(
    WITH jobs AS NOT MATERIALIZED (
      SELECT j.*, ${key} AS key, ${toDay(Prisma.sql`coalesce(j."completedAt", ${UNFINISHED_AT})`)} AS day
      FROM ${visible}
        AND (${isInWindow(Prisma.sql`j."completedAt"`)} OR j."completedAt" IS NULL AND ${isInWindow(UNFINISHED_AT)}))
    SELECT day, key, status, ${Prisma.raw(TREND_FIGURES)}, ${moneyColumns((name) => `whole.${name} - coalesce(earlier.${name}, 0)`)}
    FROM (${ORIGINAL} UNION ALL ${REUSING} UNION ALL ${RETRY} UNION ALL ${SPENDING_ONLY}) whole LEFT JOIN (
      SELECT "jobId", ${moneyColumns((name) => `sum(${name})`)} FROM "EarlierSpend" GROUP BY "jobId"
    ) earlier ON earlier."jobId" = whole.id
    UNION ALL
    SELECT ${toDay(Prisma.sql`e."stoppedAt"`)}, ${key}, NULL, ${Prisma.raw(RUN_FIGURES.replace(/[^, ]+/g, 'NULL'))},
      ${moneyColumns((name) => `e.${name}`)}
    FROM "EarlierSpend" e, ${visible} AND j.id = e."jobId" AND ${isInWindow(Prisma.sql`e."stoppedAt"`)}
      AND (e."spentUsd" > 0 OR e."runsWithCost" > 0)) shares`
}

const counted = (name: string) => Prisma.raw(`coalesce(sum("${name}"), 0)::float8 AS "${name}"`)
const measured = (name: string) => Prisma.raw(`sum("${name}")::float8 AS "${name}"`)

/** Sums rows of `jobSharesSql` to `JobTotals`. A job's `spentUsd` starts at 0, which alone is no measurement. */
export const TOTALS_COLUMNS = Prisma.sql`
  count(status)::int AS jobs, count(*) FILTER (WHERE status IN ('PENDING', 'RUNNING'))::int AS "activeJobs",
  ${Prisma.join(['passed', 'failed', 'errored', 'unscored', 'runsWithLatency', 'runsWithTokens', 'runsWithCost'].map(counted))},
  ${Prisma.join(['inputTokens', 'outputTokens', 'costUsd', 'judgeCostUsd', 'simulatorCostUsd'].map(measured))},
  coalesce(sum((passed + failed + errored) / sqrt(nullif(items, 0))), 0) AS spread,
  sum("runsWithLatency" * "meanLatencyMs") AS "totalLatencyMs",
  (sum("spentUsd") FILTER (WHERE "spentUsd" > 0 OR coalesce("costUsd", "judgeCostUsd") IS NOT NULL))::float8 AS "spentUsd"`
