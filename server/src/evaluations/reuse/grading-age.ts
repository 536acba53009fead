// Tells, as a job with copied answers ends, whether its grades are a new measurement or as old as its source's.
import type { EvaluationJob } from '../../../generated/prisma/client.ts'
import { scoreSource } from '../../metrics/scores.ts'
import type { Db } from '../../platform/database/database.ts'
import { fingerprint } from '../../platform/fingerprint.ts'
import { ANSWERED_AT } from '../jobs/answered-at.ts'
import { HAS_ALL_RUNS } from '../jobs/part.ts'
import { parsePins } from '../jobs/pins.ts'
import { countFinishedRuns } from '../summaries/rates.ts'
import { parseSummary, type Summary } from '../summaries/summary.ts'

/** The source may have been resumed since, and then only its start is known to be earlier. */
function findSourceGradedAt(source: EvaluationJob, job: EvaluationJob) {
  const stored = parseSummary(source)?.gradedAt
  if (stored) return new Date(stored)
  return source.completedAt && source.completedAt <= job.createdAt ? source.completedAt : source.createdAt
}

function fingerprintGrading(job: EvaluationJob) {
  const { profile, gradingRules } = parsePins(job)
  return fingerprint([job.datasetVersionId, profile, gradingRules ?? null])
}

const countPaidGrades = ({ metrics }: Summary) =>
  metrics.reduce((sum, metric) => sum + (scoreSource(metric) === 'RULE' ? 0 : metric.passed + metric.failed), 0)

/** It has no answer and no judge's or scorer's grade of its own, and the same items and metrics. */
function repeatsSource(job: EvaluationJob, summary: Summary, source: EvaluationJob) {
  if (!parsePins(job).keepsGrades || !summary.reused) return false
  const { answers, grades } = summary.reused
  if (job.derivation === 'REUSE' && answers < countFinishedRuns(summary)) return false
  return grades >= countPaidGrades(summary) && fingerprintGrading(job) === fingerprintGrading(source)
}

/** A re-score has since asked every judge and scorer again about the same answers. */
async function wasRegradedSince(db: Db, job: EvaluationJob, gradedAt: Date) {
  const found = await db.$executeRaw`
    SELECT FROM "EvaluationJob" j
    WHERE j."agentVersionId" = ${job.agentVersionId}::uuid AND j."completedAt" > ${gradedAt}::timestamptz
      AND j.derivation = 'RESCORE' AND j.pins -> 'keepsGrades' IS NULL AND ${HAS_ALL_RUNS}
      AND ${ANSWERED_AT} = (SELECT ${ANSWERED_AT} FROM "EvaluationJob" j WHERE id = ${job.id}::uuid)
    LIMIT 1`
  return found > 0
}

/** When the source was graded, if the job only repeats it or holds grades that were made again since. */
export async function findEarlierGradedAt(db: Db, job: EvaluationJob, summary: Summary) {
  if (!job.sourceId) return undefined
  const source = await db.evaluationJob.findUniqueOrThrow({ where: { id: job.sourceId } })
  const gradedAt = findSourceGradedAt(source, job)
  const heldGrades = job.derivation === 'RETRY_ERRORS' ? countPaidGrades(summary) : (summary.reused?.grades ?? 0)
  const isOld = repeatsSource(job, summary, source) || (heldGrades > 0 && (await wasRegradedSince(db, job, gradedAt)))
  return isOld ? gradedAt.toISOString() : undefined
}
