import { isDeepStrictEqual } from 'node:util'
import type { Context } from '../platform/context.ts'
import { prepared } from '../platform/database/prepared.ts'
import { newUuid, parseUuid } from '../platform/ids.ts'
import { requirePrincipal } from './authorize.ts'

interface AuditTarget {
  /** Its public id, if it has one. */
  id?: string
  name: string
  organizationId: string
  projectId?: string
}

type Action = `${string}.${string}`

/** For a change that is made while its maker is not signed in: joining, and erasing what was deleted. */
export async function auditAs(
  ctx: Pick<Context, 'db' | 'prisma' | 'requestId'>,
  actor: string,
  action: Action,
  target: AuditTarget,
  detail?: string | null,
) {
  if (ctx.db === ctx.prisma) throw new Error(`${action} must be recorded in the transaction that does it`)
  const { id = null, name, organizationId, projectId = null } = target
  // A key is known by its own name and its maker's address.
  const written = await ctx.db.$executeRaw(prepared`
    INSERT INTO "AuditEntry" (id, "organizationId", "projectId", action, "targetId", "targetName", detail, "requestId",
      "createdAt", "createdBy", "actorName", "actorEmail")
    SELECT ${newUuid()}::uuid, ${organizationId}::uuid, ${projectId}::uuid, ${action}, ${id}, ${name}, ${detail ?? null},
      ${ctx.requestId}, ${new Date()}::timestamptz, ${actor}, coalesce(k.name, u.name), u.email
    FROM (SELECT) one LEFT JOIN "ApiKey" k ON k.id = ${parseUuid('api-key', actor)}::uuid
      JOIN "User" u ON u.id = coalesce(k."makerId", ${parseUuid('user', actor)}::uuid)`)
  if (written === 0) throw new Error(`There is no ${actor} to record ${action} for`)
}

/** Call it in the transaction of the change. Every ADMIN reads `detail`, so it names a secret and never holds one. */
export const audit = (ctx: Context, action: Action, target: AuditTarget, detail?: string | null) =>
  auditAs(ctx, requirePrincipal(ctx).actor, action, target, detail)

const UNAUDITED_FIELDS = ['revision', 'updatedAt', 'updatedBy']

/** Names what an edit changed, without the values. */
export function describeChangedFields<Row extends Record<string, unknown>>(before: Row, after: Row) {
  const changed = Object.keys(after).filter(
    (key) => !UNAUDITED_FIELDS.includes(key) && !isDeepStrictEqual(before[key], after[key]),
  )
  return changed.length > 0 ? `Changed ${changed.join(', ')}` : null
}
