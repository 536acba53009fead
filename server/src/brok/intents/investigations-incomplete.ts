import { pluralize } from '@broks-forge/sdk/format'
import { Prisma } from '../../../generated/prisma/client.ts'
import { formatIsoDay, say } from '../../diagnosis/statements.ts'
import { FENCE } from '../../platform/database/planner.ts'
import { inUseSql } from '../../record/states/states.ts'
import { IS_SETTLED } from '../../record/job-sql.ts'
import { assessJob, isTroubled } from '../../record/states/job-state.ts'
import { loadJobHead, MAY_BE_TROUBLED } from '../../record/job-heads.ts'
import type { Intent } from '../intent.ts'
import { scopeId } from '../scope/jobs-in-scope.ts'
import { investigateAction, sayEach, sayOfJob } from '../explanations/statements.ts'

export const investigationsIncomplete: Intent = {
  cues: [
    [7.3, 'open', 'investigation'],
    [6.9, 'open', 'fail', 'which', '!named'],
    [6.9, 'open', 'fail', '!why'],
    [4.3, 'investigation', '!why', '!named', '!stranger'],
    [3.95, 'open', 'which', '!named', '!stranger'],
  ],
  allows: ['agents', 'howMany', 'fixed', 'evaluation'],
  takes: ['agent'],
  ignoresLastTurn: true,
  async answer(asked) {
    const { ctx, project, artifact } = asked
    // The first DISTINCT ON follows the index, and leaves few rows to look their datasets up for.
    const jobs = await ctx.db.$queryRaw<{ id: string; isSuspect: boolean }[]>`
      SELECT id, (SELECT ${MAY_BE_TROUBLED} FROM "EvaluationJob" j WHERE j.id = newest.id) AS "isSuspect" FROM (
        SELECT DISTINCT ON (a.id, d.id) j.id, j."completedAt"
        FROM "Artifact" a, LATERAL (
          SELECT DISTINCT ON ("datasetVersionId") id, "datasetVersionId", "completedAt" FROM "EvaluationJob" j
          WHERE "projectId" = a."projectId" AND "agentId" = a.id AND ${IS_SETTLED}
          ORDER BY "datasetVersionId" DESC, "completedAt" DESC, id DESC
        ) j, LATERAL (
          SELECT * FROM "Artifact" WHERE id = (SELECT "artifactId" FROM "Version" WHERE id = j."datasetVersionId") ${FENCE}) d
        WHERE ${inUseSql(ctx, project.id, ['AGENT'])} ${artifact ? Prisma.sql`AND a.id = ${artifact.id}::uuid` : Prisma.empty}
          AND d.status = 'ACTIVE' AND d."deletedAt" IS NULL
        ORDER BY a.id, d.id, j."completedAt" DESC, j.id DESC
      ) newest ORDER BY "completedAt" DESC, id DESC`
    const suspects = await Promise.all(jobs.filter(({ isSuspect }) => isSuspect).map(({ id }) => loadJobHead(ctx, id)))
    const open = suspects.filter(isTroubled)
    const id = scopeId(asked)
    const steps = await sayEach(open, id, (job) =>
      sayOfJob(ctx, job, `, ${formatIsoDay(job.completedAt as Date)}: ${assessJob(job).reason}`),
    )
    const allClear = jobs.length > 0 ? 'No failure is unresolved.' : 'No job has ended yet.'
    return {
      state: open.length > 0 ? 'ATTENTION' : jobs.length > 0 ? 'HEALTHY' : 'UNKNOWN',
      headline:
        open.length > 0
          ? `${pluralize(open.length, 'failure')} ${open.length === 1 ? 'is' : 'are'} unresolved.`
          : allClear,
      steps: [
        ...steps,
        say('A failure is unresolved until a later job of its agent and dataset is free of trouble.', id),
      ],
      actions: open.slice(0, 1).map((job) => investigateAction(job.id)),
      next: ['NEXT_WORK', 'RISK_RANKING'],
    }
  },
}
