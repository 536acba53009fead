import { toDecisionStatement } from '../../diagnosis/investigation/record-statements.ts'
import { MAX_LISTED, quoteVerbatim } from '../../diagnosis/statements.ts'
import { loadVersionDecisions, formatWhoAndWhen } from '../scope/version-decisions.ts'
import type { Intent } from '../intent.ts'
import { andMoreStatement, stateStatement } from '../explanations/statements.ts'

export const promotionRationale: Intent = {
  cues: [
    [7.05, 'whyWe', 'promote', '!rollback', '!without'],
    [6.5, 'why', 'promote', '!rollback', '!fail'],
    [6.3, 'why', 'promote', 'past', '!rollback'],
    [5.2, 'why', 'live', '!fail', '!latency', '!cost'],
    [5.1, 'why', 'chose', 'version', '!fail'],
    [4.9, 'memory', 'promote'],
    [4.9, 'who', 'promote', '!should'],
    [4.9, 'when', 'promote', 'past'],
  ],
  allows: ['who', 'when'],
  takes: ['agent', 'prompt', 'dataset', 'profile'],
  needsArtifact: true,
  async answer(asked) {
    const { artifact } = asked
    const { version, name, decisions, assessment, never } = await loadVersionDecisions(asked)
    const decision =
      decisions.findLast(({ kind, reason }) => kind === 'PROMOTION' && reason !== null) ??
      decisions.findLast(({ reason }) => reason !== null) ??
      decisions.at(-1)
    if (!decision) return never
    const source = decision.reason === null ? 'no reason was given, and its notes say' : 'the reason given was'
    const first =
      decision.fromVersionId === null ? ' as the first version' : decision.kind === 'ROLLBACK' ? ' in a rollback' : ''
    const told = decisions.slice(-MAX_LISTED)
    return {
      state: decision.rationale === null ? 'UNKNOWN' : assessment.state,
      headline: `${artifact.activeVersionId === version.id ? '' : `${name} is not active now. `}${name} was made active${first}${await formatWhoAndWhen(asked, decision)}; ${decision.rationale === null ? 'no reason is on record.' : `${source} ${quoteVerbatim(decision.rationale)}`}`,
      steps: [
        ...told.map((each) => toDecisionStatement(artifact.name, each)),
        ...andMoreStatement(decisions.length, told.length, decision.publicId),
        stateStatement(artifact.name, version, assessment),
      ],
      actions: [{ text: 'Open the decision.', id: decision.publicId }],
      about: { artifact, version },
      next: ['DECISION_EVIDENCE', 'REVISION_DIFF'],
    }
  },
}
