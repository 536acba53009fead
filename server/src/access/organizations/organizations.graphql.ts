import { badInput } from '@broks-forge/sdk/errors'
import { builder } from '../../platform/graphql/builder.ts'
import { defineConnection, pageArgs } from '../../platform/graphql/connections.ts'
import { Node, registerNode } from '../../platform/graphql/nodes.ts'
import { RoleEnum } from '../actors.graphql.ts'
import { requirePrincipal } from '../authorize.ts'
import * as organizations from './organizations.ts'

export const Organization = builder.prismaObject('Organization', {
  description: 'A tenant. It holds projects, and people have a role in it.',
  interfaces: [Node],
  fields: (t) => ({
    id: t.id({ resolve: ({ id }) => `org:${id}` }),
    name: t.exposeString('name'),
    slug: t.exposeString('slug'),
    revision: t.exposeInt('revision', { description: 'Send it with an edit. A stale one is a CONFLICT.' }),
    createdAt: t.expose('createdAt', { type: 'DateTime' }),
    viewerRole: t.field({
      type: RoleEnum,
      resolve: ({ id }, _args, ctx) => requirePrincipal(ctx).roles.get(id) ?? 'VIEWER',
    }),
  }),
})
const OrganizationConnection = defineConnection(Organization)
registerNode('org', 'Organization', organizations.findOrganization)

builder.queryFields((t) => ({
  organization: t.field({
    type: Organization,
    nullable: true,
    description: 'By id or by slug.',
    args: { id: t.arg.id(), slug: t.arg.string() },
    resolve(_root, { id, slug }, ctx) {
      if (id != null) return organizations.findOrganization(ctx, id)
      if (slug != null) return organizations.findOrganizationBySlug(ctx, slug)
      throw badInput('Give an id or a slug.')
    },
  }),
  organizations: t.field({
    type: OrganizationConnection,
    description: 'The organizations that the caller belongs to, newest first.',
    args: pageArgs(t.arg),
    resolve: (_root, args, ctx) => organizations.listOrganizations(ctx, args),
  }),
}))

builder.mutationFields((t) => {
  const id = t.arg.id({ required: true })
  return {
    createOrganization: t.field({
      type: Organization,
      description: 'The caller becomes its OWNER.',
      args: { name: t.arg.string({ required: true }) },
      resolve: (_root, args, ctx) => organizations.createOrganization(ctx, args),
    }),
    renameOrganization: t.field({
      type: Organization,
      description: 'The slug stays. Needs ADMIN.',
      args: { id, name: t.arg.string({ required: true }), revision: t.arg.int({ required: true }) },
      resolve: (_root, args, ctx) => organizations.renameOrganization(ctx, args.id, args),
    }),
    deleteOrganization: t.field({
      type: Organization,
      description: 'Deletes it with its projects. Needs OWNER.',
      args: { id },
      resolve: (_root, args, ctx) => organizations.deleteOrganization(ctx, args.id),
    }),
  }
})
