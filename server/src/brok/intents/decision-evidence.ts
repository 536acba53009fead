import { formatCount, pluralize } from '@broks-forge/sdk/format'
import { toDecisionStatement } from '../../diagnosis/investigation/record-statements.ts'
import { listEvidence, type Timing } from '../../record/states/evidence.ts'
import { loadVersionDecisions } from '../scope/version-decisions.ts'
import type { Intent } from '../intent.ts'
import { andMoreStatement, evidenceStatement, stateStatement } from '../explanations/statements.ts'

export const decisionEvidence: Intent = {
  cues: [
    [6.8, 'evidence', 'decision', '!without', '!contradict', '!should'],
    [6.7, 'evidence', 'promote', 'past', '!without'],
    [6.6, 'evidence', 'rollback', 'past', '!without'],
    [6.1, 'evidence', 'decision', 'version'],
    [5.6, 'know', 'decision'],
    [5.5, 'evidence', 'promote', '!should', '!without'],
    [5.5, 'evidence', 'chose', 'past', '!without'],
  ],
  allows: ['figures', 'live'],
  takes: ['agent', 'prompt', 'dataset', 'profile'],
  needsArtifact: true,
  async answer(asked) {
    const { ctx, artifact, question } = asked
    const { version, name, decisions, assessment, never } = await loadVersionDecisions(asked)
    const kind = question.features.has('rollback')
      ? 'ROLLBACK'
      : question.features.has('promote')
        ? 'PROMOTION'
        : undefined
    const decision = decisions.findLast((each) => each.kind === kind) ?? decisions.at(-1)
    if (!decision) return never
    const read = async (timing: Timing, when: string) => {
      const page = listEvidence(ctx, version.id, { first: 3, timing }, decision.createdAt)
      const [{ nodes }, total] = await Promise.all([page.rows(), page.totalCount()])
      const told = await Promise.all(nodes.map((piece) => evidenceStatement(ctx, piece, when)))
      return { total, steps: [...told, ...andMoreStatement(total, nodes.length, decision.publicId)] }
    }
    const [then, since] = await Promise.all([read('AT_THE_TIME', ', at the time'), read('SINCE', ', since')])
    const backing = then.total === 0 ? 'No job had run' : `${pluralize(then.total, 'job')} had run`
    return {
      state: assessment.state,
      headline: `${backing} ${name} when it was made active, and ${since.total === 0 ? 'none' : formatCount(since.total)} ${since.total > 1 ? 'have' : 'has'} since.`,
      steps: [
        toDecisionStatement(artifact.name, decision),
        ...then.steps,
        ...since.steps,
        stateStatement(artifact.name, version, assessment),
      ],
      actions: [{ text: 'Open the decision.', id: decision.publicId }],
      about: { artifact, version },
      next: ['PROMOTION_RATIONALE', 'DECISIONS_UNSUPPORTED'],
    }
  },
}
