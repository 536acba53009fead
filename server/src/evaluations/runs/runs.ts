// Reading a job's runs. An output may be 10 MB, so a page holds only the start of each long text.
import { badInput, ForgeError } from '@broks-forge/sdk/errors'
import { truncate, formatQuotedList } from '@broks-forge/sdk/format'
import { Prisma, type EvaluationJob, type Run, type RunOutcome } from '../../../generated/prisma/client.ts'
import { listScoreKeys } from '../../metrics/score-keys.ts'
import { listScores, type Scores } from '../../metrics/scores.ts'
import type { Context } from '../../platform/context.ts'
import { splitChildUuid, parseUuid } from '../../platform/ids.ts'
import { defineLoader, countRows, loadRows } from '../../platform/graphql/loaders.ts'
import { pageByNumber, type PageArgs } from '../../platform/graphql/paging.ts'
import { findJob } from '../jobs/jobs.ts'
import { FENCE } from '../../platform/database/planner.ts'
import { parsePins } from '../jobs/pins.ts'
import { parseRunNumber, toRunNumber, toRunUuid } from './numbering.ts'
import { countFinishedRuns } from '../summaries/rates.ts'
import { IS_FLAKY } from '../summaries/summary.ts'
import { runHasTextSql } from './search-sql.ts'

export type RunRow = Omit<Run, 'scores' | 'transcript'> & { scores: Scores; job: EvaluationJob }
type LongText = 'prompt' | 'output' | 'reasoning' | 'toolCalls'

const PREVIEW_LENGTH = 2000
const MAX_TEXT_BYTES = 100_000_000

export const toUuidOfRunRow = (run: Pick<RunRow, 'job' | 'sequence' | 'trial'>) => toRunUuid(run.job, run)

export const listRunScores = ({ job, scores }: Pick<RunRow, 'job' | 'scores'>) =>
  listScores(parsePins(job).profile, scores)

const previewSql = (column: LongText) => Prisma.raw(`substr(r."${column}", 1, ${PREVIEW_LENGTH + 1}) AS "${column}"`)

const COLUMNS = Prisma.sql`r."jobId", r.sequence, r.trial, r.outcome, r."latencyMs", r."firstTokenMs", r."inputTokens",
  r."outputTokens", r."cachedTokens", r."reasoningTokens", r."costUsd", r."judgeCostUsd", r."simulatorCostUsd",
  r.ending, r."reusedFrom", r."httpStatus", r.attempts,
  r."failedAttempts", r."finishReason", r.error, r."errorClass", r.scores, r."completedAt",
  ${previewSql('prompt')}, ${previewSql('output')}, ${previewSql('reasoning')}, ${previewSql('toolCalls')}`

const ORDERS = {
  DATASET: Prisma.sql`sequence, trial`,
  SLOWEST: Prisma.sql`"latencyMs" DESC NULLS LAST, sequence, trial`,
}

export type RunOrder = keyof typeof ORDERS

interface Selection {
  where: Prisma.Sql
  take: number
  skip?: number
  order?: RunOrder
}

/** Finds the page by its keys first, so that the rows skipped over are never built. */
async function selectRuns(ctx: Context, job: EvaluationJob, selection: Selection): Promise<RunRow[]> {
  const { where, take, skip = 0, order = 'DATASET' } = selection
  const runs = await loadRows<Omit<RunRow, 'job'>>(
    ctx,
    Prisma.sql`
    SELECT ${COLUMNS} FROM (
      SELECT sequence, trial FROM "Run" r WHERE r."jobId" = ${job.id}::uuid AND ${where}
      ORDER BY ${ORDERS[order]} OFFSET ${skip} LIMIT ${take}
    ) page, LATERAL (
      SELECT * FROM "Run" WHERE "jobId" = ${job.id}::uuid AND sequence = page.sequence AND trial = page.trial LIMIT 1
    ) r ORDER BY ${order === 'SLOWEST' ? Prisma.sql`r."latencyMs" DESC NULLS LAST,` : Prisma.empty} r.sequence, r.trial`,
  )
  return runs.map((run) => ({ ...run, job }))
}

export async function findRun(ctx: Context, id: string) {
  const uuid = parseUuid('run', id)
  const key = uuid ? splitChildUuid(uuid) : null
  const job = await findJob(ctx, `evaluation:${key?.parent}`)
  if (!job || !key) return null
  const { sequence, trial } = parseRunNumber(job, key.number - 1)
  const where = Prisma.sql`r.sequence = ${sequence} AND r.trial = ${trial}`
  return (await selectRuns(ctx, job, { where, take: 1 }))[0] ?? null
}

export interface RunFilter {
  outcomes?: RunOutcome[] | null | undefined
  failedMetric?: string | null | undefined
  errorClass?: string | null | undefined
  flaky?: boolean | null | undefined
  search?: string | null | undefined
  skipRepeats?: boolean | null | undefined
}

function buildRunConditions(job: EvaluationJob, filter: RunFilter) {
  const { outcomes, failedMetric, errorClass, flaky, search, skipRepeats } = filter
  const conditions: Prisma.Sql[] = []
  if (outcomes) conditions.push(Prisma.sql`r.outcome::text = ANY (${outcomes}::text[])`)
  if (errorClass) conditions.push(Prisma.sql`r."errorClass" = ${errorClass}`)
  if (failedMetric != null) {
    const labels = listScoreKeys(parsePins(job).profile).map(({ label }) => label)
    if (!labels.includes(failedMetric))
      throw badInput(`The job's metrics are ${formatQuotedList(labels)}.`, 'failedMetric')
    conditions.push(Prisma.sql`r.scores -> ${failedMetric}::text -> 'passed' = 'false'`)
  }
  if (flaky != null) {
    conditions.push(Prisma.sql`r.sequence IN (
      SELECT sequence FROM "Run" WHERE "jobId" = ${job.id}::uuid GROUP BY sequence HAVING (${IS_FLAKY}) = ${flaky})`)
  }
  if (skipRepeats && job.trials > 1) {
    conditions.push(Prisma.sql`NOT EXISTS (SELECT FROM "Run" WHERE "jobId" = r."jobId" AND sequence = r.sequence
      AND trial < r.trial AND outcome = r.outcome ${FENCE})`)
  }
  if (search) conditions.push(runHasTextSql(job.datasetVersionId, search))
  return conditions
}

function afterCursorSql(job: EvaluationJob, number: number, order: RunOrder) {
  const { sequence, trial } = parseRunNumber(job, number)
  if (order === 'DATASET') return Prisma.sql`(r.sequence, r.trial) > (${sequence}::int, ${trial}::int)`
  return Prisma.sql`(coalesce(-r."latencyMs", 1), r.sequence, r.trial) > (
    SELECT coalesce(-"latencyMs", 1), sequence, trial FROM "Run" WHERE "jobId" = ${job.id}::uuid AND sequence = ${sequence} AND trial = ${trial})`
}

export function listRuns(
  ctx: Context,
  job: EvaluationJob,
  args: PageArgs & RunFilter & { skip?: number | null | undefined; order?: RunOrder | null | undefined },
) {
  const skip = args.skip ?? 0
  if (skip < 0) throw badInput('skip must be at least 0.', 'skip')
  const conditions = buildRunConditions(job, args)
  const filter = Prisma.join([Prisma.sql`true`, ...conditions], ' AND ')
  return pageByNumber<RunRow>(args, {
    keyOf: (run) => toRunNumber(job, run),
    load(take, after) {
      const order = args.order ?? 'DATASET'
      const where = after === undefined ? filter : Prisma.sql`${filter} AND ${afterCursorSql(job, after, order)}`
      return selectRuns(ctx, job, { where, take, skip, order })
    },
    count: () =>
      conditions.length === 0
        ? countFinishedRuns(job)
        : countRows(ctx, Prisma.sql`"Run" r WHERE r."jobId" = ${job.id}::uuid AND ${filter}`),
  })
}

export function requireReadableSize(bytes: number, remedy = 'Ask for fewer, set maxLength, or export the job.') {
  if (bytes > MAX_TEXT_BYTES) throw new ForgeError('TOO_LARGE', `These runs hold over 100 MB of text. ${remedy}`)
}

type TextRequest = Pick<Run, 'jobId' | 'sequence' | 'trial'> & { part: LongText; length: number }

const loadText = defineLoader(async ({ db }, requests: readonly TextRequest[]) => {
  const texts = Prisma.sql`
    FROM json_to_recordset(${JSON.stringify(requests.map((request, position) => ({ ...request, position })))}::json)
      AS k("jobId" uuid, sequence int, trial int, part text, length int, position int)
    LEFT JOIN "Run" r USING ("jobId", sequence, trial),
    LATERAL (SELECT CASE part WHEN 'prompt' THEN prompt WHEN 'output' THEN output WHEN 'reasoning' THEN reasoning
                    ELSE "toolCalls" END AS whole) t`
  const [{ bytes }] = await db.$queryRaw<
    [{ bytes: number }]
  >`SELECT sum(least(octet_length(whole), k.length))::float8 AS bytes ${texts}`
  requireReadableSize(bytes)
  const rows = await db.$queryRaw<
    { text: string | null }[]
  >`SELECT substr(whole, 1, k.length) AS text ${texts} ORDER BY position`
  return rows.map(({ text }) => text)
})

/** One of a run's long texts, fetched whole only if the page's preview of it is not enough. */
export async function loadRunText(ctx: Context, run: RunRow, part: LongText, maxLength?: number | null) {
  const wanted = Math.max(0, Math.min(maxLength ?? Infinity, 2 ** 30))
  let text = run[part]
  if (text !== null && text.length > PREVIEW_LENGTH && wanted > PREVIEW_LENGTH) {
    text = await loadText(ctx, { jobId: run.jobId, sequence: run.sequence, trial: run.trial, part, length: wanted + 1 })
  }
  return text === null ? null : truncate(text, wanted)
}
