// A dataset that was saved from failed runs starts at 0%, so its pass rate alone says nothing of an agent's health.
import type { EvaluationJob } from '../../../generated/prisma/client.ts'
import type { Db } from '../../platform/database/database.ts'
import { prepared } from '../../platform/database/prepared.ts'
import { hasPartialFloor, parseGateRules } from '../jobs/stored-gate.ts'
import { parseSummary } from './summary.ts'

/** The `details` of such a dataset. */
export const KNOWN_FAILURES = { knownFailures: true }

/** A floor or a baseline says what is expected of the set, which makes it a dataset like any other. */
export async function runsKnownFailures(db: Db, job: EvaluationJob) {
  const rules = parseGateRules(job)
  if (rules.minPassRate !== undefined || hasPartialFloor(rules) || job.baselineId || job.importedBaselineId)
    return false
  const found = await db.$executeRaw(prepared`
    SELECT FROM "Version" v JOIN "Artifact" a ON a.id = v."artifactId"
    WHERE v.id = ${job.datasetVersionId}::uuid AND a.details = ${JSON.stringify(KNOWN_FAILURES)}::jsonb`)
  return found > 0
}

export const isOfKnownFailures = (job: Pick<EvaluationJob, 'summary'>) => parseSummary(job)?.ofKnownFailures === true
