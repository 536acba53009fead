// One item's results in every job of an agent.
import { Prisma } from '../../../generated/prisma/client.ts'
import type { ItemKey } from '../../datasets/items/item-heads.ts'
import { defineLoader, groupBy } from '../../platform/graphql/loaders.ts'
import { FENCE } from '../../platform/database/planner.ts'
import type { OutcomeCounts } from '../summaries/rates.ts'

/** The item's trials in one job. */
export interface ItemRun extends OutcomeCounts {
  jobId: string
  sequence: number
  /** Of a trial that did not pass, if there is one. */
  trial: number
  /** A hash of the item as that job had it. */
  content: string
  /** Equal for two jobs that pinned the same, as far as this item goes. */
  setup: string
  /** Of its agent's and its prompt's versions. */
  numbers: number[]
}

/** A wanted item in one version of its dataset. A job is named by its rank among all that were read, the oldest first. */
interface FoundItem extends Pick<ItemRun, 'sequence' | 'content'> {
  place: number
  trials: [
    rank: number,
    passed: number,
    failed: number,
    errored: number,
    unscored: number,
    trial: number,
    own: number,
  ][]
}

const MATCH_KEY = Prisma.sql`coalesce('id ' || key, 'input ' || input, 'columns ' || columns, '')`

/**
 * Oldest first. The item is looked for in each version of its dataset that the agent ran: by its `id`, else its
 * input, and among several of those, as the one most like it. A version is read once, however many are wanted.
 */
export const loadItemHistory = defineLoader(async ({ db }, keys: readonly (ItemKey & { agentId: string })[]) => {
  const wanted = keys.map(({ versionId, sequence, agentId }, place) => ({ versionId, sequence, agentId, place }))
  const [{ jobs, items }] = await db.$queryRaw<
    [{ jobs: [id: string, setup: string, build: number, wording: number][]; items: FoundItem[] | null }]
  >`
    WITH wanted AS MATERIALIZED (
      SELECT k.place, k."agentId", item.*, (SELECT "artifactId" FROM "Version" WHERE id = k."versionId") AS dataset
      FROM json_to_recordset(${JSON.stringify(wanted)}::json) AS k("versionId" uuid, sequence int, "agentId" uuid, place int),
        LATERAL (SELECT *, ${MATCH_KEY} AS known FROM "DatasetItem" WHERE "versionId" = k."versionId" AND sequence = k.sequence) item
    ), jobs AS MATERIALIZED (
      SELECT s.*, j.*, row_number() OVER (ORDER BY at, id) - 1 AS rank FROM (SELECT DISTINCT "agentId", dataset FROM wanted) s, LATERAL (
        SELECT j.id, j."datasetVersionId" AS version, coalesce(j."completedAt", j."createdAt") AS at,
          md5(concat_ws(' ', j."agentVersionId", j."promptVersionId", j.pins #>> '{agent,model}', j.pins -> 'profile', j.pins -> 'gradingRules')) AS setup,
          (SELECT number FROM "Version" WHERE id = j."agentVersionId") AS build,
          coalesce((SELECT number FROM "Version" WHERE id = j."promptVersionId"), 0) AS wording
        FROM "EvaluationJob" j
        WHERE j."agentId" = s."agentId" AND (SELECT "artifactId" FROM "Version" WHERE id = j."datasetVersionId") = s.dataset ${FENCE}) j
    ), ran AS (
      SELECT "agentId", dataset, version, array_agg(id) AS jobs, array_agg(rank) AS ranks FROM jobs GROUP BY 1, 2, 3
    )
    SELECT (SELECT json_agg(json_build_array(id, setup, build, wording) ORDER BY rank) FROM jobs) AS jobs,
      json_agg(json_build_object('place', found.place, 'sequence', found.sequence, 'content', found.content, 'trials', ARRAY(
        SELECT counts FROM unnest(ran.jobs, ran.ranks) AS j(id, rank), LATERAL (
          SELECT ARRAY[j.rank, count(*) FILTER (WHERE outcome = 'PASSED'), count(*) FILTER (WHERE outcome = 'FAILED'),
            count(*) FILTER (WHERE outcome = 'ERRORED'), count(*) FILTER (WHERE outcome = 'UNSCORED'),
            coalesce(min(trial) FILTER (WHERE outcome <> 'PASSED'), min(trial)), count(*) - count("reusedFrom")] AS counts
          FROM "Run" WHERE "jobId" = j.id AND sequence = found.sequence HAVING count(*) > 0) runs))) AS items
    FROM ran, LATERAL (
        SELECT place, sequence, md5(concat_ws(' ', md5(input), md5(expected), md5(columns))) AS content FROM (
          SELECT place, sequence, input, expected, columns FROM wanted WHERE "agentId" = ran."agentId" AND "versionId" = ran.version
          UNION ALL (
            SELECT DISTINCT ON (w.place) w.place, i.sequence, i.input, i.expected, i.columns
            FROM (
              SELECT *, ${MATCH_KEY} AS known FROM "DatasetItem"
              WHERE "versionId" = ran.version AND (${MATCH_KEY} IN (SELECT known FROM wanted)) IS TRUE
                AND EXISTS (SELECT FROM wanted WHERE dataset = ran.dataset AND "versionId" <> ran.version)
                AND (SELECT "erasedAt" IS NULL FROM "Artifact" WHERE id = ran.dataset)
            ) i JOIN wanted w ON w.known = i.known AND w."agentId" = ran."agentId" AND w.dataset = ran.dataset AND w."versionId" <> ran.version
            ORDER BY w.place, i.columns IS DISTINCT FROM w.columns, i.expected IS DISTINCT FROM w.expected, abs(i.sequence - w.sequence), i.sequence)
        ) one
      ) found`
  const byPlace = groupBy(items ?? [], ({ place }) => place)
  return keys.map((_, place): ItemRun[] =>
    (byPlace.get(place) ?? [])
      .flatMap(({ sequence, content, trials }) =>
        trials.map(([rank, passed, failed, errored, unscored, trial, own]) => {
          const [jobId = '', setup = '', ...numbers] = jobs[rank] ?? []
          const counts = { passed, failed, errored, unscored }
          return {
            rank,
            jobId,
            numbers,
            sequence,
            content,
            setup: setup + content,
            trial,
            isReused: own === 0,
            ...counts,
          }
        }),
      )
      .sort((a, b) => a.rank - b.rank)
      // Reused answers are no further result, unless they were graded in a way that the item had not been.
      .filter((run, at, all) => !run.isReused || all.findIndex(({ setup }) => setup === run.setup) === at),
  )
})
