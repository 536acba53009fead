import * as z from 'zod'
import type { Artifact, Prisma, Version } from '../../generated/prisma/client.ts'
import { requireRole, signedIn } from '../access/authorize.ts'
import { requireCallable } from '../access/targets.ts'
import type { Context } from '../platform/context.ts'
import { notFound } from '../platform/errors.ts'
import { headerNamesOf } from '../platform/header-schema.ts'
import { uuidOf } from '../platform/ids.ts'
import { stringifyJson } from '../platform/json.ts'
import { validate } from '../platform/validation.ts'
import { recordUse } from '../providers/uses.ts'
import { requireArtifact, saveEdit } from '../versions/artifacts.ts'
import { versioning } from '../versions/create.ts'
import { storeHeaders } from '../versions/secret-headers.ts'
import { addVersion } from '../versions/versions.ts'
import { agentDetailsSchema, agentVersionSchema, type AgentDetails, type StoredSettings } from './agent-schema.ts'
import { requireBacking } from './backing.ts'
import { withCredentials } from './credentials.ts'
import { checkSettings } from './protocols.ts'
import { parseBody } from './request-body.ts'

export const agentSettings = (version: Version) => version.content as unknown as StoredSettings

export const agentDetails = (agent: Artifact) => agent.details as AgentDetails

export const agents = versioning(
  'AGENT',
  agentVersionSchema,
  async (ctx, agent, { headers: custom, auth, notes, ...input }) => {
    const headers = withCredentials(custom, auth)
    const body = input.body === undefined ? undefined : stringifyJson(parseBody(input.body))
    const given: StoredSettings = {
      ...input,
      body,
      stream: input.stream || undefined,
      headerNames: headerNamesOf(headers),
    }
    const { settings, provider } = await requireBacking(ctx, agent, given)
    checkSettings(settings)
    const content = { ...given, protocol: settings.protocol, provider: settings.provider }
    // The label says which build this is. The commit only records where the version was first seen.
    const version = await addVersion(ctx, agent, { content, identity: { ...content, gitCommit: undefined }, notes })
    await storeHeaders(ctx, agent.id, settings.url, headers)
    await recordUse(ctx, version.id, provider ? [provider.id] : [])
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
    const userId = uuidOf('user', wanted.ownerId)
    const isMember =
      userId && (await ctx.db.membership.count({ where: { organizationId: agent.organizationId, userId } }))
    if (!isMember) throw notFound('member', wanted.ownerId)
    ownerId = userId
  }
  const isOwner = agent.ownerId !== null && agent.ownerId === signedIn(ctx).userId
  if (!isOwner && (visibility !== agent.visibility || ownerId !== agent.ownerId)) requireRole(ctx, agent, 'ADMIN')
  return { visibility, ownerId }
}

async function readDetails(ctx: Context, organizationId: string, input: unknown, before: AgentDetails = {}) {
  const given = validate(agentDetailsSchema, input)
  if (given.healthUrl && given.healthUrl !== before.healthUrl)
    await requireCallable(ctx, organizationId, given.healthUrl)
  const changed = Object.entries(given).filter(([, value]) => value !== undefined)
  return { ...before, ...Object.fromEntries(changed) } as Prisma.InputJsonObject
}

export function createAgent(request: Context, input: { project: string }, firstVersion: unknown) {
  return agents.create(request, input, firstVersion, async (ctx, { organizationId }) => ({
    ...(await readAccess(ctx, { organizationId, ownerId: signedIn(ctx).userId, visibility: 'PROJECT' }, input)),
    details: await readDetails(ctx, organizationId, input),
  }))
}

export async function updateAgent<Edit extends { revision: number }>(ctx: Context, id: string, input: Edit) {
  const agent = await requireArtifact(ctx, id, 'MEMBER', 'AGENT')
  const details = await readDetails(ctx, agent.organizationId, input, agentDetails(agent))
  return saveEdit(ctx, agent, input.revision, { ...(await readAccess(ctx, agent, input)), details })
}
