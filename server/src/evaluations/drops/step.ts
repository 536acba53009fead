// Whether one job fell from another, and what could have caused it.
import type { EvaluationJob, Version } from '../../../generated/prisma/client.ts'
import type { Db } from '../../platform/database.ts'
import { fingerprint } from '../../platform/fingerprint.ts'
import { ALPHA } from '../../statistics/paired-test.ts'
import { ratesDiffer } from '../../statistics/wilson.ts'
import { mismatchOf } from '../grading-match.ts'
import { pinsOf } from '../pins.ts'
import { sideOfJob } from '../sides.ts'
import { compareAnswers, didGraderMove, type AnswerEffect } from './answers.ts'
import { isYardstick, type Drop, type Part } from './drop.ts'

/** For the automatic tests, of slices and of jobs with nothing changed. A nightly job repeats them, so false alarms add up. */
export const STRICT_ALPHA = 0.01
const MOST_SLICES = 5

export type Job = EvaluationJob & { datasetVersion: Version }

export const loadJob = (db: Db, id: string) =>
  db.evaluationJob.findUniqueOrThrow({ where: { id }, include: { datasetVersion: true } })

export const sidesOf = (before: Job, after: Job) => ({
  before: sideOfJob(before, before.datasetVersion),
  after: sideOfJob(after, after.datasetVersion),
})

const buildOf = (job: EvaluationJob) => fingerprint({ ...pinsOf(job).agent, model: undefined, gitCommit: undefined })

export function partsChanged(before: EvaluationJob, after: EvaluationJob) {
  const [was, is] = [pinsOf(before), pinsOf(after)]
  const differs: Record<Part, boolean> = {
    AGENT: buildOf(before) !== buildOf(after),
    MODEL: was.agent.model !== is.agent.model,
    PROMPT: before.promptVersionId !== after.promptVersionId,
    DATASET: before.datasetVersionId !== after.datasetVersionId,
    PROFILE: mismatchOf(was.profile, is.profile) !== null,
  }
  return (Object.keys(differs) as Part[]).filter((part) => differs[part])
}

export function measured({ baselineRate, candidateRate, counts, delta, pValue, slices }: AnswerEffect, alpha: number) {
  const isOverall = (delta ?? 0) < 0 && (pValue ?? 1) < alpha
  const sure = slices.filter((slice) => isOverall || slice.isBroken || slice.pValue < STRICT_ALPHA)
  return {
    isOverall,
    before: baselineRate ?? 0,
    after: candidateRate ?? 0,
    regressed: counts.REGRESSED,
    slices: sure
      .slice(0, MOST_SLICES)
      .map(({ column, value, items, regressed }) => ({ column, value, items, regressed })),
  }
}

export type Fall = ReturnType<typeof measured>

export const hasFallen = ({ isOverall, slices }: Fall) => isOverall || slices.length > 0

const answersOf = ({ passed, failed, trials }: Job) => ({
  rate: passed / (passed + failed),
  n: (passed + failed) / trials,
})

/** A drop on the items and metrics that both jobs share is put down to a version. Any other, to the items or the metrics. */
export async function fallBetween(
  db: Db,
  good: Job,
  job: Job,
  effect: AnswerEffect,
): Promise<(Fall & Pick<Drop, 'changed'>) | null> {
  const [parts, sides] = [partsChanged(good, job), sidesOf(good, job)]
  const versions = parts.filter((part) => !isYardstick(part))
  const fall = measured(effect, parts.some((part) => part !== 'DATASET') ? ALPHA : STRICT_ALPHA)
  if (hasFallen(fall)) {
    if (await didGraderMove(db, sides, fall.regressed)) return { ...fall, changed: ['PROFILE'] }
    return { ...fall, changed: effect.isGradedAlike ? versions : [...versions, 'PROFILE'] }
  }
  if (parts.includes('PROFILE') && effect.isGradedAlike) {
    const whole = await compareAnswers(db, sides, { byOutcome: true })
    const byMetrics = measured(whole, ALPHA)
    if (hasFallen(byMetrics)) {
      const areSameAnswers = await didGraderMove(db, sides, byMetrics.regressed - fall.regressed)
      return { ...byMetrics, changed: [...(areSameAnswers ? [] : versions), 'PROFILE'] }
    }
  }
  const [was, is] = [answersOf(good), answersOf(job)]
  if (!parts.includes('DATASET') || !(is.rate < was.rate) || !ratesDiffer(was, is)) return null
  // With few items in common, nothing clears the other changes.
  const changed: Part[] = effect.items * 2 >= Math.max(was.n, is.n) ? ['DATASET'] : parts
  return { ...fall, isOverall: true, before: was.rate, after: is.rate, changed }
}
