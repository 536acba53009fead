// The long part of an erasure. Each batch commits with its step's position, so any process can go on after any other.
import { Prisma, type ErasureStep, type ErasureStepKind } from '../../generated/prisma/client.ts'
import { releaseAttachments } from '../datasets/attachments/attachments.ts'
import { findNextRange, inRange, type SequenceRange } from '../datasets/sequence-ranges.ts'
import { deleteImportedRuns, deleteRuns, jobRuns, scrubRuns } from '../evaluations/runs/erase-runs.ts'
import { lockJobTraces } from '../evaluations/spans/intake.ts'
import type { Services } from '../platform/context.ts'
import { inTransaction, takeAdvisoryLock, type Db } from '../platform/database/database.ts'
import { ERASED, EXPIRED, replaceTextSql } from '../platform/erased.ts'
import { inBulkQueue } from '../platform/concurrency/request-queues.ts'
import { loadErasedCheckLabels, scrubJobChecks } from './check-labels.ts'
import { deleteOrganizationRows, deleteProjectRows } from './purge.ts'
import { findLastSequence } from '../evaluations/jobs/part.ts'

const { sql } = Prisma

export const BATCH_ROWS = 1000

/** Does one batch, and gives the sequence that it reached. Null when the step is done. */
type Batch = (db: Db, step: ErasureStep) => Promise<number | null>

const createJobBatch =
  (change: (db: Db, jobId: string, range: SequenceRange, mark: string) => Promise<unknown>): Batch =>
  async (db, { subjectId, doneUpTo }) => {
    // Spans that were on their way in when the job was marked are written by now, and later ones are refused.
    await lockJobTraces(db, subjectId)
    const select = { planned: true, trials: true, part: true, partItems: true, erasedAt: true }
    const job = await db.evaluationJob.findUnique({ where: { id: subjectId }, select })
    const rows = [jobRuns(subjectId), sql`"Trace" WHERE "jobId" = ${subjectId}::uuid`]
    const range = job && (await findNextRange(db, rows, doneUpTo, Math.ceil(BATCH_ROWS / job.trials)))
    if (!range) return null
    await db.$executeRaw`DELETE FROM "Trace" WHERE "jobId" = ${subjectId}::uuid AND ${inRange(range)}`
    await change(db, subjectId, range, job.erasedAt ? ERASED : EXPIRED)
    return range.last < findLastSequence(job) ? range.last : null
  }

const scrubJobRuns = createJobBatch(async (db, jobId, range, mark) =>
  scrubRuns(db, jobId, range, mark, await loadErasedCheckLabels(db, jobId)),
)

/** The job keeps its checks' labels until the last of its runs has lost them, since they say which to replace. */
const scrubJobBatch: Batch = async (db, step) => {
  const reached = await scrubJobRuns(db, step)
  if (reached === null) await scrubJobChecks(db, step.subjectId)
  return reached
}

const createItemBatch =
  (statement: Prisma.Sql): Batch =>
  async (db, { subjectId, doneUpTo }) => {
    if (await releaseAttachments(db, subjectId)) return doneUpTo
    const where = sql`WHERE "versionId" = ${subjectId}::uuid`
    const range = await findNextRange(db, [sql`"DatasetItem" ${where}`], doneUpTo, BATCH_ROWS)
    if (range) await db.$executeRaw`${statement} ${where} AND ${inRange(range)}`
    return range?.last ?? null
  }

const BATCHES: Record<ErasureStepKind, Batch> = {
  SCRUB_RUNS: scrubJobBatch,
  SCRUB_ITEMS: createItemBatch(
    sql`UPDATE "DatasetItem" SET key = NULL, input = ${ERASED}, "inputIsJson" = false, expected = ${replaceTextSql('expected')},
      "expectedIsJson" = false, columns = NULL`,
  ),
  DELETE_RUNS: createJobBatch(deleteRuns),
  DELETE_ITEMS: createItemBatch(sql`DELETE FROM "DatasetItem"`),
  DELETE_IMPORTED_RUNS: (db, { subjectId, doneUpTo }) => deleteImportedRuns(db, subjectId, doneUpTo, BATCH_ROWS),
  DELETE_PROJECT: (db, { subjectId }) => deleteProjectRows(db, subjectId).then(() => null),
  DELETE_ORGANIZATION: (db, { subjectId }) => deleteOrganizationRows(db, subjectId).then(() => null),
}

/** One process at a time works on a target. It holds the lock until the transaction ends. */
export const lockSteps = (db: Db, targetId: string) => takeAdvisoryLock(db, `erasure ${targetId}`)

export const hasSteps = async (db: Db, targetId: string) =>
  (await db.erasureStep.findFirst({ where: { targetId } })) !== null

/** For a target that has no steps yet. They run in the order of the keys of `subjects`. */
export async function addSteps(db: Db, targetId: string, subjects: Partial<Record<ErasureStepKind, string[]>>) {
  const steps = Object.entries(subjects).flatMap(([kind, ids]) => ids.map((id) => ({ kind, id })))
  await db.$executeRaw`
    INSERT INTO "ErasureStep" ("targetId", number, kind, "subjectId")
    SELECT ${targetId}, number, kind::"ErasureStepKind", id
    FROM unnest(${steps.map(({ kind }) => kind)}::text[], ${steps.map(({ id }) => id)}::uuid[]) WITH ORDINALITY s(kind, id, number)`
}

/** Says whether there was anything left to do. */
export const runErasureBatch = (services: Services, targetId: string) =>
  inTransaction(services, async ({ db }) => {
    // PostgreSQL frees the lock of a process that freezes or is cut off.
    await db.$executeRaw`SET LOCAL idle_in_transaction_session_timeout = '30s'`
    await lockSteps(db, targetId)
    const step = await db.erasureStep.findFirst({ where: { targetId }, orderBy: { number: 'asc' } })
    if (!step) return false
    const doneUpTo = await BATCHES[step.kind](db, step)
    const where = { targetId, number: step.number }
    if (doneUpTo === null) await db.erasureStep.deleteMany({ where })
    else await db.erasureStep.updateMany({ where, data: { doneUpTo } })
    return true
  })

/** Says whether it got to the end before `signal` stopped it. */
export async function runErasureSteps(services: Services, targetId: string, signal: AbortSignal) {
  while (!signal.aborted)
    if (!(await inBulkQueue(services, targetId, () => runErasureBatch(services, targetId)))) return true
  return false
}

/** Runs the erasures that no request is waiting for: those of a killed process, and scheduled ones. */
export async function continueErasures(services: Services, signal: AbortSignal) {
  const { rows } = await services.pool.query<{ targetId: string }>('SELECT DISTINCT "targetId" FROM "ErasureStep"')
  for (const { targetId } of rows) {
    await runErasureSteps(services, targetId, signal).catch((err: unknown) =>
      services.log.warn({ err, targetId }, 'an erasure failed, and will be tried again'),
    )
  }
}
