// Whether to roll back a live release whose answers dropped. The drop says which part changed, and from what.
import { formatList } from '@broks-forge/sdk/format'
import type { Artifact } from '../../../generated/prisma/client.ts'
import { compareJobs } from '../../comparisons/compare.ts'
import { CAUSES } from '../../diagnosis/causes.ts'
import { toChangeStatements } from '../../diagnosis/investigation/record-statements.ts'
import { toRollbackAction, findRollbackOptions } from '../../diagnosis/investigation/rollback-options.ts'
import { loadChangesSince } from '../../diagnosis/root-cause/last-good-job.ts'
import { loadRootCause, formatFinding, type RootCause } from '../../diagnosis/root-cause/root-cause.ts'
import { derivedStatement } from '../../diagnosis/statements.ts'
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
import { loadActiveArtifactVersion } from '../../record/states/states.ts'
import type { IntentReply } from '../intent.ts'
import {
  comparisonsConfidence,
  investigateAction,
  openComparisonAction,
  comparisonStatement,
  stateStatement,
} from './statements.ts'

function explainNoRollback(drop: Drop, { conclusion, headline, findings: [top] }: RootCause) {
  if (drop.changed.every(isDatasetOrProfile)) return 'No. That would not undo its fall.'
  if (involvesDatasetOrProfile(drop))
    return "Cannot tell. Run the earlier versions on today's items and metrics, which will settle it."
  if (conclusion === 'CANNOT_TELL') return headline
  if (top && CAUSES[top.cause].group === 'CALL') return `Look at this first: ${formatFinding(top)}`
  return 'No earlier release is known to be good on every dataset.'
}

/** Null where no job that decides the state has a drop that came with a change. */
export async function adviseOnDropRollback(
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
    loadActiveArtifactVersion(ctx, artifact),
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
    headline: `${advice()} ${describeDrop(drop)}`,
    steps: [
      stateStatement(artifact.name, active, now),
      derivedStatement(describeDrop(drop), toJobId(job), toJobId(good)),
      ...toChangeStatements(changes, toJobId(good)),
      comparisonStatement('Against the last good job', comparison),
    ],
    actions: [
      ...ways.map(toRollbackAction),
      ways.length > 0 ? openComparisonAction(comparison) : investigateAction(job.id),
    ],
    confidence: comparisonsConfidence([comparison]),
    about: only
      ? { artifact: only.artifact, version: await loadActiveArtifactVersion(ctx, only.artifact) }
      : { artifact, version: active },
    next: ['FAILURE_EXPLAIN', 'REVISION_DIFF'],
  }
}
