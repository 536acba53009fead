import { truncate } from '@broks-forge/sdk/format'
import { text, validate } from '@broks-forge/sdk/schema/validation'
import { splitSearch } from '@broks-forge/sdk/text'
import * as z from 'zod'
import { Prisma } from '../../../generated/prisma/client.ts'
import type { Context } from '../../platform/context.ts'
import { loadRows } from '../../platform/graphql/loaders.ts'
import { pageByOffset, type Page, type PageArgs } from '../../platform/graphql/paging.ts'
import { SEARCH_SOURCES, type SearchKind } from './search-sources.ts'

export const MAX_SEARCH_LENGTH = 200
const MAX_DETAIL_LENGTH = 120

const KINDS = Object.keys(SEARCH_SOURCES) as SearchKind[]

const ORDER = Prisma.sql`tier, rank, at DESC, id DESC`

const DETAIL = Prisma.sql`CASE kind ${Prisma.join(
  KINDS.map((kind) => Prisma.sql`WHEN ${kind} THEN (${SEARCH_SOURCES[kind].detail})`),
  ' ',
)} END`

const searchSchema = z.object({
  text: text(MAX_SEARCH_LENGTH),
  kinds: z.array(z.enum(KINDS)).min(1).nullish(),
})

export interface Hit {
  id: string
  kind: SearchKind
  title: string
  detail: string | null
  at: Date
}

type Row = Omit<Hit, 'at'> & { at: string }

const toHit = ({ id, kind, title, detail, at }: Row): Hit => ({
  id: `${SEARCH_SOURCES[kind].prefix}:${id}`,
  kind,
  title,
  detail: truncate(detail?.replace(/\s+/g, ' ').trim() ?? '', MAX_DETAIL_LENGTH) || null,
  at: new Date(at),
})

/** One statement gives both the page and the count. */
export function searchProject(ctx: Context, projectId: string, args: PageArgs): Page<Hit> {
  const wanted = validate(searchSchema, args)
  const words = splitSearch(wanted.text)
  const sources = KINDS.filter((kind) => wanted.kinds?.includes(kind) ?? true).map((kind) => {
    const { tier, rows } = SEARCH_SOURCES[kind]
    return Prisma.sql`
      SELECT ${kind}::text AS kind, ${tier}::int AS tier, *
      FROM (${rows({ ctx, projectId, words })}) source(id, title, at, rank) WHERE rank IS NOT NULL`
  })
  let totalCount = 0
  const page: Page<Hit> = pageByOffset<Hit>(args, {
    async load(take, skip) {
      const [found] = await loadRows<{ count: number; rows: Row[] }>(
        ctx,
        Prisma.sql`
        WITH hits AS (${Prisma.join(sources, ' UNION ALL ')}),
          page AS (SELECT * FROM hits ORDER BY ${ORDER} LIMIT ${take} OFFSET ${skip})
        SELECT (SELECT count(*)::int FROM hits) AS count, coalesce(json_agg(shown ORDER BY ${ORDER}), '[]') AS rows
        FROM (SELECT *, ${DETAIL} AS detail FROM page) shown`,
      )
      totalCount = found?.count ?? 0
      return found?.rows.map(toHit) ?? []
    },
    count: () => page.rows().then(() => totalCount),
  })
  return page
}
