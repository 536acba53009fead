import { humanizeName } from '@broks-forge/sdk/field-labels'
import { isDeepStrictEqual } from 'node:util'
import { systemErrorCode, ForgeError, notFound } from '@broks-forge/sdk/errors'
import { providerSchema, type ProviderFields } from '@broks-forge/sdk/schema/provider'
import { validate, withoutNulls } from '@broks-forge/sdk/schema/validation'
import { slugify } from '@broks-forge/sdk/text'
import { Prisma, type Project, type Provider, type Role } from '../../generated/prisma/client.ts'
import { audit, describeChangedFields } from '../access/audit.ts'
import {
  hasRoleAtLeast,
  updateFields,
  requireUpdated,
  creationFields,
  requireRole,
  requirePrincipal,
  visibleProjects,
} from '../access/authorize.ts'
import { requireProject } from '../access/organizations/projects.ts'
import { requireAllowedUrl } from '../access/targets/targets.ts'
import { defineTransaction, type Context } from '../platform/context.ts'
import { takeAdvisoryLock } from '../platform/database/database.ts'
import { newUuid, parseUuid } from '../platform/ids.ts'
import { parseSecrets } from '../platform/secrets/inline-secrets.ts'
import { defineIdLoader } from '../platform/graphql/loaders.ts'
import { defaultProviderUrl } from './catalog.ts'
import { providerAllowedTargets, toProviderPin, type ProviderPin } from './pin.ts'
import { loadStoredProviderSecrets, replaceJobProviderSecrets, storeProviderSecrets } from './secrets.ts'
import { toProviderFields, resolveProviderPin, resolveProviderSecrets, resolveUrlKeys } from './resolve-settings.ts'

const auditTarget = (provider: Provider) => ({ ...provider, id: `provider:${provider.id}` })

export const loadProvider = defineIdLoader((ctx, ids) => ctx.db.provider.findMany({ where: { id: { in: ids } } }))

export async function findProvider(ctx: Context, id: string) {
  const project = visibleProjects(ctx)
  const uuid = parseUuid('provider', id)
  return uuid ? ctx.db.provider.findFirst({ where: { id: uuid, project } }) : null
}

export async function requireProviderById(ctx: Context, id: string, least: Role) {
  const provider = await findProvider(ctx, id)
  if (!provider) throw notFound('provider', id)
  requireRole(ctx, provider, least)
  return provider
}

/** `reference` is an id, a slug or a name. A renamed provider is found by its slug and by its new name. */
export async function findProviderInProject(ctx: Context, projectId: string, reference: string) {
  const id = parseUuid('provider', reference)
  const where = { projectId, project: visibleProjects(ctx), ...(id && { id }) }
  const providers = await ctx.db.provider.findMany({ where })
  const wanted = slugify(reference)
  return providers.find(({ slug, name }) => id || slug === wanted || slugify(name) === wanted) ?? null
}

export async function requireProvider(ctx: Context, projectId: string, reference: string) {
  const provider = await findProviderInProject(ctx, projectId, reference)
  if (!provider) throw notFound('provider', reference)
  return provider
}

export async function requireReachableProvider(ctx: Context, organizationId: string, pin: ProviderPin) {
  if (providerAllowedTargets(pin).length === 0) await requireAllowedUrl(ctx, organizationId, pin.url)
}

export function requireEnabledProvider(provider: Provider) {
  if (!provider.enabled)
    throw new ForgeError('CONFLICT', `The provider "${provider.name}" is switched off. Switch it on, or use another.`)
}

export async function requireUsableProvider(ctx: Context, provider: Provider) {
  requireEnabledProvider(provider)
  await requireReachableProvider(ctx, provider.organizationId, toProviderPin(provider))
}

const lockProviders = (ctx: Context, projectId: string) => takeAdvisoryLock(ctx.db, `providers ${projectId}`)

/** Resolves the fields to a pin and its secrets. Secrets that they leave out come from those stored under `id`. */
export async function createProviderDraft(ctx: Context, id: string, fields: ProviderFields, { keepsKey = true } = {}) {
  const { masked, secrets: keys } = parseSecrets(fields)
  const pin = resolveProviderPin(id, masked)
  const kept = await loadStoredProviderSecrets(ctx, pin)
  const secrets = {
    ...resolveProviderSecrets(pin, fields, keepsKey ? kept : { headers: kept.headers }),
    ...resolveUrlKeys(keys, kept),
  }
  return { pin, secrets, hasNewSecrets: !isDeepStrictEqual(secrets, kept) }
}

export type ProviderDraft = Awaited<ReturnType<typeof createProviderDraft>>

function toProviderColumns({ id: _id, name, type, url, model, prices, requestsPerMinute, ...settings }: ProviderPin) {
  return { name, type, url, model, prices: prices ?? Prisma.DbNull, requestsPerMinute, settings }
}

async function refuseTakenName(ctx: Context, projectId: string, { id, name }: ProviderPin) {
  const other = await findProviderInProject(ctx, projectId, slugify(name))
  if (other && other.id !== id)
    throw new ForgeError('CONFLICT', `Another provider answers to "${slugify(name)}". Choose another name.`)
}

/** A vendor's own address is public, and is not looked up until it is used. */
async function refuseBlockedUrl(ctx: Context, organizationId: string, pin: ProviderPin) {
  if (pin.url !== defaultProviderUrl(pin)) await requireReachableProvider(ctx, organizationId, pin)
}

async function insertProvider(ctx: Context, project: Project, { pin, secrets, hasNewSecrets }: ProviderDraft) {
  const { id: projectId, organizationId } = project
  await refuseTakenName(ctx, projectId, pin)
  await refuseBlockedUrl(ctx, organizationId, pin)
  const key = { id: pin.id, organizationId, projectId, slug: slugify(pin.name) }
  const provider = await ctx.db.provider.create({ data: { ...key, ...toProviderColumns(pin), ...creationFields(ctx) } })
  if (hasNewSecrets) await storeProviderSecrets(ctx, pin, secrets, requirePrincipal(ctx).actor)
  await audit(ctx, 'provider.created', auditTarget(provider), `${pin.type} at ${new URL(pin.url).origin}`)
  return provider
}

type Edit = { revision: number; enabled?: boolean | null }

async function saveProvider(ctx: Context, provider: Provider, draft: ProviderDraft | null, edit: Edit) {
  if (draft) await refuseTakenName(ctx, provider.projectId, draft.pin)
  if (draft && draft.pin.url !== provider.url) await refuseBlockedUrl(ctx, provider.organizationId, draft.pin)
  const data = { ...(draft && toProviderColumns(draft.pin)), enabled: edit.enabled ?? undefined, ...updateFields(ctx) }
  const where = { id: provider.id, revision: edit.revision }
  const edited = requireUpdated(await ctx.db.provider.updateManyAndReturn({ where, data }))
  if (draft?.hasNewSecrets) await storeProviderSecrets(ctx, draft.pin, draft.secrets, requirePrincipal(ctx).actor)
  const secrets = draft?.hasNewSecrets ?? false
  const changed = describeChangedFields({ ...provider, secrets: false }, { ...edited, secrets })
  await audit(ctx, 'provider.updated', auditTarget(edited), changed)
  return edited
}

export const createProvider = defineTransaction(async (ctx, projectReference: string, input: unknown) => {
  const project = await requireProject(ctx, projectReference, 'ADMIN')
  await lockProviders(ctx, project.id)
  return insertProvider(ctx, project, await createProviderDraft(ctx, newUuid(), validate(providerSchema, input)))
})

function comparable(pin: ProviderPin, secrets: boolean) {
  return { ...pin, region: pin.region, cloudProject: pin.cloudProject, location: pin.location, secrets }
}

async function compareWithStored(ctx: Context, project: Project, input: ProviderFields) {
  const provider = await findProviderInProject(ctx, project.id, slugify(input.name))
  if (!provider) return null
  const draft = await createProviderDraft(ctx, provider.id, { ...input, name: provider.name })
  const stored = comparable(toProviderPin(provider), false)
  return { provider, draft, changed: describeChangedFields(stored, comparable(draft.pin, draft.hasNewSecrets)) }
}

/** Makes or changes the provider of this name to be as `input` describes it. */
async function ensureProvider(ctx: Context, project: Project, input: ProviderFields) {
  requireRole(ctx, project, 'MEMBER')
  // Nearly every call repeats what is stored, and need not hold the lock through a long import.
  const seen = await compareWithStored(ctx, project, input)
  if (seen && !seen.changed) return seen.draft
  const role = requirePrincipal(ctx).roles.get(project.organizationId)
  if (!hasRoleAtLeast(role, 'ADMIN')) {
    const cause = seen ? `differs from the stored one (${seen.changed})` : 'does not exist yet'
    const advice = `Saving it needs the Admin role, and yours is ${humanizeName(role ?? 'none')}.`
    throw new ForgeError('FORBIDDEN', `The provider "${input.name}" ${cause}. ${advice}`)
  }
  await lockProviders(ctx, project.id)
  const stored = await compareWithStored(ctx, project, input)
  const draft = stored?.draft ?? (await createProviderDraft(ctx, newUuid(), input))
  if (!stored) await insertProvider(ctx, project, draft)
  else if (stored.changed) await saveProvider(ctx, stored.provider, draft, { revision: stored.provider.revision })
  return draft
}

/** Call it inside a transaction. */
export async function ensureProviders(ctx: Context, project: Project, inputs: ProviderFields[]) {
  const drafts: ProviderDraft[] = []
  for (const input of inputs) drafts.push(await ensureProvider(ctx, project, input))
  return drafts
}

/** In `input`, what is left out stays and null clears. */
export const updateProvider = defineTransaction(async (ctx, id: string, input: Edit & { apiKey?: string | null }) => {
  const { revision, enabled, ...changes } = input
  const provider = await requireProviderById(ctx, id, 'ADMIN')
  await lockProviders(ctx, provider.projectId)
  const given = Object.entries(changes).filter(([, value]) => value !== undefined)
  const stored = toProviderFields(toProviderPin(provider))
  const fields = validate(providerSchema, withoutNulls({ ...stored, ...Object.fromEntries(given) }))
  const keepsKey = changes.apiKey !== null
  const draft = given.length > 0 ? await createProviderDraft(ctx, provider.id, fields, { keepsKey }) : null
  const saved = await saveProvider(ctx, provider, draft, { revision, enabled })
  if (draft?.hasNewSecrets) await replaceJobProviderSecrets(ctx, draft.pin)
  return saved
})

const FOREIGN_KEY_VIOLATION = 'P2003'

export const deleteProvider = defineTransaction(async (ctx, id: string) => {
  const provider = await requireProviderById(ctx, id, 'ADMIN')
  await lockProviders(ctx, provider.projectId)
  const { count } = await ctx.db.provider.deleteMany({ where: { id: provider.id } }).catch((error: unknown) => {
    if (systemErrorCode(error) !== FOREIGN_KEY_VIOLATION) throw error
    const cause = `The provider "${provider.name}" is in use: a version of an agent or of a profile names it.`
    throw new ForgeError('CONFLICT', `${cause} Switch it off instead.`)
  })
  if (count === 0) throw notFound('provider', id)
  await audit(ctx, 'provider.deleted', auditTarget(provider))
  return provider
})
