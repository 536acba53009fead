import { Prisma } from '../../generated/prisma/client.ts'
import { builder } from '../platform/graphql/builder.ts'
import { defineConnection, pageArgs } from '../platform/graphql/connections.ts'
import { defineSharedLoader } from '../platform/graphql/loaders.ts'
import { Node, registerNode } from '../platform/graphql/nodes.ts'
import { pageNewestFirst } from '../platform/graphql/paging.ts'
import { Actor } from './actors.graphql.ts'
import { requireRole, requirePrincipal } from './authorize.ts'
import { Organization } from './organizations/organizations.graphql.ts'
import { findAuditEntry } from './node-lookups.ts'
import { Project, PROJECT_REFERENCE } from './organizations/projects.graphql.ts'
import { loadProject, requireProject } from './organizations/projects.ts'

const AuditEntry = builder.prismaObject('AuditEntry', {
  description: 'One change, and who made it.',
  interfaces: [Node],
  fields: (t) => ({
    id: t.id({ resolve: ({ id }) => `audit-entry:${id}` }),
    action: t.exposeString('action', { description: 'A kind and a verb, such as `agent-version.promoted`.' }),
    targetId: t.exposeID('targetId', { nullable: true }),
    targetName: t.exposeString('targetName', { description: 'As it was at the time.' }),
    detail: t.exposeString('detail', { nullable: true, description: 'A short phrase, or the reason that was given.' }),
    requestId: t.exposeString('requestId', { description: "Finds the request in the server's log." }),
    actor: t.field({
      type: Actor,
      description: 'With the name that they had at the time.',
      resolve: ({ createdBy: id, actorName: name }) => ({ id, name }),
    }),
    actorEmail: t.string({
      nullable: true,
      description:
        "The person's address at the time, or that of the key's maker. Null if the caller is an API key, and for the machine's owner before set-up.",
      resolve: ({ actorEmail }, _args, ctx) => (requirePrincipal(ctx).userId ? actorEmail : null),
    }),
    project: t.field({
      type: Project,
      nullable: true,
      resolve: ({ projectId }, _args, ctx) => (projectId ? loadProject(ctx, projectId) : null),
    }),
    createdAt: t.expose('createdAt', { type: 'DateTime' }),
  }),
})
const AuditEntryConnection = defineConnection(AuditEntry)
registerNode('audit-entry', 'AuditEntry', findAuditEntry)

const loadNamedProject = defineSharedLoader(String, (ctx, reference: string) =>
  requireProject(ctx, reference, 'VIEWER'),
)

builder.prismaObjectField(Organization, 'auditLog', (t) =>
  t.field({
    type: AuditEntryConnection,
    description: "Newest first. Needs ADMIN. An API key sees only its own project's entries.",
    args: { project: t.arg.id({ description: PROJECT_REFERENCE }), ...pageArgs(t.arg) },
    async resolve({ id: organizationId }, args, ctx) {
      requireRole(ctx, { organizationId }, 'ADMIN')
      const projectId =
        args.project == null ? requirePrincipal(ctx).projectId : (await loadNamedProject(ctx, args.project)).id
      const inProject = projectId ? Prisma.sql`AND "projectId" = ${projectId}::uuid` : Prisma.empty
      const where = Prisma.sql`"organizationId" = ${organizationId}::uuid ${inProject}`
      return pageNewestFirst(ctx, args, 'AuditEntry', where)
    },
  }),
)
