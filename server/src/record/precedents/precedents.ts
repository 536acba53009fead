import type { EvaluationJob } from '../../../generated/prisma/client.ts'
import { findJob, loadJob } from '../../evaluations/jobs/jobs.ts'
import { parsePins } from '../../evaluations/jobs/pins.ts'
import { loadSourceIds } from '../../evaluations/reuse/lineage.ts'
import { loadFailingItems } from '../../evaluations/reads/failing-items.ts'
import type { Context } from '../../platform/context.ts'
import { defineSharedLoader } from '../../platform/graphql/loaders.ts'
import { DEFAULT_PAGE_SIZE } from '../../platform/graphql/paging.ts'
import { loadVersion } from '../../versions/versions.ts'
import { loadDecisions } from '../decisions/decisions.ts'
import { findNextActivation } from '../decisions/derive-decisions.ts'
import { pinnedVersionIds } from '../job-sql.ts'
import {
  countWithinBudget,
  PRECEDENT_READ_BUDGET,
  countCandidates,
  findTopCandidates,
  isBefore,
  computeSimilarity,
  rankPrecedents,
  SHARED_ARTIFACT_KINDS,
  findRecovery,
  type JobSimilarity,
  type PrecedentJob,
} from './derive-precedents.ts'
import { loadPrecedentJob, loadSuspectJobs, loadEndedJobs } from './precedent-jobs.ts'

export interface Precedent extends JobSimilarity {
  subject: EvaluationJob
  /** Items that failed or errored in both. Null where they were not read. */
  sharedFailures: number | null
}

export const precedentId = ({ subject, earlier }: Precedent) => `precedent:${subject.id}:${earlier.id}`

const hasFailures = ({ failed, errored }: EvaluationJob) => failed + errored > 0

function toPrecedent(subject: EvaluationJob, likeness: JobSimilarity, shared: number | null): Precedent {
  const { earlier, shares, hasSameCause } = likeness
  return { earlier, shares, hasSameCause, subject, sharedFailures: hasFailures(subject) ? shared : 0 }
}

function countShared(a: Set<unknown>, b: Set<unknown>): number {
  if (a.size > b.size) return countShared(b, a)
  let count = 0
  for (const item of a) if (b.has(item)) count++
  return count
}

async function withSharedFailures(ctx: Context, subject: EvaluationJob, candidates: JobSimilarity[]) {
  const read = candidates.slice(0, countWithinBudget(candidates)).map(({ earlier }) => earlier.id)
  const [own, ...others] =
    hasFailures(subject) && read.length > 0 ? await loadFailingItems(ctx, [subject.id, ...read]) : []
  return candidates.map((likeness, index) => {
    const theirs = others[index]
    return toPrecedent(subject, likeness, own && theirs ? countShared(own, theirs) : null)
  })
}

/** All whose items may be read, and enough for a usual page to know whether more follow. */
const MAX_RANKED = Math.max(PRECEDENT_READ_BUDGET.jobs, DEFAULT_PAGE_SIZE + 1)

async function derivePrecedents(ctx: Context, job: EvaluationJob) {
  const facts = await loadPrecedentJob(ctx, job)
  const sources = parsePins(job).hasReusedAnswers ? await loadSourceIds(ctx, job.id) : []
  // What it reused did not happen before: it is the same trouble.
  const loadOthers = async (artifactId: string) => {
    const jobs = await loadSuspectJobs(ctx, artifactId)
    return sources.length > 0 ? jobs.filter(({ id }) => !sources.includes(id)) : jobs
  }
  const [AGENT = [], PROMPT = [], DATASET = []] = await Promise.all(
    SHARED_ARTIFACT_KINDS.map((kind) => facts.artifacts[kind]).map(async (id) => (id ? loadOthers(id) : [])),
  )
  const neighbours = { AGENT, PROMPT, DATASET }
  const closest = rankPrecedents(await withSharedFailures(ctx, job, findTopCandidates(facts, neighbours, MAX_RANKED)))
  // The items of the rest are not read, so ranking would leave them where they are.
  const beyond = (most: number) =>
    findTopCandidates(facts, neighbours, most)
      .slice(MAX_RANKED)
      .map((likeness) => toPrecedent(job, likeness, null))
  let [known, asked] = [closest, MAX_RANKED]
  return {
    first(most: number) {
      if (most > asked) [known, asked] = [[...closest, ...beyond(most)], most]
      return known.slice(0, most)
    },
    counts: () => countCandidates(facts, neighbours),
  }
}

/** A nested query reaches one job by several paths, and ranks its precedents once. */
export const loadPrecedents = defineSharedLoader(({ id }: EvaluationJob) => id, derivePrecedents)

export async function findPrecedent(ctx: Context, id: string) {
  const [, subjectId, earlierId, ...rest] = id.split(':')
  const [subject, earlier] = await Promise.all([subjectId, earlierId].map((uuid) => findJob(ctx, `evaluation:${uuid}`)))
  if (!subject || !earlier || subject.id === earlier.id || rest.length > 0) return null
  const [facts, earlierFacts] = await Promise.all([loadPrecedentJob(ctx, subject), loadPrecedentJob(ctx, earlier)])
  const likeness = computeSimilarity(facts, earlierFacts)
  // Resuming a job changes its time and its state, and an id that was given out must still open.
  const wasBefore =
    earlier.resumes > 0
      ? earlier.createdAt <= (subject.completedAt ?? earlier.createdAt)
      : isBefore(earlierFacts, facts) || (subject.resumes > 0 && subject.completedAt === null)
  const holds = wasBefore && (earlier.resumes > 0 || (earlierFacts.isTroubled && earlier.completedAt !== null))
  return holds && likeness.shares.length > 0 ? ((await withSharedFailures(ctx, subject, [likeness]))[0] ?? null) : null
}

/** How a troubled job was resolved: the next good job, and the decisions that led to it. Null while the trouble lasts. */
export async function loadResolution(ctx: Context, troubled: PrecedentJob) {
  const recovery = findRecovery(troubled, await loadEndedJobs(ctx, troubled.artifacts.AGENT as string))
  if (!recovery) return null
  const [before, job] = await Promise.all([loadJob(ctx, troubled.id), loadJob(ctx, recovery.id)])
  const versions = await Promise.all([before, job].flatMap(pinnedVersionIds).map((id) => loadVersion(ctx, id)))
  const logs = await Promise.all(
    [...new Set(versions.map(({ artifactId }) => artifactId))].map((id) => loadDecisions(ctx, id)),
  )
  const all = logs.flat()
  const between = all.filter(
    ({ createdAt }) => createdAt.getTime() >= troubled.at && createdAt.getTime() <= recovery.at,
  )
  // The usual order is to fix, evaluate and only then promote.
  const adoptions = pinnedVersionIds(job)
    .filter((id) => !pinnedVersionIds(before).includes(id))
    .flatMap((id) => findNextActivation(all, id, new Date(recovery.at)) ?? [])
  const decisions = [...between, ...adoptions].sort((a, b) => a.createdAt.getTime() - b.createdAt.getTime())
  return { before, job, decisions }
}

export type Resolution = NonNullable<Awaited<ReturnType<typeof loadResolution>>>
