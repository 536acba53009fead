import type { EvaluationJob } from '../../../generated/prisma/client.ts'
import { datasetContent } from '../../datasets/items/item.ts'
import { loadVisibleJob } from '../../evaluations/jobs/jobs.ts'
import type { Context } from '../../platform/context.ts'
import { loadVersion } from '../../versions/versions.ts'
import { computeGateFindings, judgeGate, mayHideBaseline } from './gate.ts'
import { listGateNotes } from './notes.ts'
import { listPartNotes } from './part-notes.ts'

/** A job's gate, with its baseline's figures if the caller may see that job. The outcome is the same for everyone. */
export async function loadVisibleGate(ctx: Context, job: EvaluationJob) {
  const seesBaseline = !mayHideBaseline(job) || Boolean(job.baselineId && (await loadVisibleJob(ctx, job.baselineId)))
  const verdict = judgeGate(job, computeGateFindings(job, { seesBaseline }))
  const dataset = datasetContent(await loadVersion(ctx, job.datasetVersionId))
  const notes = [...listPartNotes(job), ...listGateNotes(job, dataset)]
  return { ...verdict, notes, reasons: [...verdict.reasons, ...notes] }
}
