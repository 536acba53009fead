import { Prisma } from '../../../generated/prisma/client.ts'
import { dayOf, derived } from '../../diagnosis/statements.ts'
import { loadJob } from '../../evaluations/jobs.ts'
import { plural } from '../../platform/text.ts'
import { happenedAt } from '../../record/job-sql.ts'
import { assessJob } from '../../record/job-state.ts'
import { jobTitle } from '../../record/references.ts'
import { visibleArtifactsSql } from '../../versions/visible-sql.ts'
import type { Intent } from '../intent.ts'
import { scopeId } from '../jobs-in-scope.ts'
import { andMore, investigate, MOST_TOLD } from '../tell.ts'

export const investigationsIncomplete: Intent = {
  cues: [
    [7.3, 'open', 'investigation'],
    [6.9, 'open', 'fail', 'which', '!named'],
    [6.9, 'open', 'fail', '!why'],
    [4.3, 'investigation', '!why', '!named', '!stranger'],
    [3.95, 'open', 'which', '!named', '!stranger'],
    [2.5, 'open', '!stranger'],
  ],
  takes: ['agent'],
  ignoresLastTurn: true,
  async answer(asked) {
    const { ctx, project, artifact } = asked
    const newest = await ctx.db.$queryRaw<{ id: string }[]>`
      SELECT id FROM (
        SELECT DISTINCT ON (a.id, d.id) j.id, j."completedAt"
        FROM "Artifact" a JOIN "EvaluationJob" j ON j."agentId" = a.id JOIN "Version" v ON v.id = j."datasetVersionId" JOIN "Artifact" d ON d.id = v."artifactId"
        WHERE a."projectId" = ${project.id}::uuid AND ${visibleArtifactsSql(ctx, 'a')} ${artifact ? Prisma.sql`AND a.id = ${artifact.id}::uuid` : Prisma.empty}
          AND j.status IN ('COMPLETED', 'FAILED') AND a.status = 'ACTIVE' AND d.status = 'ACTIVE' AND a."deletedAt" IS NULL AND d."deletedAt" IS NULL
        ORDER BY a.id, d.id, j."completedAt" DESC, j.id DESC
      ) newest ORDER BY "completedAt" DESC, id DESC`
    const jobs = await Promise.all(newest.map(({ id }) => loadJob(ctx, id)))
    const open = jobs.map((job) => ({ job, ...assessJob(job) })).filter(({ isTroubled }) => isTroubled)
    const steps = await Promise.all(
      open
        .slice(0, MOST_TOLD)
        .map(async ({ job, reason }) =>
          derived(`${await jobTitle(ctx, job.id)}, ${dayOf(happenedAt(job))}: ${reason}`, `evaluation:${job.id}`),
        ),
    )
    const id = scopeId(asked)
    return {
      state: open.length > 0 ? 'ATTENTION' : jobs.length > 0 ? 'HEALTHY' : 'UNKNOWN',
      headline:
        open.length > 0
          ? `${plural(open.length, 'failure')} ${open.length === 1 ? 'is' : 'are'} unresolved.`
          : jobs.length > 0
            ? 'No failure is unresolved.'
            : 'No job has ended yet.',
      steps: [
        ...steps,
        ...andMore(open.length, steps.length, id),
        derived('A failure is unresolved until a later job of its agent and dataset is free of trouble.', id),
      ],
      actions: open.slice(0, 1).map(({ job }) => investigate(job.id)),
      next: ['NEXT_WORK', 'RISK_RANKING'],
    }
  },
}
