import type { EvaluationJob } from '../../../generated/prisma/client.ts'
import type { Comparison } from '../../comparisons/compare.ts'
import { unknownStatement } from '../../diagnosis/statements.ts'
import type { Context } from '../../platform/context.ts'
import { describeTextLoss } from '../../platform/erased.ts'
import { loadJobTitle } from '../../record/references.ts'
import type { IntentReply } from '../intent.ts'

/** For a question that only a job's texts could answer. `what` follows "I cannot tell". */
export async function replyTextsErased(ctx: Context, job: EvaluationJob, what: string): Promise<IntentReply> {
  return {
    state: 'UNKNOWN',
    headline: `I cannot tell ${what}: the texts of ${await loadJobTitle(ctx, job.id)} ${describeTextLoss(job)}.`,
    steps: [unknownStatement('Only its counts are left.', `evaluation:${job.id}`)],
    next: ['EVALUATION_EXPLAIN'],
  }
}

/** Null if each of the comparisons had the texts of both its jobs. */
export function replyIfUncompared(comparisons: Comparison[], what: string): IntentReply | null {
  const { headline, sides } = comparisons.find(({ tally }) => tally.withoutTexts) ?? {}
  if (!sides) return null
  return {
    state: 'UNKNOWN',
    headline: `I cannot tell ${what}. ${headline}`,
    steps: [unknownStatement('Only the counts of one of the two jobs are left.', sides.after.id, sides.before.id)],
    next: ['EVALUATION_EXPLAIN'],
  }
}
