// The precedents that the registry lists. Pairs of jobs grow with the square of their number, so each job that is a
// precedent is listed once, as that of the next job of its agent, or else of its dataset, or else of its prompt.
import { Prisma } from '../../../generated/prisma/client.ts'
import type { Context } from '../../platform/context.ts'
import { visibleArtifactsSql } from '../../versions/visible-sql.ts'
import { HAPPENED_AT, HAS_ENDED } from '../job-sql.ts'
import { isTroubled, type AssessableJob } from '../states/job-state.ts'
import { ASSESSABLE_COLUMNS } from '../job-heads.ts'
import { MAY_BE_TROUBLED } from '../suspect-sql.ts'

const { sql, empty } = Prisma

/** A query for the earlier jobs, each with the `subjectId` of the job that it is a precedent of. */
export async function buildPrecedentsSql(ctx: Context, projectId: string | undefined) {
  const scope = sql`${HAS_ENDED} ${projectId ? sql`AND j."projectId" = ${projectId}::uuid` : empty}
    AND (j."agentId" IN (SELECT id FROM "Artifact" agent WHERE kind = 'AGENT' AND ${visibleArtifactsSql(ctx, 'agent')})) IS TRUE`
  // SQL cannot tell whether a job regressed. One in which a call errored needs no judging.
  const [{ suspects }] = await ctx.db.$queryRaw<[{ suspects: [id: string, judged: AssessableJob | null][] }]>`
    SELECT to_json(ARRAY(
      SELECT json_build_array(j.id, (SELECT to_json(judged) FROM (SELECT ${ASSESSABLE_COLUMNS} WHERE j.errored = 0) judged))
      FROM "EvaluationJob" j WHERE ${scope} AND ${MAY_BE_TROUBLED})) AS suspects`
  const troubled = suspects.flatMap(([id, judged]) => (judged === null || isTroubled(judged) ? id : []))
  const findNext = (artifact: Prisma.Sql) =>
    sql`CASE WHEN ${artifact} IS NOT NULL THEN lead(j.id) OVER (PARTITION BY ${artifact} ORDER BY ${HAPPENED_AT}, j.id) END`
  return sql`
    SELECT * FROM (
      SELECT j.id, j."agentId", j."agentVersionId", j."datasetVersionId", j."profileVersionId", j."completedAt", j."createdAt",
        coalesce(${findNext(sql`j."agentId"`)}, ${findNext(sql`d."artifactId"`)}, ${findNext(sql`p."artifactId"`)}) AS "subjectId"
      FROM "EvaluationJob" j JOIN "Version" d ON d.id = j."datasetVersionId" LEFT JOIN "Version" p ON p.id = j."promptVersionId"
      WHERE ${scope}) followed
    WHERE "subjectId" IS NOT NULL AND (id IN (SELECT unnest(${troubled}::uuid[]))) IS TRUE`
}
