// The jobs whose measured costs may hold for a new one, and the requests that they made.
import { datasetContent } from '../../datasets/items/item.ts'
import type { Db } from '../../platform/database/database.ts'
import { fingerprint } from '../../platform/fingerprint.ts'
import { loadPartSequences } from '../jobs/part.ts'
import { hasPlannedRuns, parsePins } from '../jobs/pins.ts'
import type { JobVersions } from '../start/resolve-pins.ts'
import { parseSummary } from '../summaries/summary.ts'
import { countCalls, type CountedJob } from './count-calls.ts'

const EARLIER_JOBS = 20

/** Those that made all their own calls. The same prompt comes first, then the same items, and then the newest. */
export async function loadEarlierJobs(
  db: Db,
  { subjects: { agent, dataset, prompt }, sequences }: CountedJob<JobVersions>,
) {
  const jobs = await db.evaluationJob.findMany({
    where: {
      agentId: agent.artifactId,
      datasetVersion: { artifactId: dataset.artifactId },
      completedAt: { not: null },
      erasedAt: null,
      sourceId: null,
      spentUsd: { gt: 0 },
    },
    select: {
      id: true,
      pins: true,
      summary: true,
      status: true,
      stoppedAfter: true,
      promptVersionId: true,
      datasetVersionId: true,
      partItems: true,
    },
    orderBy: { id: 'desc' },
    take: EARLIER_JOBS,
  })
  const rank = (job: (typeof jobs)[number]) =>
    4 * Number(job.promptVersionId !== (prompt?.id ?? null)) +
    2 * Number(job.datasetVersionId !== dataset.id) +
    Number(job.partItems !== (sequences?.length ?? null))
  return jobs
    .sort((a, b) => rank(a) - rank(b))
    .flatMap((job) => {
      const summary = parseSummary(job)
      return summary ? { ...job, pins: parsePins(job), summary } : []
    })
}

export type EarlierJob = Awaited<ReturnType<typeof loadEarlierJobs>>[number]

/** Null if that is all of them. */
async function loadAnsweredSequences(db: Db, job: EarlierJob) {
  if (hasPlannedRuns(job) && job.summary.errored === 0) return loadPartSequences(db, job)
  const [{ sequences }] = await db.$queryRaw<[{ sequences: number[] }]>`
    SELECT to_json(ARRAY(SELECT DISTINCT sequence FROM "Run"
      WHERE "jobId" = ${job.id}::uuid AND outcome <> 'ERRORED' ORDER BY sequence)) AS sequences`
  return sequences
}

/**
 * One trial of the items that it answered, with the shortest and the longest conversations, counted as `planned` is.
 * Null if either has files and their items differ, since a file's tokens do not follow from its size.
 */
export async function countEarlierCalls(db: Db, job: EarlierJob, planned: CountedJob) {
  const loadVersion = (id: string) => db.version.findUniqueOrThrow({ where: { id } })
  const dataset = await loadVersion(job.datasetVersionId)
  const prompt = job.promptVersionId ? await loadVersion(job.promptVersionId) : undefined
  const sequences = await loadAnsweredSequences(db, job)
  const hasFiles = [dataset, planned.subjects.dataset].some((version) => datasetContent(version).files)
  const hasSameItems =
    dataset.id === planned.subjects.dataset.id && fingerprint([sequences]) === fingerprint([planned.sequences])
  if (hasFiles && !hasSameItems) return null
  const courses = [1, job.pins.profile.simulator?.maxTurns ?? 1].map((turns) => ({ trials: 1, turns }))
  return countCalls(db, { subjects: { dataset, prompt }, pins: job.pins, sequences }, courses)
}
