import type { ObjectRef } from '@pothos/core'
import {
  Prisma,
  type ApprovedTarget as Approval,
  type TargetRequest as Request,
} from '../../../generated/prisma/client.ts'
import type { Context } from '../../platform/context.ts'
import { builder, type SchemaTypes } from '../../platform/graphql/builder.ts'
import { defineConnection, pageArgs } from '../../platform/graphql/connections.ts'
import { parseUuid } from '../../platform/ids.ts'
import { pageNewestFirst } from '../../platform/graphql/paging.ts'
import { Actor, loadActor } from '../actors.graphql.ts'
import { requirePerson, requirePlatformAdmin, requireRole } from '../authorize.ts'
import { Organization } from '../organizations/organizations.graphql.ts'
import { IN_LIVE_ORGANIZATION, loadOrganization } from '../organizations/organizations.ts'
import { createTargetRequest, declineTargetRequest, withdrawTargetRequest } from './target-requests.ts'
import { approveTarget, revokeTarget } from './targets.ts'
import { loadUser } from '../accounts/users.ts'

type Target = Pick<Approval, 'organizationId' | 'origin'>

const loadOwner = (ctx: Context, { organizationId }: Target) => loadOrganization(ctx, organizationId)

/** Not the Organization itself, of which a platform administrator may read no more than this. */
const targetFields = <Row extends Target>(ref: ObjectRef<SchemaTypes, Row>) =>
  builder.objectFields(ref, (t) => ({
    origin: t.string({ resolve: ({ origin }) => origin }),
    organizationId: t.id({ resolve: ({ organizationId }) => `org:${organizationId}` }),
    organizationName: t.string({ resolve: async (row, _args, ctx) => (await loadOwner(ctx, row)).name }),
    organizationSlug: t.string({ resolve: async (row, _args, ctx) => (await loadOwner(ctx, row)).slug }),
  }))

const NOT_AFTER_A_CHANGE = 'Null in the reply of a mutation.'

const ApprovedTarget = builder.objectRef<Target & Partial<Approval>>('ApprovedTarget').implement({
  description: 'A private origin that the server may call for one organization.',
  fields: (t) => ({
    createdAt: t.expose('createdAt', { type: 'DateTime', nullable: true, description: NOT_AFTER_A_CHANGE }),
    createdBy: t.field({
      type: Actor,
      nullable: true,
      description: NOT_AFTER_A_CHANGE,
      resolve: ({ createdBy }, _args, ctx) => (createdBy ? loadActor(ctx, createdBy) : null),
    }),
  }),
})
targetFields(ApprovedTarget)
const ApprovedTargetConnection = defineConnection(ApprovedTarget)

const TargetRequest = builder.objectRef<Request>('TargetRequest').implement({
  description: "An organization's request for a private origin. It is gone once the origin is approved.",
  fields: (t) => ({
    id: t.id({ resolve: ({ id }) => `target-request:${id}` }),
    reason: t.exposeString('reason', { nullable: true }),
    createdAt: t.expose('createdAt', { type: 'DateTime' }),
    createdBy: t.field({ type: Actor, resolve: ({ createdBy }, _args, ctx) => loadActor(ctx, createdBy) }),
    requesterEmail: t.string({
      nullable: true,
      resolve: async ({ createdBy }, _args, ctx) => (await loadUser(ctx, parseUuid('user', createdBy) as string)).email,
    }),
    declinedAt: t.expose('declinedAt', { type: 'DateTime', nullable: true, description: 'Null while it waits.' }),
    declineReason: t.exposeString('declineReason', { nullable: true }),
  }),
})
targetFields(TargetRequest)
const TargetRequestConnection = defineConnection(TargetRequest)

builder.prismaObjectFields(Organization, (t) => ({
  approvedTargets: t.field({
    type: ApprovedTargetConnection,
    args: pageArgs(t.arg),
    resolve({ id }, args, ctx) {
      requirePerson(ctx)
      return pageNewestFirst(ctx, args, 'ApprovedTarget', Prisma.sql`"organizationId" = ${id}::uuid`)
    },
  }),
  targetRequests: t.field({
    type: TargetRequestConnection,
    description: 'Those that wait and those that were declined, newest first. Needs ADMIN. Not for API keys.',
    args: pageArgs(t.arg),
    resolve({ id: organizationId }, args, ctx) {
      requirePerson(ctx)
      requireRole(ctx, { organizationId }, 'ADMIN')
      return pageNewestFirst(ctx, args, 'TargetRequest', Prisma.sql`"organizationId" = ${organizationId}::uuid`)
    },
  }),
}))

builder.queryFields((t) => ({
  approvedTargets: t.field({
    type: ApprovedTargetConnection,
    description: "Every organization's, newest first. Needs a platform administrator.",
    args: pageArgs(t.arg),
    resolve(_root, args, ctx) {
      requirePlatformAdmin(ctx)
      return pageNewestFirst(ctx, args, 'ApprovedTarget', IN_LIVE_ORGANIZATION)
    },
  }),
  targetRequests: t.field({
    type: TargetRequestConnection,
    description: "Every organization's that wait for an answer, newest first. Needs a platform administrator.",
    args: pageArgs(t.arg),
    resolve(_root, args, ctx) {
      requirePlatformAdmin(ctx)
      return pageNewestFirst(ctx, args, 'TargetRequest', Prisma.sql`"declinedAt" IS NULL AND ${IN_LIVE_ORGANIZATION}`)
    },
  }),
}))

builder.mutationFields((t) => {
  const id = t.arg.id({ required: true })
  const target = { organizationId: t.arg.id({ required: true }), origin: t.arg.string({ required: true }) }
  return {
    requestTarget: t.field({
      type: TargetRequest,
      description: 'Asks the platform administrator to approve a private origin. Needs ADMIN.',
      args: { ...target, reason: t.arg.string() },
      resolve: (_root, args, ctx) => createTargetRequest(ctx, args),
    }),
    withdrawTargetRequest: t.field({
      type: TargetRequest,
      description: 'Removes a request, whether it waits or was declined. Needs ADMIN.',
      args: { id },
      resolve: (_root, args, ctx) => withdrawTargetRequest(ctx, args.id),
    }),
    declineTargetRequest: t.field({
      type: TargetRequest,
      description: "The organization's admins see the reason, and may ask again. Needs a platform administrator.",
      args: { id, reason: t.arg.string() },
      resolve: (_root, args, ctx) => declineTargetRequest(ctx, args.id, args),
    }),
    approveTarget: t.field({
      type: ApprovedTarget,
      description:
        'Lets the server call a private origin for an organization, asked for or not. Needs a platform administrator.',
      args: target,
      resolve: (_root, args, ctx) => approveTarget(ctx, args.organizationId, args.origin),
    }),
    revokeTarget: t.field({
      type: ApprovedTarget,
      description: 'Takes an approval back. Needs a platform administrator.',
      args: target,
      resolve: (_root, args, ctx) => revokeTarget(ctx, args.organizationId, args.origin),
    }),
  }
})
