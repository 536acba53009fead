// Whether to roll back a live release whose answers dropped. The drop says which part changed, and from what.
import { listed } from '@broks-forge/sdk/format'
import type { Artifact } from '../../generated/prisma/client.ts'
import { compare } from '../comparisons/compare.ts'
import { CAUSES } from '../diagnosis/causes.ts'
import { tellChanges } from '../diagnosis/investigation/telling.ts'
import { rollBack, waysBack } from '../diagnosis/investigation/ways-back.ts'
import { changesSince } from '../diagnosis/root-cause/last-good-job.ts'
import { rootCauseOf, sentenceOf, type RootCause } from '../diagnosis/root-cause/root-cause.ts'
import { derived } from '../diagnosis/statements.ts'
import { describeDrop, dropOf, isByYardstick, isYardstick, type Drop } from '../evaluations/drops/drop.ts'
import { jobId, loadJob } from '../evaluations/jobs.ts'
import type { Context } from '../platform/context.ts'
import type { VersionAssessment } from '../record/derive-state.ts'
import { activeVersionOf } from '../record/states.ts'
import type { Reply } from './intent.ts'
import { confidenceIn, investigate, openComparison, tellComparison, tellState } from './tell.ts'

function whyNoWay(drop: Drop, { conclusion, headline, findings: [top] }: RootCause) {
  if (drop.changed.every(isYardstick)) return 'No. That would not undo its fall.'
  if (isByYardstick(drop))
    return "Cannot tell. Run the earlier versions on today's items and metrics, which will settle it."
  if (conclusion === 'CANNOT_TELL') return headline
  if (top && CAUSES[top.cause].group === 'CALL') return `Look at this first: ${sentenceOf(top)}`
  return 'No earlier release is known to be good on every dataset.'
}

/** Null where no job that decides the state has a drop that came with a change. */
export async function undoDrop(ctx: Context, artifact: Artifact, now: VersionAssessment): Promise<Reply | null> {
  const fallen = now.witnesses.flatMap(({ job }) => {
    const drop = dropOf(job)
    return drop && drop.changed.length > 0 ? { id: job.id, drop } : []
  })
  const { id, drop } = fallen.find((each) => !isByYardstick(each.drop)) ?? fallen[0] ?? {}
  if (!id || !drop) return null
  const [job, good] = await Promise.all([loadJob(ctx, id), loadJob(ctx, drop.goodId)])
  const cause = await rootCauseOf(ctx, job)
  const [ways, changes, comparison, active] = await Promise.all([
    waysBack(ctx, good, job, cause),
    changesSince(ctx, good, job),
    compare(ctx, good, job),
    activeVersionOf(ctx, artifact),
  ])
  const targets = listed(
    ways.map((way) => `${way.artifact.name} ${ways.length > 1 ? '' : 'back '}to v${way.to.number}`),
  )
  const [only] = ways.length === 1 ? ways : []
  const isOwn = artifact.kind === 'AGENT' || ways.some((way) => way.artifact.id === artifact.id)
  const advice = () => {
    if (ways.length === 0) return `Roll ${artifact.name} back? ${whyNoWay(drop, cause)}`
    if (!isOwn) return `Roll ${artifact.name} back? No. Roll ${targets}.`
    return only ? `Roll ${only.artifact.name} back? Yes, to v${only.to.number}.` : `Roll back? Yes, both: ${targets}.`
  }
  return {
    state: now.state,
    headline: `${advice()} ${describeDrop(drop)}`,
    steps: [
      tellState(artifact.name, active, now),
      derived(describeDrop(drop), jobId(job), jobId(good)),
      ...tellChanges(changes, jobId(good)),
      tellComparison('Against the last good job', comparison),
    ],
    actions: [...ways.map(rollBack), ways.length > 0 ? openComparison(comparison) : investigate(job.id)],
    confidence: confidenceIn([comparison]),
    about: only
      ? { artifact: only.artifact, version: await activeVersionOf(ctx, only.artifact) }
      : { artifact, version: active },
    next: ['FAILURE_EXPLAIN', 'REVISION_DIFF'],
  }
}
