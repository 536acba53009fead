// A job that runs only some of its dataset's items. It is never a baseline, and decides no state.
import { formatCount, formatPartSize, truncate } from '@broks-forge/sdk/format'
import { formatWhere, type Where } from '@broks-forge/sdk/schema/where'
import * as z from 'zod'
import { Prisma, type EvaluationJob } from '../../../generated/prisma/client.ts'
import type { Db } from '../../platform/database/database.ts'
import { createJsonParser } from '../../platform/database/stored-json.ts'

const storedPartSchema = z.object({
  /** Absent once the job is erased. */
  where: z.custom<Where>().optional(),
  /** The job whose failures it runs, and how many of those items the dataset no longer has. */
  onlyFailed: z.object({ id: z.string(), gone: z.number() }).optional(),
  limit: z.number().optional(),
  datasetItems: z.number(),
  lastSequence: z.number(),
})

export type StoredPart = z.output<typeof storedPartSchema>

const parseStoredPart = createJsonParser('EvaluationJob', 'part', storedPartSchema.nullable())

export type PartColumns = Pick<EvaluationJob, 'partItems' | 'part'>

export const isPart = ({ partItems }: Partial<PartColumns>) => partItems != null

/** On a row `j` of "EvaluationJob". */
export const IS_NOT_PART = Prisma.sql`j."partItems" IS NULL`

/** As `hasAllRuns`: it has completed, with every run of every item of its dataset. */
export const HAS_ALL_RUNS = Prisma.sql`j.status = 'COMPLETED' AND j."stoppedAfter" IS NULL AND ${IS_NOT_PART}`

/** A part decides no state. Nor does a top-up, which is compared with its own build and so would pass however bad that is. */
export const decidesState = (job: Partial<PartColumns & Pick<EvaluationJob, 'topsUpId'>>) =>
  !isPart(job) && !job.topsUpId

export const DECIDES_STATE = Prisma.sql`${IS_NOT_PART} AND j."topsUpId" IS NULL`

export const DECIDING = { partItems: null, topsUpId: null } satisfies Prisma.EvaluationJobWhereInput

/** Null for a job of the whole dataset. */
export function findPart({ partItems: items = null, part = null }: Partial<PartColumns>) {
  const stored = items === null ? null : parseStoredPart({ part })
  return items !== null && stored ? { ...stored, items } : null
}

export type Part = NonNullable<ReturnType<typeof findPart>>

export const findLastSequence = (job: PartColumns & Pick<EvaluationJob, 'planned' | 'trials'>) =>
  findPart(job)?.lastSequence ?? job.planned / job.trials

/** A query of the sequences of its items. */
export const partSequencesSql = (jobId: string) =>
  Prisma.sql`SELECT unnest(sequences) AS sequence FROM "JobPart" WHERE "jobId" = ${jobId}::uuid`

/** In order. Null for a job of the whole dataset. */
export const loadPartSequences = async (db: Db, job: Pick<EvaluationJob, 'id' | 'partItems'>) =>
  isPart(job) ? (await db.jobPart.findUniqueOrThrow({ where: { jobId: job.id } })).sequences : null

/** Such as "4 of 20 items (category = safety)". */
export function describePart(part: Part) {
  const { where, onlyFailed, limit, items } = part
  const ways = [
    where && truncate(formatWhere(where), 300),
    onlyFailed && 'failed in an earlier job',
    limit === items && `the first ${formatCount(limit)}`,
  ].filter(Boolean)
  return formatPartSize(part) + (ways.length > 0 ? ` (${ways.join('; ')})` : '')
}

export const describeFailedSource = ({ onlyFailed }: Part) =>
  onlyFailed && `Its items failed or errored in an earlier job (evaluation:${onlyFailed.id}).`

/** For the end of a job's name. */
export function formatPartSuffix(job: Partial<PartColumns>) {
  const part = findPart(job)
  return part ? ` (a part: ${formatPartSize(part)})` : ''
}
