// Lists a version's headers, and gives one a new value wherever its artifact sends it to an origin.
import { badInput } from '@broks-forge/sdk/errors'
import { headersSchema } from '@broks-forge/sdk/schema/headers'
import { httpUrl, validate } from '@broks-forge/sdk/schema/validation'
import * as z from 'zod'
import { audit } from '../access/audit.ts'
import { editConflictError } from '../access/authorize.ts'
import type { Context } from '../platform/context.ts'
import { inTransaction, takeAdvisoryLock } from '../platform/database/database.ts'
import { hasValue } from '../platform/secrets/inline-secrets.ts'
import { defineLoader } from '../platform/graphql/loaders.ts'
import { lockArtifact, requireArtifact } from './artifacts.ts'
import { artifactAuditTarget, kindNoun } from './kinds.ts'
import { toHeaderSecrets, encryptSecret, toSecretSlot } from './secrets.ts'

/** It reaches jobs too, and running ones pick it up within seconds. */
export function replaceSecretHeaders(request: Context, id: string, input: unknown, previousUpdatedAt?: Date | null) {
  return inTransaction(request, async (ctx) => {
    const artifact = await lockArtifact(ctx, await requireArtifact(ctx, id, 'MEMBER'))
    const { url, headers } = validate(z.object({ url: httpUrl, headers: headersSchema }), input)
    // Waits for the jobs that are taking their copies.
    await takeAdvisoryLock(ctx.db, `secrets ${artifact.id}`)
    for (const header of toHeaderSecrets(url, headers)) {
      const { name, origin } = header
      const where = { artifactId: artifact.id, ...toSecretSlot(header) }
      const oldest = await ctx.db.secret.findFirst({ where: { ...where, jobId: null }, orderBy: { updatedAt: 'asc' } })
      if (!oldest) throw badInput(`No version sends ${name} to ${origin}. Make a version with that header.`, 'headers')
      if (previousUpdatedAt && oldest.updatedAt > previousUpdatedAt) throw editConflictError()
      if (!hasValue(header)) continue
      const data = { ...encryptSecret(ctx.cipher, artifact.id, header), updatedAt: new Date() }
      await ctx.db.secret.updateMany({ where, data })
      const detail = `The header ${name} for ${origin}`
      await audit(ctx, `${kindNoun(artifact.kind)}.secret-replaced`, artifactAuditTarget(artifact), detail)
    }
    return artifact
  })
}

export const loadSecretHeaders = defineLoader(async ({ db }, versionIds: readonly string[]) => {
  const where = { versionId: { in: [...versionIds] }, place: 'header' }
  const stored = await db.secret.findMany({ where, orderBy: { name: 'asc' } })
  return versionIds.map((id) => stored.filter(({ versionId }) => versionId === id))
})
