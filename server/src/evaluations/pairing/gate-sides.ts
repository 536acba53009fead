import type { EvaluationJob } from '../../../generated/prisma/client.ts'
import type { Db } from '../../platform/database/database.ts'
import { regradeOlderSides } from '../baselines/regraded-sides.ts'
import { loadPooledJobs, poolSide } from './pooled-side.ts'
import { keepTested, toImportedSide, toJobSide } from './sides.ts'

/** A job and the baseline of its gate. Null if it has none. */
export async function loadGateSides(db: Db, job: EvaluationJob) {
  const include = { datasetVersion: true }
  const imported =
    job.importedBaselineId && (await db.importedBaseline.findUnique({ where: { id: job.importedBaselineId } }))
  const earlier = job.baselineId && (await db.evaluationJob.findUnique({ where: { id: job.baselineId }, include }))
  const before = imported
    ? toImportedSide(imported)
    : earlier && poolSide(toJobSide(earlier, earlier.datasetVersion), await loadPooledJobs(db, job))
  if (!before) return null
  const dataset = await db.version.findUniqueOrThrow({ where: { id: job.datasetVersionId } })
  return regradeOlderSides(db, { before, after: keepTested(toJobSide(job, dataset), job) })
}
