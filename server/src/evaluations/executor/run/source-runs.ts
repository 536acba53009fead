// The runs that a retry, a re-score or a job that reuses takes from its source, each with the grades that it may keep.
import { createScores, type Scores } from '../../../metrics/scores.ts'
import type { Services } from '../../../platform/context.ts'
import type { VersionContent } from '../../../versions/versions.ts'
import { findOlderAgent } from '../../baselines/regrading.ts'
import { parsePins } from '../../jobs/pins.ts'
import { createGradeKeeper } from '../../reuse/kept-grades.ts'
import { callerIndexSql, loadLineage } from '../../reuse/lineage.ts'
import { loadSourceItems } from '../../reuse/plan-reuse.ts'
import { IS_REUSABLE } from '../../reuse/reusable-sql.ts'
import { toRunUuid } from '../../runs/numbering.ts'
import type { ActiveJob } from '../active-job.ts'
import type { FinishedRun } from './finished-run.ts'
import type { RunInProgress } from './run-in-progress.ts'
import { createSourceRunReader } from './stored-runs.ts'

export interface SourceRun {
  run: FinishedRun
  kept: Scores
}

/** Null for a job with no source. */
export async function openSourceRuns({ db, executorPool }: Services, activeJob: ActiveJob, dataset: VersionContent) {
  const { job } = activeJob
  if (!job.sourceId) return null
  const { datasetVersion: earlier, ...source } = await db.evaluationJob.findUniqueOrThrow({
    where: { id: job.sourceId },
    include: { datasetVersion: true },
  })
  const [was, pins] = [parsePins(source), parsePins(job)]
  const keepGrades = pins.keepsGrades ? createGradeKeeper({ pins: was, dataset: earlier }, { pins, dataset }) : null
  const sourceItems = job.derivation === 'REUSE' ? await loadSourceItems(db, job.id) : null
  const lineage = sourceItems ? await loadLineage(db, source) : []

  function locate(position: number) {
    const { sequence, trial } = activeJob.locateRun(position)
    return { sequence: sourceItems ? (sourceItems[sequence - 1] ?? 0) : sequence, trial }
  }
  const readStored = createSourceRunReader(executorPool, source.id, locate, {
    condition: sourceItems ? IS_REUSABLE.sql : 'true',
    callerIndex: callerIndexSql(lineage),
    itemsOf: keepGrades && earlier.id !== dataset.id ? earlier.id : null,
  })

  async function read({ work, sequence, trial }: RunInProgress): Promise<SourceRun | null> {
    const stored = locate(work.position).sequence > 0 ? await readStored(work, { readsAhead: true }) : null
    if (!stored) return null
    const { run, item, callerIndex } = stored
    const kept = keepGrades?.(run.scores, item ?? work.item, work.item) ?? createScores()
    const caller = lineage[callerIndex]
    if (!caller) return { run, kept }
    return { run: { ...run, sequence, trial, reusedFrom: run.reusedFrom ?? toRunUuid(caller, run) }, kept }
  }
  return { read, olderAgent: findOlderAgent(was) }
}

export type SourceRuns = Awaited<ReturnType<typeof openSourceRuns>>
