import { count, listed, percent, plural } from '@broks-forge/sdk/format'
import type { EvaluationJob } from '../../generated/prisma/client.ts'
import { derived, quoted } from '../diagnosis/statements.ts'
import { totalOf } from '../evaluations/rates.ts'
import { storedSummary } from '../evaluations/summary.ts'
import type { Context } from '../platform/context.ts'
import { assessJob } from '../record/job-state.ts'
import { jobTitle } from '../record/references.ts'
import type { Reply } from './intent.ts'
import { subjectOfJob } from './subject.ts'
import { tellRuns } from './tell.ts'

/** How many runs did not pass, and which. */
export async function tellFailedRuns(ctx: Context, job: EvaluationJob): Promise<Reply> {
  const [id, runs] = [`evaluation:${job.id}`, totalOf(job)]
  const share = (part: number) => `${count(part)} (${percent(part / Math.max(1, runs))})`
  const byMetric = (storedSummary(job)?.metrics ?? []).flatMap(({ label, failed }) =>
    failed > 0 ? `${count(failed)} on ${quoted(label)}` : [],
  )
  const headline = `Of the ${plural(runs, 'run')} of ${await jobTitle(ctx, job.id)}, ${share(job.failed)} failed a metric and ${share(job.errored)} errored.${byMetric.length > 0 ? ` By metric: ${listed(byMetric)}.` : ''}`
  return {
    state: assessJob(job).state,
    headline,
    steps: [
      derived(headline, id),
      ...(await tellRuns(ctx, job, { outcomes: ['FAILED', 'ERRORED'] }, job.failed + job.errored)),
    ],
    actions: [{ text: 'Open the job.', id }],
    about: await subjectOfJob(ctx, job),
    next: ['FAILURE_EXPLAIN', 'EXECUTION_EXPLAIN'],
  }
}
