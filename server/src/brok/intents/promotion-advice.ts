import { formatPoints } from '@broks-forge/sdk/format'
import type { Comparison } from '../../comparisons/compare.ts'
import { judgeGate } from '../../comparisons/gate/gate.ts'
import { describeAmount } from '../../comparisons/wording.ts'
import { say, sayUnknown, compact } from '../../diagnosis/statements.ts'
import { compareLikeForLike } from '../../record/claims/version-pairs.ts'
import { listEvidence } from '../../record/states/evidence.ts'
import { loadReleasePrompt } from '../../record/decisions/releases.ts'
import { loadActiveVersion, loadVersionState } from '../../record/states/states.ts'
import { loadVersionHeads } from '../../record/decisions/decisions.ts'
import type { State } from '../../record/vocabulary.ts'
import { versionId } from '../../versions/kinds.ts'
import { loadVersion } from '../../versions/versions.ts'
import type { Intent, IntentReply } from '../intent.ts'
import { rateConfidence, compareAction, sayComparison, sayEvidence, sayState } from '../explanations/statements.ts'
import { explainVersionComparison, namedVersions } from '../explanations/comparison.ts'

/** `state` is the candidate's own. What was not compared with the active version is never recommended. */
function adviseOnPromotion(
  state: State,
  comparisons: Comparison[],
  active: string,
  brokenRule?: string,
): [State, string] {
  const has = (verdict: Comparison['verdict']) => comparisons.some((comparison) => comparison.verdict === verdict)
  if (has('REGRESSED')) return ['FAILED', `No. It is significantly worse than ${active}.`]
  if (state === 'FAILED') return ['FAILED', 'No. Its newest job failed.']
  if (brokenRule) return ['FAILED', `No. Its gate failed. ${brokenRule}`]
  if (state === 'UNKNOWN') return ['UNKNOWN', 'Cannot tell. No job speaks for it or against it.']
  if (comparisons.length === 0)
    return ['UNKNOWN', `Cannot tell. It and ${active} have not run on the same dataset with all else the same.`]
  if (has('INCONCLUSIVE')) return ['ATTENTION', `Not yet. It looks worse than ${active}, though that could be noise.`]
  const uncompared = comparisons.find(({ tally }) => tally.withoutTexts)
  if (uncompared) return ['UNKNOWN', `Cannot tell. ${uncompared.headline}`]
  if (has('INCOMPLETE') || has('NOT_COMPARABLE'))
    return ['UNKNOWN', `Cannot tell. Its job cannot be set against that of ${active}.`]
  const open = comparisons.flatMap(({ checks }) => checks).find(({ outcome }) => outcome === 'UNDECIDED')
  if (open) return ['UNKNOWN', `Cannot tell. ${open.reason}`]
  const drop = Math.max(...comparisons.map(({ possibleDrop }) => possibleDrop ?? 0))
  const how = has('IMPROVED')
    ? `It is significantly better than ${active}`
    : `No change from ${active} was detected, and a drop of over ${formatPoints(drop)} is ruled out`
  return state === 'HEALTHY'
    ? ['HEALTHY', `${has('IMPROVED') ? 'Yes' : 'You can'}. ${how}.`]
    : ['ATTENTION', `With care. ${how}, but its job needs attention.`]
}

export const promotionAdvice: Intent = {
  cues: [
    [6, 'should', 'promote', '!why', '!rollback', '!without'],
    [4.6, 'better', 'version'],
    [3.7, 'promote', 'version', '!past', '!why', '!rollback'],
    [3.1, 'better', 'named'],
  ],
  allows: ['live'],
  takes: ['agent', 'prompt'],
  needsArtifact: true,
  async answer(asked): Promise<IntentReply> {
    const { ctx, artifact, version: named, otherVersion, question } = asked
    const active = await loadActiveVersion(ctx, artifact)
    // "Yes" to promoting would read as "yes" to "is it worse?".
    const isComparison = question.features.has('better') && !question.features.has('promote')
    if (otherVersion && (isComparison || otherVersion.id !== active.id))
      return explainVersionComparison(ctx, namedVersions(asked))
    if (isComparison && named && named.id !== active.id && !question.features.has('should'))
      return explainVersionComparison(ctx, [active, named])
    const version =
      named ?? (await loadVersion(ctx, (await loadVersionHeads(ctx, artifact.id)).at(-1)?.id ?? active.id))
    const prompt =
      version.id === active.id && question.versions.length === 0 && (await loadReleasePrompt(ctx, artifact))
    if (prompt && (await loadVersionHeads(ctx, prompt.id)).at(-1)?.id !== prompt.activeVersionId)
      return promotionAdvice.answer({ ...asked, artifact: prompt, version: undefined })
    const [assessment, comparisons, evidence] = await Promise.all([
      loadVersionState(ctx, version),
      version.id === active.id ? [] : compareLikeForLike(ctx, active, version),
      listEvidence(ctx, version.id, { first: 1 }).rows(),
    ])
    const [name, id, about] = [`${artifact.name} v${version.number}`, versionId(version), { artifact, version }]
    const standing = sayState(artifact.name, version, assessment)
    if (version.id === active.id) {
      const headline = `${name} is active already${named ? '' : ', and no newer version is waiting'}.`
      const { state } = assessment
      return { state, headline, steps: [standing], about, next: ['PROMOTION_RATIONALE', 'ROLLBACK_ADVICE'] }
    }
    const broken = assessment.decidingJobs.map(({ job }) => judgeGate(job)).find(({ outcome }) => outcome === 'FAIL')
    const [state, advice] = adviseOnPromotion(assessment.state, comparisons, `v${active.number}`, broken?.reasons[0])
    const breaches = comparisons.flatMap(({ amounts, sides }) =>
      amounts.filter(({ breached }) => breached).map((amount) => say(describeAmount(amount), sides.after.id)),
    )
    const unpaired = `There is no paired comparison with v${active.number}, which is active.`
    const measure = { text: `Evaluate v${version.number} against the active version.`, id }
    return {
      state,
      headline: `Promote ${name}? ${advice}`,
      steps: compact([
        standing,
        ...(assessment.decidingJobs.length === 0
          ? await Promise.all(evidence.nodes.map((piece) => sayEvidence(ctx, piece)))
          : []),
        ...comparisons.map((comparison) => sayComparison(`Against v${active.number}`, comparison)),
        comparisons.length === 0 && sayUnknown(unpaired, versionId(active)),
      ]),
      impact: breaches,
      actions: [
        ...(state === 'HEALTHY' ? [{ text: `Promote ${name}.`, id }] : state === 'UNKNOWN' ? [measure] : []),
        ...comparisons.slice(0, 1).map(compareAction),
      ],
      confidence: rateConfidence(comparisons),
      about,
      next: state === 'FAILED' ? ['FAILURE_EXPLAIN', 'REVISION_DIFF'] : ['REVISION_DIFF', 'EVIDENCE_SHOW'],
    }
  },
}
