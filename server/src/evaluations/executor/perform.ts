// One run: asks the agent, or takes a stored answer, and grades it.
import { clip } from '@broks-forge/sdk/format'
import type pg from 'pg'
import type { EvaluationJob, Version } from '../../../generated/prisma/client.ts'
import type { Answer } from '../../agents/replies/answer.ts'
import { datasetContent, inputOf, lookupsFor } from '../../datasets/item.ts'
import { graderFor } from '../../metrics/grade.ts'
import { unscored } from '../../metrics/scorer.ts'
import { pinsOf } from '../pins.ts'
import { olderAgentOf, reread, storedAnswer, wasRedacted } from '../regrading.ts'
import { askerFor } from './ask.ts'
import { answerColumns, kept, type FinishedRun } from './finished-run.ts'
import { remoteScoring } from './remote-scoring.ts'
import type { Session } from './session.ts'
import { sourceRuns, ungradedRuns } from './stored-runs.ts'
import { Task } from './task.ts'
import type { LaneControl, Work } from './work.ts'

const MAX_DETAIL_LENGTH = 5000

interface Related {
  datasetVersion: Version
  promptVersion: Version | null
  source: Pick<EvaluationJob, 'pins'> | null
}

export function performerFor(
  session: Session,
  pool: pg.Pool,
  { datasetVersion: dataset, promptVersion: prompt, source }: Related,
) {
  const { job, credentials } = session
  const ask = askerFor(session, dataset, prompt)
  const grader = graderFor(credentials.settingsOf(job).profile, (detail) =>
    clip(kept(credentials.redact, detail) ?? '', MAX_DETAIL_LENGTH),
  )
  const lookups = lookupsFor(datasetContent(dataset), { withExpected: true })
  const sourceRun = job.sourceId ? sourceRuns(pool, job.sourceId, job.trials) : null
  const ungradedRun = ungradedRuns(pool, job.id)
  const olderAgent = source && olderAgentOf(pinsOf(source))

  /** Fills in the results that the run lacks. */
  async function grade(task: Task, run: FinishedRun, answer: Answer) {
    const { item } = task.work
    const { post, models, endings } = remoteScoring(session, task, run)
    const input = run.prompt ?? inputOf(item)
    const sample = { item, input, answer, latencyMs: run.latencyMs, lookUp: lookups(item), post, models }
    run.outcome = (await grader(sample, run.results)).outcome
    // Only the last counts, since a judge that refuses structured output is asked again without it.
    if (endings.length > 0) for (const [name, fault] of new Map(endings)) session.observeGrader(name, fault)
    return run
  }

  async function regrade(task: Task, stored: FinishedRun): Promise<FinishedRun> {
    // What the earlier job's graders met is not this job's.
    const ofAgent = stored.failedAttempts?.filter(({ target }) => target === 'AGENT')
    task.failedAttempts = ofAgent?.length ? ofAgent : undefined
    const run = { ...stored, judgeCostUsd: null, results: [] }
    if (wasRedacted(run)) {
      const result = unscored('A secret was removed from the stored output, so it cannot be graded again.')
      return { ...run, outcome: 'UNSCORED', results: pinsOf(job).profile.metrics.map(() => result) }
    }
    if (!olderAgent) return grade(task, run, storedAnswer(run))
    const answer = await reread(storedAnswer(run), olderAgent)
    const { outputTokens, costUsd } = answer
    return grade(task, { ...run, ...answerColumns(credentials.redact, answer), outputTokens, costUsd }, answer)
  }

  async function perform(task: Task): Promise<FinishedRun> {
    const { work } = task
    const ungraded = work.ungraded ?? (work.hasStoredAnswer ? await ungradedRun(work) : null)
    if (ungraded) {
      // Only its judges are left, and they never see more than what was stored.
      task.failedAttempts = ungraded.failedAttempts ?? undefined
      return task.settle(await grade(task, ungraded, storedAnswer(ungraded)))
    }
    const stored = sourceRun && (await sourceRun(work))
    // A re-score copies the runs that errored, and a retry the others.
    if (stored && (stored.outcome === 'ERRORED') === (job.derivation === 'RESCORE')) return stored
    if (stored && job.derivation === 'RESCORE') return task.settle(await regrade(task, stored))
    const { run, answer } = await ask(task)
    return task.settle(answer ? await grade(task, run, answer) : run)
  }

  return (work: Work, control: LaneControl) => {
    const task = new Task(session, work, control)
    const finish = session.budget?.begin()
    return finish ? perform(task).finally(() => finish(task.hasPaid ? task.paidUsd : null)) : perform(task)
  }
}
