import type { Services } from '../platform/context.ts'
import { TRACE_LIMITS } from './limits.ts'

/** Only a job that stopped short can hold spans of a run that will not be written. */
export async function expireSpans({ db }: Services) {
  await db.$executeRaw`
    DELETE FROM "Span" s USING "EvaluationJob" j
    WHERE s."jobId" = j.id AND (j.status IN ('FAILED', 'CANCELLED') OR j."stoppedAfter" IS NOT NULL)
      AND s."createdAt" < ${new Date(Date.now() - TRACE_LIMITS.unmatchedMs)}
      AND NOT EXISTS (SELECT FROM "Run" r WHERE r."jobId" = s."jobId" AND r.sequence = s.sequence AND r.trial = s.trial)`
}
