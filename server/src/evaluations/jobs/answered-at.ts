import { Prisma } from '../../../generated/prisma/client.ts'

/** When the answers of a job `j` were given. A re-score or a retry is as old as the job that it began from. */
export const ANSWERED_AT = Prisma.sql`CASE WHEN j."sourceId" IS NULL THEN j."completedAt" ELSE (
  WITH RECURSIVE line AS (
    SELECT "sourceId", "completedAt" FROM "EvaluationJob" WHERE id = j."sourceId"
    UNION ALL SELECT s."sourceId", s."completedAt" FROM line JOIN "EvaluationJob" s ON s.id = line."sourceId")
  SELECT min("completedAt") FROM line) END`
