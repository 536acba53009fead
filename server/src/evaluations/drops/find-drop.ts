// Looks for a drop as a job ends, whatever its gate says. The summary keeps it, so that a state needs the row alone.
import type { EvaluationJob, Version } from '../../../generated/prisma/client.ts'
import type { Db } from '../../platform/database/database.ts'
import { prepared } from '../../platform/database/prepared.ts'
import { ALPHA } from '../../statistics/paired-test.ts'
import { fingerprint } from '../../platform/fingerprint.ts'
import { ratesDiffer } from '../../statistics/wilson.ts'
import { findGradingMismatch } from '../pairing/grading-match.ts'
import { parsePins } from '../jobs/pins.ts'
import { toJobSide } from '../pairing/sides.ts'
import { compareAnswers, didGraderMove, type AnswerEffect } from './answers.ts'
import {
  findStoredDrop,
  isDatasetOrProfile,
  isNearlyNoFall,
  listDropParts,
  type Drop,
  type ChangedPart,
} from './drop.ts'
import { loadEarlierJobs, type EarlierJob } from './series.ts'
import { DECIDES_STATE } from '../jobs/part.ts'

/** For the automatic tests, of slices and of jobs with nothing changed. A nightly job repeats them, so false alarms add up. */
const STRICT_ALPHA = 0.01
const MAX_SLICES = 5

type JobWithDataset = EvaluationJob & { datasetVersion: Version }

const loadJobWithDataset = (db: Db, id: string) =>
  db.evaluationJob.findUniqueOrThrow({ where: { id }, include: { datasetVersion: true } })

const toSides = (before: JobWithDataset, after: JobWithDataset) => ({
  before: toJobSide(before, before.datasetVersion),
  after: toJobSide(after, after.datasetVersion),
  // A drop that the metrics or the items caused is told by the answers that stayed the same.
  comparesReused: true,
})

const fingerprintAgentBuild = (job: EvaluationJob) =>
  fingerprint({ ...parsePins(job).agent, model: undefined, gitCommit: undefined })

function listChangedParts(before: EvaluationJob, after: EvaluationJob) {
  const [was, is] = [parsePins(before), parsePins(after)]
  const differs: Record<ChangedPart, boolean> = {
    AGENT: fingerprintAgentBuild(before) !== fingerprintAgentBuild(after),
    MODEL: was.agent.model !== is.agent.model,
    PROMPT: before.promptVersionId !== after.promptVersionId,
    DATASET: before.datasetVersionId !== after.datasetVersionId,
    PROFILE: findGradingMismatch(was.profile, is.profile) !== null,
  }
  return (Object.keys(differs) as ChangedPart[]).filter((part) => differs[part])
}

function measureDrop(effect: AnswerEffect, alpha: number) {
  const { baselineRate, candidateRate, counts, delta, pValue, slices } = effect
  const isOverall = (delta ?? 0) < 0 && (pValue ?? 1) < alpha
  const sure = slices.filter((slice) => isOverall || slice.isBroken || slice.pValue < STRICT_ALPHA)
  return {
    isOverall,
    before: baselineRate ?? 0,
    after: candidateRate ?? 0,
    regressed: counts.REGRESSED,
    slices: sure
      .slice(0, MAX_SLICES)
      .map(({ column, value, items, regressed }) => ({ column, value, items, regressed })),
  }
}

type MeasuredDrop = ReturnType<typeof measureDrop>

const hasDropped = ({ isOverall, slices }: MeasuredDrop) => isOverall || slices.length > 0

const computeAnswerRate = ({ passed, failed, trials }: JobWithDataset) => ({
  rate: passed / (passed + failed),
  n: (passed + failed) / trials,
})

/** A drop on the items and metrics that both jobs share is put down to a version. Any other, to the items or the metrics. */
async function findDropBetween(
  db: Db,
  good: JobWithDataset,
  job: JobWithDataset,
  effect: AnswerEffect,
): Promise<(MeasuredDrop & Pick<Drop, 'changed'>) | null> {
  const [parts, sides] = [listChangedParts(good, job), toSides(good, job)]
  const versions = parts.filter((part) => !isDatasetOrProfile(part))
  const fall = measureDrop(effect, parts.some((part) => part !== 'DATASET') ? ALPHA : STRICT_ALPHA)
  if (hasDropped(fall)) {
    if (await didGraderMove(db, sides, fall.regressed)) return { ...fall, changed: ['PROFILE'] }
    return { ...fall, changed: effect.isGradedAlike ? versions : [...versions, 'PROFILE'] }
  }
  if (parts.includes('PROFILE') && effect.isGradedAlike) {
    const whole = await compareAnswers(db, sides, { byOutcome: true })
    const byMetrics = measureDrop(whole, ALPHA)
    if (hasDropped(byMetrics)) {
      const areSameAnswers = await didGraderMove(db, sides, byMetrics.regressed - fall.regressed)
      return { ...byMetrics, changed: [...(areSameAnswers ? [] : versions), 'PROFILE'] }
    }
  }
  const [was, is] = [computeAnswerRate(good), computeAnswerRate(job)]
  if (!parts.includes('DATASET') || !(is.rate < was.rate) || !ratesDiffer(was, is)) return null
  // With few items in common, nothing clears the other changes.
  const changed: ChangedPart[] = effect.items * 2 >= Math.max(was.n, is.n) ? ['DATASET'] : parts
  return { ...fall, isOverall: true, before: was.rate, after: is.rate, changed }
}

/** A drop that begins with `job`. */
async function findNewDrop(db: Db, good: JobWithDataset, wasLive: boolean, job: JobWithDataset, known?: AnswerEffect) {
  const fall = await findDropBetween(db, good, job, known ?? (await compareAnswers(db, toSides(good, job))))
  return fall && { goodId: good.id, sinceId: job.id, wasLive, ...fall }
}

/** The drop of the job before, if this job still has it. */
async function findContinuingDrop(
  db: Db,
  drop: Drop,
  last: JobWithDataset,
  job: JobWithDataset,
  sinceLast: AnswerEffect,
): Promise<Drop | null> {
  const changes = listChangedParts(last, job)
  const hasCulprits = !changes.some((part) => !isDatasetOrProfile(part) && drop.changed.includes(part))
  const good = await loadJobWithDataset(db, drop.goodId)
  const effect = await compareAnswers(db, toSides(good, job))
  if (!hasCulprits && sinceLast.counts.IMPROVED * 2 >= drop.regressed)
    return findNewDrop(db, good, drop.wasLive, job, effect)
  // A noisy job may miss the significance that the last one had, and still be no better.
  const fall = measureDrop(effect, ALPHA)
  const lasts = drop.isOverall && (fall.before - fall.after) * 2 >= drop.before - drop.after
  if (hasDropped(fall) || lasts) return { ...drop, ...fall, isOverall: fall.isOverall || lasts, isUnchecked: false }
  if (drop.changed.includes('DATASET')) {
    const still = await findDropBetween(db, good, job, effect)
    return still && { ...drop, ...still, changed: drop.changed }
  }
  const retried = sinceLast.items * (1 - (sinceLast.baselineRate ?? 1))
  const wereLeftOut = drop.isUnchecked
    ? !changes.includes('DATASET')
    : changes.includes('DATASET') && retried * 2 < drop.regressed
  return hasCulprits && wereLeftOut ? { ...drop, isUnchecked: true } : null
}

/** Many small steps can add up. The best job is picked from many, so its test is stricter by their number. */
async function findGradualDrop(db: Db, series: EarlierJob[], job: JobWithDataset) {
  const alike = series.filter(({ hasSameYardstick }) => hasSameYardstick)
  const best = alike.find(({ rate }) => alike.every((other) => other.rate <= rate))
  if (!best || best === series[0] || best.rate <= job.passed / (job.passed + job.failed)) return null
  const good = await loadJobWithDataset(db, best.id)
  const effect = await compareAnswers(db, toSides(good, job))
  return measureDrop(effect, STRICT_ALPHA / alike.length).isOverall
    ? findNewDrop(db, good, best.wasLive, job, effect)
    : null
}

/** A drop from a version that was never active is measured from the last live release, if that shows it too. */
async function measureFromLiveRelease(db: Db, step: Drop, series: EarlierJob[], job: JobWithDataset) {
  const live = series.find(({ wasLive }) => wasLive)
  if (step.wasLive || !live || live.hasDrop) return step
  const other = await findNewDrop(db, await loadJobWithDataset(db, live.id), true, job)
  return other?.changed.join() === step.changed.join() ? other : step
}

/** `ended` has all its runs. `gradedAt` is as in its summary. */
export async function findDrop(db: Db, ended: EvaluationJob, gradedAt?: string): Promise<Drop | null> {
  if (ended.failed === 0 && !(await loadEarlierJobs(db, ended, gradedAt, 1))[0]?.hasDrop) return null
  const series = await loadEarlierJobs(db, ended, gradedAt)
  const [newest] = series
  if (!newest) return null
  const [last, job] = await Promise.all([loadJobWithDataset(db, newest.id), loadJobWithDataset(db, ended.id)])
  const sinceLast = await compareAnswers(db, toSides(last, job))
  const step = await findNewDrop(db, last, newest.wasLive, job, sinceLast)
  const earlier = newest.isAccepted ? null : findStoredDrop(last)
  const isOpen = earlier && (earlier.changed.length === 0 || !earlier.changed.every(isDatasetOrProfile))
  // A further fall of one slice, or with no version changed, must not hide what began the trouble.
  if (isOpen && !(step?.isOverall && !step.changed.every(isDatasetOrProfile)))
    return (await findContinuingDrop(db, earlier, last, job, sinceLast)) ?? step
  return step ? measureFromLiveRelease(db, step, series, job) : findGradualDrop(db, series, job)
}

/**
 * Running the good versions again, on the items and metrics of a job that fell from them, settles whether the versions
 * are why it fell. So the jobs that have that drop get a new list of changed parts. A bad job clears the versions only
 * while no such job has done well: versions that can still do well were not brought down for good by something else.
 */
export async function reviseDrop(db: Db, ended: EvaluationJob) {
  if (parsePins(ended).hasReusedAnswers) return
  const [fallen] = await db.$queryRaw<{ id: string }[]>(prepared`
    SELECT id FROM (
      SELECT * FROM "EvaluationJob" j
      WHERE ("projectId", "agentId", "datasetVersionId") = (${ended.projectId}::uuid, ${ended.agentId}::uuid, ${ended.datasetVersionId}::uuid)
        AND ${DECIDES_STATE} AND id <> ${ended.id}::uuid AND "completedAt" IS NOT NULL
        AND ("agentVersionId", "promptVersionId", "modelOverride")
          IS DISTINCT FROM (${ended.agentVersionId}::uuid, ${ended.promptVersionId}::uuid, ${ended.modelOverride}::text)
      ORDER BY "completedAt" DESC LIMIT 10) j
    WHERE (SELECT ("agentVersionId", "promptVersionId", "modelOverride")
        IS NOT DISTINCT FROM (${ended.agentVersionId}::uuid, ${ended.promptVersionId}::uuid, ${ended.modelOverride}::text)
      FROM "EvaluationJob" WHERE id = (j.summary #>> '{drop,goodId}')::uuid)
    ORDER BY "completedAt" DESC LIMIT 1`)
  if (!fallen) return
  const [again, job] = await Promise.all([loadJobWithDataset(db, ended.id), loadJobWithDataset(db, fallen.id)])
  const [drop, versions] = [findStoredDrop(job) as Drop, listChangedParts(again, job)]
  if (versions.length === 0 || versions.some(isDatasetOrProfile)) return
  const effect = await compareAnswers(db, toSides(again, job))
  const fall = measureDrop(effect, ALPHA)
  // Anything between a clear fall and nearly none settles nothing.
  const isCleared = effect.items > 0 && isNearlyNoFall(fall.before - fall.after, drop)
  if (drop.isConfirmed || !(hasDropped(fall) || isCleared)) return
  const [yardsticks, suspects] = [
    drop.changed.filter(isDatasetOrProfile),
    listDropParts(drop).filter((part) => !isDatasetOrProfile(part)),
  ]
  const revised: Partial<Drop> = hasDropped(fall)
    ? {
        ...(yardsticks.length > 0 ? { ...fall, goodId: again.id, changed: versions } : { changed: suspects }),
        cleared: [],
        isConfirmed: true,
      }
    : { changed: yardsticks, cleared: suspects }
  await db.$executeRaw`
    UPDATE "EvaluationJob" SET summary = jsonb_set(summary, '{drop}', (summary -> 'drop') || ${JSON.stringify(revised)}::jsonb)
    WHERE "agentId" = ${ended.agentId}::uuid AND summary #>> '{drop,sinceId}' = ${drop.sinceId}`
}
