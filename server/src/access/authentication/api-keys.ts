import { ForgeError, notFound } from '@broks-forge/sdk/errors'
import { name, text, validate, withoutNulls } from '@broks-forge/sdk/schema/validation'
import * as z from 'zod'
import { Prisma, type ApiKey, type Membership, type Role } from '../../../generated/prisma/client.ts'
import { formatKeyHint } from '../../platform/secrets/cipher.ts'
import { defineTransaction, type Context } from '../../platform/context.ts'
import { sha256 } from '../../platform/fingerprint.ts'
import { newUuid, parseUuid } from '../../platform/ids.ts'
import { audit, describeChangedFields } from '../audit.ts'
import { hasRoleAtLeast, requireRole, ROLES, rolesAbove, requirePrincipal, visibleProjects } from '../authorize.ts'
import { requireProject } from '../organizations/projects.ts'
import { lockRoles } from '../organizations/role-lock.ts'
import { deriveToken, createToken } from './tokens.ts'

const apiKeySchema = z.object({
  name: name.default('API key'),
  role: z.enum(ROLES).default('MEMBER'),
  expiresAt: z
    .date()
    .refine((date) => date > new Date(), 'must be in the future')
    .optional(),
  idempotencyKey: text(200).min(16).optional(),
})

type Settings = Omit<z.output<typeof apiKeySchema>, 'idempotencyKey'>

const IDEMPOTENCY_WINDOW_MS = 86_400_000

const auditTarget = (key: ApiKey, organizationId: string) => ({ ...key, id: `api-key:${key.id}`, organizationId })

/** The reply may have been lost, so the key is shown again, with the settings that are asked for now. */
async function reissueKey(ctx: Context, key: ApiKey, organizationId: string, { expiresAt, ...settings }: Settings) {
  if (key.lastUsedAt || key.revokedAt || Date.now() - key.createdAt.getTime() > IDEMPOTENCY_WINDOW_MS) {
    const why = key.revokedAt ? 'was revoked' : key.lastUsedAt ? 'is in use' : 'is over a day old'
    const made = `This request already made the key "${key.name}", which ${why}.`
    throw new ForgeError('CONFLICT', `${made} It cannot be shown again.`)
  }
  const data = { ...settings, expiresAt: expiresAt ?? null }
  const edited = await ctx.db.apiKey.update({ where: { id: key.id }, data })
  const changes = describeChangedFields(key, edited)
  if (changes) await audit(ctx, 'api-key.updated', auditTarget(edited, organizationId), `${changes}. As ${edited.role}`)
  return edited
}

export const createApiKey = defineTransaction(async (ctx, input: { project: string }) => {
  const project = await requireProject(ctx, input.project, 'ADMIN')
  const { idempotencyKey, ...data } = validate(apiKeySchema, withoutNulls(input))
  const makerId = await lockRoles(ctx, project, 'ADMIN')
  requireRole(ctx, project, data.role)
  const createdBy = requirePrincipal(ctx).actor
  // Derived, so that a repeat gives the same secret although neither it nor the idempotency key is stored.
  const seed = idempotencyKey && `${createdBy} ${project.id} ${idempotencyKey}`
  const secret = `forge_${seed ? deriveToken(ctx, 'api-key', seed) : createToken()}`
  const stored = { sha256: sha256(secret), hint: formatKeyHint(secret) }
  const earlier = await ctx.db.apiKey.findUnique({ where: { sha256: stored.sha256 } })
  if (earlier) return { apiKey: await reissueKey(ctx, earlier, project.organizationId, data), secret }
  const apiKey = await ctx.db.apiKey.create({
    data: { id: newUuid(), projectId: project.id, ...data, ...stored, makerId, createdBy },
  })
  await audit(ctx, 'api-key.created', auditTarget(apiKey, project.organizationId), `As ${apiKey.role}`)
  return { apiKey, secret }
})

async function findInVisibleProject(ctx: Context, id: string) {
  const uuid = parseUuid('api-key', id)
  const project = visibleProjects(ctx)
  return uuid ? ctx.db.apiKey.findFirst({ where: { id: uuid, project }, include: { project: true } }) : null
}

export async function findApiKey(ctx: Context, id: string) {
  const key = await findInVisibleProject(ctx, id)
  return key && hasRoleAtLeast(requirePrincipal(ctx).roles.get(key.project.organizationId), 'ADMIN') ? key : null
}

async function revoke(ctx: Context, key: ApiKey, organizationId: string, why?: string) {
  await audit(ctx, 'api-key.revoked', auditTarget(key, organizationId), why)
  const data = { revokedAt: new Date(), revokedBy: requirePrincipal(ctx).actor }
  return ctx.db.apiKey.update({ where: { id: key.id }, data })
}

export const revokeApiKey = defineTransaction(async (ctx, id: string) => {
  const key = await findInVisibleProject(ctx, id)
  if (!key) throw notFound('API key', id)
  requireRole(ctx, key.project, 'ADMIN')
  return key.revokedAt ? key : revoke(ctx, key, key.project.organizationId)
})

/** The keys that a member made, and that have a higher role than `role`. */
export const keysMadeBySql = ({ userId, organizationId }: Membership, role: Role | null) => Prisma.sql`
  "makerId" = ${userId}::uuid AND "revokedAt" IS NULL AND role = ANY (${role ? rolesAbove(role) : ROLES}::"Role"[])
  AND "projectId" IN (SELECT id FROM "Project" WHERE "organizationId" = ${organizationId}::uuid AND "deletedAt" IS NULL)`

/** A key's maker has seen its secret, so it may never do more than they may. `role` is null once they have left. */
export async function limitMemberKeys(ctx: Context, member: Membership, role: Role | null) {
  const { organizationId } = member
  const keys = await ctx.db.$queryRaw<ApiKey[]>`SELECT * FROM "ApiKey" WHERE ${keysMadeBySql(member, role)}`
  for (const key of keys) {
    if (role) {
      await ctx.db.apiKey.update({ where: { id: key.id }, data: { role } })
      const detail = `From ${key.role} to ${role}, with its maker`
      await audit(ctx, 'api-key.role-changed', auditTarget(key, organizationId), detail)
    } else await revoke(ctx, key, organizationId, 'Its maker is no longer a member')
  }
}
