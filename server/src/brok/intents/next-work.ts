import { loadAdvice } from '../../diagnosis/advisor/advice.ts'
import { derivedStatement, MAX_LISTED, suggestedStatement } from '../../diagnosis/statements.ts'
import { loadReferenceTitle } from '../../record/references.ts'
import type { Intent } from '../intent.ts'
import { scopeId } from '../scope/jobs-in-scope.ts'
import { andMoreStatement, concernAction, concernStatement } from '../explanations/statements.ts'
import { loadScopeConcerns } from './risk-ranking.ts'

export const nextWork: Intent = {
  cues: [
    [6.05, 'next', 'should', '!promote', '!rollback', '!why'],
    [5.5, 'next', 'which', '!promote', '!rollback', '!why', '!past'],
    [4.4, 'next', '!promote', '!rollback', '!why', '!past', '!stranger'],
  ],
  allows: ['best', 'agents', 'where'],
  takes: ['agent'],
  ignoresLastTurn: true,
  async answer(asked) {
    const { ctx, project, artifact } = asked
    const { state, headline, concerns } = await loadScopeConcerns(asked)
    const first = concerns.slice(0, MAX_LISTED)
    // Advice comes after every concern, so a full list of those leaves it no room.
    const advice =
      first.length < MAX_LISTED
        ? await loadAdvice(ctx, { projectId: project.id, ...(artifact && { agent: artifact }) })
        : null
    const worthDoing = (advice?.recommendations ?? []).filter(({ severity }) => severity !== 'INFO')
    const advised = worthDoing.slice(0, MAX_LISTED - first.length)
    const work = await Promise.all([
      ...first.map((concern) => concernStatement(ctx, concern)),
      ...advised.map(async ({ subjectId, title, howToFix, evidence }) =>
        suggestedStatement(
          `${await loadReferenceTitle(ctx, subjectId)}: ${title}. ${howToFix}`,
          subjectId,
          ...evidence.slice(0, 1),
        ),
      ),
    ])
    const [id, [top]] = [scopeId(asked), first]
    return {
      state: state === 'HEALTHY' && advised.length > 0 ? 'ATTENTION' : state,
      headline: work[0] ? `Start with ${work[0].text}` : `Nothing is waiting. ${headline}`,
      steps: [
        derivedStatement("Agents that are failing or unmeasured come first, then the advisors' recommendations.", id),
        ...work,
        ...andMoreStatement(concerns.length + worthDoing.length, work.length, id),
      ],
      actions: [...(top ? [concernAction(top)] : []), { text: 'Open the advisor.', id, view: 'advisor' }],
      next: ['RISK_RANKING', 'INVESTIGATIONS_INCOMPLETE'],
    }
  },
}
