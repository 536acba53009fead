// Claims, and knowledge: what was chosen, why, and what came of it. That exists only where a decision and evidence both do.
import { Prisma, type Artifact } from '../../../generated/prisma/client.ts'
import type { Context } from '../../platform/context.ts'
import { findArtifact, loadArtifact } from '../../versions/artifacts.ts'
import { loadVersion } from '../../versions/versions.ts'
import { defineLoader } from '../../platform/graphql/loaders.ts'
import { loadDecisions } from '../decisions/decisions.ts'
import { loadActiveVersion, loadArtifactState, loadVersionState } from '../states/states.ts'
import { describeDecision, movesPointer, type Decision } from '../decisions/derive-decisions.ts'
import type { VersionAssessment } from '../states/derive-state.ts'
import { HAS_ENDED, isJobVisibleSql, pinningJobsSql } from '../job-sql.ts'
import { deriveClaim } from './derive-claim.ts'

export const hasClaim = ({ kind }: Pick<Artifact, 'kind'>) => kind === 'AGENT' || kind === 'PROMPT'

export async function loadClaim(ctx: Context, artifact: Artifact) {
  const [version, assessment] = await Promise.all([loadActiveVersion(ctx, artifact), loadArtifactState(ctx, artifact)])
  return { artifact, version, assessment, ...deriveClaim(`${artifact.name} v${version.number}`, assessment) }
}

export type Claim = Awaited<ReturnType<typeof loadClaim>>

export async function findClaim(ctx: Context, id: string) {
  const artifact = await findArtifact(ctx, id.slice('claim:'.length))
  return artifact && hasClaim(artifact) ? loadClaim(ctx, artifact) : null
}

/** The version that the active one took the place of. */
export async function loadReplacedVersion(ctx: Context, artifact: Artifact) {
  const decisions = await loadDecisions(ctx, artifact.id)
  const id = decisions.findLast(({ replacedVersionId }) => replacedVersionId)?.replacedVersionId
  return id ? loadVersion(ctx, id) : null
}

const { sql } = Prisma

/** A query for the newest choice (see `filterVersionChoices`) of the artifact `a` whose version a job has run. */
export function evidencedMoveSql(ctx: Context) {
  // The order makes it a walk of the index, which ends at once where there is no job.
  const anyJob = sql`AND ${HAS_ENDED} AND ${isJobVisibleSql(ctx)} ORDER BY j."completedAt" DESC LIMIT 1`
  return sql`
    SELECT m.* FROM "PointerMove" m, LATERAL (SELECT m."toVersionId" AS id, a.kind) v
    WHERE m."artifactId" = a.id AND m.kind IN ('PROMOTION', 'ROLLBACK')
      AND (m."fromVersionId" IS DISTINCT FROM m."toVersionId"
        OR (SELECT count(*) FROM "PointerMove" WHERE "toVersionId" = m."toVersionId" AND "fromVersionId" <> "toVersionId") = 0)
      AND (SELECT count(*) FROM (${pinningJobsSql(anyJob, ['AGENT', 'PROMPT', 'DATASET'])}) j) > 0
    ORDER BY m.number DESC LIMIT 1`
}

const loadEvidencedMove = defineLoader(async (ctx, artifactIds: readonly string[]) => {
  const rows = await ctx.db.$queryRaw<{ artifactId: string; id: string }[]>`
    SELECT a.id AS "artifactId", move.id FROM "Artifact" a, LATERAL (${evidencedMoveSql(ctx)}) move
    WHERE a.id = ANY (${artifactIds}::uuid[])`
  const moves = new Map(rows.map(({ artifactId, id }) => [artifactId, id]))
  return artifactIds.map((id) => moves.get(id))
})

function deriveKnowledge(artifact: Artifact, decision: Decision, assessment: VersionAssessment) {
  const { replacedBy, versionNumber } = decision
  const claim = deriveClaim(`v${versionNumber}`, assessment)
  const isMeasured = hasClaim(artifact) && assessment.decidingJobs.length > 0
  const sequel =
    replacedBy &&
    `It was replaced by v${replacedBy.versionNumber}${replacedBy.kind === 'ROLLBACK' ? ', in a rollback' : ''}.`
  return {
    artifact,
    decision,
    assessment,
    chosen: `${describeDecision(decision)} of ${artifact.name}.`,
    outcome: [isMeasured ? claim.statement : assessment.reason, sequel].filter(Boolean).join(' '),
    confidence: claim.confidence,
  }
}

export type Knowledge = ReturnType<typeof deriveKnowledge>

const loadDecisionKnowledge = async (ctx: Context, artifact: Artifact, decision: Decision) =>
  deriveKnowledge(artifact, decision, await loadVersionState(ctx, await loadVersion(ctx, decision.versionId)))

/** Null for an archiving or a restoring, which chooses no version. */
export async function loadDecisionOutcome(ctx: Context, decision: Decision) {
  if (!movesPointer(decision)) return null
  return (await loadDecisionKnowledge(ctx, await loadArtifact(ctx, decision.artifactId), decision)).outcome
}

export async function loadKnowledge(ctx: Context, artifact: Artifact) {
  const [moveId, decisions] = await Promise.all([loadEvidencedMove(ctx, artifact.id), loadDecisions(ctx, artifact.id)])
  const decision = decisions.find(({ id }) => id === moveId)
  return decision ? loadDecisionKnowledge(ctx, artifact, decision) : null
}

export async function findKnowledge(ctx: Context, id: string) {
  const artifact = await findArtifact(ctx, id.slice('knowledge:'.length))
  return artifact && loadKnowledge(ctx, artifact)
}
