import type { Context } from '../../platform/context.ts'
import { defineLoader, groupBy } from '../../platform/graphql/loaders.ts'
import { FENCE } from '../../platform/database/planner.ts'
import { findArtifact } from '../../versions/artifacts.ts'
import { visibleMoveReasonSql } from '../../versions/move-reason-sql.ts'
import { findVersion } from '../../versions/versions.ts'
import { deriveDecisions, type LoggedMove } from './derive-decisions.ts'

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
  const words = fold(search ?? '').split(/\s+/)
  return (await loadDecisions(ctx, artifactId)).filter(
    ({ rationale }) => rationale !== null && words.every((word) => fold(rationale).includes(word)),
  )
}
