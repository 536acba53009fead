import { Prisma, type EvaluationJob } from '../../generated/prisma/client.ts'
import { IDENTITY } from '../datasets/identity.ts'
import { findJob, loadJob } from '../evaluations/jobs.ts'
import { totalOf } from '../evaluations/rates.ts'
import type { Context } from '../platform/context.ts'
import { batched, groupBy } from '../platform/loaders.ts'
import { loadVersion } from '../versions/versions.ts'
import { loadDecisions } from './decisions.ts'
import {
  affordable,
  candidatesFor,
  isBefore,
  likenessOf,
  ranked,
  recoveryAfter,
  SHARED,
  type JobFacts,
  type Likeness,
} from './derive-precedents.ts'
import { HAPPENED_AT, happenedAt, HAS_ENDED, isVisible, pinnedVersionIds } from './job-sql.ts'
import { assessJob, causeOf, type JudgedJob } from './job-state.ts'

export interface Precedent extends Likeness {
  subject: EvaluationJob
  /** Items that failed or errored in both. Null where they were not read. */
  sharedFailures: number | null
}

export const precedentId = ({ subject, earlier }: Precedent) => `precedent:${subject.id}:${earlier.id}`

const factsOf = (job: JudgedJob & { id: string }, at: number, artifacts: JobFacts['artifacts']): JobFacts => ({
  id: job.id,
  at,
  artifacts,
  runs: totalOf(job),
  isTroubled: assessJob(job).isTroubled,
  isSettled: job.status === 'COMPLETED' || job.status === 'FAILED',
  cause: causeOf(job),
})

async function loadFacts(ctx: Context, job: EvaluationJob) {
  const artifactOf = async (versionId: string | null) =>
    versionId ? (await loadVersion(ctx, versionId)).artifactId : null
  const [PROMPT, DATASET] = await Promise.all([artifactOf(job.promptVersionId), artifactOf(job.datasetVersionId)])
  return factsOf(job, happenedAt(job).getTime(), { AGENT: job.agentId, PROMPT, DATASET })
}

type Row = JudgedJob & JobFacts['artifacts'] & { id: string; at: number }

/** Every ended job that pinned a version of an artifact, from their summaries alone. */
const loadJobsOf = batched(async (ctx, artifactIds: readonly string[]) => {
  const ids = [...new Set(artifactIds)]
  const versions = Prisma.sql`ARRAY(SELECT id FROM "Version" WHERE "artifactId" = ANY (${ids}::uuid[]))`
  const [{ rows }] = await ctx.db.$queryRaw<[{ rows: Row[] | null }]>`
    SELECT json_agg(jobs) AS rows FROM (
      SELECT j.id, j.status, j."stopCause", j."stopReason", j."stoppedAfter", j.gate, j.passed, j.failed, j.errored, j.unscored,
        j.summary #- '{paired,metrics}' AS summary, round(extract(epoch FROM ${HAPPENED_AT}) * 1000) AS at, j."agentId" AS "AGENT",
        (SELECT "artifactId" FROM "Version" WHERE id = j."promptVersionId") AS "PROMPT",
        (SELECT "artifactId" FROM "Version" WHERE id = j."datasetVersionId") AS "DATASET"
      FROM "EvaluationJob" j
      WHERE (j."agentId" = ANY (${ids}::uuid[]) OR j."promptVersionId" = ANY (${versions}) OR j."datasetVersionId" = ANY (${versions}))
        AND ${HAS_ENDED} AND ${isVisible(ctx)}) jobs`
  const jobs = (rows ?? []).map((row) =>
    factsOf(row, row.at, { AGENT: row.AGENT, PROMPT: row.PROMPT, DATASET: row.DATASET }),
  )
  const byKind = SHARED.map((kind) => groupBy(jobs, ({ artifacts }) => artifacts[kind]))
  return artifactIds.map((id) => byKind.flatMap((groups) => groups.get(id) ?? []))
})

/** The identities of the items that failed or errored in a job, each cut to a number. */
const loadFailures = batched(async ({ db }, jobIds: readonly string[]) => {
  const rows = await db.$queryRaw<{ id: string; items: number[] | null }[]>`
    SELECT j.id, (
      SELECT json_agg(('x' || left(replace(i.identity::text, '-', ''), 13))::bit(52)::int8)
      FROM (SELECT DISTINCT sequence FROM "Run" WHERE "jobId" = j.id AND outcome IN ('FAILED', 'ERRORED')) r,
        LATERAL (SELECT ${Prisma.raw(IDENTITY)} FROM "DatasetItem" WHERE "versionId" = j."datasetVersionId" AND sequence = r.sequence LIMIT 1) i
    ) AS items FROM "EvaluationJob" j WHERE j.id = ANY (${[...new Set(jobIds)]}::uuid[])`
  const failures = new Map(rows.map(({ id, items }) => [id, new Set(items)]))
  return jobIds.map((id) => failures.get(id) ?? new Set<number>())
})

async function withSharedFailures(ctx: Context, subject: EvaluationJob, candidates: Likeness[]): Promise<Precedent[]> {
  const read = candidates.slice(0, affordable(candidates)).map(({ earlier }) => earlier.id)
  const hasFailures = subject.failed + subject.errored > 0 && read.length > 0
  const [own, ...others] = hasFailures
    ? await Promise.all([subject.id, ...read].map((id) => loadFailures(ctx, id)))
    : []
  return candidates.map((candidate, index) => {
    const theirs = others[index]
    const shared = own && theirs ? [...theirs].filter((item) => own.has(item)).length : null
    return { ...candidate, subject, sharedFailures: hasFailures ? shared : 0 }
  })
}

async function derivePrecedents(ctx: Context, job: EvaluationJob) {
  const facts = await loadFacts(ctx, job)
  const lists = await Promise.all(Object.values(facts.artifacts).flatMap((id) => (id ? loadJobsOf(ctx, id) : [])))
  const candidates = candidatesFor(facts, new Map(lists.flat().map((other) => [other.id, other])).values())
  return ranked(await withSharedFailures(ctx, job, candidates))
}

/** A nested query reaches one job by several paths, and ranks its precedents once. */
export const precedentsOf = batched(async (ctx, jobs: readonly EvaluationJob[]) => {
  const distinct = [...new Map(jobs.map((job) => [job.id, job])).values()]
  const lists = new Map(
    await Promise.all(distinct.map(async (job) => [job.id, await derivePrecedents(ctx, job)] as const)),
  )
  return jobs.map(({ id }) => lists.get(id) ?? [])
})

export async function findPrecedent(ctx: Context, id: string) {
  const [, subjectId, earlierId, ...rest] = id.split(':')
  const [subject, earlier] = await Promise.all([subjectId, earlierId].map((uuid) => findJob(ctx, `evaluation:${uuid}`)))
  if (!subject || !earlier || subject.id === earlier.id || rest.length > 0) return null
  const [facts, earlierFacts] = await Promise.all([loadFacts(ctx, subject), loadFacts(ctx, earlier)])
  const likeness = likenessOf(facts, earlierFacts)
  // Resuming a job changes its time and its state, and an id that was given out must still open.
  const holds =
    (earlierFacts.isTroubled && earlier.completedAt !== null && isBefore(earlierFacts, facts)) || earlier.resumes > 0
  return holds && likeness.shares.length > 0 ? ((await withSharedFailures(ctx, subject, [likeness]))[0] ?? null) : null
}

/** Null while the trouble lasts. */
export async function resolutionOf(ctx: Context, troubled: JobFacts) {
  const recovery = recoveryAfter(troubled, await loadJobsOf(ctx, troubled.artifacts.AGENT as string))
  if (!recovery) return null
  const [before, job] = await Promise.all([loadJob(ctx, troubled.id), loadJob(ctx, recovery.id)])
  const versions = await Promise.all([before, job].flatMap(pinnedVersionIds).map((id) => loadVersion(ctx, id)))
  const logs = await Promise.all(
    [...new Set(versions.map(({ artifactId }) => artifactId))].map((id) => loadDecisions(ctx, id)),
  )
  const decisions = logs
    .flat()
    .filter(({ createdAt }) => createdAt.getTime() >= troubled.at && createdAt.getTime() <= recovery.at)
    .sort((a, b) => a.createdAt.getTime() - b.createdAt.getTime())
  return { before, job, decisions }
}

export type Resolution = NonNullable<Awaited<ReturnType<typeof resolutionOf>>>
