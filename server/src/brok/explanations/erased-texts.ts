import type { EvaluationJob } from '../../../generated/prisma/client.ts'
import type { Comparison } from '../../comparisons/compare.ts'
import { sayUnknown } from '../../diagnosis/statements.ts'
import type { Context } from '../../platform/context.ts'
import { describeTextLoss } from '../../platform/erased.ts'
import { loadJobTitle } from '../../record/references.ts'
import { replyUnknown } from '../intent.ts'

/** For a question that only a job's texts could answer. `what` follows "I cannot tell". */
export async function replyTextsErased(ctx: Context, job: EvaluationJob, what: string) {
  const headline = `I cannot tell ${what}: the texts of ${await loadJobTitle(ctx, job.id)} ${describeTextLoss(job)}.`
  return replyUnknown(headline, sayUnknown('Only its counts are left.', `evaluation:${job.id}`), 'EVALUATION_EXPLAIN')
}

/** Null if each of the comparisons had the texts of both its jobs. */
export function replyIfUncompared(comparisons: Comparison[], what: string) {
  const { headline, sides } = comparisons.find(({ tally }) => tally.withoutTexts) ?? {}
  if (!sides) return null
  const why = sayUnknown('Only the counts of one of the two jobs are left.', sides.after.id, sides.before.id)
  return replyUnknown(`I cannot tell ${what}. ${headline}`, why, 'EVALUATION_EXPLAIN')
}
