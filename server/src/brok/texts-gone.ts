import type { EvaluationJob } from '../../generated/prisma/client.ts'
import type { Comparison } from '../comparisons/compare.ts'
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

/** Null if each of the comparisons had the texts of both its jobs. */
export function tellUncompared(comparisons: Comparison[], what: string): Reply | null {
  const { headline, sides } = comparisons.find(({ tally }) => tally.withoutTexts) ?? {}
  if (!sides) return null
  return {
    state: 'UNKNOWN',
    headline: `I cannot tell ${what}. ${headline}`,
    steps: [unknown('Only the counts of one of the two jobs are left.', sides.after.id, sides.before.id)],
    next: ['EVALUATION_EXPLAIN'],
  }
}
