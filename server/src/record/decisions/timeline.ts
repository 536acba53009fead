// An artifact's versions and decisions in time order.
import type { Context } from '../../platform/context.ts'
import { defineLoader, groupBy } from '../../platform/graphql/loaders.ts'
import { loadDecisions } from './decisions.ts'
import type { Decision } from './derive-decisions.ts'

interface VersionHead {
  id: string
  artifactId: string
  createdAt: Date
  createdBy: string
}

export interface TimelineEntry {
  at: Date
  actor: string
  versionId: string
  /** What its diff starts from: the version before, or the one that a decision replaced. */
  fromVersionId: string | null
  /** Null for the making of a version. */
  decision: Decision | null
}

/** Takes both oldest first, and gives newest first. A version comes before a decision of the same moment. */
export function deriveTimeline(versions: VersionHead[], decisions: Decision[]): TimelineEntry[] {
  const made = versions.map(({ id, createdAt, createdBy }, index) => ({
    at: createdAt,
    actor: createdBy,
    versionId: id,
    fromVersionId: versions[index - 1]?.id ?? null,
    decision: null,
  }))
  const decided = decisions.map((decision) => ({
    at: decision.createdAt,
    actor: decision.createdBy,
    versionId: decision.versionId,
    fromVersionId: decision.replacedVersionId,
    decision,
  }))
  return [...made, ...decided].sort((a, b) => a.at.getTime() - b.at.getTime()).reverse()
}

/** Oldest first. */
export const loadVersionHeads = defineLoader(async ({ db }, artifactIds: readonly string[]) => {
  const rows = await db.$queryRaw<VersionHead[]>`
    SELECT id, "artifactId", "createdAt", "createdBy" FROM "Version" WHERE "artifactId" = ANY (${artifactIds}::uuid[]) ORDER BY number`
  const heads = groupBy(rows, ({ artifactId }) => artifactId)
  return artifactIds.map((id) => heads.get(id) ?? [])
})

export const loadTimeline = async (ctx: Context, artifactId: string) =>
  deriveTimeline(...(await Promise.all([loadVersionHeads(ctx, artifactId), loadDecisions(ctx, artifactId)])))
