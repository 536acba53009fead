// Whether one job fell from another, and what could have caused it.
import type { EvaluationJob, Version } from '../../../generated/prisma/client.ts'
import type { Db } from '../../platform/database/database.ts'
import { fingerprint } from '../../platform/fingerprint.ts'
import { ALPHA } from '../../statistics/paired-test.ts'
import { ratesDiffer } from '../../statistics/wilson.ts'
import { findGradingMismatch } from '../pairing/grading-match.ts'
import { parsePins } from '../jobs/pins.ts'
import { toJobSide } from '../pairing/sides.ts'
import { compareAnswers, didGraderMove, type AnswerEffect } from './answers.ts'
import { isDatasetOrProfile, type Drop, type ChangedPart } from './drop.ts'

/** For the automatic tests, of slices and of jobs with nothing changed. A nightly job repeats them, so false alarms add up. */
export const STRICT_ALPHA = 0.01
const MAX_SLICES = 5

export type JobWithDataset = EvaluationJob & { datasetVersion: Version }

export const loadJobWithDataset = (db: Db, id: string) =>
  db.evaluationJob.findUniqueOrThrow({ where: { id }, include: { datasetVersion: true } })

export const toSides = (before: JobWithDataset, after: JobWithDataset) => ({
  before: toJobSide(before, before.datasetVersion),
  after: toJobSide(after, after.datasetVersion),
})

const fingerprintAgentBuild = (job: EvaluationJob) =>
  fingerprint({ ...parsePins(job).agent, model: undefined, gitCommit: undefined })

export function listChangedParts(before: EvaluationJob, after: EvaluationJob) {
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

export function measureDrop(
  { baselineRate, candidateRate, counts, delta, pValue, slices }: AnswerEffect,
  alpha: number,
) {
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

export type MeasuredDrop = ReturnType<typeof measureDrop>

export const hasDropped = ({ isOverall, slices }: MeasuredDrop) => isOverall || slices.length > 0

const computeAnswerRate = ({ passed, failed, trials }: JobWithDataset) => ({
  rate: passed / (passed + failed),
  n: (passed + failed) / trials,
})

/** A drop on the items and metrics that both jobs share is put down to a version. Any other, to the items or the metrics. */
export async function findDropBetween(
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
