import { builder, describedEnum } from '../platform/graphql/builder.ts'
import type { Context } from '../platform/context.ts'
import { defineIdLoader } from '../platform/graphql/loaders.ts'
import { requirePrincipal } from './authorize.ts'

export const RoleEnum = describedEnum('Role', 'What someone may do. Each role may also do what those before it may.', {
  VIEWER: 'Read and export.',
  MEMBER: 'Create, version, promote, archive, run and cancel.',
  ADMIN: 'Delete; manage keys, members and projects; read the audit log.',
  OWNER: 'Delete or hand over the organization.',
})

export const Actor = builder.objectRef<{ id: string; name: string }>('Actor').implement({
  description: 'The person or API key that did something.',
  fields: (t) => ({ id: t.exposeID('id'), name: t.exposeString('name') }),
})

const select = { id: true, name: true }
const loadUserName = defineIdLoader((ctx, ids) => ctx.db.user.findMany({ where: { id: { in: ids } }, select }))
const loadApiKeyName = defineIdLoader((ctx, ids) => ctx.db.apiKey.findMany({ where: { id: { in: ids } }, select }))

export async function loadActor(ctx: Context, id: string) {
  const [kind, uuid = ''] = id.split(':')
  return { id, name: (await (kind === 'user' ? loadUserName : loadApiKeyName)(ctx, uuid)).name }
}

builder.queryField('viewer', (t) =>
  t.field({
    type: Actor,
    description: 'Who the request is from.',
    resolve: (_root, _args, ctx) => loadActor(ctx, requirePrincipal(ctx).actor),
  }),
)
