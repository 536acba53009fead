// Everything that the record holds about one job, loaded once.
import type { EvaluationJob } from '../../../generated/prisma/client.ts'
import { isImported, loadChangedPins, type Comparison } from '../../comparisons/compare.ts'
import { computeGateFindings } from '../../comparisons/gate/gate.ts'
import { findStoredDrop } from '../../evaluations/drops/drop.ts'
import type { Context } from '../../platform/context.ts'
import { loadDecisions } from '../../record/decisions/decisions.ts'
import { loadExplainedChanges, type ExplainedChange } from '../../record/blame/explained-changes.ts'
import { happenedAt, pinnedVersionIds } from '../../record/job-sql.ts'
import { assessJob } from '../../record/states/job-state.ts'
import { loadPrecedents, loadResolution } from '../../record/precedents/precedents.ts'
import { loadJobTitle } from '../../record/references.ts'
import { loadArtifact } from '../../versions/artifacts.ts'
import { loadVersion } from '../../versions/versions.ts'
import { loadVisibleJob, toJobId } from '../../evaluations/jobs/jobs.ts'
import { loadChangesSince, findLastGoodJob } from '../root-cause/last-good-job.ts'
import { loadRootCause } from '../root-cause/root-cause.ts'
import { loadLaterDoubt } from './later-jobs.ts'
import { findRollbackOptions } from './rollback-options.ts'

/** The closest precedents are described in full, and the rest are counted. */
const MAX_CLOSEST_PRECEDENTS = 3

async function loadPinnedVersion(ctx: Context, versionId: string) {
  const version = await loadVersion(ctx, versionId)
  const [artifact, decisions] = await Promise.all([
    loadArtifact(ctx, version.artifactId),
    loadDecisions(ctx, version.artifactId),
  ])
  return { version, artifact, decisions }
}

export async function loadClosestPrecedents(ctx: Context, job: EvaluationJob) {
  const all = await loadPrecedents(ctx, job)
  const closest = await Promise.all(
    all.first(MAX_CLOSEST_PRECEDENTS).map(async (precedent) => {
      const [title, resolution] = await Promise.all([
        loadJobTitle(ctx, precedent.earlier.id),
        loadResolution(ctx, precedent.earlier),
      ])
      const changes = resolution ? await loadExplainedChanges(ctx, resolution.before, resolution.job) : []
      return { precedent, title, resolution, changes }
    }),
  )
  return { ...all.counts(), closest }
}

export type Precedents = Awaited<ReturnType<typeof loadClosestPrecedents>>

export async function loadSinceLastGoodJob(ctx: Context, job: EvaluationJob) {
  const good = await findLastGoodJob(ctx, job)
  if (!good) return null
  const [title, changes] = await Promise.all([loadJobTitle(ctx, good.id), loadChangesSince(ctx, good, job)])
  return { job: good, title, changes }
}

/** The job, or the imported file, that a job is set against. */
export interface EarlierJob {
  id: string
  title: string
  job: EvaluationJob | null
  changes: ExplainedChange[]
}

/** The one that the root cause was found against, which may be the gate's baseline and not the last good job. */
async function loadEarlierJob(
  ctx: Context,
  comparison: Comparison | null | undefined,
  lastGood: Awaited<ReturnType<typeof loadSinceLastGoodJob>>,
): Promise<EarlierJob | null> {
  if (!comparison || comparison.baseline.id === lastGood?.job.id)
    return lastGood && { ...lastGood, id: toJobId(lastGood.job) }
  const { baseline, candidate, sides } = comparison
  const job = isImported(baseline) ? null : baseline
  const [pins, explained, title] = await Promise.all([
    loadChangedPins(ctx, comparison),
    job ? loadExplainedChanges(ctx, job, candidate) : [],
    job ? loadJobTitle(ctx, job.id) : 'the imported baseline',
  ])
  const changes = pins.map((change) => {
    const { version = null, decision = null, rationale = null } = explained.find(({ pin }) => pin === change.pin) ?? {}
    return { ...change, version, decision, rationale }
  })
  return { id: sides.before.id, title, job, changes }
}

export async function loadInvestigationFacts(ctx: Context, job: EvaluationJob) {
  const [title, rootCause, pinned, precedents, lastGood, laterDoubt, isBaselineHidden] = await Promise.all([
    loadJobTitle(ctx, job.id),
    loadRootCause(ctx, job),
    Promise.all(pinnedVersionIds(job).map((id) => loadPinnedVersion(ctx, id))),
    loadClosestPrecedents(ctx, job),
    loadSinceLastGoodJob(ctx, job),
    loadLaterDoubt(ctx, job),
    job.baselineId !== null && loadVisibleJob(ctx, job.baselineId).then((baseline) => !baseline),
  ])
  const isSure = findStoredDrop(job) !== null || computeGateFindings(job)?.verdict === 'REGRESSED'
  const rollbacks = lastGood && isSure ? await findRollbackOptions(ctx, lastGood.job, job, rootCause) : []
  const earlier = await loadEarlierJob(ctx, rootCause.analysis?.comparison, lastGood)
  const own = { job, id: toJobId(job), at: happenedAt(job), title, ...assessJob(job) }
  return {
    ...own,
    rootCause,
    pinned,
    precedents,
    lastGood,
    earlier,
    laterDoubt,
    isBaselineHidden,
    rollbacks,
    relatedDays: ctx.config.thresholds.relatedDays,
  }
}

export type InvestigationFacts = Awaited<ReturnType<typeof loadInvestigationFacts>>
