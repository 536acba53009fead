// What later jobs of the versions that a job dropped from say about its cause.
import { formatPercent, pluralize } from '@broks-forge/sdk/format'
import { Prisma, type EvaluationJob } from '../../../generated/prisma/client.ts'
import { BASELINE_ERROR_RATE_LIMIT } from '../../evaluations/baselines/baseline-limits.ts'
import { findStoredDrop, isDatasetOrProfile, isNearlyNoFall, listDropParts } from '../../evaluations/drops/drop.ts'
import { DECIDES_STATE, HAS_ALL_RUNS } from '../../evaluations/jobs/part.ts'
import type { Context } from '../../platform/context.ts'
import { loadJson } from '../../platform/graphql/loaders.ts'
import { loadReferenceTitle } from '../../record/references.ts'
import { infer, MAX_LISTED, type Statement } from '../statements.ts'

const MAX_LATER_JOBS = 100

/** Null unless the versions that a job dropped from have since done as badly, on the same items and metrics. */
export async function loadLaterDoubt(ctx: Context, job: EvaluationJob): Promise<Statement | null> {
  const drop = findStoredDrop(job)
  if (!drop || listDropParts(drop).every(isDatasetOrProfile)) return null
  const later = await loadJson<{ id: string; rate: number }[] | null>(
    ctx,
    Prisma.sql`SELECT json_agg(jobs) FROM (
      SELECT 'evaluation:' || j.id AS id, j.passed::float8 / (j.passed + j.failed) AS rate
      FROM "EvaluationJob" j, "EvaluationJob" good, "EvaluationJob" since
      WHERE good.id = ${drop.goodId}::uuid AND since.id = ${drop.sinceId}::uuid AND j."agentId" = ${job.agentId}::uuid
        AND (j."agentVersionId", j."promptVersionId", j."modelOverride", j."datasetVersionId", j."profileVersionId")
          IS NOT DISTINCT FROM (good."agentVersionId", good."promptVersionId", good."modelOverride",
            ${job.datasetVersionId}::uuid, ${job.profileVersionId}::uuid)
        AND j."completedAt" > since."completedAt" AND ${HAS_ALL_RUNS} AND ${DECIDES_STATE}
        AND j.pins ->> 'hasReusedAnswers' IS DISTINCT FROM 'true'
        AND j.passed + j.failed > 0 AND j.errored < j.planned * ${BASELINE_ERROR_RATE_LIMIT}::float8
      ORDER BY j."completedAt" DESC LIMIT ${MAX_LATER_JOBS}) jobs`,
  )
  const bad = (later ?? []).filter(({ rate }) => isNearlyNoFall(rate - drop.after, drop))
  const good = (later ?? []).filter(({ rate }) => isNearlyNoFall(drop.before - rate, drop))
  const [newest] = bad
  if (!newest) return null
  const others = bad.length > 1 ? `, as did ${pluralize(bad.length - 1, 'other job')}` : ''
  const doubt = `A later job of what ran before the change, ${await loadReferenceTitle(ctx, newest.id)}, did about as badly, with ${formatPercent(newest.rate)} right${others}.`
  const weight =
    good.length > 0
      ? `But ${pluralize(good.length, 'other later job')} of it did as well as before, so that does not clear the change.`
      : 'Run it once more to see whether that lasts.'
  return infer(`${doubt} ${weight}`, ...[bad, good].flatMap((jobs) => jobs.slice(0, MAX_LISTED).map(({ id }) => id)))
}
