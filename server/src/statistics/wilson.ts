export interface Interval {
  low: number
  high: number
}

/** The 97.5th percentile of the standard normal distribution. */
export const Z = 1.959963984540054

/** The 95% Wilson score interval of a rate that was observed on `n` independent units. */
export function wilsonInterval(rate: number, n: number): Interval {
  const k = (Z * Z) / n
  const centre = (rate + k / 2) / (1 + k)
  const half = Math.sqrt(k * rate * (1 - rate) + (k * k) / 4) / (1 + k)
  return { low: rate === 0 ? 0 : centre - half, high: rate === 1 ? 1 : centre + half }
}

/** Newcombe's test of two rates on different items: whether the interval that theirs give for the gap excludes zero. */
export function ratesDiffer(...both: [{ rate: number; n: number }, { rate: number; n: number }]) {
  const [lower, higher] = both.sort((a, b) => a.rate - b.rate)
  const reach = Math.hypot(
    higher.rate - wilsonInterval(higher.rate, higher.n).low,
    wilsonInterval(lower.rate, lower.n).high - lower.rate,
  )
  return higher.rate - lower.rate > reach
}
