import type { Services } from '../../platform/context.ts'
import { TRACE_LIMITS } from '../../traces/limits.ts'

/** Only a job that stopped short can hold spans of a run that will not be written. The empty trace goes with its job. */
export async function deleteUnmatchedSpans({ db }: Services) {
  await db.$executeRaw`
    DELETE FROM "Span" s USING "Trace" t, "EvaluationJob" j
    WHERE (s."projectId", s."traceId") = (t."projectId", t.id) AND t."jobId" = j.id
      AND (j.status IN ('FAILED', 'CANCELLED') OR j."stoppedAfter" IS NOT NULL)
      AND s."createdAt" < ${new Date(Date.now() - TRACE_LIMITS.unmatchedMs)}
      AND NOT EXISTS (SELECT FROM "Run" r WHERE r."jobId" = t."jobId" AND r.sequence = t.sequence AND r.trial = t.trial)`
}
