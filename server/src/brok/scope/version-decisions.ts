import type { Artifact } from '../../../generated/prisma/client.ts'
import { loadActor } from '../../access/actors.graphql.ts'
import { derivedStatement, quoteVerbatim, formatIsoMinute } from '../../diagnosis/statements.ts'
import { loadDecisions } from '../../record/decisions/decisions.ts'
import { filterVersionChoices, type Decision } from '../../record/decisions/derive-decisions.ts'
import { loadActiveArtifactVersion, loadVersionState } from '../../record/states/states.ts'
import { versionId } from '../../versions/kinds.ts'
import type { QuestionContext, IntentReply } from '../intent.ts'
import { hasAnyFeature } from '../language/parse-question.ts'
import { stateStatement } from '../explanations/statements.ts'

/** Such as " by Ada at 2027-01-02T09:30Z", if the question is about who or when, or names a time. Else empty. */
export async function formatWhoAndWhen({ ctx, question }: QuestionContext, { createdBy, createdAt }: Decision) {
  const isAsked = hasAnyFeature(question, 'who', 'when', 'window')
  return isAsked ? ` by ${(await loadActor(ctx, createdBy)).name} at ${formatIsoMinute(createdAt)}` : ''
}

/** The decisions that made the named version active, or else the active one. Oldest first. */
export async function loadVersionDecisions({
  ctx,
  artifact,
  version: named,
  question,
}: QuestionContext & { artifact: Artifact }) {
  const version = named ?? (await loadActiveArtifactVersion(ctx, artifact))
  const [all, assessment] = await Promise.all([loadDecisions(ctx, artifact.id), loadVersionState(ctx, version)])
  const decisions = filterVersionChoices(all).filter((decision) => decision.versionId === version.id)
  const name = `${artifact.name} v${version.number}`
  const never: IntentReply = {
    state: assessment.state,
    headline: `${name} was never promoted.${question.words.includes('not') ? ' The record has no reasons for what was not done.' : ''}`,
    steps: [
      derivedStatement(
        version.notes ? `Its notes: ${quoteVerbatim(version.notes)}` : 'It has no notes.',
        versionId(version),
      ),
      stateStatement(artifact.name, version, assessment),
    ],
    about: { artifact, version },
    next: ['PROMOTION_ADVICE', 'EVIDENCE_SHOW'],
  }
  return { version, name, decisions, assessment, never }
}
