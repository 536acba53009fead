import type { ArgBuilder, OutputRef } from '@pothos/core'
import { builder, type SchemaTypes } from './builder.ts'
import { DEFAULT_PAGE_SIZE, MAX_PAGE_SIZE, type Page } from './paging.ts'

const PageInfo = builder.objectRef<{ hasNextPage: boolean; endCursor: string | null }>('PageInfo').implement({
  description: 'Where a page ends.',
  fields: (t) => ({
    hasNextPage: t.exposeBoolean('hasNextPage'),
    endCursor: t.exposeString('endCursor', { nullable: true, description: 'Pass it as `after` for the next page.' }),
  }),
})

export function connectionOf<Row>(type: OutputRef<Row>, name = type.name) {
  const ref = builder.objectRef<Page<Row>>(`${name}Connection`)
  builder.objectType(ref, {
    description: `A page of ${name} objects, in a stable order.`,
    fields: (t) => ({
      nodes: t.field({ type: [type as OutputRef], resolve: async (page) => (await page.rows()).nodes }),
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
