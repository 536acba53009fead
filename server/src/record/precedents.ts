import { Prisma, type EvaluationJob } from '../../generated/prisma/client.ts'
import { IDENTITY } from '../datasets/identity.ts'
import { findJob, loadJob } from '../evaluations/jobs.ts'
import { totalOf } from '../evaluations/rates.ts'
import type { Context } from '../platform/context.ts'
import { batched, groupBy, shared } from '../platform/loaders.ts'
import { DEFAULT_PAGE_SIZE } from '../platform/paging.ts'
import { loadVersion } from '../versions/versions.ts'
import { loadDecisions } from './decisions.ts'
import {
  affordable,
  BUDGET,
  countCandidates,
  firstCandidates,
  isBefore,
  likenessOf,
  ranked,
  recoveryAfter,
  SHARED,
  type JobFacts,
  type Likeness,
} from './derive-precedents.ts'
import { HAPPENED_AT, happenedAt, HAS_ENDED, IS_SETTLED, isVisible, jobsPinning, pinnedVersionIds } from './job-sql.ts'
import { causeOf, isTroubled, type JudgedJob } from './job-state.ts'
import { JUDGED } from './judged-jobs.ts'
import { MAY_BE_TROUBLED } from './suspect-sql.ts'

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
  isTroubled: isTroubled(job),
  isSettled: job.status === 'COMPLETED' || job.status === 'FAILED',
  cause: causeOf(job),
})

async function loadFacts(ctx: Context, job: EvaluationJob) {
  const artifactOf = async (versionId: string | null) =>
    versionId ? (await loadVersion(ctx, versionId)).artifactId : null
  const [PROMPT, DATASET] = await Promise.all([artifactOf(job.promptVersionId), artifactOf(job.datasetVersionId)])
  return factsOf(job, happenedAt(job).getTime(), { AGENT: job.agentId, PROMPT, DATASET })
}

/** `judged` is null for a job with plainly nothing wrong. */
type Row = JobFacts['artifacts'] & Pick<JobFacts, 'id' | 'at' | 'runs' | 'isSettled'> & { judged: JudgedJob | null }

/** For each artifact, the ended jobs that pinned a version of it and meet `condition`, newest first. No run is read. */
const jobsLoader = (condition: Prisma.Sql) =>
  batched(async (ctx, artifactIds: readonly string[]) => {
    const [{ rows }] = await ctx.db.$queryRaw<[{ rows: Row[] | null }]>`
      WITH a AS (SELECT id, kind FROM "Artifact" WHERE id = ANY (${[...new Set(artifactIds)]}::uuid[])), ids AS (
        SELECT j.id FROM a, LATERAL (SELECT id FROM "EvaluationJob" WHERE a.kind = 'AGENT' AND "agentId" = a.id OFFSET 0) j
        UNION
        SELECT j.id FROM a, LATERAL (SELECT id, kind FROM "Version" WHERE a.kind <> 'AGENT' AND "artifactId" = a.id OFFSET 0) v,
          LATERAL (${jobsPinning(Prisma.empty, ['PROMPT', 'DATASET'])} OFFSET 0) j
      )
      SELECT json_agg(jobs ORDER BY at DESC, id DESC) AS rows FROM (
        SELECT j.id, round(extract(epoch FROM ${HAPPENED_AT}) * 1000) AS at, j.passed + j.failed + j.errored + j.unscored AS runs,
          ${IS_SETTLED} AS "isSettled", j."agentId" AS "AGENT",
          (SELECT "artifactId" FROM "Version" WHERE id = j."promptVersionId") AS "PROMPT",
          (SELECT "artifactId" FROM "Version" WHERE id = j."datasetVersionId") AS "DATASET",
          (SELECT to_json(judged) FROM (SELECT ${JUDGED} WHERE j."isSuspect") judged) AS judged
        FROM (
          SELECT j.*, ${MAY_BE_TROUBLED} AS "isSuspect" FROM "EvaluationJob" j
          WHERE j.id = ANY (ARRAY(SELECT id FROM ids)) AND ${HAS_ENDED} OFFSET 0) j
        WHERE ${condition} AND ${isVisible(ctx)}) jobs`
    const jobs = (rows ?? []).map(({ id, at, runs, isSettled, judged, AGENT, PROMPT, DATASET }): JobFacts => {
      const artifacts = { AGENT, PROMPT, DATASET }
      return judged
        ? factsOf({ id, ...judged }, at, artifacts)
        : { id, at, artifacts, runs, isTroubled: false, isSettled, cause: null }
    })
    const byKind = SHARED.map((kind) => groupBy(jobs, ({ artifacts }) => artifacts[kind]))
    return artifactIds.map((id) => byKind.map((groups) => groups.get(id)).find(Boolean) ?? [])
  })

const loadSuspects = jobsLoader(Prisma.sql`j."isSuspect"`)

const loadJobsOf = jobsLoader(Prisma.sql`true`)

/** For each list of jobs, the identities of the items that failed or errored in each, cut to numbers. */
const loadFailures = batched(async ({ db }, lists: readonly string[][]) => {
  const [{ jobs, versions }] = await db.$queryRaw<
    [{ jobs: [id: string, versionId: string, sequences: number[]][]; versions: Record<string, [number, number][]> }]
  >`
    WITH jobs AS MATERIALIZED (
      SELECT j.id, j."datasetVersionId" AS version,
        ARRAY(SELECT sequence FROM "Run" WHERE "jobId" = j.id AND outcome IN ('FAILED', 'ERRORED')) AS sequences
      FROM "EvaluationJob" j WHERE j.id = ANY (${[...new Set(lists.flat())]}::uuid[])
    ), versions AS (
      SELECT version, (
        SELECT json_agg(ARRAY[sequence, ('x' || left(replace(identity::text, '-', ''), 13))::bit(52)::int8])
        FROM (SELECT sequence, ${Prisma.raw(IDENTITY)} FROM unnest(failing) s,
          LATERAL (SELECT * FROM "DatasetItem" WHERE "versionId" = version AND sequence = s OFFSET 0) item) i) AS items
      FROM (
        SELECT version, array_agg(s) AS failing FROM (SELECT DISTINCT version, unnest(sequences) AS s FROM jobs) each GROUP BY 1) v
    )
    SELECT (SELECT json_agg(json_build_array(id, version, sequences)) FROM jobs) AS jobs,
      (SELECT coalesce(json_object_agg(version, items), '{}') FROM versions) AS versions`
  const identities = new Map(Object.entries(versions).map(([id, items]) => [id, new Map(items)]))
  const failures = new Map(
    jobs.map(([id, versionId, sequences]) => {
      const identityAt = identities.get(versionId)
      return [id, new Set(sequences.map((sequence) => identityAt?.get(sequence)))]
    }),
  )
  return lists.map((ids) => ids.map((id) => failures.get(id) ?? new Set()))
})

function overlap(a: Set<unknown>, b: Set<unknown>): number {
  if (a.size > b.size) return overlap(b, a)
  let shared = 0
  for (const item of a) if (b.has(item)) shared++
  return shared
}

const hasFailures = ({ failed, errored }: EvaluationJob) => failed + errored > 0

const precedentOf = (
  subject: EvaluationJob,
  { earlier, shares, hasSameCause }: Likeness,
  shared: number | null,
): Precedent => ({ earlier, shares, hasSameCause, subject, sharedFailures: hasFailures(subject) ? shared : 0 })

async function withSharedFailures(ctx: Context, subject: EvaluationJob, candidates: Likeness[]) {
  const read = candidates.slice(0, affordable(candidates)).map(({ earlier }) => earlier.id)
  const [own, ...others] = hasFailures(subject) && read.length > 0 ? await loadFailures(ctx, [subject.id, ...read]) : []
  return candidates.map((likeness, index) => {
    const theirs = others[index]
    return precedentOf(subject, likeness, own && theirs ? overlap(own, theirs) : null)
  })
}

/** All whose items may be read, and enough for a usual page to know whether more follow. */
const CLOSEST = Math.max(BUDGET.jobs, DEFAULT_PAGE_SIZE + 1)

async function derivePrecedents(ctx: Context, job: EvaluationJob) {
  const facts = await loadFacts(ctx, job)
  const [AGENT = [], PROMPT = [], DATASET = []] = await Promise.all(
    SHARED.map((kind) => facts.artifacts[kind]).map(async (id) => (id ? loadSuspects(ctx, id) : [])),
  )
  const neighbours = { AGENT, PROMPT, DATASET }
  const closest = ranked(await withSharedFailures(ctx, job, firstCandidates(facts, neighbours, CLOSEST)))
  // The items of the rest are not read, so ranking would leave them where they are.
  const beyond = (most: number) =>
    firstCandidates(facts, neighbours, most)
      .slice(CLOSEST)
      .map((likeness) => precedentOf(job, likeness, null))
  let [known, asked] = [closest, CLOSEST]
  return {
    first(most: number) {
      if (most > asked) [known, asked] = [[...closest, ...beyond(most)], most]
      return known.slice(0, most)
    },
    counts: () => countCandidates(facts, neighbours),
  }
}

/** A nested query reaches one job by several paths, and ranks its precedents once. */
export const precedentsOf = shared(({ id }: EvaluationJob) => id, derivePrecedents)

export async function findPrecedent(ctx: Context, id: string) {
  const [, subjectId, earlierId, ...rest] = id.split(':')
  const [subject, earlier] = await Promise.all([subjectId, earlierId].map((uuid) => findJob(ctx, `evaluation:${uuid}`)))
  if (!subject || !earlier || subject.id === earlier.id || rest.length > 0) return null
  const [facts, earlierFacts] = await Promise.all([loadFacts(ctx, subject), loadFacts(ctx, earlier)])
  const likeness = likenessOf(facts, earlierFacts)
  // Resuming a job changes its time and its state, and an id that was given out must still open.
  const wasBefore =
    earlier.resumes > 0
      ? earlier.createdAt <= (subject.completedAt ?? earlier.createdAt)
      : isBefore(earlierFacts, facts) || (subject.resumes > 0 && subject.completedAt === null)
  const holds = wasBefore && (earlier.resumes > 0 || (earlierFacts.isTroubled && earlier.completedAt !== null))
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
