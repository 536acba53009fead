// Conditions on a row `j` of "EvaluationJob" that the record's loaders share.
import { Prisma, type EvaluationJob } from '../../generated/prisma/client.ts'
import type { Context } from '../platform/context.ts'
import { visibleArtifactsSql } from '../versions/visible-sql.ts'

const { sql } = Prisma

/** A job that was resumed had ended, and what was derived from it must not vanish while it runs again. */
export const HAS_ENDED = sql`(j."completedAt" IS NOT NULL OR j.resumes > 0)`

export const hasEnded = ({ completedAt, resumes }: EvaluationJob) => completedAt !== null || resumes > 0

export const HAPPENED_AT = sql`coalesce(j."completedAt", j."createdAt")`

export const happenedAt = ({ completedAt, createdAt }: EvaluationJob) => completedAt ?? createdAt

export const pins = (
  versionId: Prisma.Sql,
) => sql`(j."agentVersionId" = ${versionId} OR j."promptVersionId" = ${versionId}
  OR j."datasetVersionId" = ${versionId} OR j."profileVersionId" = ${versionId})`

export const pinnedVersionIds = (job: EvaluationJob) =>
  [job.agentVersionId, job.promptVersionId, job.datasetVersionId, job.profileVersionId].filter((id) => id !== null)

/** A subquery for each row, which stays an index lookup however many agents there are. */
export const isVisible = (ctx: Context) =>
  sql`(SELECT ${visibleArtifactsSql(ctx, 'agent')} FROM "Artifact" agent WHERE agent.id = j."agentId")`
