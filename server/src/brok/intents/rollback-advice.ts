import type { Comparison } from '../../comparisons/compare.ts'
import { lastGoodJob } from '../../diagnosis/root-cause/last-good-job.ts'
import { derived, inferred, unknown } from '../../diagnosis/statements.ts'
import { loadJob } from '../../evaluations/jobs.ts'
import type { Context } from '../../platform/context.ts'
import { compareOnEach } from '../../record/claims.ts'
import { loadDecisions } from '../../record/decisions.ts'
import type { VersionAssessment } from '../../record/derive-state.ts'
import { activeVersionOf, versionState } from '../../record/states.ts'
import type { State } from '../../record/vocabulary.ts'
import { loadArtifact } from '../../versions/artifacts.ts'
import { artifactId, versionId } from '../../versions/kinds.ts'
import { loadVersion } from '../../versions/versions.ts'
import type { Intent, Reply } from '../intent.ts'
import { confidenceIn, openComparison, tellComparison, tellState } from '../tell.ts'

/** `comparisons` have the earlier version as their baseline. */
function adviseOnRollback(
  active: State,
  earlier: State,
  comparisons: Pick<Comparison, 'verdict'>[],
  to: string,
): [State, string] {
  const has = (verdict: Comparison['verdict']) => comparisons.some((comparison) => comparison.verdict === verdict)
  if (has('REGRESSED')) return ['FAILED', `Yes, to ${to}. The active version is significantly worse than it.`]
  if (active === 'RISK' || active === 'UNKNOWN')
    return ['UNKNOWN', 'Cannot tell. No job has measured the active version.']
  if (active !== 'FAILED' && has('INCONCLUSIVE'))
    return ['ATTENTION', `Not yet. The active version looks worse than ${to}, though that could be noise.`]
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

/** The prompt of a failing agent, if that changed since its last good job and the agent did not. */
async function promptAtFault(ctx: Context, { state, witnesses: [worst] }: VersionAssessment) {
  const job = state === 'FAILED' && worst ? await loadJob(ctx, worst.job.id) : undefined
  const good = job?.promptVersionId && (await lastGoodJob(ctx, job))
  if (!good || good.agentVersionId !== job.agentVersionId || good.promptVersionId === job.promptVersionId) return null
  const prompt = await loadArtifact(ctx, (await loadVersion(ctx, job.promptVersionId as string)).artifactId)
  return prompt.activeVersionId === job.promptVersionId ? prompt : null
}

export const rollbackAdvice: Intent = {
  cues: [
    [6.2, 'should', 'rollback', '!why'],
    [4.8, 'rollback', '!why', '!past', '!evidence', '!stranger'],
    [4.7, 'rollback', 'version', '!why', '!past'],
  ],
  takes: ['agent', 'prompt'],
  needsArtifact: true,
  async answer(asked): Promise<Reply> {
    const { ctx, artifact, version: named, otherVersion, question } = asked
    const [active, decisions] = await Promise.all([activeVersionOf(ctx, artifact), loadDecisions(ctx, artifact.id)])
    const now = await versionState(ctx, active)
    const steps = [tellState(artifact.name, active, now)]
    const prompt = artifact.kind === 'AGENT' && question.versions.length === 0 && (await promptAtFault(ctx, now))
    if (prompt) {
      const reply = await rollbackAdvice.answer({ ...asked, artifact: prompt, version: undefined })
      const why = inferred(
        `${artifact.name} is as it was in its last good job, and the prompt ${prompt.name} is not.`,
        artifactId(artifact),
        artifactId(prompt),
      )
      return { ...reply, steps: [why, ...reply.steps] }
    }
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
    const [state, byResults] = adviseOnRollback(now.state, then.state, comparisons, `v${earlier.number}`)
    const worst = now.witnesses[0]?.job
    const isOutage = artifact.kind === 'PROMPT' && state === 'FAILED' && worst && worst.errored > worst.failed
    const advice = isOutage
      ? 'Look at the agent first. Most of the runs that did not pass are calls that errored, which a prompt seldom causes.'
      : byResults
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
      confidence: confidenceIn(comparisons),
      about,
      next: state === 'FAILED' ? ['FAILURE_EXPLAIN', 'REVISION_DIFF'] : ['PROMOTION_RATIONALE', 'EVIDENCE_SHOW'],
    }
  },
}
