// Makes health checks, and reads and prunes their history.
import { Prisma, type Artifact, type HealthCheck } from '../../generated/prisma/client.ts'
import { signedIn } from '../access/authorize.ts'
import type { Context, Services } from '../platform/context.ts'
import { inTransaction } from '../platform/database.ts'
import { newUuid } from '../platform/ids.ts'
import { fillSecrets } from '../platform/inline-secrets.ts'
import { batched } from '../platform/loaders.ts'
import { newestFirst, type PageArgs } from '../platform/paging.ts'
import { requireArtifact, requireInUse } from '../versions/artifacts.ts'
import { headersFor, openVersionSecrets } from '../versions/secrets.ts'
import { agentDetails, agentSettings } from './agents.ts'
import { accessFor, withProvider } from './backing.ts'
import { healthOf, probesFor, type Probe } from './health-probes.ts'

const KEPT_MS = 30 * 24 * 60 * 60_000

const oldestKept = () => new Date(Date.now() - KEPT_MS)

/** Checks the active version. `createdBy` is null for a scheduled check. */
export async function recordCheck(services: Services, agent: Artifact, createdBy: string | null, signal: AbortSignal) {
  const { db } = services
  const version = await db.version.findUniqueOrThrow({ where: { id: agent.activeVersionId ?? undefined } })
  const provider = await db.provider.findFirst({ where: { uses: { some: { versionId: version.id } } } })
  const secrets = await openVersionSecrets(services, version)
  const settings = withProvider(fillSecrets(agentSettings(version), secrets), provider)
  const details = fillSecrets(agentDetails(agent), secrets)
  const { clientOn, ...access } = await accessFor(services, agent.organizationId, secrets, provider)
  const modelList: Probe = { kind: 'exact', run: (send) => clientOn(send).listModels() }
  const probes =
    provider && !details.healthUrl ? [modelList] : probesFor(settings, details, headersFor(secrets, settings))
  const finding = await healthOf(probes, { ...access, signal })
  return inTransaction(services, async (inside) => {
    // It may have been erased during the call.
    await inside.db.$executeRaw`SELECT FROM "Artifact" WHERE id = ${agent.id}::uuid FOR SHARE`
    requireInUse(await inside.db.artifact.findUniqueOrThrow({ where: { id: agent.id } }))
    return inside.db.healthCheck.create({
      data: { id: newUuid(), agentId: agent.id, versionId: version.id, createdBy, ...finding },
    })
  })
}

export async function checkAgentHealth(ctx: Context, id: string) {
  const agent = await requireArtifact(ctx, id, 'MEMBER', 'AGENT')
  requireInUse(agent)
  return recordCheck(ctx, agent, signedIn(ctx).actor, ctx.signal)
}

export const healthChecksOf = (ctx: Context, agentId: string, args: PageArgs) =>
  newestFirst(ctx, args, 'HealthCheck', Prisma.sql`"agentId" = ${agentId}::uuid`)

const loadLatestCheck = batched(async ({ db }, agentIds: readonly string[]) => {
  const latest = await db.$queryRaw<HealthCheck[]>`
    SELECT latest.* FROM unnest(${agentIds}::uuid[]) AS agent(id),
      LATERAL (SELECT * FROM "HealthCheck" WHERE "agentId" = agent.id ORDER BY id DESC LIMIT 1) latest`
  const byAgent = new Map(latest.map((check) => [check.agentId, check]))
  return agentIds.map((id) => byAgent.get(id))
})

/** A check of another version says nothing about the one that is active now. */
export async function currentCheck(ctx: Context, agent: Pick<Artifact, 'id' | 'activeVersionId'>) {
  const latest = await loadLatestCheck(ctx, agent.id)
  return latest?.versionId === agent.activeVersionId ? latest : null
}

export const loadAvailability = batched(async ({ db }, agentIds: readonly string[]) => {
  const counts = await db.$queryRaw<{ agentId: string; share: number }[]>`
    SELECT "agentId", avg((state <> 'UNHEALTHY')::int)::float8 AS share FROM "HealthCheck"
    WHERE "agentId" = ANY(${agentIds}::uuid[]) AND state <> 'UNKNOWN' AND "createdAt" >= ${oldestKept()}
    GROUP BY "agentId"`
  const byAgent = new Map(counts.map(({ agentId, share }) => [agentId, share]))
  return agentIds.map((id) => byAgent.get(id) ?? null)
})

export const expireHealthChecks = ({ db }: Services) =>
  db.healthCheck.deleteMany({ where: { createdAt: { lt: oldestKept() } } })
