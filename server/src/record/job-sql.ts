// Conditions on a row `j` of "EvaluationJob" that the record's loaders share.
import { Prisma, type ArtifactKind, type EvaluationJob } from '../../generated/prisma/client.ts'
import type { Context } from '../platform/context.ts'
import { ARTIFACT_KINDS, kindNoun } from '../versions/kinds.ts'
import { visibleArtifactsSql } from '../versions/visible-sql.ts'
import { DECIDES_STATE, decidesState } from '../evaluations/jobs/part.ts'

const { sql, raw, join } = Prisma

/**
 * The record holds the jobs that have ended, apart from parts. One that was resumed had ended, and what was derived from
 * it must not vanish while it runs again.
 */
export const HAS_ENDED = sql`((j."completedAt" IS NOT NULL OR j.resumes > 0) AND ${DECIDES_STATE})`

export const hasEnded = (job: EvaluationJob) => (job.completedAt !== null || job.resumes > 0) && decidesState(job)

/** For a condition that most jobs meet. Until it has statistics, PostgreSQL would read its whole index for each lookup. */
export const withoutIndex = (condition: Prisma.Sql) => sql`((${condition}) IS TRUE)`

/** It may decide a state. */
export const IS_SETTLED = withoutIndex(sql`j.status IN ('COMPLETED', 'FAILED') AND ${DECIDES_STATE}`)

export const HAPPENED_AT = sql`coalesce(j."completedAt", j."createdAt")`

export const happenedAt = ({ completedAt, createdAt }: EvaluationJob) => completedAt ?? createdAt

/**
 * A query for the jobs that pinned the version `v`, which has an `id` and a `kind`. `rest` goes on from its WHERE. Each
 * kind has a branch of its own: given an OR of the columns, PostgreSQL reads every job as soon as one version is popular.
 */
export const pinningJobsSql = (rest = Prisma.empty, kinds: readonly ArtifactKind[] = ARTIFACT_KINDS) =>
  join(
    kinds.map(
      (kind) =>
        sql`(SELECT j.* FROM "EvaluationJob" j WHERE ${raw(`v.kind = '${kind}' AND j."${kindNoun(kind)}VersionId" = v.id`)} ${rest})`,
    ),
    ' UNION ALL ',
  )

/** The job `j` named a model other than that of its agent version `v`. */
export const OVERRIDES_MODEL = sql`(j."modelOverride" IS NOT NULL AND j."modelOverride" IS DISTINCT FROM
  coalesce(v.content ->> 'model', j.pins #>> ARRAY['providers', v.content ->> 'provider', 'model']))`

/** The agent version that the job `j` measured. One that tried a model measured only the version that promoting it made. */
export const MEASURED_VERSION = sql`CASE
  WHEN j."modelOverride" IS NULL OR NOT (SELECT ${OVERRIDES_MODEL} FROM "Version" v WHERE v.id = j."agentVersionId") THEN j."agentVersionId"
  ELSE (SELECT "toVersionId" FROM "PointerMove" WHERE "artifactId" = j."agentId" AND "jobId" = j.id AND "toVersionId" <> j."agentVersionId" LIMIT 1) END`

/** `pinningJobsSql` for an agent or a prompt, and the jobs whose promotion made `v` from the model that they tried. */
export const agentOrPromptJobsSql = (rest: Prisma.Sql) => sql`${pinningJobsSql(rest, ['AGENT', 'PROMPT'])} UNION ALL
  (SELECT j.* FROM "PointerMove" m JOIN "EvaluationJob" j ON j.id = m."jobId"
    WHERE v.kind = 'AGENT' AND m."toVersionId" = v.id AND j."agentVersionId" <> v.id ${rest})`

export const isActiveSql = (versionId: Prisma.Sql) =>
  sql`((SELECT id FROM "Artifact" WHERE "activeVersionId" = ${versionId}) IS NOT NULL)`

export const pinnedVersionIds = (job: EvaluationJob) =>
  [job.agentVersionId, job.promptVersionId, job.datasetVersionId, job.profileVersionId].filter((id) => id !== null)

/** A subquery for each row, which stays an index lookup however many agents there are. */
export const isJobVisibleSql = (ctx: Context) =>
  sql`(SELECT ${visibleArtifactsSql(ctx, 'agent')} FROM "Artifact" agent WHERE agent.id = j."agentId")`

/** `isJobVisibleSql`, for a statement that goes over most jobs of a project. The visible agents are found once. */
export const isJobVisibleInProjectSql = (ctx: Context, projectId: string) => sql`(j."agentId" IN (
  SELECT id FROM "Artifact" agent
  WHERE "projectId" = ${projectId}::uuid AND kind = 'AGENT' AND ${visibleArtifactsSql(ctx, 'agent')})) IS TRUE`
