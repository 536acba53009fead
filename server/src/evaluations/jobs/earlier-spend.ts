// Resuming a job gives it a new end, so what it has spent is first recorded against the moment at which it stopped.
import type { EvaluationJob } from '../../../generated/prisma/client.ts'
import type { Db } from '../../platform/database/database.ts'
import { countFinishedRuns } from '../summaries/rates.ts'
import { parseSummary } from '../summaries/summary.ts'

/** `job` must be stopped and locked. A derived job's summary holds its source's costs too, so those are left out. */
export async function recordSpendBeforeResume(db: Db, job: EvaluationJob) {
  // A job with nothing but errors starts over, and its summary then loses what they cost.
  const summary = job.errored < countFinishedRuns(job) ? parseSummary(job) : null
  const agent = job.derivation === null ? summary : job.derivation === 'REUSE' ? summary?.reused?.own : null
  const judges = job.derivation === 'RETRY_ERRORS' ? null : summary
  await db.$executeRaw`
    INSERT INTO "EarlierSpend" ("jobId", resumes, "stoppedAt", "spentUsd", "costUsd", "judgeCostUsd",
      "simulatorCostUsd", "runsWithCost")
    SELECT ${job.id}::uuid, ${job.resumes}::int, ${job.completedAt ?? job.updatedAt}::timestamptz,
      ${job.spentUsd.toFixed()}::numeric - coalesce(sum("spentUsd"), 0),
      ${agent?.costUsd ?? null}::numeric - coalesce(sum("costUsd"), 0),
      ${judges?.judgeCostUsd ?? null}::numeric - coalesce(sum("judgeCostUsd"), 0),
      ${agent?.simulatorCostUsd ?? null}::numeric - coalesce(sum("simulatorCostUsd"), 0),
      ${agent?.runsWithCost ?? null}::int - coalesce(sum("runsWithCost"), 0)
    FROM "EarlierSpend" WHERE "jobId" = ${job.id}::uuid`
}
