import { randomBytes } from 'node:crypto'
import * as z from 'zod'
import { hintOf } from '../platform/cipher.ts'
import type { Context } from '../platform/context.ts'
import { notFound } from '../platform/errors.ts'
import { sha256 } from '../platform/fingerprint.ts'
import { newUuid, uuidOf } from '../platform/ids.ts'
import { name, validate, withoutNulls } from '../platform/validation.ts'
import { atLeast, requireRole, signedIn, visibleProjects } from './authorize.ts'
import { requireProject } from './projects.ts'

const fields = z.object({
  name: name.default('API key'),
  role: z.enum(['VIEWER', 'MEMBER', 'ADMIN', 'OWNER']).default('MEMBER'),
  expiresAt: z
    .date()
    .refine((date) => date > new Date(), 'must be in the future')
    .optional(),
})

export async function createApiKey(ctx: Context, input: { project: string }) {
  const project = await requireProject(ctx, input.project, 'ADMIN')
  const data = validate(fields, withoutNulls(input))
  requireRole(ctx, project, data.role)
  const secret = `forge_${randomBytes(32).toString('base64url')}`
  const stored = { sha256: sha256(secret), hint: hintOf(secret) }
  const apiKey = await ctx.db.apiKey.create({
    data: { id: newUuid(), projectId: project.id, ...data, ...stored, createdBy: signedIn(ctx).actor },
  })
  return { apiKey, secret }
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

export async function revokeApiKey(ctx: Context, id: string) {
  const key = await findInVisibleProject(ctx, id)
  if (!key) throw notFound('API key', id)
  requireRole(ctx, key.project, 'ADMIN')
  if (key.revokedAt) return key
  return ctx.db.apiKey.update({
    where: { id: key.id },
    data: { revokedAt: new Date(), revokedBy: signedIn(ctx).actor },
  })
}
