// Keyset paging. A cursor is the last row's sort key, so a page stays right while rows are added.
import { badInput } from '@broks-forge/sdk/errors'
import type PrismaTypes from '../../../generated/pothos.ts'
import { Prisma } from '../../../generated/prisma/client.ts'
import type { Context } from '../context.ts'
import { UUID } from '../ids.ts'
import { countRows, loadRows } from './loaders.ts'

export const DEFAULT_PAGE_SIZE = 50
export const MAX_PAGE_SIZE = 500

export interface PageArgs {
  first?: number | null | undefined
  after?: string | null | undefined
}

export interface Page<Row> {
  rows(): Promise<{ nodes: Row[]; hasNextPage: boolean; endCursor: string | null }>
  totalCount(): Promise<number> | number
  /** Of a list that is paged by offset. */
  place?: { offset: number; previousCursor: string | null }
}

interface Source<Row, Key> {
  /** Of the last row of a page, which has `read` rows and came after that key. */
  keyOf(row: Row, read: number, after: Key | undefined): Key
  /** Up to `take` rows that come after the key, in order. */
  load(take: number, after: Key | undefined): Promise<Row[]>
  count(): Promise<number> | number
}

const DECODERS = {
  uuid: (text: string) => (UUID.test(text) ? text : undefined),
  number: (text: string) => (/^\d{1,9}$/.test(text) ? Number(text) : undefined),
}

const toCursor = (key: unknown) => Buffer.from(String(key)).toString('base64url')
const readCursor = (cursor: string) => Buffer.from(cursor, 'base64url').toString()

function createPage<Row, Key>(
  args: PageArgs,
  decode: (text: string) => Key | undefined,
  source: Source<Row, Key>,
): Page<Row> {
  const first = args.first ?? DEFAULT_PAGE_SIZE
  if (first < 0 || first > MAX_PAGE_SIZE) {
    throw badInput(`first must be from 0 to ${MAX_PAGE_SIZE}. Read further pages with after.`, 'first')
  }
  const after = args.after == null ? undefined : decode(readCursor(args.after))
  if (args.after != null && after === undefined) throw badInput('after must be an endCursor of this list.', 'after')

  let loading: ReturnType<Page<Row>['rows']> | undefined
  async function load() {
    const rows = await source.load(first + 1, after)
    const nodes = rows.slice(0, first)
    const last = nodes.at(-1)
    const endCursor = last === undefined ? null : toCursor(source.keyOf(last, nodes.length, after))
    return { nodes, hasNextPage: rows.length > first, endCursor }
  }
  return { rows: () => (loading ??= load()), totalCount: source.count }
}

export const pageByNumber = <Row>(args: PageArgs, source: Source<Row, number>) =>
  createPage(args, DECODERS.number, source)

/** Pages the rows of a table by their UUIDs, which sort by time. `where` knows the table as `alias`, and sees `joins`. */
export function pageNewestFirst<Model extends Prisma.ModelName>(
  ctx: Context,
  args: PageArgs,
  model: Model,
  where: Prisma.Sql,
  { alias = `"${model}"`, joins = Prisma.empty }: { alias?: string; joins?: Prisma.Sql } = {},
) {
  const table = Prisma.raw(alias)
  const source = Prisma.sql`"${Prisma.raw(model)}" ${table} ${joins} WHERE (${where})`
  return createPage<PrismaTypes[Model]['Shape'] & { id: string }, string>(args, DECODERS.uuid, {
    keyOf: (row) => row.id,
    load(take, after) {
      const older = after ? Prisma.sql`AND ${table}.id < ${after}::uuid` : Prisma.empty
      const page = Prisma.sql`SELECT ${table}.* FROM ${source} ${older} ORDER BY ${table}.id DESC LIMIT ${take}`
      return loadRows(ctx, page)
    },
    count: () => countRows(ctx, source),
  })
}

export function mapPage<Row, Mapped>(page: Page<Row>, map: (row: Row) => Mapped): Page<Mapped> {
  return { ...page, rows: () => page.rows().then((rows) => ({ ...rows, nodes: rows.nodes.map(map) })) }
}

/** For an order that has no single key. The cursor is a place in the list. */
export function pageByOffset<Row>(
  args: PageArgs,
  source: { load(take: number, skip: number): Promise<Row[]>; count(): Promise<number> | number },
): Page<Row> {
  const page = createPage<Row, number>(args, DECODERS.number, {
    keyOf: (_row, read, skip = 0) => skip + read,
    load: (take, skip = 0) => source.load(take, skip),
    count: source.count,
  })
  const offset = Number(readCursor(args.after ?? ''))
  const earlier = offset - (args.first ?? DEFAULT_PAGE_SIZE)
  return { ...page, place: { offset, previousCursor: earlier > 0 ? toCursor(earlier) : null } }
}

/** Pages a list that is derived whole. */
export function pageInMemory<Row>(args: PageArgs, loadAll: () => Row[] | Promise<Row[]>) {
  let loading: Promise<Row[]> | undefined
  const all = () => (loading ??= Promise.resolve(loadAll()))
  return pageByOffset(args, {
    load: async (take, skip) => (await all()).slice(skip, skip + take),
    count: async () => (await all()).length,
  })
}
