// A job's precedents: the earlier jobs that went wrong in a similar way, and the jobs in which they recovered.
import type { JobCause } from '../states/job-state.ts'

export const SHARED_ARTIFACT_KINDS = ['AGENT', 'PROMPT', 'DATASET'] as const

/** What finding precedents needs of a job that has ended. */
export interface PrecedentJob {
  id: string
  /** Milliseconds since 1970. */
  at: number
  /** Earlier for a re-score or a retry, whose answers are those of its source. */
  answeredAt?: number | undefined
  /** Earlier for one whose grades are as old as its source's. */
  gradedAt?: number | undefined
  artifacts: Record<(typeof SHARED_ARTIFACT_KINDS)[number], string | null>
  runs: number
  isTroubled: boolean
  /** It completed or failed, and was not cancelled or resumed. */
  isSettled: boolean
  cause: JobCause | null
}

export interface JobSimilarity {
  earlier: PrecedentJob
  shares: (typeof SHARED_ARTIFACT_KINDS)[number][]
  hasSameCause: boolean
}

export const isBefore = (a: PrecedentJob, b: PrecedentJob) => a.at < b.at || (a.at === b.at && a.id < b.id)

const newestFirst = (a: PrecedentJob, b: PrecedentJob) => (isBefore(a, b) ? 1 : -1)

/** A nested query compares up to millions of pairs of jobs, so these lists are made once. */
const SUBSETS = Array.from({ length: 8 }, (_, bits) => SHARED_ARTIFACT_KINDS.filter((_kind, at) => bits & (1 << at)))

const isSame = (a: string | null, b: string | null) => Number(a !== null && a === b)

const sharedArtifactKinds = (a: PrecedentJob['artifacts'], b: PrecedentJob['artifacts']) =>
  SUBSETS[isSame(a.AGENT, b.AGENT) + 2 * isSame(a.PROMPT, b.PROMPT) + 4 * isSame(a.DATASET, b.DATASET)] ?? []

const isSameCause = (job: PrecedentJob, other: PrecedentJob) => job.cause !== null && job.cause.key === other.cause?.key

export const computeSimilarity = (job: PrecedentJob, earlier: PrecedentJob): JobSimilarity => ({
  earlier,
  shares: sharedArtifactKinds(job.artifacts, earlier.artifacts),
  hasSameCause: isSameCause(job, earlier),
})

/** Those with the same cause first, then the newest. */
export const findPrecedentCandidates = (job: PrecedentJob, others: Iterable<PrecedentJob>) =>
  [...others]
    .filter((other) => other.isTroubled && isBefore(other, job))
    .map((other) => computeSimilarity(job, other))
    .filter(({ shares }) => shares.length > 0)
    .sort((a, b) => Number(b.hasSameCause) - Number(a.hasSameCause) || newestFirst(a.earlier, b.earlier))

/** For each of a job's artifacts, the jobs that share it, newest first. */
export type RelatedJobs = Record<(typeof SHARED_ARTIFACT_KINDS)[number], PrecedentJob[]>

/** A job that shares several artifacts counts in the first of their lists. */
const countsUnder = (kind: keyof RelatedJobs, job: PrecedentJob, other: PrecedentJob) =>
  other.isTroubled && isBefore(other, job) && sharedArtifactKinds(job.artifacts, other.artifacts)[0] === kind

/** The first `most` of `findPrecedentCandidates`. A popular dataset has thousands, so only the newest of each list are sorted. */
export function findTopCandidates(job: PrecedentJob, neighbours: RelatedJobs, most: number) {
  const newest: PrecedentJob[] = []
  for (const kind of SHARED_ARTIFACT_KINDS) {
    let [alike, others] = [0, 0]
    for (const other of neighbours[kind]) {
      if (alike >= most) break
      if (countsUnder(kind, job, other) && (isSameCause(job, other) ? alike++ : others++) < most) newest.push(other)
    }
  }
  return findPrecedentCandidates(job, newest).slice(0, most)
}

export function countCandidates(job: PrecedentJob, neighbours: RelatedJobs) {
  const all = SHARED_ARTIFACT_KINDS.flatMap((kind) => neighbours[kind].filter((other) => countsUnder(kind, job, other)))
  return { count: all.length, alike: all.filter((other) => isSameCause(job, other)).length }
}

/** Reading runs is the one costly step, so it stops after this many, or after this many jobs. */
export const PRECEDENT_READ_BUDGET = { runs: 300_000, jobs: 50 }

/** How many of the first candidates have their failing items read. */
export function countWithinBudget(candidates: JobSimilarity[]) {
  let runs = 0
  const beyond = candidates.findIndex(
    ({ earlier }, index) => (runs += earlier.runs) > PRECEDENT_READ_BUDGET.runs && index > 0,
  )
  return Math.min(beyond < 0 ? candidates.length : beyond, PRECEDENT_READ_BUDGET.jobs)
}

/** By the same cause, then the same failing items, then recency. Those whose items were not read count as sharing none. */
export const rankPrecedents = <Precedent extends JobSimilarity & { sharedFailures: number | null }>(
  candidates: Precedent[],
) =>
  candidates.toSorted(
    (a, b) =>
      Number(b.hasSameCause) - Number(a.hasSameCause) ||
      (b.sharedFailures ?? 0) - (a.sharedFailures ?? 0) ||
      newestFirst(a.earlier, b.earlier),
  )

/** The next job of the same agent and dataset that was not troubled. Other items, or older answers or grades, would prove nothing. */
export function findRecovery(troubled: PrecedentJob, others: PrecedentJob[]) {
  const { answeredAt: answered = 0, gradedAt: graded = 0 } = others.find(({ id }) => id === troubled.id) ?? {}
  return others
    .filter(({ answeredAt = answered, gradedAt = graded }) => (answeredAt - answered || gradedAt - graded) >= 0)
    .filter((other) => other.isSettled && !other.isTroubled && isBefore(troubled, other))
    .filter(
      ({ artifacts }) =>
        artifacts.AGENT === troubled.artifacts.AGENT && artifacts.DATASET === troubled.artifacts.DATASET,
    )
    .sort(newestFirst)
    .at(-1)
}
