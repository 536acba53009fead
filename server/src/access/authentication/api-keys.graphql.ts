import { Prisma } from '../../../generated/prisma/client.ts'
import { builder } from '../../platform/graphql/builder.ts'
import { defineConnection, pageArgs } from '../../platform/graphql/connections.ts'
import { Node, registerNode } from '../../platform/graphql/nodes.ts'
import { pageNewestFirst } from '../../platform/graphql/paging.ts'
import { Actor, loadActor, RoleEnum } from '../actors.graphql.ts'
import { createApiKey, findApiKey, keysMadeBySql, revokeApiKey } from './api-keys.ts'
import { requireRole } from '../authorize.ts'
import { Member } from '../organizations/members.graphql.ts'
import { Project, PROJECT_REFERENCE } from '../organizations/projects.graphql.ts'
import { loadProject } from '../organizations/projects.ts'

const ApiKey = builder.prismaObject('ApiKey', {
  description: 'A credential for one project.',
  interfaces: [Node],
  fields: (t) => ({
    id: t.id({ resolve: ({ id }) => `api-key:${id}` }),
    name: t.exposeString('name'),
    project: t.field({ type: Project, resolve: ({ projectId }, _args, ctx) => loadProject(ctx, projectId) }),
    role: t.expose('role', { type: RoleEnum }),
    hint: t.exposeString('hint', { description: "The key's last characters." }),
    createdAt: t.expose('createdAt', { type: 'DateTime' }),
    createdBy: t.field({ type: Actor, resolve: (key, _args, ctx) => loadActor(ctx, key.createdBy) }),
    expiresAt: t.expose('expiresAt', { type: 'DateTime', nullable: true }),
    lastUsedAt: t.expose('lastUsedAt', { type: 'DateTime', nullable: true, description: 'To the minute.' }),
    revokedAt: t.expose('revokedAt', { type: 'DateTime', nullable: true }),
  }),
})
const ApiKeyConnection = defineConnection(ApiKey)
registerNode('api-key', 'ApiKey', findApiKey)

builder.prismaObjectField(Project, 'apiKeys', (t) =>
  t.field({
    type: ApiKeyConnection,
    description: 'Newest first. Needs ADMIN.',
    args: pageArgs(t.arg),
    resolve(project, args, ctx) {
      requireRole(ctx, project, 'ADMIN')
      return pageNewestFirst(ctx, args, 'ApiKey', Prisma.sql`"projectId" = ${project.id}::uuid`)
    },
  }),
)

builder.prismaObjectField(Member, 'apiKeys', (t) =>
  t.field({
    type: ApiKeyConnection,
    description: 'Those that the member made and that are not revoked, newest first. Needs ADMIN.',
    args: {
      above: t.arg({ type: RoleEnum, description: 'Only those that a change to this role would lower.' }),
      ...pageArgs(t.arg),
    },
    resolve(member, args, ctx) {
      requireRole(ctx, member, 'ADMIN')
      return pageNewestFirst(ctx, args, 'ApiKey', keysMadeBySql(member, args.above ?? null))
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
    idempotencyKey: t.string({
      description:
        'A random text of at least 16 characters. For a day, and until the API key is used, a repeat gives the same key and secret.',
    }),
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
