// What a rollback would move, an agent or its prompt, and to which version. A drop says which part changed, and from what.
import { formatList } from '@broks-forge/sdk/format'
import type { Artifact, Version } from '../../../generated/prisma/client.ts'
import { compareJobs } from '../../comparisons/compare.ts'
import { CAUSES } from '../../diagnosis/causes.ts'
import { sayChanges } from '../../diagnosis/investigation/record-statements.ts'
import { toRollbackAction, findRollbackOptions } from '../../diagnosis/investigation/rollback-options.ts'
import { loadChangesSince, findLastGoodJob } from '../../diagnosis/root-cause/last-good-job.ts'
import { loadRootCause, formatFinding, type RootCause } from '../../diagnosis/root-cause/root-cause.ts'
import { say, infer, formatIsoDay } from '../../diagnosis/statements.ts'
import {
  describeDrop,
  findStoredDrop,
  involvesDatasetOrProfile,
  isDatasetOrProfile,
  type Drop,
} from '../../evaluations/drops/drop.ts'
import { toJobId, loadJob } from '../../evaluations/jobs/jobs.ts'
import type { Context } from '../../platform/context.ts'
import type { VersionAssessment } from '../../record/states/derive-state.ts'
import { loadActiveVersion, loadVersionState } from '../../record/states/states.ts'
import { loadDecisions } from '../../record/decisions/decisions.ts'
import { loadArtifact } from '../../versions/artifacts.ts'
import { loadVersion } from '../../versions/versions.ts'
import { pinnedVersionIds, happenedAt } from '../../record/job-sql.ts'
import { loadExplainedChanges } from '../../record/blame/explained-changes.ts'
import type { IntentReply } from '../intent.ts'
import {
  rateConfidence,
  investigateAction,
  compareAction,
  sayComparison,
  sayState,
  summarizeChanges,
} from './statements.ts'

/** The worst job of a version that is failing or has dropped, and the last good job before that. */
export async function loadVersionFailure(ctx: Context, { state, decidingJobs: [worst] }: VersionAssessment) {
  if (!worst || (state !== 'FAILED' && !findStoredDrop(worst.job))) return null
  const job = await loadJob(ctx, worst.job.id)
  return { job, good: await findLastGoodJob(ctx, job) }
}

type VersionFailure = Awaited<ReturnType<typeof loadVersionFailure>>

/** Those that were active, the most recent first. */
async function earlierVersionIds(ctx: Context, artifact: Artifact) {
  const [active, decisions] = await Promise.all([loadActiveVersion(ctx, artifact), loadDecisions(ctx, artifact.id)])
  const earlier = decisions.filter(({ versionNumber }) => versionNumber < active.number).reverse()
  return [...new Set(earlier.map(({ versionId }) => versionId))]
}

/** The active prompt of a failing agent, if it alone changed since the last good job, or alone can go back, and why. */
export async function findPromptAtFault(ctx: Context, agent: Artifact, failure: VersionFailure) {
  if (!failure?.job.promptVersionId) return null
  const { job, good } = failure
  const prompt = await loadArtifact(ctx, (await loadVersion(ctx, failure.job.promptVersionId)).artifactId)
  if (good?.agentVersionId === job.agentVersionId && good.promptVersionId !== job.promptVersionId)
    return { prompt, why: `${agent.name} is as it was in its last good job, and the prompt ${prompt.name} is not.` }
  const [own, its] = await Promise.all([earlierVersionIds(ctx, agent), earlierVersionIds(ctx, prompt)])
  const why = `No earlier version of ${agent.name} was ever active, but one of its prompt ${prompt.name} was.`
  return its.length > 0 && own.length === 0 ? { prompt, why } : null
}

/** For a failing version, the most recent that was not failing too. Else, and failing that, the most recent. */
export async function findRollbackTarget(ctx: Context, artifact: Artifact, isFailing: boolean) {
  const earlierIds = await earlierVersionIds(ctx, artifact)
  const versions = await Promise.all(earlierIds.slice(0, isFailing ? undefined : 1).map((id) => loadVersion(ctx, id)))
  const states = await Promise.all(versions.map((version) => loadVersionState(ctx, version)))
  return (
    versions.find((_, index) => (states[index]?.decidingJobs.length ?? 0) > 0 && states[index]?.state !== 'FAILED') ??
    versions[0]
  )
}

/** For an artifact that is on its first version. */
export async function explainNoTarget(ctx: Context, { id, name, activeVersionId }: Artifact) {
  const others = (await loadDecisions(ctx, id)).filter(({ versionId }) => versionId !== activeVersionId)
  const versions = [...new Set(others.map(({ versionNumber }) => `v${versionNumber}`))]
  if (versions.length === 0) return `no other version of ${name} was ever active`
  return versions.length === 1
    ? `the only other version of ${name} that was live, ${versions[0]}, was rolled back`
    : `${name} was rolled back to its first version, after ${formatList(versions)}`
}

function explainNoRollback(drop: Drop, { conclusion, headline, findings: [top] }: RootCause) {
  if (drop.changed.every(isDatasetOrProfile)) return 'No. That would not undo its fall.'
  if (involvesDatasetOrProfile(drop))
    return "Cannot tell. Run the earlier versions on today's items and metrics, which will settle it."
  if (conclusion === 'CANNOT_TELL') return headline
  if (top && CAUSES[top.cause].group === 'CALL') return `Look at this first: ${formatFinding(top)}`
  return 'No earlier release is known to be good on every dataset.'
}

/** Null where no job that decides the state has a drop that came with a change. */
export async function adviseOnDrop(
  ctx: Context,
  artifact: Artifact,
  now: VersionAssessment,
): Promise<IntentReply | null> {
  const fallen = now.decidingJobs.flatMap(({ job }) => {
    const drop = findStoredDrop(job)
    return drop && drop.changed.length > 0 ? { id: job.id, drop } : []
  })
  const { id, drop } = fallen.find((each) => !involvesDatasetOrProfile(each.drop)) ?? fallen[0] ?? {}
  if (!id || !drop) return null
  const [job, good] = await Promise.all([loadJob(ctx, id), loadJob(ctx, drop.goodId)])
  const cause = await loadRootCause(ctx, job)
  const [ways, changes, comparison, active] = await Promise.all([
    findRollbackOptions(ctx, good, job, cause),
    loadChangesSince(ctx, good, job),
    compareJobs(ctx, good, job),
    loadActiveVersion(ctx, artifact),
  ])
  const targets = formatList(
    ways.map((way) => `${way.artifact.name} ${ways.length > 1 ? '' : 'back '}to v${way.to.number}`),
  )
  const [only] = ways.length === 1 ? ways : []
  const isOwn = artifact.kind === 'AGENT' || ways.some((way) => way.artifact.id === artifact.id)
  const advice = () => {
    if (ways.length === 0) return `Roll ${artifact.name} back? ${explainNoRollback(drop, cause)}`
    if (!isOwn) return `Roll ${artifact.name} back? No. Roll ${targets}.`
    return only ? `Roll ${only.artifact.name} back? Yes, to v${only.to.number}.` : `Roll back? Yes, both: ${targets}.`
  }
  return {
    state: now.state,
    headline: advice(),
    steps: [
      sayState(artifact.name, active, now),
      ...(now.reason.includes(describeDrop(drop)) ? [] : [say(describeDrop(drop), toJobId(job), toJobId(good))]),
      ...sayChanges(changes, toJobId(good)),
      sayComparison('Against the last good job', comparison),
    ],
    actions: [...ways.map(toRollbackAction), ways.length > 0 ? compareAction(comparison) : investigateAction(job.id)],
    confidence: rateConfidence([comparison]),
    about: only
      ? { artifact: only.artifact, version: await loadActiveVersion(ctx, only.artifact) }
      : { artifact, version: active },
    next: ['FAILURE_EXPLAIN', 'REVISION_DIFF'],
  }
}

/**
 * A version that passed before it failed, or whose calls errored, may not be at fault, and the earlier one's old results do not show that it would
 * pass now. Null unless that is so.
 */
export async function findRollbackDoubt(
  ctx: Context,
  [active, earlier]: [Version, Version],
  [now, then]: [VersionAssessment, VersionAssessment],
  failure: VersionFailure,
) {
  const job = now.decidingJobs[0]?.job
  if (!job || then.decidingJobs.some((other) => Number(other.job.completedAt) > Number(job.completedAt))) return null
  const retry = `Evaluate v${earlier.number} again to see whether it does better now.`
  const good = failure?.good && pinnedVersionIds(failure.good).includes(active.id) ? failure.good : null
  if (!failure || !good) {
    const text = `Calls to v${active.number} errored, which may be its own fault or an outage. ${retry}`
    return job.errored > 0 && !findStoredDrop(job) ? infer(text, toJobId(job)) : null
  }
  const since = summarizeChanges(await loadExplainedChanges(ctx, good, failure.job))
  const text = `v${active.number} is failing, but it passed on ${formatIsoDay(happenedAt(good))}, and since then ${since}.`
  return infer(`${text} ${retry}`, toJobId(job), toJobId(good))
}
