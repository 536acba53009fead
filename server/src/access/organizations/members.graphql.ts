import { Prisma } from '../../../generated/prisma/client.ts'
import { builder } from '../../platform/graphql/builder.ts'
import { defineConnection, pageArgs } from '../../platform/graphql/connections.ts'
import { Node, registerNode } from '../../platform/graphql/nodes.ts'
import { pageNewestFirst } from '../../platform/graphql/paging.ts'
import { RoleEnum } from '../actors.graphql.ts'
import { requirePerson, requirePrincipal } from '../authorize.ts'
import { changeMemberRole, isOnlyOwner, removeMember, transferOrganization } from './members.ts'
import { Organization } from './organizations.graphql.ts'
import { findMember } from '../node-lookups.ts'
import { loadUser } from '../accounts/users.ts'

export const Member = builder.prismaObject('Membership', {
  name: 'Member',
  description: "A person's place in one organization.",
  interfaces: [Node],
  fields: (t) => ({
    id: t.id({ resolve: ({ id }) => `member:${id}` }),
    userId: t.id({ resolve: ({ userId }) => `user:${userId}` }),
    name: t.string({ resolve: async ({ userId }, _args, ctx) => (await loadUser(ctx, userId)).name }),
    email: t.string({
      nullable: true,
      description: "Null only for the machine's owner, until the set-up link is used.",
      resolve: async ({ userId }, _args, ctx) => (await loadUser(ctx, userId)).email,
    }),
    role: t.expose('role', { type: RoleEnum }),
    isViewer: t.boolean({
      description: 'Whether this is the caller.',
      resolve: ({ userId }, _args, ctx) => userId === requirePrincipal(ctx).userId,
    }),
    isOnlyOwner: t.boolean({
      description: 'They can neither leave nor take a lower role until there is another owner.',
      resolve: (member, _args, ctx) => isOnlyOwner(ctx, member),
    }),
    createdAt: t.expose('createdAt', { type: 'DateTime' }),
  }),
})
const MemberConnection = defineConnection(Member, { name: 'Member' })
registerNode('member', 'Member', findMember)

builder.prismaObjectField(Organization, 'members', (t) =>
  t.field({
    type: MemberConnection,
    description: 'Newest first. Not for API keys.',
    args: pageArgs(t.arg),
    resolve({ id }, args, ctx) {
      requirePerson(ctx)
      return pageNewestFirst(ctx, args, 'Membership', Prisma.sql`"organizationId" = ${id}::uuid`)
    },
  }),
)

builder.mutationFields((t) => {
  const id = t.arg.id({ required: true })
  return {
    changeMemberRole: t.field({
      type: Member,
      description: "Needs ADMIN, and a role no lower than the old or the new. The member's API keys drop with it.",
      args: {
        id,
        role: t.arg({ type: RoleEnum, required: true }),
        previousRole: t.arg({
          type: RoleEnum,
          description: 'The role that you read. If it has changed since, this is a CONFLICT.',
        }),
      },
      resolve: (_root, args, ctx) => changeMemberRole(ctx, args.id, args.role, args.previousRole),
    }),
    removeMember: t.field({
      type: Member,
      description: 'Also revokes the API keys and invitations that they made. Needs ADMIN, except to leave.',
      args: { id },
      resolve: (_root, args, ctx) => removeMember(ctx, args.id),
    }),
    transferOrganization: t.field({
      type: Organization,
      description: 'The member becomes an OWNER and the caller an ADMIN. Needs OWNER.',
      args: { id, memberId: t.arg.id({ required: true }) },
      resolve: (_root, args, ctx) => transferOrganization(ctx, args.id, args.memberId),
    }),
  }
})
