// Lists a version's headers, and gives one a new value wherever its artifact sends it to an origin.
import { badInput } from '@broks-forge/sdk/errors'
import { headersSchema } from '@broks-forge/sdk/schema/headers'
import { httpUrl, validate } from '@broks-forge/sdk/schema/validation'
import * as z from 'zod'
import { editConflictError } from '../access/authorize.ts'
import { defineTransaction } from '../platform/context.ts'
import { takeAdvisoryLock } from '../platform/database/database.ts'
import { hasValue } from '../platform/secrets/inline-secrets.ts'
import { defineLoader } from '../platform/graphql/loaders.ts'
import { lockArtifact, requireArtifact } from './artifacts.ts'
import { auditArtifact } from './kinds.ts'
import { toHeaderSecrets, encryptSecret, toSecretSlot } from './secrets.ts'

/** It reaches jobs too, and running ones pick it up within seconds. */
export const replaceSecretHeaders = defineTransaction(async (ctx, id: string, input: unknown, readAt?: Date | null) => {
  const artifact = await lockArtifact(ctx, await requireArtifact(ctx, id, 'MEMBER'))
  const { url, headers } = validate(z.object({ url: httpUrl, headers: headersSchema }), input)
  // Waits for the jobs that are taking their copies.
  await takeAdvisoryLock(ctx.db, `secrets ${artifact.id}`)
  for (const header of toHeaderSecrets(url, headers)) {
    const { name, origin } = header
    const where = { artifactId: artifact.id, ...toSecretSlot(header) }
    const oldest = await ctx.db.secret.findFirst({ where: { ...where, jobId: null }, orderBy: { updatedAt: 'asc' } })
    if (!oldest) throw badInput(`No version sends ${name} to ${origin}. Make a version with that header.`, 'headers')
    if (readAt && oldest.updatedAt > readAt) throw editConflictError()
    if (!hasValue(header)) continue
    const data = { ...encryptSecret(ctx.cipher, artifact.id, header), updatedAt: new Date() }
    await ctx.db.secret.updateMany({ where, data })
    await auditArtifact(ctx, artifact, 'secret-replaced', `The header ${name} for ${origin}`)
  }
  return artifact
})

export const loadSecretHeaders = defineLoader(async ({ db }, versionIds: readonly string[]) => {
  const where = { versionId: { in: [...versionIds] }, place: 'header' }
  const stored = await db.secret.findMany({ where, orderBy: { name: 'asc' } })
  return versionIds.map((id) => stored.filter(({ versionId }) => versionId === id))
})
