import { builder } from '../../platform/graphql/builder.ts'
import { defineConnection, pageArgs } from '../../platform/graphql/connections.ts'
import { Node, registerNode } from '../../platform/graphql/nodes.ts'
import { Actor, loadActor, RoleEnum } from '../actors.graphql.ts'
import { requirePerson, requireRole } from '../authorize.ts'
import * as invitations from './invitations.ts'
import { Organization } from './organizations.graphql.ts'
import { findInvitation } from '../node-lookups.ts'

const Invitation = builder.prismaObject('Invitation', {
  description: 'An offer of a role to one address. Its link works once.',
  interfaces: [Node],
  fields: (t) => ({
    id: t.id({ resolve: ({ id }) => `invitation:${id}` }),
    email: t.exposeString('email'),
    role: t.expose('role', { type: RoleEnum }),
    expiresAt: t.expose('expiresAt', { type: 'DateTime' }),
    createdAt: t.expose('createdAt', { type: 'DateTime' }),
    createdBy: t.field({ type: Actor, resolve: ({ createdBy }, _args, ctx) => loadActor(ctx, createdBy) }),
  }),
})
const InvitationConnection = defineConnection(Invitation)
registerNode('invitation', 'Invitation', findInvitation)

builder.prismaObjectField(Organization, 'invitations', (t) =>
  t.field({
    type: InvitationConnection,
    description: 'Those that can still be accepted, newest first. Needs ADMIN. Not for API keys.',
    args: pageArgs(t.arg),
    resolve({ id: organizationId }, args, ctx) {
      requirePerson(ctx)
      requireRole(ctx, { organizationId }, 'ADMIN')
      return invitations.listOpenInvitations(ctx, organizationId, args)
    },
  }),
)

type Preview = NonNullable<Awaited<ReturnType<typeof invitations.previewInvitation>>>

const InvitationPreview = builder.objectRef<Preview>('InvitationPreview').implement({
  description: "What the holder of an invitation's link is told.",
  fields: (t) => ({
    email: t.exposeString('email'),
    role: t.expose('role', { type: RoleEnum }),
    organizationName: t.exposeString('organizationName'),
    hasAccount: t.exposeBoolean('hasAccount', { description: 'If so, sign in and accept. If not, register.' }),
  }),
})

builder.queryField('invitation', (t) =>
  t.field({
    type: InvitationPreview,
    nullable: true,
    description: 'Null for a token that is unknown, used, revoked or expired. Needs no credentials.',
    args: { token: t.arg.string({ required: true }) },
    resolve: (_root, { token }, ctx) => invitations.previewInvitation(ctx, token),
  }),
)

const NewInvitation = builder
  .objectRef<Awaited<ReturnType<typeof invitations.inviteMember>>>('NewInvitation')
  .implement({
    description: 'An invitation that was just made.',
    fields: (t) => ({
      invitation: t.expose('invitation', { type: Invitation }),
      link: t.exposeString('link', {
        nullable: true,
        description: 'Shown this once, to pass on. Null if it was mailed.',
      }),
    }),
  })

const InviteMemberInput = builder.inputType('InviteMemberInput', {
  description: 'Whom to invite, and as what.',
  fields: (t) => ({
    organizationId: t.id({ required: true }),
    email: t.string({ required: true }),
    role: t.field({ type: RoleEnum, description: "MEMBER by default, and never above the caller's own." }),
  }),
})

builder.mutationFields((t) => ({
  inviteMember: t.field({
    type: NewInvitation,
    description: 'Replaces an open invitation to the same address. Needs ADMIN.',
    args: { input: t.arg({ type: InviteMemberInput, required: true }) },
    resolve: (_root, { input }, ctx) => invitations.inviteMember(ctx, input),
  }),
  revokeInvitation: t.field({
    type: Invitation,
    description: 'Its link stops working. Needs ADMIN.',
    args: { id: t.arg.id({ required: true }) },
    resolve: (_root, { id }, ctx) => invitations.revokeInvitation(ctx, id),
  }),
  acceptInvitation: t.field({
    type: Organization,
    description: "For someone who is signed in with the invitation's address.",
    args: { token: t.arg.string({ required: true }) },
    resolve: (_root, { token }, ctx) => invitations.acceptInvitation(ctx, token),
  }),
}))
