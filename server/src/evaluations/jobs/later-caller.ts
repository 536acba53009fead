import { Prisma, type EvaluationJob } from '../../../generated/prisma/client.ts'
import { parsePins } from './pins.ts'

/**
 * A query of the `id` of the newest job that has called the same URL since this one was made. Code is known by its hash
 * and a model by its name, but a URL serves whichever build was started last.
 */
export function selectLaterCaller(job: EvaluationJob) {
  const { url, provider, codeHash } = parsePins(job).agent
  return Prisma.sql`
    SELECT id FROM "EvaluationJob" WHERE ${!provider && !codeHash} AND "agentId" = ${job.agentId}::uuid AND id > ${job.id}::uuid
      AND "topsUpId" IS NULL AND derivation IS DISTINCT FROM 'RESCORE' AND pins #>> '{agent,url}' = ${url} ORDER BY id DESC LIMIT 1`
}
