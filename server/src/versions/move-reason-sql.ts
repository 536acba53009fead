import { Prisma } from '../../generated/prisma/client.ts'
import type { Context } from '../platform/context.ts'
import { visibleArtifactsSql } from './visible-sql.ts'

/**
 * The reason of a row `m` of "PointerMove". Promoting a job writes one reason to the logs of its agent and its prompt.
 * It is as visible as the agent, and where only one of the two moved, it is a reason for that one alone.
 */
export const visibleMoveReasonSql = (ctx: Context) => Prisma.sql`CASE WHEN m."jobId" IS NULL OR (
  SELECT ${visibleArtifactsSql(ctx, 'agent')} AND (m."fromVersionId" <> m."toVersionId" OR NOT EXISTS (
    SELECT FROM "PointerMove" WHERE ("artifactId" = agent.id OR "toVersionId" = named."promptVersionId")
      AND "jobId" = named.id AND "artifactId" <> m."artifactId" AND "fromVersionId" <> "toVersionId"))
  FROM "EvaluationJob" named JOIN "Artifact" agent ON agent.id = named."agentId" WHERE named.id = m."jobId") THEN m.reason END`
