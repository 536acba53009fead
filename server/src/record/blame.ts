import { notFound } from '@broks-forge/sdk/errors'
import { listed } from '@broks-forge/sdk/format'
import { Prisma } from '../../generated/prisma/client.ts'
import type { Key } from '../datasets/item-heads.ts'
import { findItem } from '../datasets/items.ts'
import { dropOf, type Part } from '../evaluations/drops/drop.ts'
import { loadJob } from '../evaluations/jobs.ts'
import type { Context } from '../platform/context.ts'
import { batched, groupBy } from '../platform/loaders.ts'
import { FENCE } from '../platform/planner.ts'
import { findArtifact } from '../versions/artifacts.ts'
import { BLAME_STATUSES, deriveBlame, type Appearance } from './derive-blame.ts'
import { explainedChanges } from './explained-changes.ts'
import { HAPPENED_AT } from './job-sql.ts'
import { jobTitle } from './references.ts'

export interface ItemRun extends Appearance {
  sequence: number
  /** Of a trial that did not pass, if there is one. */
  trial: number
  errored: number
  unscored: number
  /** A hash of the item as that job had it. */
  content: string
  /** Of its agent's and its prompt's versions. */
  numbers: number[]
}

/** A wanted item in one version of its dataset. A job is named by its rank among all that were read, the oldest first. */
interface FoundItem extends Pick<ItemRun, 'sequence' | 'content'> {
  place: number
  trials: [rank: number, passed: number, failed: number, errored: number, unscored: number, trial: number][]
}

const KNOWN_BY = Prisma.sql`coalesce('id ' || key, 'input ' || input, 'columns ' || columns, '')`

/**
 * The item is looked for in each version of its dataset that the agent ran: by its `id`, else its input, and among
 * several of those, as the one most like it. A version is read once, however many items are wanted.
 */
const loadHistory = batched(async ({ db }, keys: readonly (Key & { agentId: string })[]) => {
  const wanted = keys.map(({ versionId, sequence, agentId }, place) => ({ versionId, sequence, agentId, place }))
  const [{ jobs, items }] = await db.$queryRaw<
    [{ jobs: [id: string, setup: string, build: number, wording: number][]; items: FoundItem[] | null }]
  >`
    WITH wanted AS MATERIALIZED (
      SELECT k.place, k."agentId", item.*, (SELECT "artifactId" FROM "Version" WHERE id = k."versionId") AS dataset
      FROM json_to_recordset(${JSON.stringify(wanted)}::json) AS k("versionId" uuid, sequence int, "agentId" uuid, place int),
        LATERAL (SELECT *, ${KNOWN_BY} AS known FROM "DatasetItem" WHERE "versionId" = k."versionId" AND sequence = k.sequence) item
    ), jobs AS MATERIALIZED (
      SELECT s.*, j.*, row_number() OVER (ORDER BY at, id) - 1 AS rank FROM (SELECT DISTINCT "agentId", dataset FROM wanted) s, LATERAL (
        SELECT j.id, j."datasetVersionId" AS version, ${HAPPENED_AT} AS at,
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
            coalesce(min(trial) FILTER (WHERE outcome <> 'PASSED'), min(trial))] AS counts
          FROM "Run" WHERE "jobId" = j.id AND sequence = found.sequence HAVING count(*) > 0) runs))) AS items
    FROM ran, LATERAL (
        SELECT place, sequence, md5(concat_ws(' ', md5(input), md5(expected), md5(columns))) AS content FROM (
          SELECT place, sequence, input, expected, columns FROM wanted WHERE "agentId" = ran."agentId" AND "versionId" = ran.version
          UNION ALL (
            SELECT DISTINCT ON (w.place) w.place, i.sequence, i.input, i.expected, i.columns
            FROM (
              SELECT *, ${KNOWN_BY} AS known FROM "DatasetItem"
              WHERE "versionId" = ran.version AND (${KNOWN_BY} IN (SELECT known FROM wanted)) IS TRUE
                AND EXISTS (SELECT FROM wanted WHERE dataset = ran.dataset AND "versionId" <> ran.version)
                AND (SELECT "erasedAt" IS NULL FROM "Artifact" WHERE id = ran.dataset)
            ) i JOIN wanted w ON w.known = i.known AND w."agentId" = ran."agentId" AND w.dataset = ran.dataset AND w."versionId" <> ran.version
            ORDER BY w.place, i.columns IS DISTINCT FROM w.columns, i.expected IS DISTINCT FROM w.expected, abs(i.sequence - w.sequence), i.sequence)
        ) one
      ) found`
  const byPlace = groupBy(items ?? [], ({ place }) => place)
  return keys.map((_, place) =>
    (byPlace.get(place) ?? [])
      .flatMap(({ sequence, content, trials }) =>
        trials.map(([rank, passed, failed, errored, unscored, trial]) => {
          const [jobId = '', setup = '', ...numbers] = jobs[rank] ?? []
          return {
            rank,
            jobId,
            numbers,
            sequence,
            content,
            setup: setup + content,
            passed,
            failed,
            errored,
            unscored,
            trial,
          }
        }),
      )
      .sort((a, b) => a.rank - b.rank),
  )
})

export async function blameOf(ctx: Context, agentId: string, item: Key, upTo?: string) {
  const history: ItemRun[] = await loadHistory(ctx, { ...item, agentId })
  const subject = history.find(({ jobId }) => jobId === upTo) ?? history.at(-1)
  // A later version that was only tried, or was rolled back, cannot have broken an earlier one.
  const line = history.filter(({ numbers }) => numbers.every((number, at) => number <= (subject?.numbers[at] ?? 0)))
  return { agentId, item, history, ...deriveBlame(line, upTo) }
}

export type Blame = Awaited<ReturnType<typeof blameOf>>

export async function openBlame(ctx: Context, itemId: string, agentId: string) {
  const [item, agent] = await Promise.all([findItem(ctx, itemId), findArtifact(ctx, agentId, 'AGENT')])
  if (!item || !agent) throw item ? notFound('agent', agentId) : notFound('item', itemId)
  return blameOf(ctx, agent.id, { versionId: item.versionId, sequence: item.sequence })
}

/** A dataset's other items, and the number of trials, cannot have broken this one. Nor can what a drop cleared. */
export async function blamedChanges(ctx: Context, { lastPassed, broke }: Blame) {
  if (!lastPassed || !broke) return []
  const [before, after] = await Promise.all([loadJob(ctx, lastPassed.jobId), loadJob(ctx, broke.jobId)])
  const drop = dropOf(after)
  const cleared = (pin: Part) => drop?.goodId === before.id && !drop.changed.includes(pin)
  return (await explainedChanges(ctx, before, after)).filter(({ pin }) =>
    pin === 'DATASET' ? lastPassed.content !== broke.content : pin !== 'TRIALS' && !cleared(pin),
  )
}

export async function blameHeadline(ctx: Context, blame: Blame) {
  const { status, broke } = blame
  if (!broke) return BLAME_STATUSES[status]
  const [title, changes] = await Promise.all([jobTitle(ctx, broke.jobId), blamedChanges(ctx, blame)])
  const what = changes.length > 0 ? `, where the ${listed(changes.map(({ pin }) => pin.toLowerCase()))} changed` : ''
  return `It broke in the job of ${title}${what}${status === 'FIXED' ? ', and passes again in the newest job' : ''}.`
}
