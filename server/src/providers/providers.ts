import { isDeepStrictEqual } from 'node:util'
import { codeOf, ForgeError, notFound } from '@broks-forge/sdk/errors'
import { providerSchema, type ProviderFields } from '@broks-forge/sdk/schema/provider'
import { validate, withoutNulls } from '@broks-forge/sdk/schema/validation'
import { slugOf } from '@broks-forge/sdk/text'
import { Prisma, type Project, type Provider, type Role } from '../../generated/prisma/client.ts'
import { audit, changedFields } from '../access/audit.ts'
import { atLeast, editedBy, freshEdit, madeBy, requireRole, signedIn, visibleProjects } from '../access/authorize.ts'
import { requireProject } from '../access/projects.ts'
import { requireCallable } from '../access/targets.ts'
import type { Context } from '../platform/context.ts'
import { inTransaction, lock } from '../platform/database.ts'
import { newUuid, uuidOf } from '../platform/ids.ts'
import { readSecrets } from '../platform/inline-secrets.ts'
import { byId } from '../platform/loaders.ts'
import { defaultUrl } from './catalog.ts'
import { allowedFor, pinOf, type ProviderPin } from './pin.ts'
import { keptSecrets, replaceJobSecrets, storeSecrets } from './secrets.ts'
import { fieldsOf, settlePin, settleSecrets, settleUrlKeys } from './settle.ts'

const providerTarget = ({ id, name, organizationId, projectId }: Provider) => ({
  id: `provider:${id}`,
  name,
  organizationId,
  projectId,
})

export const loadProvider = byId((ctx, ids) => ctx.db.provider.findMany({ where: { id: { in: ids } } }))

export async function findProvider(ctx: Context, id: string) {
  const project = visibleProjects(ctx)
  const uuid = uuidOf('provider', id)
  return uuid ? ctx.db.provider.findFirst({ where: { id: uuid, project } }) : null
}

export async function requireProviderById(ctx: Context, id: string, least: Role) {
  const provider = await findProvider(ctx, id)
  if (!provider) throw notFound('provider', id)
  requireRole(ctx, provider, least)
  return provider
}

/** `reference` is an id, a slug or a name. A renamed provider is found by its slug and by its new name. */
export async function findProviderIn(ctx: Context, projectId: string, reference: string) {
  const id = uuidOf('provider', reference)
  const where = { projectId, project: visibleProjects(ctx), ...(id && { id }) }
  const providers = await ctx.db.provider.findMany({ where })
  const wanted = slugOf(reference)
  return providers.find(({ slug, name }) => id || slug === wanted || slugOf(name) === wanted) ?? null
}

export async function requireProvider(ctx: Context, projectId: string, reference: string) {
  const provider = await findProviderIn(ctx, projectId, reference)
  if (!provider) throw notFound('provider', reference)
  return provider
}

export async function requireReachable(ctx: Context, organizationId: string, pin: ProviderPin) {
  if (allowedFor(pin).length === 0) await requireCallable(ctx, organizationId, pin.url)
}

export function requireEnabled(provider: Provider) {
  if (!provider.enabled)
    throw new ForgeError('CONFLICT', `The provider "${provider.name}" is switched off. Switch it on, or use another.`)
}

export async function requireUsable(ctx: Context, provider: Provider) {
  requireEnabled(provider)
  await requireReachable(ctx, provider.organizationId, pinOf(provider))
}

const lockProviders = (ctx: Context, projectId: string) => lock(ctx.db, `providers ${projectId}`)

/** Resolves `fields` to a pin and its secrets. Secrets that they leave out come from those stored under `id`. */
export async function draftOf(ctx: Context, id: string, fields: ProviderFields, { keepsKey = true } = {}) {
  const { masked, secrets: keys } = readSecrets(fields)
  const pin = settlePin(id, masked)
  const kept = await keptSecrets(ctx, pin)
  const secrets = {
    ...settleSecrets(pin, fields, keepsKey ? kept : { headers: kept.headers }),
    ...settleUrlKeys(keys, kept),
  }
  return { pin, secrets, hasNewSecrets: !isDeepStrictEqual(secrets, kept) }
}

export type ProviderDraft = Awaited<ReturnType<typeof draftOf>>

function columnsOf({ id: _id, name, type, url, model, prices, requestsPerMinute, ...settings }: ProviderPin) {
  return { name, type, url, model, prices: prices ?? Prisma.DbNull, requestsPerMinute, settings }
}

async function refuseTakenName(ctx: Context, projectId: string, { id, name }: ProviderPin) {
  const other = await findProviderIn(ctx, projectId, slugOf(name))
  if (other && other.id !== id)
    throw new ForgeError('CONFLICT', `Another provider answers to "${slugOf(name)}". Choose another name.`)
}

/** A vendor's own address is public, and is not looked up until it is used. */
async function refuseBlockedUrl(ctx: Context, organizationId: string, pin: ProviderPin) {
  if (pin.url !== defaultUrl(pin)) await requireReachable(ctx, organizationId, pin)
}

async function insert(
  ctx: Context,
  { id: projectId, organizationId }: Project,
  { pin, secrets, hasNewSecrets }: ProviderDraft,
) {
  await refuseTakenName(ctx, projectId, pin)
  await refuseBlockedUrl(ctx, organizationId, pin)
  const provider = await ctx.db.provider.create({
    data: { id: pin.id, organizationId, projectId, slug: slugOf(pin.name), ...columnsOf(pin), ...madeBy(ctx) },
  })
  if (hasNewSecrets) await storeSecrets(ctx, pin, secrets, signedIn(ctx).actor)
  await audit(ctx, 'provider.created', providerTarget(provider), `${pin.type} at ${new URL(pin.url).origin}`)
  return provider
}

async function save(
  ctx: Context,
  provider: Provider,
  draft: ProviderDraft | null,
  revision: number,
  enabled?: boolean,
) {
  if (draft) await refuseTakenName(ctx, provider.projectId, draft.pin)
  if (draft && draft.pin.url !== provider.url) await refuseBlockedUrl(ctx, provider.organizationId, draft.pin)
  const data = { ...(draft && columnsOf(draft.pin)), enabled, ...editedBy(ctx) }
  const edited = freshEdit(await ctx.db.provider.updateManyAndReturn({ where: { id: provider.id, revision }, data }))
  if (draft?.hasNewSecrets) await storeSecrets(ctx, draft.pin, draft.secrets, signedIn(ctx).actor)
  const changed = changedFields({ ...provider, secrets: false }, { ...edited, secrets: draft?.hasNewSecrets ?? false })
  await audit(ctx, 'provider.updated', providerTarget(edited), changed)
  return edited
}

export function createProvider(request: Context, projectReference: string, input: unknown) {
  return inTransaction(request, async (ctx) => {
    const project = await requireProject(ctx, projectReference, 'ADMIN')
    await lockProviders(ctx, project.id)
    return insert(ctx, project, await draftOf(ctx, newUuid(), validate(providerSchema, input)))
  })
}

function comparable(pin: ProviderPin, secrets: boolean) {
  return { ...pin, region: pin.region, cloudProject: pin.cloudProject, location: pin.location, secrets }
}

async function compareWithStored(ctx: Context, project: Project, input: ProviderFields) {
  const provider = await findProviderIn(ctx, project.id, slugOf(input.name))
  if (!provider) return null
  const draft = await draftOf(ctx, provider.id, { ...input, name: provider.name })
  const changed = changedFields(comparable(pinOf(provider), false), comparable(draft.pin, draft.hasNewSecrets))
  return { provider, draft, changed }
}

/** Makes or changes the provider of this name to be as `input` describes it. */
async function ensureProvider(ctx: Context, project: Project, input: ProviderFields) {
  requireRole(ctx, project, 'MEMBER')
  // Nearly every call repeats what is stored, and need not hold the lock through a long import.
  const seen = await compareWithStored(ctx, project, input)
  if (seen && !seen.changed) return seen.draft
  const role = signedIn(ctx).roles.get(project.organizationId)
  if (!atLeast(role, 'ADMIN')) {
    const cause = seen ? `differs from the stored one (${seen.changed})` : 'does not exist yet'
    const advice = `Saving it needs the ADMIN role, and yours is ${role}.`
    throw new ForgeError('FORBIDDEN', `The provider "${input.name}" ${cause}. ${advice}`)
  }
  await lockProviders(ctx, project.id)
  const stored = await compareWithStored(ctx, project, input)
  const draft = stored?.draft ?? (await draftOf(ctx, newUuid(), input))
  if (!stored) await insert(ctx, project, draft)
  else if (stored.changed) await save(ctx, stored.provider, draft, stored.provider.revision)
  return draft
}

/** Call it inside a transaction. */
export async function ensureProviders(ctx: Context, project: Project, inputs: ProviderFields[]) {
  const drafts: ProviderDraft[] = []
  for (const input of inputs) drafts.push(await ensureProvider(ctx, project, input))
  return drafts
}

/** In `changes`, what is left out stays and null clears. */
export function updateProvider(
  request: Context,
  id: string,
  { revision, enabled, ...changes }: { revision: number; enabled?: boolean | null; apiKey?: string | null },
) {
  return inTransaction(request, async (ctx) => {
    const provider = await requireProviderById(ctx, id, 'ADMIN')
    await lockProviders(ctx, provider.projectId)
    const given = Object.entries(changes).filter(([, value]) => value !== undefined)
    const fields = validate(
      providerSchema,
      withoutNulls({ ...fieldsOf(pinOf(provider)), ...Object.fromEntries(given) }),
    )
    const keepsKey = changes.apiKey !== null
    const draft = given.length > 0 ? await draftOf(ctx, provider.id, fields, { keepsKey }) : null
    const saved = await save(ctx, provider, draft, revision, enabled ?? undefined)
    if (draft?.hasNewSecrets) await replaceJobSecrets(ctx, draft.pin)
    return saved
  })
}

const FOREIGN_KEY_VIOLATION = 'P2003'

export function deleteProvider(request: Context, id: string) {
  return inTransaction(request, async (ctx) => {
    const provider = await requireProviderById(ctx, id, 'ADMIN')
    await lockProviders(ctx, provider.projectId)
    const { count } = await ctx.db.provider.deleteMany({ where: { id: provider.id } }).catch((error: unknown) => {
      if (codeOf(error) !== FOREIGN_KEY_VIOLATION) throw error
      const cause = `The provider "${provider.name}" is in use: a version of an agent or of a profile names it.`
      throw new ForgeError('CONFLICT', `${cause} Switch it off instead.`)
    })
    if (count === 0) throw notFound('provider', id)
    await audit(ctx, 'provider.deleted', providerTarget(provider))
    return provider
  })
}
