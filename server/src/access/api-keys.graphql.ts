import { builder } from '../platform/builder.ts'
import { connectionOf, pageArgs } from '../platform/connections.ts'
import { Node, registerNode } from '../platform/nodes.ts'
import { newestFirst } from '../platform/paging.ts'
import { Actor, loadActor, RoleEnum } from './actors.graphql.ts'
import { createApiKey, findApiKey, revokeApiKey } from './api-keys.ts'
import { requireRole } from './authorize.ts'
import { Project, PROJECT_REFERENCE } from './projects.graphql.ts'

const ApiKey = builder.prismaObject('ApiKey', {
  description: 'A credential for one project.',
  interfaces: [Node],
  fields: (t) => ({
    id: t.id({ resolve: ({ id }) => `api-key:${id}` }),
    name: t.exposeString('name'),
    role: t.expose('role', { type: RoleEnum }),
    hint: t.exposeString('hint', { description: "The key's last characters." }),
    createdAt: t.expose('createdAt', { type: 'DateTime' }),
    createdBy: t.field({ type: Actor, resolve: (key, _args, ctx) => loadActor(ctx, key.createdBy) }),
    expiresAt: t.expose('expiresAt', { type: 'DateTime', nullable: true }),
    lastUsedAt: t.expose('lastUsedAt', { type: 'DateTime', nullable: true, description: 'To the minute.' }),
    revokedAt: t.expose('revokedAt', { type: 'DateTime', nullable: true }),
  }),
})
const ApiKeyConnection = connectionOf(ApiKey)
registerNode('api-key', 'ApiKey', findApiKey)

builder.prismaObjectField(Project, 'apiKeys', (t) =>
  t.field({
    type: ApiKeyConnection,
    description: 'Newest first. Needs ADMIN.',
    args: pageArgs(t.arg),
    resolve(project, args, ctx) {
      requireRole(ctx, project, 'ADMIN')
      return newestFirst(args, ctx.db.apiKey, { projectId: project.id })
    },
  }),
)

const NewApiKey = builder.objectRef<Awaited<ReturnType<typeof createApiKey>>>('NewApiKey').implement({
  description: 'A key that was just made.',
  fields: (t) => ({
    apiKey: t.expose('apiKey', { type: ApiKey }),
    secret: t.exposeString('secret', { description: 'Shown this once. Only its hash is stored.' }),
  }),
})

const CreateApiKeyInput = builder.inputType('CreateApiKeyInput', {
  description: 'A new API key.',
  fields: (t) => ({
    project: t.id({ required: true, description: PROJECT_REFERENCE }),
    name: t.string(),
    role: t.field({ type: RoleEnum, description: "MEMBER by default, and never above the caller's own." }),
    expiresAt: t.field({ type: 'DateTime' }),
  }),
})

builder.mutationFields((t) => ({
  createApiKey: t.field({
    type: NewApiKey,
    description: 'Needs ADMIN.',
    args: { input: t.arg({ type: CreateApiKeyInput, required: true }) },
    resolve: (_root, { input }, ctx) => createApiKey(ctx, input),
  }),
  revokeApiKey: t.field({
    type: ApiKey,
    description: 'Takes effect on the next request, open subscriptions included. Needs ADMIN.',
    args: { id: t.arg.id({ required: true }) },
    resolve: (_root, { id }, ctx) => revokeApiKey(ctx, id),
  }),
}))
