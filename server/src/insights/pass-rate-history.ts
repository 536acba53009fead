// An agent's or a prompt's pass rate over time, among jobs that can be set side by side, and its releases between them.
import { Prisma, type Artifact } from '../../generated/prisma/client.ts'
import { ANSWERED_AT } from '../evaluations/jobs/answered-at.ts'
import { pinsArtifactSql } from '../evaluations/jobs/job-lists.ts'
import { DECIDES_STATE, HAS_ALL_RUNS } from '../evaluations/jobs/part.ts'
import type { Context } from '../platform/context.ts'
import { loadDecisions } from '../record/decisions/decisions.ts'
import { movesPointer, type Decision } from '../record/decisions/derive-decisions.ts'
import { loadPromptChoices, loadReleases } from '../record/decisions/releases.ts'
import { isJobVisibleSql, MEASURED_VERSION, withoutIndex } from '../record/job-sql.ts'
import { loadArtifactState } from '../record/states/states.ts'

const { sql } = Prisma

export const MAX_SERIES = 50
export const MAX_EVENTS = 60

export interface Series {
  key: string
  agentId: string
  datasetId: string
  profileId: string | null
  jobCount: number
}

export interface HistoryEvent {
  at: Date
  jobId?: string
  decision?: Decision
  /** Jobs with one number may be joined by a line. Null for a job of a candidate. */
  line: number | null
}

interface JobRow {
  id: string
  at: Date
  agentId: string
  /** Null if the job only tried a model. */
  agentVersionId: string | null
  promptId: string | null
  promptVersionId: string | null
  /** Equal where the items and their grading are. */
  yardstick: string
}

const artifactIdSql = (column: Prisma.Sql) => sql`(SELECT "artifactId" FROM "Version" WHERE id = ${column})`
const DATASET_ID = artifactIdSql(sql`j."datasetVersionId"`)
const PROFILE_ID = artifactIdSql(sql`j."profileVersionId"`)

const wholeJobsSql = (ctx: Context, artifact: Artifact) => sql`FROM "EvaluationJob" j
  WHERE ${pinsArtifactSql(artifact)} AND ${withoutIndex(sql`${HAS_ALL_RUNS} AND ${DECIDES_STATE}`)} AND ${isJobVisibleSql(ctx)}`

/** That of the job `firstId` comes first, and then the most recently run. */
const loadSeries = (ctx: Context, artifact: Artifact, firstId: string | null) => ctx.db.$queryRaw<Series[]>`
  SELECT md5(concat("agentId", "datasetId", "profileId")) AS key, "agentId", "datasetId", "profileId", count(*)::int AS "jobCount"
  FROM (SELECT j.id, j."agentId", j."completedAt", ${DATASET_ID} AS "datasetId", ${PROFILE_ID} AS "profileId" ${wholeJobsSql(ctx, artifact)}) jobs
  GROUP BY "agentId", "datasetId", "profileId"
  ORDER BY bool_or(id = ${firstId}::uuid) DESC, max("completedAt") DESC LIMIT ${MAX_SERIES}`

/** Newest first. */
const loadJobRows = (ctx: Context, artifact: Artifact, series: Series) => ctx.db.$queryRaw<JobRow[]>`
  SELECT j.id, j.at, j."agentId", ${MEASURED_VERSION} AS "agentVersionId", j."promptVersionId",
    ${artifactIdSql(sql`j."promptVersionId"`)} AS "promptId",
    md5(concat(j."datasetVersionId", j.pins -> 'profile', j.pins -> 'gradingRules')) AS yardstick
  FROM (SELECT j.*, ${ANSWERED_AT} AS at ${wholeJobsSql(ctx, artifact)} AND j."agentId" = ${series.agentId}::uuid
      AND ${DATASET_ID} = ${series.datasetId}::uuid AND ${PROFILE_ID} IS NOT DISTINCT FROM ${series.profileId}::uuid
    ORDER BY at DESC, j.id DESC LIMIT ${MAX_EVENTS}) j
  ORDER BY j.at DESC, j.id DESC`

/** It was active at that time, or was the next to be promoted. */
async function wasReleased(ctx: Context, artifactId: string, versionId: string | null, at: Date) {
  const moves = (await loadDecisions(ctx, artifactId)).filter(
    (move) => movesPointer(move) && move.fromVersionId !== move.toVersionId,
  )
  const around = [moves.findLast(({ createdAt }) => createdAt <= at), moves.find(({ createdAt }) => createdAt > at)]
  return around.some((move) => move?.versionId === versionId)
}

async function ranRelease(ctx: Context, { agentId, agentVersionId, promptId, promptVersionId, at }: JobRow) {
  const parts = await Promise.all([
    wasReleased(ctx, agentId, agentVersionId, at),
    promptId === null || wasReleased(ctx, promptId, promptVersionId, at),
  ])
  return parts.every(Boolean)
}

/** Its prompt, or its having none, was the agent's at that time, or was the next to be. */
async function ranLivePrompt(ctx: Context, { agentId, promptId, at }: JobRow) {
  const choices = await loadPromptChoices(ctx, agentId)
  const around = [choices.findLast((choice) => choice.at <= at), choices.find((choice) => choice.at > at)]
  return around.some((choice) => choice?.promptId === promptId)
}

/** A first version is no release: it becomes active by itself. */
async function loadReleaseDecisions(ctx: Context, artifact: Artifact) {
  const decisions =
    artifact.kind === 'AGENT'
      ? (await loadReleases(ctx, artifact)).map(({ decision }) => decision)
      : await loadDecisions(ctx, artifact.id)
  return decisions.filter(({ replacedVersionId }) => replacedVersionId)
}

async function loadEvents(ctx: Context, artifact: Artifact, series: Series): Promise<HistoryEvent[]> {
  const [newest, decisions] = await Promise.all([
    loadJobRows(ctx, artifact, series),
    loadReleaseDecisions(ctx, artifact),
  ])
  const jobs = await Promise.all(
    newest.toReversed().map(async (job) => ({
      ...job,
      hasLiveVersions: await ranRelease(ctx, job),
      hasLivePrompt: await ranLivePrompt(ctx, job),
    })),
  )
  // As for the agent's state, another prompt counts on a dataset that the live one never ran.
  const takesAnyPrompt = artifact.kind === 'AGENT' && !jobs.some(({ hasLivePrompt }) => hasLivePrompt)
  let [line, last] = [0, '']
  const measured = jobs.map(({ id, at, yardstick, hasLiveVersions, hasLivePrompt }) => {
    const isOfRelease = hasLiveVersions && (hasLivePrompt || takesAnyPrompt)
    if (isOfRelease && yardstick !== last) [line, last] = [line + 1, yardstick]
    return { at, jobId: id, line: isOfRelease ? line : null }
  })
  const released = decisions.map((decision) => ({ at: decision.createdAt, decision, line: null }))
  return [...measured, ...released].sort((a, b) => Number(a.at) - Number(b.at)).slice(-MAX_EVENTS)
}

/** Null where no whole job has run. An unknown `key` gives the first series. */
export async function loadPassRateHistory(ctx: Context, artifact: Artifact, key: string | null | undefined) {
  const { decidingJobs } = await loadArtifactState(ctx, artifact)
  const series = await loadSeries(ctx, artifact, decidingJobs[0]?.job.id ?? null)
  const chosen = series.find((each) => each.key === key) ?? series[0]
  return chosen ? { series, chosen, events: await loadEvents(ctx, artifact, chosen) } : null
}

export type PassRateHistory = NonNullable<Awaited<ReturnType<typeof loadPassRateHistory>>>
