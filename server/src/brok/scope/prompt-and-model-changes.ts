// An agent also changes with the prompt, or the model, that its jobs run it with. Its versions do not show that.
import type { EvaluationJob, Prisma, Version } from '../../../generated/prisma/client.ts'
import { loadExplainedChanges } from '../../record/blame/explained-changes.ts'
import { happenedAt } from '../../record/job-sql.ts'
import { loadVersion } from '../../versions/versions.ts'
import type { QuestionContext } from '../intent.ts'
import { scopeJobsWhere, NEWEST_FIRST } from './jobs-in-scope.ts'

/** In SQL, a null differs from nothing. */
const whereDifferent = (column: 'promptVersionId' | 'modelOverride', job: EvaluationJob) => [
  { [column]: { not: job[column] } },
  ...(job[column] === null ? [] : [{ [column]: null }]),
]

/**
 * Between the newest job in scope and the newest job on its dataset that ran `from`, or without one, the last that ran
 * something else. Null if the prompt and the model are as they were.
 */
export async function findPromptAndModelChanges(asked: QuestionContext, from: Version | undefined) {
  const { ctx } = asked
  const newest = (where: Prisma.EvaluationJobWhereInput) =>
    ctx.db.evaluationJob.findFirst({ where, orderBy: NEWEST_FIRST })
  const job = asked.job ?? (await newest(scopeJobsWhere(asked)))
  if (!job) return null
  const { artifactId } = await loadVersion(ctx, job.datasetVersionId)
  const unlike = {
    completedAt: { lt: happenedAt(job) },
    OR: [
      { agentVersionId: { not: job.agentVersionId } },
      ...whereDifferent('promptVersionId', job),
      ...whereDifferent('modelOverride', job),
    ],
  }
  const before = await newest({
    agentId: job.agentId,
    datasetVersion: { artifactId },
    ...(from ? { agentVersionId: from.id, completedAt: { not: null } } : unlike),
  })
  if (!before) return null
  const changes = (await loadExplainedChanges(ctx, before, job)).filter(
    ({ pin }) => pin === 'PROMPT' || (pin === 'MODEL' && before.modelOverride !== job.modelOverride),
  )
  return changes.length > 0 ? { before, job, changes } : null
}
