// Keeps the traces that belong to runs. A trace id names its job, so a span need not wait for its run to be written.
import type { EvaluationJob, Prisma } from '../../../generated/prisma/client.ts'
import type { Services } from '../../platform/context.ts'
import { inTransaction, takeAdvisoryLock, type Db } from '../../platform/database/database.ts'
import { splitChildUuid } from '../../platform/ids.ts'
import { groupBy } from '../../platform/graphql/loaders.ts'
import { inBulkQueue } from '../../platform/concurrency/request-queues.ts'
import type { SpanGroups } from '../../traces/decode-batch.ts'
import type { ReportedSpan } from '../../traces/otlp-spans.ts'
import { groupByTrace, storeTraces, toOtlpReply, type ReportedTrace, type SpanProblems } from '../../traces/store.ts'
import { parseRunNumber } from '../runs/numbering.ts'
import { loadSpanSecrets } from './secrets.ts'
import { findLastSequence } from '../jobs/part.ts'

/** Whoever adds to a job's traces, or erases them, holds this until the transaction ends. */
export const lockJobTraces = (db: Db, jobId: string) => takeAdvisoryLock(db, `spans ${jobId}`)

async function storeInJob(services: Services, job: EvaluationJob, traces: ReportedTrace[], problems: SpanProblems) {
  const secrets = await loadSpanSecrets(services, job)
  await inTransaction(services, async ({ db }) => {
    await lockJobTraces(db, job.id)
    if ((await db.evaluationJob.count({ where: { id: job.id, erasedAt: null, expiredAt: null } })) === 0) return
    await storeTraces(db, job.projectId, traces, secrets, problems)
  })
}

async function storeGroup(
  services: Services,
  allowed: Prisma.EvaluationJobWhereInput,
  spans: ReportedSpan[],
  problems: SpanProblems,
) {
  const candidates = groupByTrace(spans, problems).flatMap((trace) => {
    const key = splitChildUuid(trace.id)
    return key ? { ...trace, jobId: key.parent, number: key.number - 1 } : []
  })
  const byJob = groupBy(candidates, ({ jobId }) => jobId)
  // One parameter, however many traces there are.
  const known = await services.db.$queryRaw<{ id: string }[]>`
    SELECT id FROM "EvaluationJob" WHERE id = ANY (${[...byJob.keys()]}::uuid[])`
  const where = { AND: allowed, id: { in: known.map(({ id }) => id) } }
  for (const job of known.length > 0 ? await services.db.evaluationJob.findMany({ where }) : []) {
    const traces = (byJob.get(job.id) ?? [])
      .map((trace) => ({ ...trace, ...parseRunNumber(job, trace.number) }))
      .filter(({ sequence, trial }) => sequence <= findLastSequence(job) && trial <= job.trials)
    await inBulkQueue(services, job.projectId, () => storeInJob(services, job, traces, problems))
  }
}

/**
 * Stores the spans that are of a run of one of the `allowed` jobs, and gives OTLP's reply. The rest are an
 * agent's ordinary traffic, or another tenant's, and the reply does not mention them. A batch that breaks off part of
 * the way is sent again, and no span is stored twice.
 */
export async function storeRunSpans(services: Services, allowed: Prisma.EvaluationJobWhereInput, groups: SpanGroups) {
  const problems: SpanProblems = { badId: 0, badTime: 0, overLimit: 0, cut: 0 }
  for await (const spans of groups) await storeGroup(services, allowed, spans, problems)
  return toOtlpReply(problems)
}
