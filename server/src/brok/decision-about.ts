import type { Artifact } from '../../generated/prisma/client.ts'
import { loadActor } from '../access/actors.graphql.ts'
import { derived, quoted, timeOf } from '../diagnosis/statements.ts'
import { loadDecisions } from '../record/decisions.ts'
import { choicesAmong, type Decision } from '../record/derive-decisions.ts'
import { activeVersionOf, versionState } from '../record/states.ts'
import { versionId } from '../versions/kinds.ts'
import type { Asked, Reply } from './intent.ts'
import { holdsAny } from './language/read-question.ts'
import { tellState } from './tell.ts'

/** Such as " by Ada at 2027-01-02T09:30Z", if the question is about who or when, or names a time. Else empty. */
export async function whoAndWhen({ ctx, question }: Asked, { createdBy, createdAt }: Decision) {
  const isAsked = holdsAny(question, 'who', 'when', 'window')
  return isAsked ? ` by ${(await loadActor(ctx, createdBy)).name} at ${timeOf(createdAt)}` : ''
}

/** The decisions that made the named version active, or else the active one. Oldest first. */
export async function decisionsAbout({ ctx, artifact, version: named, question }: Asked & { artifact: Artifact }) {
  const version = named ?? (await activeVersionOf(ctx, artifact))
  const [all, assessment] = await Promise.all([loadDecisions(ctx, artifact.id), versionState(ctx, version)])
  const decisions = choicesAmong(all).filter((decision) => decision.versionId === version.id)
  const name = `${artifact.name} v${version.number}`
  const never: Reply = {
    state: assessment.state,
    headline: `${name} was never promoted.${question.words.includes('not') ? ' The record has no reasons for what was not done.' : ''}`,
    steps: [
      derived(version.notes ? `Its notes: ${quoted(version.notes)}` : 'It has no notes.', versionId(version)),
      tellState(artifact.name, version, assessment),
    ],
    about: { artifact, version },
    next: ['PROMOTION_ADVICE', 'EVIDENCE_SHOW'],
  }
  return { version, name, decisions, assessment, never }
}
