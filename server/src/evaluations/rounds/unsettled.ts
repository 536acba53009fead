// After a round of `trials: auto`: whether another could change what the job says.
import { DEFAULT_MARGIN, type ComparisonRules } from '@broks-forge/sdk/schema/job'
import { computeInterimAlpha, type Rounds } from '../../statistics/alpha-spending.ts'
import { ALPHA } from '../../statistics/paired-test.ts'
import type { PairedCell } from '../pairing/cells.ts'
import { computeAgentEffect, hasGraderShifted, type Graded } from '../pairing/grader-drift.ts'
import { computeEffect, computePValue, WHOLE_JOBS, worstCase } from '../pairing/verdict.ts'
import { countScoredRuns, passRate, type OutcomeCounts } from '../summaries/rates.ts'
import {
  countSideTrials,
  countTrialsForBaseline,
  estimateJointNoise,
  isSteady,
  MAX_VARIANCE,
  type TrialNoise,
} from './trial-noise.ts'

/** A build passes early only once a drop of so many margins lies so many standard errors away. */
const [MARGINS_RULED_OUT, RULED_OUT_Z] = [3, 1.9]
/** A strict gate promises the margin itself, at every look. */
const STRICT_Z = 2.5
/** In standard errors, how far above a floor and how far under it a pass rate is left to stand. */
const [ABOVE_FLOOR_Z, UNDER_FLOOR_Z] = [1.28, 2.33]
/** With so many times its baseline's trials, four fifths of the noise that is left are the baseline's. */
const MOST_TRIALS_PER_BASELINE_TRIAL = 4

/** Of the difference in pass rates on these items, had the build lost `drop` by failing at random. */
function computeStandardError(cells: PairedCell[], { items, variance }: TrialNoise, drop: number) {
  const ofCandidate = Math.min(MAX_VARIANCE, variance + drop * (1 - drop))
  return Math.sqrt(
    (ofCandidate / countSideTrials(cells, 'after') + variance / countSideTrials(cells, 'before')) / items,
  )
}

export const isClearChange = (cells: PairedCell[], rounds: Rounds) => computePValue(cells) < computeInterimAlpha(rounds)

export function isVerdictUnsettled(graded: Graded, rounds: Rounds, rules: ComparisonRules): boolean {
  const { margin = DEFAULT_MARGIN, strict } = rules
  const { cells } = graded
  const options = { ...WHOLE_JOBS, margin, rounds }
  const { verdict, delta, possibleDrop } = computeEffect(cells, options)
  const noise = estimateJointNoise(cells)
  if (delta === null || !noise || isSteady(cells, 'after')) return false
  if (rounds.trials >= MOST_TRIALS_PER_BASELINE_TRIAL * countSideTrials(cells, 'before')) return false
  if (computeAgentEffect(graded, options).graderMoved) return !hasGraderShifted(graded, computeInterimAlpha(rounds))
  if (verdict === 'INCOMPLETE') {
    // More trials would have as large a share of unscored runs.
    const atWorst = worstCase(cells)
    const shift = delta - (computeEffect(atWorst, options).delta ?? -1)
    return (
      shift < margin &&
      (isClearChange(atWorst, rounds) ? delta < 0 : isVerdictUnsettled({ cells: atWorst }, rounds, rules))
    )
  }
  if (isClearChange(cells, rounds)) return false

  // A drop that one look alone would call significant is not passed, however small it is.
  if (verdict === 'INCONCLUSIVE' || (delta < 0 && computePValue(cells) < ALPHA)) return true
  if (strict && verdict === 'NO_CHANGE_DETECTED' && (possibleDrop ?? 1) >= margin) return true
  const [drop, z] = strict ? [margin, STRICT_Z] : [Math.min(1, MARGINS_RULED_OUT * margin), RULED_OUT_Z]
  return delta + drop < z * computeStandardError(cells, noise, drop)
}

/** Going on only while it is under the floor would let a bad build try until it is lucky, so both sides count. */
export function isFloorUnsettled(counts: OutcomeCounts, floor: number, { share }: TrialNoise) {
  const rate = passRate(counts)
  if (rate === null) return false
  const error = Math.sqrt((share * floor * (1 - floor)) / countScoredRuns(counts))
  return rate - floor < ABOVE_FLOOR_Z * error && floor - rate < UNDER_FLOOR_Z * error
}

/** For a job with no baseline, which may become one. It takes two trials to know the noise. */
export const isTooThinForBaseline = (noise: TrialNoise | null, { trials, maxTrials }: Rounds, margin: number) =>
  noise ? trials < countTrialsForBaseline(noise, margin, maxTrials) : trials < 2
