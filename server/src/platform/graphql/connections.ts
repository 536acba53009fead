import type { ArgBuilder, InterfaceFieldBuilder, ObjectFieldBuilder, OutputRef } from '@pothos/core'
import type { Context } from '../context.ts'
import { builder, type SchemaTypes } from './builder.ts'
import { DEFAULT_PAGE_SIZE, MAX_PAGE_SIZE, pageInMemory, type Page } from './paging.ts'
import { readWithinCost } from './query-cost.ts'

const PageInfo = builder.objectRef<{ hasNextPage: boolean; endCursor: string | null }>('PageInfo').implement({
  description: 'Where a page ends.',
  fields: (t) => ({
    hasNextPage: t.exposeBoolean('hasNextPage'),
    endCursor: t.exposeString('endCursor', { nullable: true, description: 'Pass it as `after` for the next page.' }),
  }),
})

/** A sparse list mostly holds a few objects, and is made to be nested. */
export function defineConnection<Row>(type: OutputRef<Row>, { name = type.name, isSparse = false } = {}) {
  const ref = builder.objectRef<Page<Row>>(`${name}Connection`)
  builder.objectType(ref, {
    description: `A page of ${name} objects, in a stable order.`,
    extensions: { isSparse },
    fields: (t) => ({
      nodes: t.field({
        type: [type as OutputRef],
        extensions: { readsPage: true },
        resolve: (page, _args, _ctx, info) => readWithinCost(info, async () => (await page.rows()).nodes),
      }),
      pageInfo: t.field({ type: PageInfo, resolve: (page) => page.rows() }),
      totalCount: t.int({ description: 'Over all pages.', resolve: (page) => page.totalCount() }),
    }),
  })
  return ref
}

export const pageArgs = (arg: ArgBuilder<SchemaTypes>) => ({
  first: arg.int({ defaultValue: DEFAULT_PAGE_SIZE, description: `At most ${MAX_PAGE_SIZE}.` }),
  after: arg.string(),
})

/** A field that pages a list which is derived whole. */
export const pagedList = <Parent, Row>(
  t: ObjectFieldBuilder<SchemaTypes, Parent> | InterfaceFieldBuilder<SchemaTypes, Parent>,
  type: ReturnType<typeof defineConnection<Row>>,
  description: string,
  list: (parent: Parent, ctx: Context) => Row[] | Promise<Row[]>,
) =>
  (t as ObjectFieldBuilder<SchemaTypes, Parent>).field({
    type,
    description,
    args: pageArgs(t.arg),
    resolve: (parent, args, ctx) => pageInMemory(args, () => list(parent, ctx)),
  })
