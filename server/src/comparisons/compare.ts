// Opens the comparison of two jobs, or of a job and an imported baseline.
import { comparisonRulesSchema, type ComparisonRules } from '@broks-forge/sdk/schema/job'
import { validate } from '@broks-forge/sdk/schema/validation'
import type { EvaluationJob, ImportedBaseline } from '../../generated/prisma/client.ts'
import { loadImportedBaseline, requireImportedBaseline } from '../evaluations/baselines/imported-baselines.ts'
import { poolSide } from '../evaluations/pairing/pooled-side.ts'
import { loadJob, loadVisibleJob, requireJob } from '../evaluations/jobs/jobs.ts'
import { loadOutcomeTally, type OutcomeTally } from '../evaluations/pairing/outcome-counts.ts'
import {
  findLostTexts,
  computePairedCounts,
  type ExclusionReason,
  type Sides,
  type PairedCounts,
} from '../evaluations/pairing/pairing.ts'
import { hasPlannedRuns, stoppedEarly } from '../evaluations/jobs/pins.ts'
import { regradeOlderSides } from '../evaluations/baselines/regraded-sides.ts'
import { diffPins, loadJobSetup } from '../evaluations/baselines/job-setup.ts'
import { keepTested, parseBaselineHeader, toImportedSide, toJobSide, type Side } from '../evaluations/pairing/sides.ts'
import { parseGateRules, storedRulesSchema } from '../evaluations/jobs/stored-gate.ts'
import { parseSummary } from '../evaluations/summaries/summary.ts'
import type { Effect } from '../evaluations/pairing/verdict.ts'
import type { Context } from '../platform/context.ts'
import { defineLoader } from '../platform/graphql/loaders.ts'
import { loadVersion } from '../versions/versions.ts'
import { computeFindings, type ComparisonFindings } from './findings.ts'
import { queueIfLarge } from './large-reads.ts'
import { findPart, isPart } from '../evaluations/jobs/part.ts'

export type Baseline = EvaluationJob | ImportedBaseline

export const isImported = (baseline: Baseline): baseline is ImportedBaseline => 'sha256' in baseline

export interface Comparison extends ComparisonFindings {
  baseline: Baseline
  /** Those whose trials add to the baseline's. */
  pooledJobs: EvaluationJob[]
  candidate: EvaluationJob
  rules: ComparisonRules
  sides: Sides
  tally: OutcomeTally
  stoppedEarly: boolean
  /** Where texts are gone since: what the candidate's gate counted against this baseline. */
  asJudged: Effect | undefined
}

/** False where a side's texts are gone and no gate had counted before. Then how its items changed is unknown. */
export const wasCounted = ({ asJudged, tally }: Partial<Pick<Comparison, 'asJudged' | 'tally'>>) =>
  asJudged !== undefined || !tally?.withoutTexts

/** Null where a side's texts are gone, by which its items were matched. */
export const countApart = ({ apart, withoutTexts }: PairedCounts, kind: ExclusionReason) =>
  withoutTexts ? null : (apart[kind] ?? 0)

export const loadPairedCounts = defineLoader((ctx, pairs: readonly Sides[]) =>
  queueIfLarge(ctx, pairs, () => computePairedCounts(ctx.db, pairs)),
)

export const loadSide = async (ctx: Context, job: EvaluationJob) =>
  toJobSide(job, await loadVersion(ctx, job.datasetVersionId))

const isGateBaseline = (candidate: EvaluationJob, { id }: Baseline) =>
  id === (candidate.baselineId ?? candidate.importedBaselineId)

function explainMissingRuns(role: 'baseline' | 'candidate', job: Baseline) {
  if (isImported(job)) return null
  if (role === 'baseline' && isPart(job)) return 'The baseline ran only a part of its dataset, so runs are missing.'
  if (hasPlannedRuns(job)) return null
  const states = { COMPLETED: 'stopped early', FAILED: 'failed', CANCELLED: 'was cancelled', PENDING: '', RUNNING: '' }
  return `The ${role} ${states[job.status] || 'has not finished'}, so runs are missing.`
}

/** Two jobs of the same older rules compare as they always did. */
export const haveDifferentRules = (a: Side, b: Side) =>
  a.gradingRules !== b.gradingRules || !a.olderAgent !== !b.olderAgent

/** With `outcomesOnly`, its `metrics`, `amounts` and `checks` are not to be read. */
export async function compareJobs(
  ctx: Context,
  baseline: Baseline,
  candidate: EvaluationJob,
  rules: ComparisonRules = {},
  { outcomesOnly = false } = {},
): Promise<Comparison> {
  const isOwn = isGateBaseline(candidate, baseline)
  const isStop = isOwn && stoppedEarly(candidate)
  const pooledJobs = isOwn ? await Promise.all(candidate.pooledBaselineIds.map((id) => loadJob(ctx, id))) : []
  const [before, after] = await Promise.all([
    isImported(baseline)
      ? toImportedSide(baseline)
      : loadSide(ctx, baseline).then((side) => poolSide(side, pooledJobs)),
    loadSide(ctx, candidate),
  ])
  const asStored = { before, after: isStop ? keepTested(after, candidate) : after }
  // Its gate keeps the verdict that it reached. A comparison that is asked for now has no items to show.
  const ofGate = isOwn ? parseSummary(candidate)?.paired : undefined
  const stored = findLostTexts(asStored) ? undefined : ofGate
  const isAcrossRules = stored ? stored.isRegraded : haveDifferentRules(before, after)
  const sides: Sides = {
    ...(isAcrossRules ? await queueIfLarge(ctx, [asStored], () => regradeOlderSides(ctx.db, asStored)) : asStored),
    comparesEdited: stored !== undefined && stored.regradedOnly === undefined,
  }
  const tally =
    stored ??
    (await (outcomesOnly
      ? queueIfLarge(ctx, [sides], () => loadOutcomeTally(ctx, sides))
      : loadPairedCounts(ctx, sides)))
  const unfinished = isStop
    ? null
    : (explainMissingRuns('candidate', candidate) ?? explainMissingRuns('baseline', baseline))
  const ranOnlyFailures = findPart(candidate)?.onlyFailed !== undefined
  const standing = { unfinished, stoppedEarly: isStop, isImported: isImported(baseline), ranOnlyFailures }
  const asJudged = ofGate && !ofGate.withoutTexts && !stored ? computeFindings(ofGate, standing, rules) : undefined
  const findings = computeFindings(tally, { ...standing, asJudged }, rules)
  return { ...findings, asJudged, baseline, pooledJobs, candidate, rules, sides, tally, stoppedEarly: isStop }
}

const pickComparisonRules = (job: EvaluationJob) => storedRulesSchema.parse(parseGateRules(job))

/** Against its gate's own baseline, a job is compared by its gate's rules, with `rules` on top. */
export async function openComparison(
  ctx: Context,
  baselineId: string,
  candidateId: string,
  rules: unknown,
  options: { outcomesOnly: boolean },
) {
  const candidate = await requireJob(ctx, candidateId, 'VIEWER')
  const baseline = baselineId.startsWith('baseline:')
    ? await requireImportedBaseline(ctx, candidate.projectId, baselineId)
    : await requireJob(ctx, baselineId, 'VIEWER')
  return compareJobs(
    ctx,
    baseline,
    candidate,
    {
      ...(isGateBaseline(candidate, baseline) && pickComparisonRules(candidate)),
      ...validate(comparisonRulesSchema, rules),
    },
    options,
  )
}

/** Null without a baseline, and where the baseline's agent is private to someone else. */
export async function loadGateComparison(ctx: Context, job: EvaluationJob) {
  const { baselineId, importedBaselineId } = job
  const baseline = importedBaselineId
    ? await loadImportedBaseline(ctx, importedBaselineId)
    : baselineId && (await loadVisibleJob(ctx, baselineId))
  return baseline ? compareJobs(ctx, baseline, job, pickComparisonRules(job)) : null
}

export const loadBaselineSetup = async (ctx: Context, baseline: Baseline) =>
  isImported(baseline) ? parseBaselineHeader(baseline).pins : loadJobSetup(ctx, baseline)

/** The rules of grading are no change between two sides that were brought under the same ones. */
export async function loadChangedPins(ctx: Context, { baseline, candidate, sides }: Comparison) {
  const [before, after] = await Promise.all([loadBaselineSetup(ctx, baseline), loadJobSetup(ctx, candidate)])
  return diffPins(sides.isRegraded ? { ...before, gradingRules: after.gradingRules } : before, after)
}
