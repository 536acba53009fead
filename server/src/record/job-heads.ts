// The columns that a job's state needs. A whole row costs several times as much to read, and one page may need hundreds.
import { Prisma, type EvaluationJob } from '../../generated/prisma/client.ts'
import { defineIdLoader } from '../platform/graphql/loaders.ts'
import type { AssessableJob } from './states/job-state.ts'

/** The columns of an `AssessableJob`, from a row `j`. Its summary lacks the paired counts of each metric. */
export const ASSESSABLE_COLUMNS = Prisma.sql`j.id, j.status, j."stopCause", j."stopReason", j."stoppedAfter", j.gate, j."erasedAt", j."expiredAt",
  j.passed, j.failed, j.errored, j.unscored, jsonb_set(j.summary, '{paired,metrics}', '[]', false) AS summary`

export type JobHead = AssessableJob & Pick<EvaluationJob, 'id' | 'modelOverride' | 'completedAt'>

export const loadJobHead = defineIdLoader(
  ({ db }, ids) => db.$queryRaw<JobHead[]>`
    SELECT j."modelOverride", j."completedAt", ${ASSESSABLE_COLUMNS} FROM "EvaluationJob" j WHERE j.id = ANY (${ids}::uuid[])`,
)
