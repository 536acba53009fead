import { Prisma, type EvaluationJob } from '../../../generated/prisma/client.ts'
import type { Db } from '../../platform/database/database.ts'
import type { NumberedJob } from '../runs/numbering.ts'
import type { Side } from './sides.ts'

const { sql, raw, join } = Prisma

const COLUMNS_BUT_TRIAL = raw(
  Object.keys(Prisma.RunScalarFieldEnum)
    .flatMap((name) => (name === 'trial' ? [] : `"${name}"`))
    .join(),
)

/** Adds the trials of jobs that pinned the same as the side's own. */
export function poolSide(side: Side, others: NumberedJob[]): Side {
  if (others.length === 0) return side
  const jobs = [...side.jobs, ...others]
  let trials = 0
  const parts = jobs.map((job) => {
    const offset = raw(String((trials += job.trials) - job.trials))
    return sql`SELECT ${COLUMNS_BUT_TRIAL}, trial + ${offset} AS trial FROM "Run" WHERE "jobId" = ${job.id}::uuid`
  })
  return { ...side, jobs, trials, runs: sql`SELECT * FROM (${join(parts, ' UNION ALL ')}) pooled WHERE true` }
}

/** The jobs that add to a job's baseline. */
export async function loadPooledJobs(db: Db, { pooledBaselineIds }: Pick<EvaluationJob, 'pooledBaselineIds'>) {
  if (pooledBaselineIds.length === 0) return []
  return db.evaluationJob.findMany({ where: { id: { in: pooledBaselineIds } }, orderBy: { id: 'desc' } })
}
