// A test that is read after each round has a part of the 5% for each look. The parts add up to it, so by Bonferroni's
// inequality the error rate holds over all the looks, however they are correlated.
import { ALPHA } from './paired-test.ts'

/** The first look stops a plain regression at once. The last one has the most to go by, and keeps half. */
const [FIRST_SHARE, MIDDLE_SHARE] = [0.2, 0.3]

export interface Rounds {
  trials: number
  maxTrials: number
}

/** What the looks before this one have used. The look at which a job ends has all the rest. */
export const computeSpentAlpha = ({ trials, maxTrials }: Rounds) =>
  trials <= 1 ? 0 : ALPHA * (FIRST_SHARE + (MIDDLE_SHARE * (trials - 2)) / Math.max(1, maxTrials - 2))

/** The level at which a job stops though it could go on. */
export const computeInterimAlpha = ({ trials, maxTrials }: Rounds) =>
  computeSpentAlpha({ trials: trials + 1, maxTrials }) - computeSpentAlpha({ trials, maxTrials })
