import { notFound } from '@broks-forge/sdk/errors'
import { stringifyJson } from '@broks-forge/sdk/json'
import {
  agentDetailsSchema,
  agentVersionInputSchema,
  storedAgentSchema,
  storedDetailsSchema,
  type AgentDetails,
  type StoredAgentSettings,
} from '@broks-forge/sdk/schema/agent'
import { addAuthHeader } from '@broks-forge/sdk/schema/auth'
import { listHeaderNames } from '@broks-forge/sdk/schema/headers'
import { validate } from '@broks-forge/sdk/schema/validation'
import * as z from 'zod'
import type { Artifact } from '../../generated/prisma/client.ts'
import { requireRole, requirePrincipal } from '../access/authorize.ts'
import { requireAllowedUrl } from '../access/targets/targets.ts'
import type { Context } from '../platform/context.ts'
import { inTransaction } from '../platform/database/database.ts'
import { parseUuid } from '../platform/ids.ts'
import { parseSecrets, type SecretInput } from '../platform/secrets/inline-secrets.ts'
import { createJsonParser } from '../platform/database/stored-json.ts'
import { recordProviderUse } from '../providers/uses.ts'
import { requireArtifact, saveArtifactEdit } from '../versions/artifacts.ts'
import { createVersioning } from '../versions/versioning.ts'
import { findVersion } from '../versions/versions.ts'
import { addVersionWithSecrets } from '../versions/secret-versions.ts'
import { toHeaderSecrets, storeDetailSecrets } from '../versions/secrets.ts'
import { requireAgentTarget, resolveRunOn } from './agent-target.ts'
import { checkAgentSettings } from './protocols/protocols.ts'
import { DEFAULT_BODY, parseBody } from './protocols/request-body.ts'

export const agentSettings = createJsonParser('Version', 'content', storedAgentSchema)

export const agentDetails = createJsonParser('Artifact', 'details', storedDetailsSchema)

/** The API shows the default body where a version has none. An edit that sends it back has not set one. */
async function resolveBody(ctx: Context, given: string, editedId: string | undefined) {
  const body = stringifyJson(parseBody(given))
  const edited = body === DEFAULT_BODY && editedId ? await findVersion(ctx, editedId) : null
  return edited?.kind === 'AGENT' && agentSettings(edited).body === undefined ? undefined : body
}

export const agents = createVersioning(
  'AGENT',
  agentVersionInputSchema,
  async (ctx, agent, { headers: custom, auth, notes, secretsFrom, ...input }) => {
    const headers = addAuthHeader(custom, auth)
    const body = input.body === undefined ? undefined : await resolveBody(ctx, input.body, secretsFrom)
    const given: StoredAgentSettings = {
      ...input,
      body,
      stream: input.stream || undefined,
      runOn: resolveRunOn(input),
      headerNames: listHeaderNames(headers),
    }
    const { settings, provider } = await requireAgentTarget(ctx, agent, given)
    checkAgentSettings(settings)
    const content = { ...given, protocol: settings.protocol, provider: settings.provider }
    const draft = { content, headers: toHeaderSecrets(settings.url, headers), notes, secretsFrom }
    const version = await addVersionWithSecrets(ctx, agent, draft)
    await recordProviderUse(ctx, version.id, provider ? [provider.id] : [])
    return version
  },
)

const accessSchema = z.object({ visibility: z.enum(['PROJECT', 'PRIVATE']).nullish(), ownerId: z.string().nullish() })

type Owned = Pick<Artifact, 'organizationId' | 'ownerId' | 'visibility'>

/** Only the owner or an ADMIN decides who sees an agent and who owns it. */
async function readAccess(ctx: Context, agent: Owned, input: unknown) {
  const wanted = validate(accessSchema, input)
  const visibility = wanted.visibility ?? agent.visibility
  let { ownerId } = agent
  // An owner who has left stays on the agent, and sending them back unchanged is no edit.
  if (wanted.ownerId && wanted.ownerId !== `user:${ownerId}`) {
    const userId = parseUuid('user', wanted.ownerId)
    const isMember =
      userId && (await ctx.db.membership.count({ where: { organizationId: agent.organizationId, userId } }))
    if (!isMember) throw notFound('member', wanted.ownerId)
    ownerId = userId
  }
  const isOwner = agent.ownerId !== null && agent.ownerId === requirePrincipal(ctx).userId
  if (!isOwner && (visibility !== agent.visibility || ownerId !== agent.ownerId)) requireRole(ctx, agent, 'ADMIN')
  return { visibility, ownerId }
}

async function readDetails(ctx: Context, organizationId: string, input: unknown, before: AgentDetails = {}) {
  const given = validate(agentDetailsSchema, input)
  if (given.healthUrl && given.healthUrl !== before.healthUrl)
    await requireAllowedUrl(ctx, organizationId, given.healthUrl)
  const changed = Object.entries(given).filter(([, value]) => value !== undefined)
  const { masked, secrets } = parseSecrets({ ...before, ...Object.fromEntries(changed) })
  return { details: masked, secrets }
}

export function createAgent(request: Context, input: { project: string }, firstVersion: unknown) {
  return inTransaction(request, async (ctx) => {
    let keys: SecretInput[] = []
    const agent = await agents.create(ctx, input, firstVersion, async (_ctx, { organizationId }) => {
      const owned = { organizationId, ownerId: requirePrincipal(ctx).userId, visibility: 'PROJECT' } as const
      const access = await readAccess(ctx, owned, input)
      const { details, secrets } = await readDetails(ctx, organizationId, input)
      keys = secrets
      return { ...access, details }
    })
    if (keys.length > 0) await storeDetailSecrets(ctx, agent, keys)
    return agent
  })
}

export function updateAgent<Edit extends { revision: number }>(request: Context, id: string, input: Edit) {
  return inTransaction(request, async (ctx) => {
    const agent = await requireArtifact(ctx, id, 'MEMBER', 'AGENT')
    const { details, secrets } = await readDetails(ctx, agent.organizationId, input, agentDetails(agent))
    const edited = await saveArtifactEdit(ctx, agent, input.revision, {
      ...(await readAccess(ctx, agent, input)),
      details,
    })
    await storeDetailSecrets(ctx, edited, secrets)
    return edited
  })
}
