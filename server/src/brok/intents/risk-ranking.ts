import { derivedStatement, MAX_LISTED } from '../../diagnosis/statements.ts'
import { loadAttention, loadConcerns } from '../../record/states/attention.ts'
import { isInUse } from '../../record/states/in-use.ts'
import type { QuestionContext, Intent } from '../intent.ts'
import { scopeId } from '../scope/jobs-in-scope.ts'
import { andMoreStatement, concernAction, concernStatement } from '../explanations/statements.ts'

/** Those of the named agent, or of them all. */
export async function loadScopeConcerns({ ctx, project, artifact }: QuestionContext) {
  if (!artifact) return loadAttention(ctx, project.id)
  const concerns = await loadConcerns(ctx, artifact.kind === 'AGENT' && isInUse(artifact) ? [artifact] : [])
  const state = concerns[0]?.state ?? (artifact.status === 'ACTIVE' ? 'HEALTHY' : 'UNKNOWN')
  return {
    state,
    concerns,
    headline: `${artifact.name} ${concerns.length > 0 ? 'needs attention' : 'has no open concern'}.`,
  }
}

export const riskRanking: Intent = {
  cues: [
    [5.9, 'risk', 'which', '!promote', '!rollback'],
    [5.1, 'risk', 'which', '!version', '!named', '!should'],
    [5.1, 'risk', '!promote', '!rollback', '!stranger'],
    [5.05, 'healthCheck', 'fail'],
  ],
  allows: ['agents', 'best', 'next', 'should', 'where', 'live', 'worst'],
  takes: ['agent'],
  ignoresLastTurn: true,
  async answer(asked) {
    const { state, headline, concerns } = await loadScopeConcerns(asked)
    const steps = await Promise.all(
      concerns.slice(0, MAX_LISTED).map((concern) => concernStatement(asked.ctx, concern)),
    )
    const [top] = concerns
    return {
      state,
      headline: steps[0] ? `The biggest risk is ${steps[0].text}` : `No risk is on record. ${headline}`,
      steps: [
        derivedStatement(
          `${headline} Failing agents rank first, then active ones that nothing has measured.`,
          scopeId(asked),
        ),
        ...steps,
        ...andMoreStatement(concerns.length, steps.length, scopeId(asked)),
      ],
      actions: top ? [concernAction(top)] : [],
      next: ['NEXT_WORK', 'DECISIONS_UNSUPPORTED'],
    }
  },
}
