// Tail probabilities, from Cephes. Each keeps its relative accuracy down to about 1e-300.
import { memoize } from '../platform/memoize.ts'
import loadCephes from './cephes.cjs'

/** Beyond this many standard deviations the tail underflows, and Cephes throws. */
const MAX_Z = 37.5

/** Of the standard normal distribution. `ndtr` loses its digits from 26 standard deviations on. */
export const normalCdf = (z: number) => (Math.abs(z) > MAX_Z ? Number(z > 0) : loadCephes().erfc(-z / Math.SQRT2) / 2)

/** The chance of at most `heads` in `tosses` of a fair coin. */
export const fairBinomialCdf = (heads: number, tosses: number) =>
  heads >= tosses ? 1 : loadCephes().bdtr(heads, tosses, 0.5)

/** Both tails of Student's t. `stdtr` takes only whole degrees of freedom, and Welch's are not. */
export function studentTwoTails(t: number, freedom: number) {
  // The two are equal, and each loses digits where the other is used.
  return Math.abs(t) < 1
    ? 1 - loadCephes().incbet(0.5, freedom / 2, (t * t) / (freedom + t * t))
    : loadCephes().incbet(freedom / 2, 0.5, freedom / (freedom + t * t))
}

/** Cephes searches for it, which takes longer than all the rest of judging a job. */
const findStudentQuantile = memoize((key) => {
  const [p, freedom] = JSON.parse(key) as [number, number]
  return loadCephes().stdtri(freedom, p)
})

export const studentQuantile = (p: number, freedom: number) => findStudentQuantile(`[${p},${freedom}]`)

export const logChoose = (n: number, k: number) =>
  loadCephes().lgam(n + 1) - loadCephes().lgam(k + 1) - loadCephes().lgam(n - k + 1)
