export interface Interval {
  low: number
  high: number
}

/** The 97.5th percentile of the standard normal distribution. */
const Z = 1.959963984540054

/** The 95% Wilson score interval of a rate that was observed on `n` independent units. */
export function wilson(rate: number, n: number): Interval {
  const k = (Z * Z) / n
  const centre = (rate + k / 2) / (1 + k)
  const half = Math.sqrt(k * rate * (1 - rate) + (k * k) / 4) / (1 + k)
  return { low: rate === 0 ? 0 : centre - half, high: rate === 1 ? 1 : centre + half }
}
