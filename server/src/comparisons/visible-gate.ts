import type { EvaluationJob } from '../../generated/prisma/client.ts'
import { loadVisibleJob } from '../evaluations/jobs.ts'
import type { Context } from '../platform/context.ts'
import { gateFindings, judgeGate, mayHideBaseline } from './gate.ts'

/** A job's gate, with its baseline's figures if the caller may see that job. The outcome is the same for everyone. */
export async function visibleGate(ctx: Context, job: EvaluationJob) {
  const seesBaseline = !mayHideBaseline(job) || Boolean(job.baselineId && (await loadVisibleJob(ctx, job.baselineId)))
  return judgeGate(job, gateFindings(job, { seesBaseline }))
}
