import { formatCount, formatList, formatPercent, pluralize } from '@broks-forge/sdk/format'
import type { EvaluationJob } from '../../../generated/prisma/client.ts'
import { derivedStatement, quoteVerbatim } from '../../diagnosis/statements.ts'
import { countFinishedRuns } from '../../evaluations/summaries/rates.ts'
import { parseSummary } from '../../evaluations/summaries/summary.ts'
import type { Context } from '../../platform/context.ts'
import { assessJob } from '../../record/states/job-state.ts'
import { loadJobTitle } from '../../record/references.ts'
import type { IntentReply } from '../intent.ts'
import { loadJobSubject } from '../scope/subject.ts'
import { runStatements } from './statements.ts'

/** How many runs did not pass, and which. */
export async function explainFailedRuns(ctx: Context, job: EvaluationJob): Promise<IntentReply> {
  const [id, runs] = [`evaluation:${job.id}`, countFinishedRuns(job)]
  const share = (part: number) => `${formatCount(part)} (${formatPercent(part / Math.max(1, runs))})`
  const byMetric = (parseSummary(job)?.metrics ?? []).flatMap(({ label, failed }) =>
    failed > 0 ? `${formatCount(failed)} on ${quoteVerbatim(label)}` : [],
  )
  const headline = `Of the ${pluralize(runs, 'run')} of ${await loadJobTitle(ctx, job.id)}, ${share(job.failed)} failed a metric and ${share(job.errored)} errored.${byMetric.length > 0 ? ` By metric: ${formatList(byMetric)}.` : ''}`
  return {
    state: assessJob(job).state,
    headline,
    steps: [
      derivedStatement(headline, id),
      ...(await runStatements(ctx, job, { outcomes: ['FAILED', 'ERRORED'] }, job.failed + job.errored)),
    ],
    actions: [{ text: 'Open the job.', id }],
    about: await loadJobSubject(ctx, job),
    next: ['FAILURE_EXPLAIN', 'EXECUTION_EXPLAIN'],
  }
}
