// Everything that the record holds about one job, loaded once.
import type { EvaluationJob } from '../../../generated/prisma/client.ts'
import { gateFindings } from '../../comparisons/gate.ts'
import { dropOf } from '../../evaluations/drops/drop.ts'
import type { Context } from '../../platform/context.ts'
import { loadDecisions } from '../../record/decisions.ts'
import { explainedChanges } from '../../record/explained-changes.ts'
import { happenedAt, pinnedVersionIds } from '../../record/job-sql.ts'
import { assessJob } from '../../record/job-state.ts'
import { precedentsOf } from '../../record/precedents.ts'
import { jobTitle } from '../../record/references.ts'
import { resolutionOf } from '../../record/resolution.ts'
import { loadArtifact } from '../../versions/artifacts.ts'
import { loadVersion } from '../../versions/versions.ts'
import { changesSince, lastGoodJob } from '../root-cause/last-good-job.ts'
import { rootCauseOf } from '../root-cause/root-cause.ts'
import { waysBack } from './ways-back.ts'

/** The closest precedents are described in full, and the rest are counted. */
const CLOSEST = 3

async function pinnedBy(ctx: Context, versionId: string) {
  const version = await loadVersion(ctx, versionId)
  const [artifact, decisions] = await Promise.all([
    loadArtifact(ctx, version.artifactId),
    loadDecisions(ctx, version.artifactId),
  ])
  return { version, artifact, decisions }
}

export async function closestPrecedents(ctx: Context, job: EvaluationJob) {
  const all = await precedentsOf(ctx, job)
  const closest = await Promise.all(
    all.first(CLOSEST).map(async (precedent) => {
      const [title, resolution] = await Promise.all([
        jobTitle(ctx, precedent.earlier.id),
        resolutionOf(ctx, precedent.earlier),
      ])
      const changes = resolution ? await explainedChanges(ctx, resolution.before, resolution.job) : []
      return { precedent, title, resolution, changes }
    }),
  )
  return { ...all.counts(), closest }
}

export type Precedents = Awaited<ReturnType<typeof closestPrecedents>>

export async function sinceLastGood(ctx: Context, job: EvaluationJob) {
  const good = await lastGoodJob(ctx, job)
  if (!good) return null
  const [title, changes] = await Promise.all([jobTitle(ctx, good.id), changesSince(ctx, good, job)])
  return { job: good, title, changes }
}

export async function caseFileOf(ctx: Context, job: EvaluationJob) {
  const [title, rootCause, pinned, precedents, lastGood] = await Promise.all([
    jobTitle(ctx, job.id),
    rootCauseOf(ctx, job),
    Promise.all(pinnedVersionIds(job).map((id) => pinnedBy(ctx, id))),
    closestPrecedents(ctx, job),
    sinceLastGood(ctx, job),
  ])
  const isSure = dropOf(job) !== null || gateFindings(job)?.verdict === 'REGRESSED'
  const rollbacks = lastGood && isSure ? await waysBack(ctx, lastGood.job, job, rootCause) : []
  const { relatedDays } = ctx.config.thresholds
  return {
    job,
    id: `evaluation:${job.id}`,
    at: happenedAt(job),
    title,
    ...assessJob(job),
    rootCause,
    pinned,
    precedents,
    lastGood,
    rollbacks,
    relatedDays,
  }
}

export type CaseFile = Awaited<ReturnType<typeof caseFileOf>>
