// Makes health checks, and reads and prunes their history.
import { Prisma, type Artifact, type HealthCheck } from '../../../generated/prisma/client.ts'
import { requirePrincipal } from '../../access/authorize.ts'
import type { Context, Services } from '../../platform/context.ts'
import { inTransaction } from '../../platform/database/database.ts'
import { newUuid } from '../../platform/ids.ts'
import { fillSecrets } from '../../platform/secrets/inline-secrets.ts'
import { defineLoader } from '../../platform/graphql/loaders.ts'
import { pageNewestFirst, type PageArgs } from '../../platform/graphql/paging.ts'
import { requireArtifact, requireActiveArtifact } from '../../versions/artifacts.ts'
import { selectEndpointHeaders, loadVersionSecrets } from '../../versions/secrets.ts'
import { agentDetails, agentSettings } from '../agents.ts'
import { loadCallAccess, withProvider } from '../agent-target.ts'
import { runHealthProbes, createHealthProbes, type HealthProbe } from './health-probes.ts'

const RETENTION_MS = 30 * 24 * 60 * 60_000

const NOT_PROBED = {
  state: 'UNKNOWN',
  detail: 'Only a runner calls this agent. Give it a health URL that the server can reach, to have it checked.',
  probe: 'No request',
} as const

const retentionCutoff = () => new Date(Date.now() - RETENTION_MS)

/** Checks the active version. `createdBy` is null for a scheduled check. */
export async function recordHealthCheck(
  services: Services,
  agent: Artifact,
  createdBy: string | null,
  signal: AbortSignal,
) {
  const { db } = services
  const version = await db.version.findUniqueOrThrow({ where: { id: agent.activeVersionId ?? undefined } })
  const provider = await db.provider.findFirst({ where: { uses: { some: { versionId: version.id } } } })
  const secrets = await loadVersionSecrets(services, version)
  const settings = withProvider(fillSecrets(agentSettings(version), secrets), provider)
  const details = fillSecrets(agentDetails(agent), secrets)
  const { clientOn, ...access } = await loadCallAccess(services, agent.organizationId, secrets, provider)
  const modelList: HealthProbe = { kind: 'exact', run: (send) => clientOn(send).listModels() }
  const probes = () =>
    provider && !details.healthUrl
      ? [modelList]
      : createHealthProbes(settings, details, selectEndpointHeaders(secrets, settings))
  const finding =
    settings.runOn && !details.healthUrl ? NOT_PROBED : await runHealthProbes(probes(), { ...access, signal })
  return inTransaction(services, async (inside) => {
    // It may have been erased during the call.
    await inside.db.$executeRaw`SELECT FROM "Artifact" WHERE id = ${agent.id}::uuid FOR SHARE`
    requireActiveArtifact(await inside.db.artifact.findUniqueOrThrow({ where: { id: agent.id } }))
    return inside.db.healthCheck.create({
      data: { id: newUuid(), agentId: agent.id, versionId: version.id, createdBy, ...finding },
    })
  })
}

export async function checkAgentHealth(ctx: Context, id: string) {
  const agent = await requireArtifact(ctx, id, 'MEMBER', 'AGENT')
  requireActiveArtifact(agent)
  return recordHealthCheck(ctx, agent, requirePrincipal(ctx).actor, ctx.signal)
}

export const pageHealthChecks = (ctx: Context, agentId: string, args: PageArgs) =>
  pageNewestFirst(ctx, args, 'HealthCheck', Prisma.sql`"agentId" = ${agentId}::uuid`)

const loadLatestCheck = defineLoader(async ({ db }, agentIds: readonly string[]) => {
  const latest = await db.$queryRaw<HealthCheck[]>`
    SELECT latest.* FROM unnest(${agentIds}::uuid[]) AS agent(id),
      LATERAL (SELECT * FROM "HealthCheck" WHERE "agentId" = agent.id ORDER BY id DESC LIMIT 1) latest`
  const byAgent = new Map(latest.map((check) => [check.agentId, check]))
  return agentIds.map((id) => byAgent.get(id))
})

/** A check of another version says nothing about the one that is active now. */
export async function loadCurrentHealthCheck(ctx: Context, agent: Pick<Artifact, 'id' | 'activeVersionId'>) {
  const latest = await loadLatestCheck(ctx, agent.id)
  return latest?.versionId === agent.activeVersionId ? latest : null
}

export const loadAvailability = defineLoader(async ({ db }, agentIds: readonly string[]) => {
  const counts = await db.$queryRaw<{ agentId: string; share: number }[]>`
    SELECT "agentId", avg((state <> 'UNHEALTHY')::int)::float8 AS share FROM "HealthCheck"
    WHERE "agentId" = ANY(${agentIds}::uuid[]) AND state <> 'UNKNOWN' AND "createdAt" >= ${retentionCutoff()}
    GROUP BY "agentId"`
  const byAgent = new Map(counts.map(({ agentId, share }) => [agentId, share]))
  return agentIds.map((id) => byAgent.get(id) ?? null)
})

export const expireHealthChecks = ({ db }: Services) =>
  db.healthCheck.deleteMany({ where: { createdAt: { lt: retentionCutoff() } } })
