// The jobs of a matrix share one `concurrency` and one `maxCostUsd`, by taking turns.
import { Prisma, type EvaluationJob } from '../../../generated/prisma/client.ts'
import type { Db } from '../../platform/database/database.ts'

/**
 * Whether the job `j` has to wait. Jobs start in their order, and run side by side only as far as `concurrency` covers
 * all their runs. With a budget one runs at a time, so its lane knows all that is being spent.
 */
export const WAITS_FOR_TURN = `(j.status = 'PENDING' AND j."matrixId" IS NOT NULL AND (
  SELECT count(*) >= CASE WHEN j."maxCostUsd" IS NULL THEN greatest(1, j.concurrency / j.planned) ELSE 1 END
  FROM "EvaluationJob" other
  WHERE other."matrixId" = j."matrixId" AND (other.status = 'RUNNING' OR other.status = 'PENDING' AND other.id < j.id)))`

type MatrixJob = Pick<EvaluationJob, 'id' | 'matrixId'>

/** The jobs of its matrix that may start now. */
export async function loadDueJobs(db: Db, { matrixId }: MatrixJob) {
  if (!matrixId) return []
  return db.$queryRaw<Pick<EvaluationJob, 'id' | 'status'>[]>`
    SELECT id, status FROM "EvaluationJob" j
    WHERE "matrixId" = ${matrixId}::uuid AND status = 'PENDING' AND NOT ${Prisma.raw(WAITS_FOR_TURN)}`
}

/** The jobs of its matrix that it may have to wait for. */
export async function loadJobsAhead(db: Db, { id, matrixId }: MatrixJob) {
  if (!matrixId) return []
  return db.evaluationJob.findMany({
    where: {
      matrixId,
      OR: [
        { status: 'RUNNING', id: { not: id } },
        { status: 'PENDING', id: { lt: id } },
      ],
    },
    select: { id: true, status: true },
  })
}

/** What the other jobs of its matrix have taken from its budget. */
export async function loadSpentByOthers(db: Db, { id, matrixId }: MatrixJob) {
  if (!matrixId) return 0
  const { _sum } = await db.evaluationJob.aggregate({ where: { matrixId, id: { not: id } }, _sum: { spentUsd: true } })
  return _sum.spentUsd?.toNumber() ?? 0
}

export const nameBudgetOwner = ({ matrixId }: Pick<EvaluationJob, 'matrixId'>) => (matrixId ? 'The matrix' : 'The job')
