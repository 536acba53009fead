import { builder } from './builder.ts'
import type { Context } from '../context.ts'

export const Node = builder.interfaceRef<object>('Node').implement({
  description: 'Anything that `node(id:)` opens. An id is its kind, a colon and a UUID, such as `agent:…`.',
  fields: (t) => ({ id: t.id() }),
})

type Open = (ctx: Context, id: string) => Promise<object | null>

const kinds = new Map<string, { typeName: string; open: Open }>()

/** Lets `node(id:)` resolve ids with this prefix. `open` does the access check, and gives null where it fails. */
export function registerNode(prefix: string, typeName: string, open: Open) {
  kinds.set(prefix, { typeName, open })
}

builder.queryField('node', (t) =>
  t.field({
    type: Node,
    nullable: true,
    description: "Opens any id. Null for a missing id and for another tenant's.",
    args: { id: t.arg.id({ required: true }) },
    async resolve(_root, { id }, ctx) {
      const kind = kinds.get(id.slice(0, id.indexOf(':')))
      const row = await kind?.open(ctx, id)
      return row && { ...row, __typename: kind?.typeName }
    },
  }),
)
