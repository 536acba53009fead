import { Prisma } from '../../../generated/prisma/client.ts'
import { sumBytesSql } from '../../platform/database/stored-bytes.ts'

const { sql } = Prisma

const ANSWER = ['output', 'toolCalls', 'transcript', 'error', 'scores']

/** The space that a project's runs take, with those of its baseline files. */
export function runBytesSql(projectId: Prisma.Sql) {
  const ofJobs = sql`"jobId" = ANY (ARRAY(SELECT id FROM "EvaluationJob" WHERE "projectId" = ${projectId}))`
  const ofBaselines = sql`"baselineId" = ANY (ARRAY(SELECT id FROM "ImportedBaseline" WHERE "projectId" = ${projectId}))`
  return sql`${sumBytesSql('Run', 150, ['prompt', 'reasoning', 'failedAttempts', ...ANSWER], ofJobs)}
    + ${sumBytesSql('ImportedRun', 180, ['input', 'expected', 'columns', ...ANSWER], ofBaselines)}`
}
