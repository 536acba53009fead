import type { EvaluationJob } from '../../../generated/prisma/client.ts'
import { verdictOf } from '../../comparisons/checks.ts'
import { changedPins, compare, gateComparison, isImported, type Comparison } from '../../comparisons/compare.ts'
import { judgeGate } from '../../comparisons/gate.ts'
import { regressedSequences } from '../../comparisons/items.ts'
import { slicesOf } from '../../comparisons/slices.ts'
import { dropOf, type Drop } from '../../evaluations/drops/drop.ts'
import { isActive } from '../../evaluations/pins.ts'
import { totalOf } from '../../evaluations/rates.ts'
import type { Context } from '../../platform/context.ts'
import { textLoss } from '../../platform/erased.ts'
import { assessJob } from '../../record/job-state.ts'
import { versionId } from '../../versions/kinds.ts'
import { CAUSES } from '../causes.ts'
import { deriveFindings, type Contrast, type Facts, type Finding } from './derive-findings.ts'
import { changesSince, lastGoodJob } from './last-good-job.ts'
import { symptomsOf } from './symptoms.ts'
import { weakSlicesOf } from './weak-slices.ts'

export const CONCLUSIONS = {
  FOUND: 'It has findings.',
  NOTHING_TO_FIND: 'Nothing went wrong.',
  CANNOT_TELL: 'There is too little data. The headline says what would help.',
}

export interface RootCause {
  conclusion: keyof typeof CONCLUSIONS
  headline: string
  findings: Finding[]
}

const nothing = (why: string): RootCause => ({
  conclusion: 'NOTHING_TO_FIND',
  headline: `Nothing to find: ${why}`,
  findings: [],
})
const cannotTell = (why: string): RootCause => ({
  conclusion: 'CANNOT_TELL',
  headline: `Cannot tell: ${why}`,
  findings: [],
})

export const sentenceOf = ({ cause, explanation }: Pick<Finding, 'cause' | 'explanation'>) =>
  `${CAUSES[cause].title}. ${explanation}`

async function contrastOf(ctx: Context, comparison: Comparison): Promise<Contrast> {
  const { verdict, counts, delta, amounts, sides, candidate, baseline } = comparison
  const [changes, slices] = await Promise.all([
    changedPins(ctx, comparison),
    verdict === 'REGRESSED' ? slicesOf(ctx, comparison) : [],
  ])
  const isNewVersion = isImported(baseline) || baseline.agentVersionId !== candidate.agentVersionId
  const versionIds: Record<string, string | null> = {
    AGENT: `agent-version:${candidate.agentVersionId}`,
    MODEL: isNewVersion ? `agent-version:${candidate.agentVersionId}` : null,
    PROMPT: candidate.promptVersionId && `prompt-version:${candidate.promptVersionId}`,
  }
  const versioned = changes.map((change) => ({ ...change, versionId: versionIds[change.pin] ?? null }))
  const baselineId = sides.before.id
  return { verdict, counts, delta, amounts, slices, baselineId, changes: versioned, isOfAnswers: false }
}

/** A drop was found on answers alone, and may have begun before this job, so its own figures and changes are used. */
async function contrastOfDrop(ctx: Context, comparison: Comparison, drop: Drop): Promise<Contrast> {
  const { baseline, candidate, counts, amounts, sides } = comparison
  const explained = await changesSince(ctx, baseline as EvaluationJob, candidate)
  const changes = drop.changed.map((pin) => {
    const { before = null, after = null, version } = explained.find((change) => change.pin === pin) ?? {}
    return { pin, before, after, versionId: version ? versionId(version) : null }
  })
  return {
    verdict: 'REGRESSED',
    counts: { ...counts, REGRESSED: drop.regressed },
    delta: drop.after - drop.before,
    amounts,
    slices: drop.slices,
    baselineId: sides.before.id,
    changes,
    isOfAnswers: true,
  }
}

async function analyse(ctx: Context, job: EvaluationJob, comparison: Comparison | null, checks: Facts['checks']) {
  const found = dropOf(job)
  const drop = found?.goodId === comparison?.baseline.id ? found : null
  const usable = comparison?.verdict === 'NOT_COMPARABLE' && !drop ? null : comparison
  const [contrast, regressed, weakSlices] = await Promise.all([
    usable && (drop ? contrastOfDrop(ctx, usable, drop) : contrastOf(ctx, usable)),
    usable ? regressedSequences(ctx, usable) : [],
    job.failed > 0 ? weakSlicesOf(ctx, job) : [],
  ])
  const symptoms = await symptomsOf(ctx, job, new Set(regressed))
  const findings = deriveFindings({ job, symptoms, weakSlices, contrast, checks }, ctx.config.thresholds)
  const [top] = findings
  return top ? ({ conclusion: 'FOUND', headline: sentenceOf(top), findings } satisfies RootCause) : null
}

/** Compares a job with the one that it dropped from, else its gate's baseline, else the last good job before it. */
async function contrastingComparison(ctx: Context, job: EvaluationJob) {
  const [own, drop] = [await gateComparison(ctx, job), dropOf(job)]
  if (own && (drop ? drop.goodId === own.baseline.id : own.verdict !== 'NOT_COMPARABLE')) return own
  const good = await lastGoodJob(ctx, job)
  return good && compare(ctx, good, job)
}

export async function rootCauseOf(ctx: Context, job: EvaluationJob): Promise<RootCause> {
  if (isActive(job)) return cannotTell('the job has not finished. Ask again when it has.')
  if (assessJob(job).state === 'HEALTHY') return nothing('the job is healthy.')
  if (textLoss(job)) return cannotTell(`the job's texts ${textLoss(job)}. Run it again to learn more.`)
  const found = await analyse(
    ctx,
    job,
    totalOf(job) > job.errored ? await contrastingComparison(ctx, job) : null,
    judgeGate(job).checks,
  )
  if (found) return found
  return job.status === 'COMPLETED'
    ? nothing('every run passed.')
    : cannotTell('no run went wrong before the job stopped. Resume it to learn more.')
}

export async function regressionCauseOf(ctx: Context, comparison: Comparison): Promise<RootCause> {
  const { verdict, candidate, checks, itemsToSettle } = comparison
  const { withoutTexts } = comparison.tally
  if (withoutTexts) return cannotTell(`the ${withoutTexts.role}'s texts ${withoutTexts.loss}.`)
  const isItsDrop = dropOf(candidate)?.goodId === comparison.baseline.id
  if (verdict === 'REGRESSED' || isItsDrop || verdictOf(checks).outcome === 'FAIL')
    return (await analyse(ctx, candidate, comparison, checks)) ?? nothing('every run passed.')
  if (verdict === 'INCONCLUSIVE')
    return cannotTell(`the drop could be noise. About ${itemsToSettle} items would settle it.`)
  if (verdict === 'INCOMPLETE') return cannotTell('runs are missing or unscored. Finish or re-score the jobs.')
  if (verdict === 'NOT_COMPARABLE')
    return cannotTell('the jobs are not comparable. Run both with the same items and metrics.')
  return nothing('there is no regression.')
}
