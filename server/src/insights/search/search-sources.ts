// For each kind, a query for its visible rows as (id, title, at, rank), and one for the detail of the row `page`.
import { escapeLike } from '@broks-forge/sdk/text'
import { Prisma, type ArtifactKind } from '../../../generated/prisma/client.ts'
import type { Context } from '../../platform/context.ts'
import { visibleArtifactsSql } from '../../versions/visible-sql.ts'
import { IS_NOT_PART } from '../../evaluations/jobs/part.ts'

const regexLiteral = (text: string) => text.replace(/[\\^$.*+?()[\]{}|]/g, '\\$&')

/**
 * How well a row matches a text. PostgreSQL folds the case of both sides, so that they are folded alike.
 * An expression from 0, the best match, to 5, or null for no match. `rest` is whatever else describes the row, and is
 * computed only where the name is not enough.
 */
function searchRankSql(words: string[], name: Prisma.Sql, rest: Prisma.Sql) {
  if (words.length === 0) return Prisma.sql`0`
  const phrase = words.join(' ')
  const patterns = Prisma.join(words.map((word) => Prisma.sql`lower(${`%${escapeLike(word)}%`})`))
  return Prisma.sql`CASE
    WHEN lower(${name}) LIKE ALL (ARRAY[${patterns}]) THEN CASE strpos(lower(${name}), lower(${phrase}))
      WHEN 0 THEN 4
      WHEN 1 THEN CASE WHEN lower(${name}) = lower(${phrase}) THEN 0 ELSE 1 END
      ELSE CASE WHEN lower(${name}) ~ lower(${`[^[:alnum:]]${regexLiteral(phrase)}`}) THEN 2 ELSE 3 END END
    WHEN lower(concat_ws(' ', ${name}, ${rest})) LIKE ALL (ARRAY[${patterns}]) THEN 5 END`
}

/** The part of a job's UUID that the text could be. Shorter ones would match many jobs by chance. */
const parseJobIdFragment = (words: string[]) =>
  /^(?:evaluation:)?([0-9a-f-]{6,36})$/.exec(words.join(' ').toLowerCase())?.[1]

const { sql } = Prisma

interface Search {
  ctx: Context
  projectId: string
  words: string[]
}

const VERSION_TEXTS = sql`(
  SELECT string_agg(concat_ws(' ', content ->> 'label', notes), ' ') FROM "Version" WHERE "artifactId" = a.id)`

const artifacts =
  (kind: ArtifactKind) =>
  ({ ctx, projectId, words }: Search) =>
    sql`
    SELECT a.id, a.name,
      a."updatedAt", ${searchRankSql(words, sql`a.name`, sql`a.description, array_to_string(a.tags, ' '), ${VERSION_TEXTS}`)}
    FROM "Artifact" a
    WHERE a."projectId" = ${projectId}::uuid AND a.kind = ${kind}::"ArtifactKind" AND a."deletedAt" IS NULL
      AND ${visibleArtifactsSql(ctx, 'a')}`

const ARTIFACT_DETAIL = sql`
  SELECT concat_ws(' · ', CASE status WHEN 'ARCHIVED' THEN 'Archived' END,
    coalesce(nullif(description, ''), nullif(array_to_string(tags, ', '), '')))
  FROM "Artifact" WHERE id = page.id`

const LABEL_AND_MODEL = sql`version.content ->> 'label', j.pins #>> '{agent,model}'`

const JOB_DETAIL = sql`
  SELECT concat_ws(' · ', CASE j.status WHEN 'COMPLETED' THEN j.passed || ' of ' || j.planned || ' passed'
    WHEN 'FAILED' THEN 'Stopped' ELSE initcap(j.status::text) END, CASE WHEN NOT ${IS_NOT_PART} THEN 'Part' END, ${LABEL_AND_MODEL})
  FROM "EvaluationJob" j JOIN "Version" version ON version.id = j."agentVersionId" WHERE j.id = page.id`

function jobs({ ctx, projectId, words }: Search) {
  const title = sql`(agent.name || ' v' || version.number || ' on ' || dataset.name)`
  const piece = parseJobIdFragment(words)
  const rank = searchRankSql(words, title, LABEL_AND_MODEL)
  return sql`
    SELECT j.id, ${title}, coalesce(j."completedAt", j."createdAt"),
      ${piece ? sql`CASE WHEN strpos(j.id::text, ${piece}) > 0 THEN 0 ELSE ${rank} END` : rank}
    FROM "EvaluationJob" j
      JOIN "Artifact" agent ON agent.id = j."agentId"
      JOIN "Version" version ON version.id = j."agentVersionId"
      JOIN "Version" items ON items.id = j."datasetVersionId"
      JOIN "Artifact" dataset ON dataset.id = items."artifactId"
    WHERE j."projectId" = ${projectId}::uuid AND ${visibleArtifactsSql(ctx, 'agent')}`
}

const isVisibleJob = (ctx: Context, id: Prisma.Sql) => sql`(
  SELECT ${visibleArtifactsSql(ctx, 'agent')}
  FROM "EvaluationJob" j JOIN "Artifact" agent ON agent.id = j."agentId" WHERE j.id = ${id})`

const benchmarks = ({ projectId, words }: Search) => sql`
  SELECT id, name, "updatedAt", ${searchRankSql(words, sql`name`, sql`description`)}
  FROM "Benchmark" WHERE "projectId" = ${projectId}::uuid`

const checks = ({ ctx, projectId, words }: Search) => sql`
  SELECT c.id, c.name, c."updatedAt", ${searchRankSql(words, sql`c.name`, sql`NULL`)}
  FROM "RegressionCheck" c
  WHERE c."projectId" = ${projectId}::uuid
    AND ${isVisibleJob(ctx, sql`c."baselineId"`)} AND ${isVisibleJob(ctx, sql`c."candidateId"`)}`

const reports = ({ ctx, projectId, words }: Search) => sql`
  SELECT r.id, r.title, r."createdAt", ${searchRankSql(words, sql`r.title`, sql`r.format`)}
  FROM "Report" r
  WHERE r."projectId" = ${projectId}::uuid AND (r."jobId" IS NULL OR ${isVisibleJob(ctx, sql`r."jobId"`)})
    AND (r."baselineId" IS NULL OR ${isVisibleJob(ctx, sql`r."baselineId"`)})`

/** Jobs and reports pile up under the same few titles, so they come after everything that someone has named. */
export const SEARCH_SOURCES = {
  AGENT: { prefix: 'agent', tier: 0, rows: artifacts('AGENT'), detail: ARTIFACT_DETAIL },
  PROMPT: { prefix: 'prompt', tier: 0, rows: artifacts('PROMPT'), detail: ARTIFACT_DETAIL },
  DATASET: { prefix: 'dataset', tier: 0, rows: artifacts('DATASET'), detail: ARTIFACT_DETAIL },
  PROFILE: { prefix: 'profile', tier: 0, rows: artifacts('PROFILE'), detail: ARTIFACT_DETAIL },
  BENCHMARK: {
    prefix: 'benchmark',
    tier: 0,
    rows: benchmarks,
    detail: sql`SELECT description FROM "Benchmark" WHERE id = page.id`,
  },
  REGRESSION_CHECK: { prefix: 'regression-check', tier: 0, rows: checks, detail: sql`NULL` },
  EVALUATION: { prefix: 'evaluation', tier: 1, rows: jobs, detail: JOB_DETAIL },
  REPORT: {
    prefix: 'report',
    tier: 1,
    rows: reports,
    detail: sql`SELECT upper(format) FROM "Report" WHERE id = page.id`,
  },
}

export type SearchKind = keyof typeof SEARCH_SOURCES
