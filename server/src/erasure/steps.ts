// The long part of an erasure. Each batch commits with its step's position, so any process can go on after any other.
import { Prisma, type ErasureStep, type ErasureStepKind } from '../../generated/prisma/client.ts'
import { lockJobTraces } from '../evaluations/spans/intake.ts'
import type { Services } from '../platform/context.ts'
import { inTransaction, lock, type Db } from '../platform/database.ts'
import { ERASED, EXPIRED } from '../platform/erased.ts'
import { inBulk } from '../platform/request-queues.ts'
import { TRUNCATING_REASONS } from '../providers/finish-reason.ts'
import { deleteOrganizationRows, deleteProjectRows } from './purge.ts'
import { marked } from './scrub.ts'

const { sql, raw, join } = Prisma

export const BATCH_ROWS = 1000

/** Any other finish reason is the agent's own text. */
const USUAL_REASONS = ['stop', 'end_turn', 'tool_calls', 'content_filter', ...TRUNCATING_REASONS]

const PARENTS = { Run: 'jobId', Trace: 'jobId', DatasetItem: 'versionId', ImportedRun: 'baselineId' }
type Table = keyof typeof PARENTS

const rowsOf = (table: Table, parentId: string) => sql`${raw(`"${PARENTS[table]}"`)} = ${parentId}::uuid`

/** Does one batch, and gives the sequence that it reached. Null when the step is done. */
type Batch = (db: Db, step: ErasureStep) => Promise<number | null>

/** A range of sequences is read by the index, whatever PostgreSQL knows of the table. */
async function nextRange(db: Db, { subjectId, doneUpTo }: ErasureStep, tables: Table[], length: number) {
  const firsts = tables.map(
    (table) =>
      sql`(SELECT min(sequence) FROM ${raw(`"${table}"`)} WHERE ${rowsOf(table, subjectId)} AND sequence > ${doneUpTo})`,
  )
  const [{ first }] = await db.$queryRaw<[{ first: number | null }]>`SELECT least(${join(firsts)}) AS first`
  if (first === null) return null
  const last = first + length - 1
  return { last, of: (table: Table) => sql`${rowsOf(table, subjectId)} AND sequence BETWEEN ${first} AND ${last}` }
}

const scrubRuns = (db: Db, rows: Prisma.Sql, mark: string) => db.$executeRaw`
  UPDATE "Run" SET prompt = ${marked('prompt', mark)}, output = ${marked('output', mark)},
    reasoning = ${marked('reasoning', mark)}, error = ${marked('error', mark)}, "toolCalls" = NULL,
    "finishReason" = CASE WHEN "finishReason" = ANY (${USUAL_REASONS}::text[]) THEN "finishReason" ELSE ${marked('finishReason', mark)} END,
    transcript = NULL, scores = (
      SELECT coalesce(jsonb_object_agg(key, CASE WHEN value ->> 'detail' IS NULL THEN value
        ELSE value || jsonb_build_object('detail', ${mark}::text) END), '{}') FROM jsonb_each(scores))
  WHERE ${rows}`

const ofRuns =
  (change: (db: Db, rows: Prisma.Sql, mark: string) => Promise<unknown>): Batch =>
  async (db, step) => {
    // Spans that were on their way in when the job was marked are written by now, and later ones are refused.
    await lockJobTraces(db, step.subjectId)
    const select = { planned: true, trials: true, erasedAt: true }
    const job = await db.evaluationJob.findUnique({ where: { id: step.subjectId }, select })
    const range = job && (await nextRange(db, step, ['Run', 'Trace'], Math.ceil(BATCH_ROWS / job.trials)))
    if (!range) return null
    await db.$executeRaw`DELETE FROM "Trace" WHERE ${range.of('Trace')}`
    await change(db, range.of('Run'), job.erasedAt ? ERASED : EXPIRED)
    return range.last < job.planned / job.trials ? range.last : null
  }

const ofTable =
  (table: Table, statement: Prisma.Sql): Batch =>
  async (db, step) => {
    const range = await nextRange(db, step, [table], BATCH_ROWS)
    if (range) await db.$executeRaw`${statement} WHERE ${range.of(table)}`
    return range?.last ?? null
  }

const BATCHES: Record<ErasureStepKind, Batch> = {
  SCRUB_RUNS: ofRuns(scrubRuns),
  SCRUB_ITEMS: ofTable(
    'DatasetItem',
    sql`UPDATE "DatasetItem" SET key = NULL, input = ${ERASED}, "inputIsJson" = false, expected = ${marked('expected')},
      "expectedIsJson" = false, columns = NULL`,
  ),
  DELETE_RUNS: ofRuns((db, rows) => db.$executeRaw`DELETE FROM "Run" WHERE ${rows}`),
  DELETE_ITEMS: ofTable('DatasetItem', sql`DELETE FROM "DatasetItem"`),
  DELETE_IMPORTED_RUNS: ofTable('ImportedRun', sql`DELETE FROM "ImportedRun"`),
  DELETE_PROJECT: (db, { subjectId }) => deleteProjectRows(db, subjectId).then(() => null),
  DELETE_ORGANIZATION: (db, { subjectId }) => deleteOrganizationRows(db, subjectId).then(() => null),
}

/** One process at a time works on a target. Its turn lasts until the transaction ends. */
export const lockSteps = (db: Db, targetId: string) => lock(db, `erasure ${targetId}`)

export const hasSteps = async (db: Db, targetId: string) =>
  (await db.erasureStep.findFirst({ where: { targetId } })) !== null

/** For a target that has none. They are done in this order. */
export async function addSteps(db: Db, targetId: string, subjects: Partial<Record<ErasureStepKind, string[]>>) {
  const steps = Object.entries(subjects).flatMap(([kind, ids]) => ids.map((id) => ({ kind, id })))
  await db.$executeRaw`
    INSERT INTO "ErasureStep" ("targetId", number, kind, "subjectId")
    SELECT ${targetId}, number, kind::"ErasureStepKind", id
    FROM unnest(${steps.map(({ kind }) => kind)}::text[], ${steps.map(({ id }) => id)}::uuid[]) WITH ORDINALITY s(kind, id, number)`
}

/** Says whether there was anything left to do. */
export const runBatch = (services: Services, targetId: string) =>
  inTransaction(services, async ({ db }) => {
    // PostgreSQL takes the turn from a process that freezes or is cut off.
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
export async function runSteps(services: Services, targetId: string, signal: AbortSignal) {
  while (!signal.aborted) if (!(await inBulk(services, targetId, () => runBatch(services, targetId)))) return true
  return false
}

/** Takes up what no request is waiting for: a killed process's erasure, and those that were due. */
export async function continueErasures(services: Services, signal: AbortSignal) {
  const { rows } = await services.pool.query<{ targetId: string }>('SELECT DISTINCT "targetId" FROM "ErasureStep"')
  for (const { targetId } of rows) {
    await runSteps(services, targetId, signal).catch((err: unknown) =>
      services.log.warn({ err, targetId }, 'an erasure failed, and will be tried again'),
    )
  }
}
