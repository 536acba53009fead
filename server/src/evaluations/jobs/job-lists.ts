// In SQL, because Prisma would join the pinned versions again for each word of a search.
import { text, validate } from '@broks-forge/sdk/schema/validation'
import { escapeLike, splitSearch } from '@broks-forge/sdk/text'
import * as z from 'zod'
import { Prisma, type Artifact, type JobStatus, type Version } from '../../../generated/prisma/client.ts'
import type { Context } from '../../platform/context.ts'
import { pageNewestFirst, pageByOffset, type PageArgs } from '../../platform/graphql/paging.ts'
import { FENCE } from '../../platform/database/planner.ts'
import { visibleArtifactsSql } from '../../versions/visible-sql.ts'
import { loadJob } from './jobs.ts'

const { sql, join, empty } = Prisma

const VERSION_COLUMNS = {
  AGENT: sql`j."agentVersionId"`,
  PROMPT: sql`j."promptVersionId"`,
  DATASET: sql`j."datasetVersionId"`,
  PROFILE: sql`j."profileVersionId"`,
}

export const inProjectSql = (id: string) => sql`j."projectId" = ${id}::uuid`

export const pinsVersionSql = ({ id, kind }: Version) => sql`${VERSION_COLUMNS[kind]} = ${id}::uuid`

export const pinsArtifactSql = ({ id, kind }: Artifact) =>
  kind === 'AGENT'
    ? sql`j."agentId" = ${id}::uuid`
    : sql`${VERSION_COLUMNS[kind]} IN (SELECT id FROM "Version" WHERE "artifactId" = ${id}::uuid)`

const searchSchema = z.object({ search: text(200).nullish() })

// With "on", a job's name finds it: "bot v2 on cases v1". The fence has the text made once, and not for each word.
const SEARCH_TEXT_JOINS = sql`
  JOIN "Version" av ON av.id = j."agentVersionId"
  JOIN "Version" dv ON dv.id = j."datasetVersionId" JOIN "Artifact" dataset ON dataset.id = dv."artifactId"
  LEFT JOIN "Version" pv ON pv.id = j."promptVersionId" LEFT JOIN "Artifact" prompt ON prompt.id = pv."artifactId",
  LATERAL (
    SELECT lower(concat_ws(' ', agent.name, av.content ->> 'label', 'on', dataset.name, prompt.name,
      j.pins #>> '{agent,model}')) ${FENCE}) searched(text)`

const parseVersionNumber = (word: string) => /^v(\d{1,9})$/i.exec(word)?.[1]

function matchesWordSql(word: string, index: number, words: string[]) {
  const ways = [sql`searched.text LIKE lower(${`%${escapeLike(word)}%`})`]
  const number = parseVersionNumber(word)
  const numbers = words.findIndex(parseVersionNumber) === index ? sql`av.number` : sql`dv.number, pv.number`
  if (number) ways.push(sql`${Number(number)} IN (${numbers})`)
  // A shorter piece of an id would match many jobs by chance.
  const piece = /^(?:evaluation:)?([0-9a-f-]{8,36})$/.exec(word.toLowerCase())?.[1]
  if (piece) ways.push(sql`strpos(j.id::text, ${piece}) > 0`)
  return sql`(${join(ways, ' OR ')})`
}

interface ListArgs extends PageArgs {
  status?: JobStatus | null | undefined
  search?: string | null | undefined
}

/** The jobs within `scope` that the caller may see, newest first. */
export function listJobs(ctx: Context, args: ListArgs, scope: Prisma.Sql) {
  const words = splitSearch(validate(searchSchema, args).search ?? '')
  const joins = sql`JOIN "Artifact" agent ON agent.id = j."agentId" ${words.length > 0 ? SEARCH_TEXT_JOINS : empty}`
  const status = args.status ? [sql`j.status = ${args.status}::"JobStatus"`] : []
  const where = join([scope, visibleArtifactsSql(ctx, 'agent'), ...status, ...words.map(matchesWordSql)], ' AND ')
  return pageNewestFirst(ctx, args, 'EvaluationJob', where, { alias: 'j', joins })
}

/** `visibleJobs` as a condition on a column that holds a job's id. `column` is written into the SQL as it is. */
export const isVisibleJobSql = (ctx: Context, column: string) => sql`EXISTS (
  SELECT FROM "EvaluationJob" j JOIN "Artifact" agent ON agent.id = j."agentId"
  WHERE j.id = ${Prisma.raw(column)} AND ${visibleArtifactsSql(ctx, 'agent')})`

export const pageJobIds = (ctx: Context, args: PageArgs, ids: string[]) =>
  pageByOffset(args, {
    load: (take, skip) => Promise.all(ids.slice(skip, skip + take).map((id) => loadJob(ctx, id))),
    count: () => ids.length,
  })
