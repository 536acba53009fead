import type { Comparison } from '../../comparisons/compare.ts'
import { say, infer, sayUnknown, compact } from '../../diagnosis/statements.ts'
import { loadReleasePrompt } from '../../record/decisions/releases.ts'
import { loadActiveVersion, loadVersionState } from '../../record/states/states.ts'
import { compareLikeForLike } from '../../record/claims/version-pairs.ts'
import type { State } from '../../record/vocabulary.ts'
import { artifactId, versionId } from '../../versions/kinds.ts'
import type { Intent, IntentReply } from '../intent.ts'
import { rateConfidence, compareAction, sayComparison, sayState } from '../explanations/statements.ts'
import {
  loadVersionFailure,
  findPromptAtFault,
  findRollbackTarget,
  adviseOnDrop,
  explainNoTarget,
  findRollbackDoubt,
} from '../explanations/rollback.ts'

/** `comparisons` have the earlier version as their baseline. */
function adviseOnRollback(active: State, earlier: State, comparisons: Comparison[], to: string): [State, string] {
  const has = (verdict: Comparison['verdict']) => comparisons.some((comparison) => comparison.verdict === verdict)
  if (has('REGRESSED')) return ['FAILED', `Yes, to ${to}. The active version is significantly worse than it.`]
  if (active === 'RISK' || active === 'UNKNOWN')
    return ['UNKNOWN', 'Cannot tell. No job has measured the active version.']
  // What could not be compared may be just where it got worse, so the other datasets settle nothing.
  const gone = comparisons.find(({ tally }) => tally.withoutTexts)?.tally.withoutTexts
  if (gone)
    return [
      active === 'FAILED' ? 'FAILED' : 'UNKNOWN',
      `Cannot tell. The active version ${active === 'FAILED' ? 'is failing, but ' : ''}cannot be compared with ${to} on one dataset: the texts of a job ${gone.loss}.`,
    ]
  const isOpen = has('NOT_COMPARABLE') || has('INCOMPLETE')
  const unpaired = `one of its jobs cannot be set against that of ${to}.`
  if (active !== 'FAILED') {
    if (has('INCONCLUSIVE'))
      return ['ATTENTION', `Not yet. The active version looks worse than ${to}, though that could be noise.`]
    if (isOpen) return ['UNKNOWN', `Cannot tell. The active version is not failing, but ${unpaired}`]
    const better = has('IMPROVED') ? `, and is significantly better than ${to}` : ''
    return [active, `No. The active version is not failing${better}.`]
  }
  if (earlier === 'FAILED' || has('IMPROVED')) {
    if (isOpen) return ['FAILED', `Cannot tell. The active version is failing, but ${unpaired}`]
    return ['FAILED', `It would not help. The active version is failing, but ${to} did no better.`]
  }
  if (earlier === 'UNKNOWN') return ['FAILED', `Perhaps. The active version is failing, but no job has measured ${to}.`]
  if (has('INCONCLUSIVE') || has('NO_CHANGE_DETECTED'))
    return ['FAILED', `Perhaps. The active version is failing and ${to} was not, but the difference could be noise.`]
  return ['FAILED', `Yes, to ${to}. The active version is failing, and ${to} was not.`]
}

export const rollbackAdvice: Intent = {
  cues: [
    [6.2, 'should', 'rollback', '!why'],
    [4.7, 'rollback', 'version', '!why', '!past'],
    [4.8, 'rollback', 'which', '!why', '!past', '!evidence'],
  ],
  allows: ['change', 'better', 'fault', 'fail', 'live', 'promote'],
  takes: ['agent', 'prompt'],
  needsArtifact: true,
  async answer(asked): Promise<IntentReply> {
    const { ctx, artifact, version: named, otherVersion, question } = asked
    const active = await loadActiveVersion(ctx, artifact)
    const now = await loadVersionState(ctx, active)
    const other = [otherVersion, named].find((version) => version && version.id !== active.id)
    const byDrop = other && question.versions.length > 0 ? null : await adviseOnDrop(ctx, artifact, now)
    if (byDrop) return byDrop
    const steps = [sayState(artifact.name, active, now)]
    const failure = await loadVersionFailure(ctx, now)
    const suspect =
      artifact.kind === 'AGENT' && question.versions.length === 0 && (await findPromptAtFault(ctx, artifact, failure))
    if (suspect) {
      const { prompt, why } = suspect
      const reply = await rollbackAdvice.answer({ ...asked, artifact: prompt, version: undefined })
      return { ...reply, steps: [infer(why, artifactId(artifact), artifactId(prompt)), ...reply.steps] }
    }
    const about = { artifact, version: active }
    if (other && !question.versions.some(({ after }) => after === 'to' || after === 'restore')) {
      const headline = `There is nothing to roll back: ${artifact.name} v${other.number} is not active. v${active.number} is.`
      steps.unshift(say(`v${other.number} is not the active version.`, versionId(other)))
      return { state: now.state, headline, steps, about, next: ['PROMOTION_RATIONALE', 'EVIDENCE_SHOW'] }
    }
    const earlier = other ?? (await findRollbackTarget(ctx, artifact, failure !== null))
    const prompt = earlier ? null : await loadReleasePrompt(ctx, artifact)
    if (prompt && (await findRollbackTarget(ctx, prompt, false)))
      return rollbackAdvice.answer({ ...asked, artifact: prompt, version: undefined })
    if (!earlier) {
      const headline = `There is nothing to roll back to: ${await explainNoTarget(ctx, artifact)}.`
      return { state: now.state, headline, steps, about, next: ['FAILURE_EXPLAIN', 'EVIDENCE_SHOW'] }
    }
    const [then, comparisons] = await Promise.all([
      loadVersionState(ctx, earlier),
      compareLikeForLike(ctx, earlier, active),
    ])
    const [state, byResults] = adviseOnRollback(now.state, then.state, comparisons, `v${earlier.number}`)
    const worst = now.decidingJobs[0]?.job
    const isOutage = artifact.kind === 'PROMPT' && state === 'FAILED' && worst && worst.errored > worst.failed
    const doubt = byResults.startsWith('Yes')
      ? await findRollbackDoubt(ctx, [active, earlier], [now, then], failure)
      : null
    const advice = isOutage
      ? 'Look at the agent first. Most of the runs that did not pass are calls that errored, which a prompt seldom causes.'
      : doubt
        ? `Perhaps, to v${earlier.number}. ${doubt.text}`
        : byResults
    const unpaired = 'The two have no whole job on the same dataset, so there is no paired comparison.'
    return {
      state,
      headline: `Roll ${artifact.name} back? ${advice}`,
      steps: compact([
        ...steps,
        doubt,
        sayState(artifact.name, earlier, then),
        ...comparisons.map((comparison) => sayComparison(`v${active.number} against v${earlier.number}`, comparison)),
        comparisons.length === 0 && sayUnknown(unpaired, versionId(earlier)),
      ]),
      actions: [
        ...(advice.startsWith('Yes') ? [{ text: `Roll back to v${earlier.number}.`, id: versionId(earlier) }] : []),
        ...comparisons.slice(0, 1).map(compareAction),
      ],
      confidence: rateConfidence(comparisons),
      about,
      next: state === 'FAILED' ? ['FAILURE_EXPLAIN', 'REVISION_DIFF'] : ['PROMOTION_RATIONALE', 'EVIDENCE_SHOW'],
    }
  },
}
