// One run: asks the agent, or takes a stored answer, and grades it.
import type { Transcript } from '../../../agents/transcript.ts'
import { datasetContent, createItemLookups } from '../../../datasets/items/item.ts'
import { createMetricSelector, listGeneralMetrics, markErrored } from '../../../metrics/applied-metrics.ts'
import { createGrader, decideOutcome, giveSameScore } from '../../../metrics/grade.ts'
import { scorerOrUnscored } from '../../../metrics/safe-scoring.ts'
import { listObserved, unscored } from '../../../metrics/scorer.ts'
import { createScores, type Scores } from '../../../metrics/scores.ts'
import type { Services } from '../../../platform/context.ts'
import type { VersionContent } from '../../../versions/versions.ts'
import { parsePins } from '../../jobs/pins.ts'
import { reparseAnswer } from '../../baselines/regrading.ts'
import { describeObserved } from '../../reuse/kept-grades.ts'
import { readTranscript, toTranscriptColumns, wasRedacted } from '../../runs/stored-transcript.ts'
import { isRetried } from '../../runs/retried-runs.ts'
import { createAgentCaller } from './call-agent.ts'
import type { FinishedRun } from './finished-run.ts'
import { createRemoteScoring } from './remote-scoring.ts'
import { createSpanReader } from './span-reader.ts'
import type { ActiveJob } from '../active-job.ts'
import type { SourceRun, SourceRuns } from './source-runs.ts'
import { createUngradedRunReader } from './stored-runs.ts'
import { RunInProgress } from './run-in-progress.ts'
import type { LaneControl, ClaimedRun } from '../lanes/claimed-run.ts'

export interface Related {
  datasetVersion: VersionContent
  promptVersion: VersionContent | null
}

export function createRunExecutor(
  activeJob: ActiveJob,
  services: Services,
  { datasetVersion: dataset, promptVersion: prompt }: Related,
  source: SourceRuns,
) {
  const { job, credentials } = activeJob
  const pool = services.executorPool
  const readSpans = createSpanReader(services, activeJob)
  const ask = createAgentCaller(activeJob, dataset, prompt)
  const { profile } = credentials.getSettings(job)
  const select = createMetricSelector(profile, datasetContent(dataset))
  const grader = createGrader(profile, (text) => credentials.redact(text))
  const general = listGeneralMetrics(profile).map(scorerOrUnscored)
  const alwaysObserved = listObserved(general)
  const lookups = createItemLookups(datasetContent(dataset), { withExpected: true })
  const locate = (position: number) => activeJob.locateRun(position)
  const ungradedRun = createUngradedRunReader(pool, job.id, locate)
  const expectsDocuments = parsePins(job).agent.extract?.documents !== undefined
  const olderAgent = source?.olderAgent

  const listApplied = ({ work: { item } }: RunInProgress) => select?.(item, lookups(item)) ?? []

  /** A run that errored counts against the general metrics, and against whatever else applies to its item. */
  const withErrorMarks = (task: RunInProgress, run: FinishedRun) =>
    Object.assign(run, { scores: markErrored(listApplied(task).map(({ key }) => key.label)) })

  /** Fills in the scores that the run lacks. It takes those in `kept`, unless spans have changed what they graded. */
  async function grade(task: RunInProgress, run: FinishedRun, given: Transcript, kept?: Scores) {
    const { item } = task.work
    const applied = listApplied(task)
    const observed = select ? listObserved([...general, ...applied.map(({ scorer }) => scorer)]) : alwaysObserved
    const reading = readSpans(task, run, given, observed)
    const transcript = reading ? await reading : given
    if (kept && (transcript === given || describeObserved(readTranscript(run, item)) === describeObserved(given)))
      Object.assign(run.scores, kept)
    const { endings, ...remote } = createRemoteScoring(activeJob, task, run)
    run.outcome = (
      await grader({ item, transcript, lookUp: lookups(item), expectsDocuments, ...remote }, run.scores, applied)
    ).outcome
    // Only the last counts, since a judge that refuses structured output is asked again without it.
    if (endings.length > 0) for (const [name, fault] of new Map(endings)) activeJob.observeGrader(name, fault)
    return run
  }

  function leaveUnscored(task: RunInProgress, run: FinishedRun, kept?: Scores): FinishedRun {
    const score = unscored('A secret was removed from the stored output, so it cannot be graded again.')
    const scores = { ...giveSameScore(profile, listApplied(task), score), ...kept }
    return { ...run, outcome: decideOutcome(profile, scores), scores }
  }

  async function regrade(task: RunInProgress, { run: stored, kept }: SourceRun): Promise<FinishedRun> {
    // What the earlier job's graders met is not this job's.
    const ofAgent = stored.failedAttempts?.filter(({ target }) => target === 'AGENT')
    task.failedAttempts = ofAgent?.length ? ofAgent : undefined
    const run = { ...stored, judgeCostUsd: null, scores: createScores() }
    if (wasRedacted(run)) return leaveUnscored(task, run, kept)
    const transcript = readTranscript(run, task.work.item)
    if (!olderAgent) return grade(task, run, transcript, kept)
    const now = await reparseAnswer(transcript, olderAgent)
    const { outputTokens, costUsd } = now
    return grade(task, { ...run, ...toTranscriptColumns(credentials.redact, now), outputTokens, costUsd }, now, kept)
  }

  async function perform(task: RunInProgress): Promise<FinishedRun> {
    const { work } = task
    const ungraded = work.ungraded ?? (work.hasStoredAnswer ? await ungradedRun(work) : null)
    if (ungraded) {
      task.failedAttempts = ungraded.failedAttempts ?? undefined
      if (ungraded.awaitsSpans && wasRedacted(ungraded)) return leaveUnscored(task, ungraded)
      // Judges never see more than what was stored.
      ungraded.scores = createScores(ungraded.scores)
      return task.recordAttempts(await grade(task, ungraded, readTranscript(ungraded, work.item)))
    }
    const stored = source && (await source.read(task))
    // A re-score copies the runs that errored, and a retry those that came to their end. No error is ever reused.
    if (stored && job.derivation !== 'RETRY_ERRORS')
      return stored.run.outcome === 'ERRORED'
        ? withErrorMarks(task, stored.run)
        : task.recordAttempts(await regrade(task, stored))
    if (stored && !isRetried(stored.run)) return stored.run
    const { run, transcript } = await ask(task)
    return task.recordAttempts(transcript ? await grade(task, run, transcript) : withErrorMarks(task, run))
  }

  return (work: ClaimedRun, control: LaneControl) => {
    const task = new RunInProgress(activeJob, work, control)
    const finish = activeJob.budget?.begin()
    return finish ? perform(task).finally(() => finish(task.hasPaid ? task.paidUsd : null)) : perform(task)
  }
}
