// One item: its run in a job, and its blame.
import { formatCount, formatDollars, formatDuration, pluralize } from '@broks-forge/sdk/format'
import { loadItem } from '../../datasets/items/items.ts'
import { lowerFirst, sayChanges } from '../../diagnosis/investigation/record-statements.ts'
import { say, infer, sayUnknown } from '../../diagnosis/statements.ts'
import { loadJob } from '../../evaluations/jobs/jobs.ts'
import type { ItemRun } from '../../evaluations/reads/item-history.ts'
import { findRun, type RunRow } from '../../evaluations/runs/runs.ts'
import { toRunUuid, countJobItems } from '../../evaluations/runs/numbering.ts'
import { deriveBlame } from '../../record/blame/derive-blame.ts'
import { isNoLaterThan, loadBlamedChanges, loadBlameHeadline, loadBlame } from '../../record/blame/blame.ts'
import { loadJobTitle } from '../../record/references.ts'
import type { State } from '../../record/vocabulary.ts'
import { replyUnknown, type QuestionContext, type IntentReply } from '../intent.ts'
import { replyNoJob, loadRecentScopeJobs, scopeId } from '../scope/jobs-in-scope.ts'
import { hasAnyFeature } from '../language/parse-question.ts'
import { loadJobSubject } from '../scope/subject.ts'
import { describeRunFailure, quoteStart } from './statements.ts'
import { findPart } from '../../evaluations/jobs/part.ts'

const OUTCOMES: Record<RunRow['outcome'], [State, string]> = {
  PASSED: ['HEALTHY', 'passed'],
  FAILED: ['FAILED', 'failed'],
  ERRORED: ['FAILED', 'errored'],
  UNSCORED: ['UNKNOWN', 'could not be scored'],
}

const hasFailed = ({ failed, errored }: ItemRun) => failed + errored > 0

/** The item is that of the newest job in scope, and is followed from there into the others by its identity. */
export async function explainItem(asked: QuestionContext, sequence: number): Promise<IntentReply> {
  const { ctx, question } = asked
  const { jobs } = await loadRecentScopeJobs(asked)
  const [newest] = jobs
  if (!newest) return replyNoJob(asked)
  const key = { versionId: newest.datasetVersionId, sequence }
  const items = findPart(newest)?.datasetItems ?? countJobItems(newest)
  const { history } = sequence > 0 && sequence <= items ? await loadBlame(ctx, newest.agentId, key) : { history: [] }
  const inScope = history.filter(({ jobId }) => jobs.some(({ id }) => id === jobId))
  const isOfFailure = hasAnyFeature(question, 'fail', 'fault')
  const entry = (isOfFailure ? inScope.findLast(hasFailed) : undefined) ?? inScope.at(-1)
  if (!entry) {
    const headline = `${await loadJobTitle(ctx, newest.id)} has no run of item ${formatCount(sequence)}.`
    const why = `Items are numbered from 1 in their dataset's order, and it has ${formatCount(items)}.`
    return replyUnknown(headline, sayUnknown(why, scopeId(asked)), 'EVALUATION_EXPLAIN')
  }

  const job = await loadJob(ctx, entry.jobId)
  const id = `run:${toRunUuid(job, entry)}`
  // Blame leaves out later versions, so it is told from the newest job that has this run's versions behind it.
  const upTo = asked.job?.id ?? history.findLast((later) => isNoLaterThan(entry, later))?.jobId
  const [run, item, title, blame] = await Promise.all([
    findRun(ctx, id) as Promise<RunRow>,
    loadItem(ctx, { versionId: job.datasetVersionId, sequence: entry.sequence }),
    loadJobTitle(ctx, job.id),
    loadBlame(ctx, job.agentId, key, upTo),
  ])
  const [state, outcome] = OUTCOMES[run.outcome]
  const [blamed, changes] = await Promise.all([loadBlameHeadline(ctx, blame), loadBlamedChanges(ctx, blame)])
  const holdsForAll = blame.broke || deriveBlame(history).status === blame.status
  const reach = holdsForAll ? 'Across jobs' : 'Leaving out later jobs and versions'
  const denial = isOfFailure && !hasFailed(entry) ? 'did not fail. It ' : ''
  const cost = run.costUsd === null ? 'reported no cost' : `cost ${formatDollars(run.costUsd.toNumber())}`
  const tokens = (run.inputTokens ?? 0) + (run.outputTokens ?? 0)
  const time = run.latencyMs === null ? 'a time that was not measured' : formatDuration(run.latencyMs)
  const amounts = `The call took ${time}${tokens > 0 ? ` and ${pluralize(tokens, 'token')}` : ''}, and ${cost}.`
  const isOfAmount = hasAnyFeature(question, 'latency', 'cost')
  const texts = { Input: item.input, Expected: item.expected, Answer: run.output }
  return {
    state,
    headline: [
      `Item ${formatCount(sequence)} ${denial}${outcome} in ${title}.`,
      describeRunFailure(run) || `It answered ${quoteStart(run.output ?? '')}`,
      isOfAmount ? amounts : `${reach}: ${lowerFirst(blamed)}`,
    ].join(' '),
    steps: [
      ...Object.entries(texts).flatMap(([part, text]) =>
        text === null ? [] : say(`${part}: ${quoteStart(text)}`, id),
      ),
      say(amounts, id),
      say(
        `It failed or errored in ${formatCount(history.filter(hasFailed).length)} of the ${pluralize(history.length, 'job')} in which this agent ran it.`,
        `agent:${job.agentId}`,
      ),
      ...(blame.broke ? [infer(blamed, `evaluation:${blame.broke.jobId}`)] : []),
      ...sayChanges(changes),
    ],
    actions: [{ text: 'Open the run.', id }],
    about: await loadJobSubject(ctx, job),
    next: ['EVALUATION_EXPLAIN', 'REVISION_DIFF'],
  }
}
