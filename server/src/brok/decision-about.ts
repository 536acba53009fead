import type { Artifact } from '../../generated/prisma/client.ts'
import { derived, quoted } from '../diagnosis/statements.ts'
import { loadDecisions } from '../record/decisions.ts'
import { choicesAmong } from '../record/derive-decisions.ts'
import { activeVersionOf, versionState } from '../record/states.ts'
import { versionId } from '../versions/kinds.ts'
import type { Asked, Reply } from './intent.ts'

/** The decisions that made the named version active, or else the active one. Oldest first. */
export async function decisionsAbout({ ctx, artifact, version: named }: Asked & { artifact: Artifact }) {
  const version = named ?? (await activeVersionOf(ctx, artifact))
  const [all, assessment] = await Promise.all([loadDecisions(ctx, artifact.id), versionState(ctx, version)])
  const decisions = choicesAmong(all).filter((decision) => decision.versionId === version.id)
  const name = `${artifact.name} v${version.number}`
  const never: Reply = {
    state: assessment.state,
    headline: `${name} was never promoted.`,
    steps: [derived(version.notes ? `Its notes: ${quoted(version.notes)}` : 'It has no notes.', versionId(version))],
    about: { artifact, version },
    next: ['PROMOTION_ADVICE', 'EVIDENCE_SHOW'],
  }
  return { version, name, decisions, assessment, never }
}
