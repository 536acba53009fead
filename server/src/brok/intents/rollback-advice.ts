import type { Comparison } from '../../comparisons/compare.ts'
import { derived, unknown } from '../../diagnosis/statements.ts'
import { compareOnEach } from '../../record/claims.ts'
import { loadDecisions } from '../../record/decisions.ts'
import { activeVersionOf, versionState } from '../../record/states.ts'
import { confidenceOf, type State } from '../../record/vocabulary.ts'
import { versionId } from '../../versions/kinds.ts'
import { loadVersion } from '../../versions/versions.ts'
import type { Intent } from '../intent.ts'
import { openComparison, tellComparison, tellState } from '../tell.ts'

/** `comparisons` have the earlier version as their baseline. */
export function adviseOnRollback(
  active: State,
  earlier: State,
  comparisons: Pick<Comparison, 'verdict'>[],
  to: string,
): [State, string] {
  const has = (verdict: Comparison['verdict']) => comparisons.some((comparison) => comparison.verdict === verdict)
  if (has('REGRESSED')) return ['FAILED', `Yes, to ${to}. The active version is significantly worse than it.`]
  if (active === 'RISK' || active === 'UNKNOWN')
    return ['UNKNOWN', 'Cannot tell. No job has measured the active version.']
  if (active !== 'FAILED')
    return [
      active,
      `No. The active version is not failing${has('IMPROVED') ? `, and is significantly better than ${to}` : ''}.`,
    ]
  if (earlier === 'FAILED' || has('IMPROVED'))
    return ['FAILED', `It would not help. The active version is failing, but ${to} did no better.`]
  if (earlier === 'UNKNOWN') return ['FAILED', `Perhaps. The active version is failing, but no job has measured ${to}.`]
  return ['FAILED', `Yes, to ${to}. The active version is failing, and ${to} was not.`]
}

export const rollbackAdvice: Intent = {
  cues: [
    [6.2, 'should', 'rollback', '!why'],
    [4.8, 'rollback', '!why', '!past', '!evidence', '!stranger'],
    [4.7, 'rollback', 'version', '!why', '!past'],
  ],
  takes: ['agent', 'prompt'],
  needsArtifact: true,
  async answer({ ctx, artifact, version: named, otherVersion, question }) {
    const [active, decisions] = await Promise.all([activeVersionOf(ctx, artifact), loadDecisions(ctx, artifact.id)])
    const now = await versionState(ctx, active)
    const steps = [tellState(artifact.name, active, now)]
    const about = { artifact, version: active }
    const other = [otherVersion, named].find((version) => version && version.id !== active.id)
    if (other && !question.versions.some(({ after }) => after === 'to' || after === 'restore')) {
      const headline = `There is nothing to roll back: ${artifact.name} v${other.number} is not active. v${active.number} is.`
      return {
        state: now.state,
        headline,
        steps: [derived(`v${other.number} is not the active version.`, versionId(other)), ...steps],
        about,
        next: ['PROMOTION_RATIONALE', 'EVIDENCE_SHOW'],
      }
    }
    const earlierId = other?.id ?? decisions.findLast(({ versionNumber }) => versionNumber < active.number)?.versionId
    if (!earlierId) {
      const headline = `There is nothing to roll back to: no earlier version of ${artifact.name} was ever active.`
      return { state: now.state, headline, steps, about, next: ['FAILURE_EXPLAIN', 'EVIDENCE_SHOW'] }
    }
    const earlier = await loadVersion(ctx, earlierId)
    const [then, comparisons] = await Promise.all([versionState(ctx, earlier), compareOnEach(ctx, earlier, active)])
    const [state, advice] = adviseOnRollback(now.state, then.state, comparisons, `v${earlier.number}`)
    return {
      state,
      headline: `Roll ${artifact.name} back? ${advice}`,
      steps: [
        ...steps,
        tellState(artifact.name, earlier, then),
        ...comparisons.map((comparison) => tellComparison(`v${active.number} against v${earlier.number}`, comparison)),
        ...(comparisons.length === 0
          ? [
              unknown(
                'The two have no whole job on the same dataset, so there is no paired comparison.',
                versionId(earlier),
              ),
            ]
          : []),
      ],
      actions: [
        ...(advice.startsWith('Yes') ? [{ text: `Roll back to v${earlier.number}.`, id: versionId(earlier) }] : []),
        ...comparisons.slice(0, 1).map(openComparison),
      ],
      confidence: comparisons.length > 0 ? confidenceOf(comparisons.reduce((sum, { items }) => sum + items, 0)) : null,
      about,
      next: state === 'FAILED' ? ['FAILURE_EXPLAIN', 'REVISION_DIFF'] : ['PROMOTION_RATIONALE', 'EVIDENCE_SHOW'],
    }
  },
}
