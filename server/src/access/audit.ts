import { isDeepStrictEqual } from 'node:util'
import type { Context } from '../platform/context.ts'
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

/** A key is known by its own name and its maker's address. */
async function loadActorIdentity({ db }: Pick<Context, 'db'>, actor: string) {
  const keyId = parseUuid('api-key', actor)
  const key = keyId ? await db.apiKey.findUniqueOrThrow({ where: { id: keyId } }) : null
  const user = await db.user.findUniqueOrThrow({ where: { id: key?.makerId ?? (parseUuid('user', actor) as string) } })
  return { createdBy: actor, actorName: (key ?? user).name, actorEmail: user.email }
}

/** For a change that is made while its maker is not signed in: joining, and erasing what was deleted. */
export async function auditAs(
  ctx: Pick<Context, 'db' | 'prisma' | 'requestId'>,
  actor: string,
  action: Action,
  target: AuditTarget,
  detail?: string | null,
) {
  if (ctx.db === ctx.prisma) throw new Error(`${action} must be recorded in the transaction that does it`)
  const { id: targetId, name: targetName, organizationId, projectId } = target
  const by = await loadActorIdentity(ctx, actor)
  const entry = { action, targetId, targetName, detail, requestId: ctx.requestId, ...by }
  await ctx.db.auditEntry.createMany({ data: { id: newUuid(), organizationId, projectId, ...entry } })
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
