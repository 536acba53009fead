// The jobs that a question is about: those of its subject, in its time window.
import { pluralize } from '@broks-forge/sdk/format'
import type { EvaluationJob, Prisma } from '../../../generated/prisma/client.ts'
import { computeGateFindings } from '../../comparisons/gate/gate.ts'
import { sayUnknown, compact, say } from '../../diagnosis/statements.ts'
import { visibleJobs } from '../../evaluations/jobs/jobs.ts'
import { groupBy } from '../../platform/graphql/loaders.ts'
import { assessJob } from '../../record/states/job-state.ts'
import { loadJobTitle } from '../../record/references.ts'
import { loadActiveVersion } from '../../record/states/states.ts'
import { kindNoun } from '../../versions/kinds.ts'
import type { QuestionContext, IntentReply, QuestionSubject } from '../intent.ts'
import { toSubjectId } from './subject.ts'
import { DECIDING } from '../../evaluations/jobs/part.ts'

export function scopeJobsWhere(asked: QuestionContext): Prisma.EvaluationJobWhereInput {
  const { ctx, project, artifact, version, provider, dataset } = asked
  const { window } = asked.question
  const uses = provider && { providerUses: { some: { providerId: provider.id } } }
  let subject: Prisma.EvaluationJobWhereInput = uses ? { OR: [{ agentVersion: uses }, { profileVersion: uses }] } : {}
  if (version) subject = { [`${kindNoun(version.kind)}VersionId`]: version.id }
  else if (artifact)
    subject =
      artifact.kind === 'AGENT'
        ? { agentId: artifact.id }
        : { [`${kindNoun(artifact.kind)}Version`]: { artifactId: artifact.id } }
  return {
    AND: [visibleJobs(ctx), subject, dataset ? { datasetVersion: { artifactId: dataset.id } } : {}],
    projectId: project.id,
    ...DECIDING,
    completedAt: window ? { gte: window.from, lte: window.to } : { not: null },
  }
}

export const NEWEST_FIRST: Prisma.EvaluationJobOrderByWithRelationInput[] = [{ completedAt: 'desc' }, { id: 'desc' }]

const selectNewestFirst = (asked: QuestionContext) => ({ where: scopeJobsWhere(asked), orderBy: NEWEST_FIRST })

/** Newest first. */
export async function loadScopeJobIds(asked: QuestionContext) {
  const jobs = await asked.ctx.db.evaluationJob.findMany({ ...selectNewestFirst(asked), select: { id: true } })
  return jobs.map(({ id }) => id)
}

/** A job's state is derived, so this reads back in growing steps until one fits. */
export async function findNewestJob(asked: QuestionContext, fits: (job: EvaluationJob) => boolean = () => true) {
  for (let skip = 0, take = 10; ; skip += take, take = Math.min(take * 5, 2000)) {
    const jobs = await asked.ctx.db.evaluationJob.findMany({ ...selectNewestFirst(asked), skip, take })
    const found = jobs.find(fits)
    if (found || jobs.length < take) return found
  }
}

export const MAX_RECENT_JOBS = 100

export const describeJobCount = (asked: QuestionContext, jobs: number, hasOlder: boolean) =>
  `the ${hasOlder ? 'newest ' : ''}${pluralize(jobs, 'job')} ${describeScope(asked)}`

/** The job that was named, or else the newest, and words that say which these are. */
export async function loadRecentScopeJobs(asked: QuestionContext) {
  const { ctx, job } = asked
  if (job) return { jobs: [job], words: `the job of ${await loadJobTitle(ctx, job.id)}` }
  const jobs = await ctx.db.evaluationJob.findMany({ ...selectNewestFirst(asked), take: MAX_RECENT_JOBS })
  return { jobs, words: describeJobCount(asked, jobs.length, jobs.length === MAX_RECENT_JOBS) }
}

/** "How fast is it?" is about the active version, if a job has run that, and not about the last candidate. */
export async function narrowToActiveVersion(asked: QuestionContext) {
  const { ctx, artifact, version, job, question } = asked
  if (!artifact || version || job || question.window || question.features.has('past')) return asked
  const active = { ...asked, version: await loadActiveVersion(ctx, artifact) }
  return (await findNewestJob(active)) ? active : asked
}

/**
 * The newest completed jobs, in a series for each agent and dataset, all newest first. Retries, re-scores and jobs that
 * reuse repeat their source's calls, and are left out.
 */
export async function loadRecentSeries(asked: QuestionContext, where: Prisma.EvaluationJobWhereInput = {}) {
  const jobs = await asked.ctx.db.evaluationJob.findMany({
    where: { ...scopeJobsWhere(asked), ...where, status: 'COMPLETED', sourceId: null },
    include: { datasetVersion: { select: { artifactId: true } } },
    orderBy: NEWEST_FIRST,
    take: MAX_RECENT_JOBS,
  })
  return [...groupBy(jobs, ({ agentId, datasetVersion }) => agentId + datasetVersion.artifactId).values()]
}

/** The newest troubled job, of any version. Failing that, the newest whose gate did not pass. */
export async function findFailedJob(asked: QuestionContext) {
  return (
    asked.job ??
    (asked.question.features.has('loss')
      ? await findNewestJob(asked, (job) => computeGateFindings(job)?.verdict === 'REGRESSED')
      : undefined) ??
    (await findNewestJob(asked, (job) => assessJob(job).isTroubled)) ??
    findNewestJob(asked, (job) => assessJob(job).state === 'ATTENTION')
  )
}

const subjectName = ({ artifact, version, provider }: QuestionSubject) =>
  provider?.name ?? (artifact && `${artifact.name}${version ? ` v${version.number}` : ''}`)

/** Such as "of refund-bot yesterday". */
export const describeScope = (asked: QuestionContext) =>
  compact([
    subjectName(asked) ? `of ${subjectName(asked)}` : `in ${asked.project.name}`,
    asked.dataset && `on ${asked.dataset.name}`,
    asked.question.window?.words,
  ]).join(' ')

export const scopeId = (asked: QuestionContext) => toSubjectId(asked) ?? `project:${asked.project.id}`

/** Parts decide no state, so they are in no scope. An answer that finds no job, or no failure, must say so. */
export async function sayPartsLeftOut(asked: QuestionContext) {
  const where = { ...scopeJobsWhere(asked), partItems: { not: null } }
  const part = await asked.ctx.db.evaluationJob.findFirst({ where, orderBy: NEWEST_FIRST, select: { id: true } })
  if (!part) return []
  const id = `evaluation:${part.id}`
  return [
    say(
      `Jobs that ran a part of a dataset are left out. To ask about the newest (${id}), name it or ask from its page.`,
      id,
    ),
  ]
}

export async function replyNoJob(asked: QuestionContext): Promise<IntentReply> {
  const parts = await sayPartsLeftOut(asked)
  return {
    state: 'UNKNOWN',
    headline: `There is no finished job ${describeScope(asked)}${parts.length > 0 ? ' that ran a whole dataset' : ''}.`,
    steps: parts.length > 0 ? parts : [sayUnknown('Nothing was measured, so nothing can be said.', scopeId(asked))],
    actions: [{ text: 'Run an evaluation.', id: scopeId(asked) }],
    next: ['SYSTEM_STATE'],
  }
}

/** The answer to a question about a failure, where there is none. */
export async function replyNoFailure(asked: QuestionContext): Promise<IntentReply> {
  const newest = await findNewestJob(asked)
  if (!newest) return replyNoJob(asked)
  const [{ state, reason }, parts] = [assessJob(newest), await sayPartsLeftOut(asked)]
  return {
    state,
    headline: `No ${parts.length > 0 ? 'whole ' : ''}job ${describeScope(asked)} has failed.`,
    steps: [say(`The newest: ${reason}`, `evaluation:${newest.id}`), ...parts],
    next: ['EVALUATION_EXPLAIN', 'RISK_RANKING'],
  }
}
