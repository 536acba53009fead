// Keeps the spans that belong to runs. A trace id names its job, so a span need not wait for its run to be written.
import { count, plural } from '@broks-forge/sdk/format'
import type { EvaluationJob, Prisma } from '../../generated/prisma/client.ts'
import { placeOf } from '../evaluations/pins.ts'
import type { Services } from '../platform/context.ts'
import { inTransaction, lock, type Db } from '../platform/database.ts'
import { splitChildUuid } from '../platform/ids.ts'
import { groupBy } from '../platform/loaders.ts'
import { inBulk } from '../platform/request-queues.ts'
import { TRACE_LIMITS } from './limits.ts'
import type { ReportedSpan } from './otlp-spans.ts'
import { secretsOf } from './secrets.ts'
import { hasTimes, isId, rowOf } from './span-row.ts'

const PROBLEMS = {
  badId: 'rejected: ids must be 16 and 8 bytes, not all zero, and hex in JSON',
  badTime: 'rejected: a span needs a start, and an end that is not before it',
  overLimit: `rejected: a run keeps at most ${count(TRACE_LIMITS.spansPerRun)}`,
  cut: 'kept with attributes or documents cut to size',
}

type Tally = Record<keyof typeof PROBLEMS, number>

/** In the order of `positions`. */
async function heldSpanIds(db: Db, job: EvaluationJob, positions: number[]) {
  const places = positions.map((position) => placeOf(position, job.trials))
  const rows = await db.$queryRaw<{ ids: string[] }[]>`
    SELECT ARRAY(SELECT "spanId" FROM "Span" WHERE "jobId" = ${job.id}::uuid AND sequence = p.sequence AND trial = p.trial) AS ids
    FROM unnest(${places.map(({ sequence }) => sequence)}::int[], ${places.map(({ trial }) => trial)}::int[])
      WITH ORDINALITY AS p(sequence, trial, position) ORDER BY position`
  return rows.map(({ ids }) => ids)
}

async function storeInJob(services: Services, job: EvaluationJob, runs: Map<number, ReportedSpan[]>, tally: Tally) {
  const secrets = await secretsOf(services, job)
  await inTransaction(services, async ({ db }) => {
    await lock(db, `spans ${job.id}`)
    if ((await db.evaluationJob.count({ where: { id: job.id, erasedAt: null, expiredAt: null } })) === 0) return
    const held = await heldSpanIds(db, job, [...runs.keys()])
    const rows = [...runs].flatMap(([position, spans], index) => {
      const ids = new Set(held[index])
      return spans.flatMap((span) => {
        if (ids.has(span.spanId)) return []
        const problem = hasTimes(span) ? ids.size >= TRACE_LIMITS.spansPerRun && 'overLimit' : 'badTime'
        if (problem) {
          tally[problem]++
          return []
        }
        ids.add(span.spanId)
        const { row, wasCut } = rowOf(span, secrets)
        if (wasCut) tally.cut++
        return Object.assign(row, placeOf(position, job.trials))
      })
    })
    await db.$executeRaw`
      INSERT INTO "Span" ("jobId", sequence, trial, "spanId", "parentSpanId", name, "startNanos", "endNanos", error,
        attributes, documents, "documentCount", "bestScore", size)
      SELECT ${job.id}::uuid, sequence, trial, "spanId", "parentSpanId", name, "startNanos", "endNanos", error,
        attributes, documents, "documentCount", "bestScore", size
      FROM jsonb_populate_recordset(NULL::"Span", ${JSON.stringify(rows)}::jsonb)`
  })
}

const runKeyOf = (traceId: string) => splitChildUuid(traceId.replace(/^(.{8})(.{4})(.{4})(.{4})/, '$1-$2-$3-$4-'))

async function storeGroup(
  services: Services,
  allowed: Prisma.EvaluationJobWhereInput,
  spans: ReportedSpan[],
  tally: Tally,
) {
  const named = spans.filter(({ traceId, spanId }) => isId(traceId, 32) && isId(spanId, 16))
  tally.badId += spans.length - named.length
  const traces = [...groupBy(named, ({ traceId }) => traceId)].flatMap(([traceId, own]) => {
    const key = runKeyOf(traceId)
    return key ? { jobId: key.parent, position: key.number - 1, spans: own } : []
  })
  const byJob = groupBy(traces, ({ jobId }) => jobId)
  // One parameter, however many traces there are.
  const known = await services.db.$queryRaw<{ id: string }[]>`
    SELECT id FROM "EvaluationJob" WHERE id = ANY (${[...byJob.keys()]}::uuid[])`
  const where = { AND: allowed, id: { in: known.map(({ id }) => id) } }
  for (const job of known.length > 0 ? await services.db.evaluationJob.findMany({ where }) : []) {
    const runs = (byJob.get(job.id) ?? []).filter(({ position }) => position < job.planned)
    const byRun = new Map(runs.map((run) => [run.position, run.spans]))
    await inBulk(services, job.projectId, () => storeInJob(services, job, byRun, tally))
  }
}

/**
 * Stores the spans that are of a run of one of the `allowed` jobs, and gives OTLP's reply. The rest are an
 * agent's ordinary traffic, or another tenant's, and the reply does not mention them.
 */
export async function storeSpans(
  services: Services,
  allowed: Prisma.EvaluationJobWhereInput,
  groups: Iterable<ReportedSpan[]> | AsyncIterable<ReportedSpan[]>,
) {
  const tally: Tally = { badId: 0, badTime: 0, overLimit: 0, cut: 0 }
  for await (const spans of groups) await storeGroup(services, allowed, spans, tally)
  const errorMessage = Object.entries(PROBLEMS)
    .map(([problem, words]) => [tally[problem as keyof Tally], words] as const)
    .flatMap(([number, words]) => (number > 0 ? `${plural(number, 'span')} ${words}.` : []))
    .join(' ')
  const rejectedSpans = String(tally.badId + tally.badTime + tally.overLimit)
  return errorMessage ? { partialSuccess: { rejectedSpans, errorMessage } } : {}
}
