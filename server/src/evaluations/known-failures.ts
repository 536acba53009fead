// A dataset that was saved from failed runs starts at 0%, so its pass rate alone says nothing of an agent's health.
import type { EvaluationJob } from '../../generated/prisma/client.ts'
import type { Db } from '../platform/database.ts'
import { rulesOf } from './stored-gate.ts'
import { storedSummary } from './summary.ts'

/** The `details` of such a dataset. */
export const KNOWN_FAILURES = { knownFailures: true }

/** A floor or a baseline says what is expected of the set, which makes it a dataset like any other. */
export async function triesKnownFailures(db: Db, job: EvaluationJob) {
  const { minPassRate, metricFloors } = rulesOf(job)
  if (minPassRate !== undefined || metricFloors || job.baselineId || job.importedBaselineId) return false
  const where = { id: job.datasetVersionId, artifact: { details: { equals: KNOWN_FAILURES } } }
  return (await db.version.count({ where })) > 0
}

export const isOfKnownFailures = (job: Pick<EvaluationJob, 'summary'>) => storedSummary(job)?.ofKnownFailures === true
