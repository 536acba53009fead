// One item: its run in a job, and its blame.
import { clip, count, dollars, duration, plural } from '@broks-forge/sdk/format'
import { loadItem } from '../datasets/items.ts'
import { lowered, tellChanges } from '../diagnosis/investigation/telling.ts'
import { derived, inferred, quoted, unknown } from '../diagnosis/statements.ts'
import { loadJob } from '../evaluations/jobs.ts'
import type { ItemRun } from '../evaluations/reads/item-history.ts'
import { findRun, runUuid, type RunRow } from '../evaluations/runs.ts'
import { blamedChanges, blameHeadline, blameOf } from '../record/blame.ts'
import { jobTitle } from '../record/references.ts'
import type { State } from '../record/vocabulary.ts'
import type { Asked, Reply } from './intent.ts'
import { noJob, recentJobs, scopeId } from './jobs-in-scope.ts'
import { holdsAny } from './language/read-question.ts'
import { subjectOfJob } from './subject.ts'
import { MOST_QUOTED, whyOfRun } from './tell.ts'

const OUTCOMES: Record<RunRow['outcome'], [State, string]> = {
  PASSED: ['HEALTHY', 'passed'],
  FAILED: ['FAILED', 'failed'],
  ERRORED: ['FAILED', 'errored'],
  UNSCORED: ['UNKNOWN', 'could not be scored'],
}

const hasFailed = ({ failed, errored }: ItemRun) => failed + errored > 0

/** The item is that of the newest job in scope, and is followed from there into the others by its identity. */
export async function explainItem(asked: Asked, sequence: number): Promise<Reply> {
  const { ctx, question } = asked
  const { jobs } = await recentJobs(asked)
  const [newest] = jobs
  if (!newest) return noJob(asked)
  const key = { versionId: newest.datasetVersionId, sequence }
  const items = Math.floor(newest.planned / newest.trials)
  const { history } = sequence > 0 && sequence <= items ? await blameOf(ctx, newest.agentId, key) : { history: [] }
  const inScope = history.filter(({ jobId }) => jobs.some(({ id }) => id === jobId))
  const isOfFailure = holdsAny(question, 'fail', 'fault')
  const entry = (isOfFailure ? inScope.findLast(hasFailed) : undefined) ?? inScope.at(-1)
  if (!entry) {
    return {
      state: 'UNKNOWN',
      headline: `${await jobTitle(ctx, newest.id)} has no run of item ${count(sequence)}.`,
      steps: [
        unknown(`Items are numbered from 1 in their dataset's order, and it has ${count(items)}.`, scopeId(asked)),
      ],
      next: ['EVALUATION_EXPLAIN'],
    }
  }

  const job = await loadJob(ctx, entry.jobId)
  const id = `run:${runUuid(job, entry)}`
  const [run, item, title, blame] = await Promise.all([
    findRun(ctx, id) as Promise<RunRow>,
    loadItem(ctx, { versionId: job.datasetVersionId, sequence: entry.sequence }),
    jobTitle(ctx, job.id),
    blameOf(ctx, job.agentId, key, asked.job?.id),
  ])
  const [state, outcome] = OUTCOMES[run.outcome]
  const [blamed, changes] = await Promise.all([blameHeadline(ctx, blame), blamedChanges(ctx, blame)])
  const denial = isOfFailure && !hasFailed(entry) ? 'did not fail. It ' : ''
  const cost = run.costUsd === null ? 'reported no cost' : `cost ${dollars(run.costUsd.toNumber())}`
  const tokens = (run.inputTokens ?? 0) + (run.outputTokens ?? 0)
  const time = run.latencyMs === null ? 'a time that was not measured' : duration(run.latencyMs)
  const amounts = `The call took ${time}${tokens > 0 ? ` and ${plural(tokens, 'token')}` : ''}, and ${cost}.`
  const isOfAmount = holdsAny(question, 'latency', 'cost')
  const texts = { Input: item.input, Expected: item.expected, Answer: run.output }
  return {
    state,
    headline: [
      `Item ${count(sequence)} ${denial}${outcome} in ${title}.`,
      whyOfRun(run) || `It answered ${quoted(clip(run.output ?? '', MOST_QUOTED))}`,
      isOfAmount ? amounts : `Across jobs: ${lowered(blamed)}`,
    ]
      .filter(Boolean)
      .join(' '),
    steps: [
      ...Object.entries(texts).flatMap(([part, text]) =>
        text === null ? [] : derived(`${part}: ${quoted(clip(text, MOST_QUOTED))}`, id),
      ),
      derived(amounts, id),
      derived(
        `It failed or errored in ${count(history.filter(hasFailed).length)} of the ${plural(history.length, 'job')} in which this agent ran it.`,
        `agent:${job.agentId}`,
      ),
      ...(blame.broke ? [inferred(blamed, `evaluation:${blame.broke.jobId}`)] : []),
      ...tellChanges(changes),
    ],
    actions: [{ text: 'Open the run.', id }],
    about: await subjectOfJob(ctx, job),
    next: ['EVALUATION_EXPLAIN', 'REVISION_DIFF'],
  }
}
