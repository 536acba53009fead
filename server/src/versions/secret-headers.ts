// Header values are secrets. Each belongs to one artifact and one origin, so a changed URL never receives it.
import * as z from 'zod'
import type { SecretHeader } from '../../generated/prisma/client.ts'
import { audit } from '../access/audit.ts'
import { madeBy, signedIn, staleEdit } from '../access/authorize.ts'
import { hintOf, reseal } from '../platform/cipher.ts'
import type { Context, Services } from '../platform/context.ts'
import { inTransaction } from '../platform/database.ts'
import { badInput } from '../platform/errors.ts'
import { headerNamesOf, headersSchema } from '../platform/header-schema.ts'
import { newUuid } from '../platform/ids.ts'
import { batched } from '../platform/loaders.ts'
import { httpUrl, validate } from '../platform/validation.ts'
import { lockArtifact, requireArtifact } from './artifacts.ts'
import { artifactTarget, nounOf } from './kinds.ts'

type Key = Pick<SecretHeader, 'artifactId' | 'origin' | 'name'>

export const purposeOf = ({ artifactId, origin, name }: Key) => `${artifactId} ${origin} ${name}`

export async function storeHeaders(
  ctx: Context,
  artifactId: string,
  url: string,
  headers: z.output<typeof headersSchema> = {},
) {
  for (const [written, value] of Object.entries(headers)) {
    const key = { artifactId, origin: new URL(url).origin, name: written.toLowerCase() }
    const where = { artifactId_origin_name: key }
    const stored = await ctx.db.secretHeader.findUnique({ where })
    if (value !== null) {
      // Every `forge eval` sends its headers again, and that is no change.
      if (stored && ctx.cipher.canOpen(stored) && ctx.cipher.open(stored, purposeOf(key)) === value) continue
      const secret = { ...ctx.cipher.seal(value, purposeOf(key)), hint: hintOf(value) }
      const create = { id: newUuid(), ...key, ...secret, ...madeBy(ctx) }
      const update = { ...secret, updatedBy: signedIn(ctx).actor }
      const { artifact } = await ctx.db.secretHeader.upsert({ where, create, update, include: { artifact: true } })
      const action = `${nounOf(artifact.kind)}.secret-${stored ? 'replaced' : 'stored'}` as const
      await audit(ctx, action, artifactTarget(artifact), `The header ${key.name} for ${key.origin}`)
    } else if (!stored) {
      throw badInput(`The header ${written} needs a value: none is stored for ${key.origin}.`, 'headers')
    }
  }
}

/** Gives stored headers new values, which running jobs pick up within seconds. */
export function replaceHeaders(request: Context, id: string, input: unknown, previousUpdatedAt?: Date | null) {
  return inTransaction(request, async (ctx) => {
    const artifact = await lockArtifact(ctx, await requireArtifact(ctx, id, 'MEMBER'))
    const { url, headers } = validate(z.object({ url: httpUrl, headers: headersSchema }), input)
    const { origin } = new URL(url)
    const stored = await ctx.db.secretHeader.findMany({ where: { artifactId: artifact.id, origin } })
    const unknown = Object.keys(headers).find((written) => !stored.some(({ name }) => name === written.toLowerCase()))
    if (unknown) throw badInput(`No version sends ${unknown} to ${origin}. Make a version with that header.`, 'headers')
    const replaced = stored.filter(({ name }) => headerNamesOf(headers).includes(name))
    if (previousUpdatedAt && replaced.some(({ updatedAt }) => updatedAt > previousUpdatedAt)) throw staleEdit()
    await storeHeaders(ctx, artifact.id, url, headers)
    return artifact
  })
}

export interface Endpoint {
  /** The artifact that holds the headers' values. */
  artifactId: string
  url: string
  headerNames: string[]
}

const belongsTo = (endpoint: Endpoint) => (header: SecretHeader) =>
  endpoint.headerNames.includes(header.name) && header.origin === new URL(endpoint.url).origin

export async function openHeaders({ db, cipher }: Services, endpoint: Endpoint): Promise<Record<string, string>> {
  if (endpoint.headerNames.length === 0) return {}
  const stored = await db.secretHeader.findMany({ where: { artifactId: endpoint.artifactId } })
  return Object.fromEntries(
    stored.filter(belongsTo(endpoint)).map((row) => [row.name, cipher.open(row, purposeOf(row))]),
  )
}

/** Seals every value with the current key. Those that no known key opens are counted and left as they are. */
export async function resealHeaders({ db, cipher }: Pick<Services, 'db' | 'cipher'>) {
  const stale = await db.secretHeader.findMany({ where: { keyVersion: { not: cipher.keyVersion } } })
  return reseal(cipher, stale, purposeOf, ({ id, ciphertext, updatedAt }, sealed) =>
    db.secretHeader.updateMany({ where: { id, ciphertext }, data: { ...sealed, updatedAt } }),
  )
}

export const loadHeaderHints = batched(async ({ db }, endpoints: readonly Endpoint[]) => {
  const where = { artifactId: { in: endpoints.map(({ artifactId }) => artifactId) } }
  const stored = await db.secretHeader.findMany({ where, orderBy: { name: 'asc' } })
  return endpoints.map((endpoint) =>
    stored.filter((row) => row.artifactId === endpoint.artifactId).filter(belongsTo(endpoint)),
  )
})
