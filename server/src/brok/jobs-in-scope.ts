// The jobs that a question is about: those of its subject, in its time window.
import { plural } from '@broks-forge/sdk/format'
import type { EvaluationJob, Prisma } from '../../generated/prisma/client.ts'
import { gateFindings } from '../comparisons/gate.ts'
import { unknown } from '../diagnosis/statements.ts'
import { visibleJobs } from '../evaluations/jobs.ts'
import { groupBy } from '../platform/loaders.ts'
import { assessJob } from '../record/job-state.ts'
import { jobTitle } from '../record/references.ts'
import { activeVersionOf } from '../record/states.ts'
import { nounOf } from '../versions/kinds.ts'
import type { Asked, Reply, Subject } from './intent.ts'
import { idOfSubject } from './subject.ts'

export function jobsWhere({
  ctx,
  project,
  artifact,
  version,
  provider,
  dataset,
  question,
}: Asked): Prisma.EvaluationJobWhereInput {
  const { window } = question
  const uses = provider && { providerUses: { some: { providerId: provider.id } } }
  let subject: Prisma.EvaluationJobWhereInput = uses ? { OR: [{ agentVersion: uses }, { profileVersion: uses }] } : {}
  if (version) subject = { [`${nounOf(version.kind)}VersionId`]: version.id }
  else if (artifact)
    subject =
      artifact.kind === 'AGENT'
        ? { agentId: artifact.id }
        : { [`${nounOf(artifact.kind)}Version`]: { artifactId: artifact.id } }
  return {
    AND: [visibleJobs(ctx), subject, dataset ? { datasetVersion: { artifactId: dataset.id } } : {}],
    projectId: project.id,
    completedAt: window ? { gte: window.from, lte: window.to } : { not: null },
  }
}

export const NEWEST_FIRST = [
  { completedAt: 'desc' },
  { id: 'desc' },
] satisfies Prisma.EvaluationJobOrderByWithRelationInput[]

/** Newest first. */
export async function jobIdsIn(asked: Asked) {
  const jobs = await asked.ctx.db.evaluationJob.findMany({
    where: jobsWhere(asked),
    select: { id: true },
    orderBy: NEWEST_FIRST,
  })
  return jobs.map(({ id }) => id)
}

/** A job's state is derived, so this reads back in growing steps until one fits. */
export async function newestJob(asked: Asked, fits: (job: EvaluationJob) => boolean = () => true) {
  for (let skip = 0, take = 10; ; skip += take, take = Math.min(take * 5, 2000)) {
    const jobs = await asked.ctx.db.evaluationJob.findMany({
      where: jobsWhere(asked),
      orderBy: NEWEST_FIRST,
      skip,
      take,
    })
    const found = jobs.find(fits)
    if (found || jobs.length < take) return found
  }
}

export const LOOK_BACK = 100

export const jobsInWords = (asked: Asked, jobs: number, hasOlder: boolean) =>
  `the ${hasOlder ? 'newest ' : ''}${plural(jobs, 'job')} ${scopeOf(asked)}`

/** The job that was named, or else the newest, and words that say which these are. */
export async function recentJobs(asked: Asked) {
  const { ctx, job } = asked
  if (job) return { jobs: [job], words: `the job of ${await jobTitle(ctx, job.id)}` }
  const jobs = await ctx.db.evaluationJob.findMany({ where: jobsWhere(asked), orderBy: NEWEST_FIRST, take: LOOK_BACK })
  return { jobs, words: jobsInWords(asked, jobs.length, jobs.length === LOOK_BACK) }
}

/** "How fast is it?" is about the active version, if a job has run that, and not about the last candidate. */
export async function asItStands(asked: Asked) {
  const { ctx, artifact, version, job, question } = asked
  if (!artifact || version || job || question.window || question.features.has('past')) return asked
  const active = { ...asked, version: await activeVersionOf(ctx, artifact) }
  return (await newestJob(active)) ? active : asked
}

/**
 * The newest completed jobs, in a series for each agent and dataset, all newest first. Retries and re-scores repeat their
 * source's calls, and are left out.
 */
export async function recentLines(asked: Asked, where: Prisma.EvaluationJobWhereInput = {}) {
  const jobs = await asked.ctx.db.evaluationJob.findMany({
    where: { ...jobsWhere(asked), ...where, status: 'COMPLETED', sourceId: null },
    include: { datasetVersion: { select: { artifactId: true } } },
    orderBy: NEWEST_FIRST,
    take: LOOK_BACK,
  })
  return [...groupBy(jobs, ({ agentId, datasetVersion }) => agentId + datasetVersion.artifactId).values()]
}

/** The newest troubled job, of any version. Failing that, the newest whose gate did not pass. */
export async function failedJob(asked: Asked) {
  return (
    asked.job ??
    (asked.question.features.has('loss')
      ? await newestJob(asked, (job) => gateFindings(job)?.verdict === 'REGRESSED')
      : undefined) ??
    (await newestJob(asked, (job) => assessJob(job).isTroubled)) ??
    newestJob(asked, (job) => assessJob(job).state === 'ATTENTION')
  )
}

const nameOf = ({ artifact, version, provider }: Subject) =>
  provider?.name ?? (artifact && `${artifact.name}${version ? ` v${version.number}` : ''}`)

/** Such as "of refund-bot yesterday". */
export const scopeOf = (asked: Asked) =>
  [
    nameOf(asked) ? `of ${nameOf(asked)}` : `in ${asked.project.name}`,
    asked.dataset && `on ${asked.dataset.name}`,
    asked.question.window?.words,
  ]
    .filter(Boolean)
    .join(' ')

export const scopeId = (asked: Asked) => idOfSubject(asked) ?? `project:${asked.project.id}`

export const noJob = (asked: Asked): Reply => ({
  state: 'UNKNOWN',
  headline: `There is no finished job ${scopeOf(asked)}.`,
  steps: [unknown('Nothing was measured, so nothing can be said.', scopeId(asked))],
  actions: [{ text: 'Run an evaluation.', id: scopeId(asked) }],
  next: ['SYSTEM_STATE'],
})

/** The answer to a question about a failure, where there is none. */
export async function noFailure(asked: Asked): Promise<Reply> {
  const newest = await newestJob(asked)
  if (!newest) return noJob(asked)
  const { state, reason } = assessJob(newest)
  return {
    state,
    headline: `No job ${scopeOf(asked)} has failed.`,
    steps: [{ text: `The newest: ${reason}`, basis: 'DERIVED', references: [`evaluation:${newest.id}`] }],
    next: ['EVALUATION_EXPLAIN', 'RISK_RANKING'],
  }
}
