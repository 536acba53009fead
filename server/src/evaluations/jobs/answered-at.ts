import { Prisma } from '../../../generated/prisma/client.ts'
import { HAS_REUSED_ANSWERS } from '../reuse/reusable-sql.ts'

/**
 * When the answers of a job `j` were given. One that holds copies is as old as the job that it began from. That job may have
 * been resumed since, and then only its start is known to be earlier.
 */
export const ANSWERED_AT = Prisma.sql`CASE WHEN j."sourceId" IS NULL THEN j."completedAt" ELSE (
  WITH RECURSIVE line AS (
    SELECT "sourceId", "createdAt", "completedAt" FROM "EvaluationJob" WHERE id = j."sourceId"
    UNION ALL SELECT s."sourceId", s."createdAt", s."completedAt" FROM line JOIN "EvaluationJob" s ON s.id = line."sourceId")
  SELECT min(CASE WHEN "completedAt" <= j."completedAt" OR j."completedAt" IS NULL THEN coalesce("completedAt", "createdAt")
    ELSE "createdAt" END) FROM line) END`

/** When a job `j` ended, unless its grades are as old as its source's. */
export const GRADED_AT = Prisma.sql`CASE WHEN j."sourceId" IS NULL THEN j."completedAt"
  ELSE coalesce((j.summary ->> 'gradedAt')::timestamptz, j."completedAt") END`

/** When a job `j` was graded, unless it holds reused answers, which never count as fresh. */
export const MEASURED_AT = Prisma.sql`CASE WHEN ${HAS_REUSED_ANSWERS} THEN ${ANSWERED_AT} ELSE ${GRADED_AT} END`
