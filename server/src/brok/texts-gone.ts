import type { EvaluationJob } from '../../generated/prisma/client.ts'
import { unknown } from '../diagnosis/statements.ts'
import type { Context } from '../platform/context.ts'
import { textLoss } from '../platform/erased.ts'
import { jobTitle } from '../record/references.ts'
import type { Reply } from './intent.ts'

/** For a question that only a job's texts could answer. `what` follows "I cannot tell". */
export async function tellTextsGone(ctx: Context, job: EvaluationJob, what: string): Promise<Reply> {
  return {
    state: 'UNKNOWN',
    headline: `I cannot tell ${what}: the texts of ${await jobTitle(ctx, job.id)} ${textLoss(job)}.`,
    steps: [unknown('Only its counts are left.', `evaluation:${job.id}`)],
    next: ['EVALUATION_EXPLAIN'],
  }
}
