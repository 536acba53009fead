// Decides, before a job's first call, which answers it takes from an earlier job. It writes nothing.
import type { EvaluationJob } from '../../../generated/prisma/client.ts'
import { datasetContent } from '../../datasets/items/item.ts'
import { loadItemPages } from '../../datasets/items/stored-rows.ts'
import type { Context } from '../../platform/context.ts'
import type { Db } from '../../platform/database/database.ts'
import { parsePins, type Pins } from '../jobs/pins.ts'
import type { JobVersions } from '../start/resolve-pins.ts'
import { findObstacle, findSource, isUnversionedFunction, type ReuseRequest } from './find-source.ts'
import { loadCaller } from './lineage.ts'
import { hashItem, matchItems, type ItemHashes } from './match-items.ts'
import type { Obstacle } from './obstacles.ts'
import { areRequestsInPlace, createRequestKey, type Setup } from './request-keys.ts'
import { IS_REUSABLE } from './reusable-sql.ts'

export type ReusePlan =
  | { source: EvaluationJob | null; obstacle: Obstacle; sourceItems?: undefined }
  | {
      source: EvaluationJob
      obstacle?: undefined
      /** For each item in order, the sequence of the source's item whose answers it takes, or 0. */
      sourceItems: number[]
    }

export async function loadSetup(db: Db, job: EvaluationJob): Promise<Setup> {
  const load = (id: string) => db.version.findUniqueOrThrow({ where: { id } })
  const prompt = job.promptVersionId === null ? null : await load(job.promptVersionId)
  return { pins: parsePins(job), dataset: await load(job.datasetVersionId), prompt }
}

async function loadAnsweredItems(db: Db, jobId: string, trials: number) {
  const [{ sequences }] = await db.$queryRaw<[{ sequences: string }]>`
    SELECT coalesce(json_agg(sequence), '[]')::text AS sequences FROM "Run"
    WHERE "jobId" = ${jobId}::uuid AND trial <= ${trials} AND ${IS_REUSABLE}`
  return new Set(JSON.parse(sequences) as number[])
}

async function loadItemHashes(db: Db, setup: Setup, only?: Set<number>) {
  const toRequestKey = createRequestKey(setup)
  const hashes: ItemHashes[] = []
  for await (const page of loadItemPages(db, setup.dataset))
    for (const item of page) if (only?.has(item.sequence) ?? true) hashes.push(hashItem(item, toRequestKey(item)))
  return hashes
}

async function findSourceItems(
  db: Db,
  sourceId: string,
  before: Setup,
  after: Setup,
  { trials, sequences }: ReuseRequest,
) {
  const answered = await loadAnsweredItems(db, sourceId, trials)
  const part = sequences ? new Set(sequences) : undefined
  const sourceItems = Array.from({ length: datasetContent(after.dataset).itemCount }, () => 0)
  if (areRequestsInPlace(before, after)) {
    for (const sequence of answered) if (part?.has(sequence) ?? true) sourceItems[sequence - 1] = sequence
    return sourceItems
  }
  const wanted = await loadItemHashes(db, after, part)
  const matches = matchItems(await loadItemHashes(db, before, answered), wanted)
  for (const [index, { sequence }] of wanted.entries()) sourceItems[sequence - 1] = matches[index] ?? 0
  return sourceItems
}

export async function planReuse(
  ctx: Context,
  subjects: JobVersions,
  pins: Pins,
  request: ReuseRequest,
): Promise<ReusePlan> {
  const source = await findSource(ctx, subjects, pins, request)
  if (isUnversionedFunction(pins)) return { source, obstacle: 'UNVERSIONED_FUNCTION' }
  if (!source) return { source, obstacle: 'NO_JOB' }
  const caller = await loadCaller(ctx.db, source)
  const obstacle = await findObstacle(ctx, caller, subjects, pins)
  if (obstacle) return { source, obstacle }
  const sourceItems = await findSourceItems(
    ctx.db,
    source.id,
    await loadSetup(ctx.db, caller),
    { ...subjects, pins },
    request,
  )
  return sourceItems.some(Boolean) ? { source, sourceItems } : { source, obstacle: 'OTHER_REQUESTS' }
}

/** What a job that follows the plan stores. One that can reuse nothing has no source, and is as fresh as any other. */
export function toReuseColumns({ source, obstacle }: ReusePlan, pins: Pins) {
  const reuse = { jobId: source?.id, obstacle }
  if (!source || obstacle) return { pins: { ...pins, reuse } }
  return {
    sourceId: source.id,
    derivation: 'REUSE' as const,
    pins: { ...pins, reuse, hasReusedAnswers: true, keepsGrades: true } satisfies Pins,
  }
}

export async function storeReusePlan(db: Db, jobId: string, { sourceItems }: ReusePlan) {
  if (!sourceItems) return
  await db.$executeRaw`
    INSERT INTO "ReusePlan" ("jobId", "sourceItems") VALUES (${jobId}::uuid, ${`{${sourceItems}}`}::text::int[])`
}

export async function loadSourceItems(db: Db, jobId: string) {
  const [{ sequences }] = await db.$queryRaw<[{ sequences: string }]>`
    SELECT to_json("sourceItems")::text AS sequences FROM "ReusePlan" WHERE "jobId" = ${jobId}::uuid`
  return JSON.parse(sequences) as number[]
}
