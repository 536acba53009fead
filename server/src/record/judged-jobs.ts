// The columns that a job's state needs. A whole row costs several times as much to read, and one page may need hundreds.
import { Prisma, type EvaluationJob } from '../../generated/prisma/client.ts'
import { byId } from '../platform/loaders.ts'
import type { JudgedJob } from './job-state.ts'

/** The columns of an `AssessableJob`, from a row `j`. Its summary lacks the paired counts of each metric. */
export const JUDGED = Prisma.sql`j.id, j.status, j."stopCause", j."stopReason", j."stoppedAfter", j.gate, j."erasedAt", j."expiredAt",
  j.passed, j.failed, j.errored, j.unscored, jsonb_set(j.summary, '{paired,metrics}', '[]', false) AS summary`

export type JobHead = JudgedJob & Pick<EvaluationJob, 'id' | 'modelOverride' | 'completedAt'>

export const loadJobHead = byId(
  ({ db }, ids) => db.$queryRaw<JobHead[]>`
    SELECT j."modelOverride", j."completedAt", ${JUDGED} FROM "EvaluationJob" j WHERE j.id = ANY (${ids}::uuid[])`,
)
