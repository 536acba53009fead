import type { ArgBuilder, OutputRef } from '@pothos/core'
import type { GraphQLResolveInfo } from 'graphql'
import { builder, type SchemaTypes } from './builder.ts'
import { ForgeError } from './errors.ts'
import { DEFAULT_PAGE_SIZE, MAX_PAGE_SIZE, type Page } from './paging.ts'
import { count } from './text.ts'

const PageInfo = builder.objectRef<{ hasNextPage: boolean; endCursor: string | null }>('PageInfo').implement({
  description: 'Where a page ends.',
  fields: (t) => ({
    hasNextPage: t.exposeBoolean('hasNextPage'),
    endCursor: t.exposeString('endCursor', { nullable: true, description: 'Pass it as `after` for the next page.' }),
  }),
})

/** What an operation may cost. An object costs 1, and a page 10 for its statement. */
export const MAX_COST = 1_000_000
export const PAGE_COST = 10

/** By an operation's variables, which are one object for each time that it runs. */
const accounts = new WeakMap<object, { spent: number; refusal?: ForgeError }>()

/** The estimate beforehand is too low for a sparse list that is full, so pages are also counted as they are read. */
function spend({ variableValues }: GraphQLResolveInfo, cost: number) {
  const account = accounts.get(variableValues) ?? { spent: 0 }
  accounts.set(variableValues, account)
  account.spent += cost
  if (account.spent > MAX_COST)
    throw (account.refusal ??= new ForgeError(
      'TOO_LARGE',
      `The query cost more than ${count(MAX_COST)}. Give its nested lists a smaller first, or split it up.`,
    ))
}

/** A sparse list mostly holds a few objects, and is made to be nested. */
export function connectionOf<Row>(type: OutputRef<Row>, { name = type.name, isSparse = false } = {}) {
  const ref = builder.objectRef<Page<Row>>(`${name}Connection`)
  builder.objectType(ref, {
    description: `A page of ${name} objects, in a stable order.`,
    extensions: { isSparse },
    fields: (t) => ({
      nodes: t.field({
        type: [type as OutputRef],
        async resolve(page, _args, _ctx, info) {
          spend(info, PAGE_COST)
          const { nodes } = await page.rows()
          spend(info, nodes.length)
          // Pages that were loaded together are all counted before any is written out, so a refusal wastes no work.
          await Promise.resolve()
          spend(info, 0)
          return nodes
        },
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
