// Opens the comparison of two jobs, or of a job and an imported baseline.
import { comparisonRules, type ComparisonRules } from '@broks-forge/sdk/schema/job'
import { validate } from '@broks-forge/sdk/schema/validation'
import type { EvaluationJob, ImportedBaseline } from '../../generated/prisma/client.ts'
import { loadImportedBaseline, requireImportedBaseline } from '../evaluations/imported-baselines.ts'
import { loadVisibleJob, requireJob } from '../evaluations/jobs.ts'
import { sideWithoutTexts, tallyAll, type Sides, type Tally } from '../evaluations/pairing.ts'
import { isWhole, stoppedEarly } from '../evaluations/pins.ts'
import { regradeOlder } from '../evaluations/regraded-sides.ts'
import { pinChanges, setupOf } from '../evaluations/setup.ts'
import { asTested, headerOf, sideOfImport, sideOfJob, type Side } from '../evaluations/sides.ts'
import { rulesOf, storedRulesSchema } from '../evaluations/stored-gate.ts'
import { storedSummary } from '../evaluations/summary.ts'
import type { Effect } from '../evaluations/verdict.ts'
import type { Context } from '../platform/context.ts'
import { batched } from '../platform/loaders.ts'
import { loadVersion } from '../versions/versions.ts'
import { findingsOf, type Findings } from './findings.ts'
import { readPairs } from './large-reads.ts'

export type Baseline = EvaluationJob | ImportedBaseline

export const isImported = (baseline: Baseline): baseline is ImportedBaseline => 'sha256' in baseline

export interface Comparison extends Findings {
  baseline: Baseline
  candidate: EvaluationJob
  rules: ComparisonRules
  sides: Sides
  tally: Tally
  stoppedEarly: boolean
  /** Where texts are gone since: what the candidate's gate counted against this baseline. */
  asJudged: Effect | undefined
}

export const loadTally = batched((ctx, pairs: readonly Sides[]) => readPairs(ctx, pairs, () => tallyAll(ctx.db, pairs)))

export const loadSide = async (ctx: Context, job: EvaluationJob) =>
  sideOfJob(job, await loadVersion(ctx, job.datasetVersionId))

const isGateOf = (candidate: EvaluationJob, { id }: Baseline) =>
  id === (candidate.baselineId ?? candidate.importedBaselineId)

function lacking(role: string, job: Baseline) {
  if (isImported(job) || isWhole(job)) return null
  const states = { COMPLETED: 'stopped early', FAILED: 'failed', CANCELLED: 'was cancelled', PENDING: '', RUNNING: '' }
  return `The ${role} ${states[job.status] || 'has not finished'}, so runs are missing.`
}

/** Two jobs of the same older rules compare as they always did. */
export const areAcrossRules = (a: Side, b: Side) => a.gradingRules !== b.gradingRules || !a.olderAgent !== !b.olderAgent

export async function compare(
  ctx: Context,
  baseline: Baseline,
  candidate: EvaluationJob,
  rules: ComparisonRules = {},
): Promise<Comparison> {
  const isOwn = isGateOf(candidate, baseline)
  const isStop = isOwn && stoppedEarly(candidate)
  const [before, after] = await Promise.all([
    isImported(baseline) ? sideOfImport(baseline) : loadSide(ctx, baseline),
    loadSide(ctx, candidate),
  ])
  const asStored = { before, after: isStop ? asTested(after, candidate) : after }
  // Its gate keeps the verdict that it reached. A comparison that is asked for now has no items to show.
  const ofGate = isOwn ? storedSummary(candidate)?.paired : undefined
  const stored = sideWithoutTexts(asStored) ? undefined : ofGate
  const isAcrossRules = stored ? stored.isRegraded : areAcrossRules(before, after)
  const sides: Sides = {
    ...(isAcrossRules ? await readPairs(ctx, [asStored], () => regradeOlder(ctx.db, asStored)) : asStored),
    comparesEdited: stored !== undefined && stored.regradedOnly === undefined,
  }
  const tally = stored ?? (await loadTally(ctx, sides))
  const unfinished = isStop ? null : (lacking('candidate', candidate) ?? lacking('baseline', baseline))
  const standing = { unfinished, stoppedEarly: isStop, isImported: isImported(baseline) }
  const asJudged = ofGate && !stored ? findingsOf(ofGate, standing, rules) : undefined
  const findings = findingsOf(tally, { ...standing, asJudged }, rules)
  return { ...findings, asJudged, baseline, candidate, rules, sides, tally, stoppedEarly: isStop }
}

const ownRules = (job: EvaluationJob) => storedRulesSchema.parse(rulesOf(job))

/** Against its gate's own baseline, a job is compared by its gate's rules, with `rules` on top. */
export async function openComparison(ctx: Context, baselineId: string, candidateId: string, rules: unknown) {
  const candidate = await requireJob(ctx, candidateId, 'VIEWER')
  const baseline = baselineId.startsWith('baseline:')
    ? await requireImportedBaseline(ctx, candidate.projectId, baselineId)
    : await requireJob(ctx, baselineId, 'VIEWER')
  return compare(ctx, baseline, candidate, {
    ...(isGateOf(candidate, baseline) && ownRules(candidate)),
    ...validate(comparisonRules, rules),
  })
}

/** Null without a baseline, and where the baseline's agent is private to someone else. */
export async function gateComparison(ctx: Context, job: EvaluationJob) {
  const { baselineId, importedBaselineId } = job
  const baseline = importedBaselineId
    ? await loadImportedBaseline(ctx, importedBaselineId)
    : baselineId && (await loadVisibleJob(ctx, baselineId))
  return baseline ? compare(ctx, baseline, job, ownRules(job)) : null
}

export const baselineSetup = async (ctx: Context, baseline: Baseline) =>
  isImported(baseline) ? headerOf(baseline).pins : setupOf(ctx, baseline)

/** The rules of grading are no change between two sides that were brought under the same ones. */
export async function changedPins(ctx: Context, { baseline, candidate, sides }: Comparison) {
  const [before, after] = await Promise.all([baselineSetup(ctx, baseline), setupOf(ctx, candidate)])
  return pinChanges(sides.isRegraded ? { ...before, gradingRules: after.gradingRules } : before, after)
}
