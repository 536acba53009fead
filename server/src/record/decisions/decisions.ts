import { splitSearch } from '@broks-forge/sdk/text'
import type { Context } from '../../platform/context.ts'
import { defineLoader, groupBy } from '../../platform/graphql/loaders.ts'
import { FENCE } from '../../platform/database/planner.ts'
import { findArtifact } from '../../versions/artifacts.ts'
import { visibleMoveReasonSql } from '../../versions/move-reason-sql.ts'
import { findVersion } from '../../versions/versions.ts'
import { deriveDecisions, type LoggedMove, type Decision } from './derive-decisions.ts'

/** An artifact's, oldest first. */
export const loadDecisions = defineLoader(async (ctx, artifactIds: readonly string[]) => {
  const moves = await ctx.db.$queryRaw<LoggedMove[]>`
    SELECT m.id, m."artifactId", m.number, m.kind, m."fromVersionId", m."toVersionId", m."jobId", m."createdAt", m."createdBy",
      ${visibleMoveReasonSql(ctx)} AS reason, v.kind AS "artifactKind", v.number AS "versionNumber", v.notes AS "versionNotes"
    FROM "PointerMove" m, LATERAL (SELECT * FROM "Version" WHERE id = coalesce(m."toVersionId", m."fromVersionId") ${FENCE}) v
    WHERE m."artifactId" = ANY (${[...new Set(artifactIds)]}::uuid[]) ORDER BY m.number`
  const logs = [...groupBy(moves, ({ artifactId }) => artifactId)]
  const decisions = new Map(logs.map(([id, log]) => [id, deriveDecisions(log)]))
  return artifactIds.map((id) => decisions.get(id) ?? [])
})

/** The artifact or the version that a decision's id is built on. */
export const parseDecisionSubject = (id: string) =>
  /^decision:(?:archive:|restore:)?([a-z-]+:[^:]+)/.exec(id)?.[1] ?? ''

export async function findDecision(ctx: Context, id: string) {
  const subject = parseDecisionSubject(id)
  const artifactId = (await findVersion(ctx, subject))?.artifactId ?? (await findArtifact(ctx, subject))?.id
  return (artifactId && (await loadDecisions(ctx, artifactId)).find(({ publicId }) => publicId === id)) || null
}

/** Every rationale, oldest first, that holds all the words. */
export async function searchRationales(ctx: Context, artifactId: string, search: string | null | undefined) {
  const fold = (text: string) => text.normalize('NFKC').toLowerCase()
  const words = splitSearch(fold(search ?? ''))
  return (await loadDecisions(ctx, artifactId)).filter(
    ({ rationale }) => rationale !== null && words.every((word) => fold(rationale).includes(word)),
  )
}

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
