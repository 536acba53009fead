import type { EvaluationJob } from '../../../generated/prisma/client.ts'
import { combineChecks, type GateCheckResult } from '../../comparisons/gate/checks.ts'
import {
  loadChangedPins,
  compareJobs,
  loadGateComparison,
  isImported,
  type Comparison,
} from '../../comparisons/compare.ts'
import { judgeGate } from '../../comparisons/gate/gate.ts'
import { loadRegressedSequences } from '../../comparisons/items/items.ts'
import { loadRegressedSlices } from '../../comparisons/items/slices.ts'
import { findStoredDrop, type Drop } from '../../evaluations/drops/drop.ts'
import { isJobActive } from '../../evaluations/jobs/pins.ts'
import { countFinishedRuns } from '../../evaluations/summaries/rates.ts'
import type { Context } from '../../platform/context.ts'
import { describeTextLoss } from '../../platform/erased.ts'
import { assessJob } from '../../record/states/job-state.ts'
import { versionId } from '../../versions/kinds.ts'
import { CAUSES } from '../causes.ts'
import { deriveFindings, type BaselineContrast, type CauseFinding } from './derive-findings.ts'
import { loadChangesSince, findLastGoodJob } from './last-good-job.ts'
import { countSymptoms } from './symptoms.ts'
import { loadWeakSlices } from './weak-slices.ts'

export const CONCLUSIONS = {
  FOUND: 'It has findings.',
  NOTHING_TO_FIND: 'Nothing went wrong.',
  CANNOT_TELL: 'There is too little data. The headline says what would help.',
}

export interface RootCause {
  conclusion: keyof typeof CONCLUSIONS
  headline: string
  findings: CauseFinding[]
  /** What the findings set the job against. `regressed` holds the sequences of the items that got worse. */
  analysis?: { comparison: Comparison | null; contrast: BaselineContrast | null; regressed: ReadonlySet<number> }
}

const conclude = (conclusion: RootCause['conclusion'], headline: string): RootCause => ({
  conclusion,
  headline,
  findings: [],
})
const nothingToFind = (why: string) => conclude('NOTHING_TO_FIND', `Nothing to find: ${why}`)
const cannotTell = (why: string) => conclude('CANNOT_TELL', `Cannot tell: ${why}`)

export const formatFinding = ({ cause, explanation }: Pick<CauseFinding, 'cause' | 'explanation'>) =>
  `${CAUSES[cause].title}. ${explanation}`

/** The number of items that fail, if every item did just as it had in the earlier job and wrong answers are the top cause. */
export function countSameFailures(job: EvaluationJob, { analysis, findings: [top] }: RootCause) {
  const isByAnswers = top && top.runs !== null && CAUSES[top.cause].group === 'ANSWER' && job.errored === 0
  const isUnchanged = (analysis?.comparison?.counts.UNCHANGED ?? 0) * job.trials === job.planned
  return isByAnswers && isUnchanged && job.failed > 0 && job.failed % job.trials === 0 ? job.failed / job.trials : null
}

async function loadContrast(ctx: Context, comparison: Comparison): Promise<BaselineContrast> {
  const { verdict, counts, delta, amounts, sides, candidate, baseline } = comparison
  const [changes, slices] = await Promise.all([
    loadChangedPins(ctx, comparison),
    verdict === 'REGRESSED' ? loadRegressedSlices(ctx, comparison) : [],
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
async function loadDropContrast(ctx: Context, comparison: Comparison, drop: Drop): Promise<BaselineContrast> {
  const { baseline, candidate, counts, amounts, sides } = comparison
  const explained = await loadChangesSince(ctx, baseline as EvaluationJob, candidate)
  const changes = drop.changed.map((pin) => {
    const { before = null, after = null, fields = [], version } = explained.find((change) => change.pin === pin) ?? {}
    return { pin, before, after, fields, versionId: version ? versionId(version) : null }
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
    differsFromRuns: Math.abs(drop.after - drop.before - (comparison.delta ?? 0)) > 1e-9,
  }
}

async function analyse(ctx: Context, job: EvaluationJob, comparison: Comparison | null, checks: GateCheckResult[]) {
  const found = findStoredDrop(job)
  const drop = found?.goodId === comparison?.baseline.id ? found : null
  const usable = comparison?.verdict === 'NOT_COMPARABLE' && !drop ? null : comparison
  const [contrast, regressed, weakSlices] = await Promise.all([
    usable && (drop ? loadDropContrast(ctx, usable, drop) : loadContrast(ctx, usable)),
    usable ? loadRegressedSequences(ctx, usable) : [],
    job.failed > 0 ? loadWeakSlices(ctx, job) : [],
  ])
  const analysis = { comparison, contrast, regressed: new Set(regressed) }
  const symptoms = await countSymptoms(ctx, job, analysis.regressed)
  const findings = deriveFindings({ job, symptoms, weakSlices, contrast, checks }, ctx.config.thresholds)
  const [top] = findings
  return top ? ({ conclusion: 'FOUND', headline: formatFinding(top), findings, analysis } satisfies RootCause) : null
}

/** Compares a job with the one that it dropped from, else its gate's baseline, else the last good job before it. */
async function findComparison(ctx: Context, job: EvaluationJob) {
  const [own, drop] = [await loadGateComparison(ctx, job), findStoredDrop(job)]
  if (own && (drop ? drop.goodId === own.baseline.id : own.verdict !== 'NOT_COMPARABLE')) return own
  const good = await findLastGoodJob(ctx, job)
  return good && compareJobs(ctx, good, job)
}

export async function loadRootCause(ctx: Context, job: EvaluationJob): Promise<RootCause> {
  if (isJobActive(job)) return cannotTell('the job has not finished. Ask again when it has.')
  if (assessJob(job).state === 'HEALTHY') return nothingToFind('the job is healthy.')
  if (describeTextLoss(job)) return cannotTell(`the job's texts ${describeTextLoss(job)}. Run it again to learn more.`)
  const comparison = countFinishedRuns(job) > job.errored ? await findComparison(ctx, job) : null
  const found = await analyse(ctx, job, comparison, judgeGate(job).checks)
  if (found) return found
  return job.status === 'COMPLETED'
    ? nothingToFind('every run passed.')
    : cannotTell('no run went wrong before the job stopped. Resume it to learn more.')
}

export async function loadRegressionCause(ctx: Context, comparison: Comparison): Promise<RootCause> {
  const { verdict, candidate, checks, itemsToSettle } = comparison
  const { withoutTexts } = comparison.tally
  if (withoutTexts) return cannotTell(`the ${withoutTexts.role}'s texts ${withoutTexts.loss}.`)
  const isItsDrop = findStoredDrop(candidate)?.goodId === comparison.baseline.id
  if (verdict === 'REGRESSED' || isItsDrop || combineChecks(checks).outcome === 'FAIL')
    return (await analyse(ctx, candidate, comparison, checks)) ?? nothingToFind('every run passed.')
  if (verdict === 'INCONCLUSIVE')
    return cannotTell(`the drop could be noise. About ${itemsToSettle} items would settle it with 80% power.`)
  if (verdict === 'INCOMPLETE') return cannotTell('runs are missing or unscored. Finish or re-score the jobs.')
  if (verdict === 'NOT_COMPARABLE')
    return cannotTell('the jobs are not comparable. Run both with the same items and metrics.')
  return nothingToFind('there is no regression.')
}
