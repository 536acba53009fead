import * as z from 'zod'
import type { ApiKey, Membership, Role } from '../../generated/prisma/client.ts'
import { hintOf } from '../platform/cipher.ts'
import type { Context } from '../platform/context.ts'
import { inTransaction } from '../platform/database.ts'
import { notFound } from '../platform/errors.ts'
import { sha256 } from '../platform/fingerprint.ts'
import { newUuid, uuidOf } from '../platform/ids.ts'
import { name, validate, withoutNulls } from '../platform/validation.ts'
import { audit } from './audit.ts'
import { atLeast, requireRole, ROLES, rolesAbove, signedIn, visibleProjects } from './authorize.ts'
import { requireProject } from './projects.ts'
import { lockRoles } from './role-lock.ts'
import { newToken } from './tokens.ts'

const fields = z.object({
  name: name.default('API key'),
  role: z.enum(ROLES).default('MEMBER'),
  expiresAt: z
    .date()
    .refine((date) => date > new Date(), 'must be in the future')
    .optional(),
})

const keyTarget = ({ id, name, projectId }: ApiKey, organizationId: string) => ({
  id: `api-key:${id}`,
  name,
  organizationId,
  projectId,
})

export function createApiKey(request: Context, input: { project: string }) {
  return inTransaction(request, async (ctx) => {
    const project = await requireProject(ctx, input.project, 'ADMIN')
    const data = validate(fields, withoutNulls(input))
    const makerId = await lockRoles(ctx, project, 'ADMIN')
    requireRole(ctx, project, data.role)
    const secret = `forge_${newToken()}`
    const stored = { sha256: sha256(secret), hint: hintOf(secret) }
    const apiKey = await ctx.db.apiKey.create({
      data: { id: newUuid(), projectId: project.id, ...data, ...stored, makerId, createdBy: signedIn(ctx).actor },
    })
    await audit(ctx, 'api-key.created', keyTarget(apiKey, project.organizationId), `As ${apiKey.role}`)
    return { apiKey, secret }
  })
}

async function findInVisibleProject(ctx: Context, id: string) {
  const uuid = uuidOf('api-key', id)
  const project = visibleProjects(ctx)
  return uuid ? ctx.db.apiKey.findFirst({ where: { id: uuid, project }, include: { project: true } }) : null
}

export async function findApiKey(ctx: Context, id: string) {
  const key = await findInVisibleProject(ctx, id)
  return key && atLeast(signedIn(ctx).roles.get(key.project.organizationId), 'ADMIN') ? key : null
}

async function revoke(ctx: Context, key: ApiKey, organizationId: string, why?: string) {
  await audit(ctx, 'api-key.revoked', keyTarget(key, organizationId), why)
  return ctx.db.apiKey.update({
    where: { id: key.id },
    data: { revokedAt: new Date(), revokedBy: signedIn(ctx).actor },
  })
}

export function revokeApiKey(request: Context, id: string) {
  return inTransaction(request, async (ctx) => {
    const key = await findInVisibleProject(ctx, id)
    if (!key) throw notFound('API key', id)
    requireRole(ctx, key.project, 'ADMIN')
    return key.revokedAt ? key : revoke(ctx, key, key.project.organizationId)
  })
}

/** A key's maker has seen its secret, so it may never do more than they may. `role` is null once they have left. */
export async function limitKeysOf(ctx: Context, { userId, organizationId }: Membership, role: Role | null) {
  const theirs = { makerId: userId, revokedAt: null, project: { organizationId, deletedAt: null } }
  const keys = await ctx.db.apiKey.findMany({ where: { ...theirs, role: { in: role ? rolesAbove(role) : ROLES } } })
  for (const key of keys) {
    if (role) {
      await ctx.db.apiKey.update({ where: { id: key.id }, data: { role } })
      await audit(
        ctx,
        'api-key.role-changed',
        keyTarget(key, organizationId),
        `From ${key.role} to ${role}, with its maker`,
      )
    } else await revoke(ctx, key, organizationId, 'Its maker is no longer a member')
  }
}
