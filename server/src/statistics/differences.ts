/** Paired differences, each from −1 to 1, with the number of items that have it. */
export type Differences = { value: number; count: number }[]

export function sumDifferences(differences: Differences) {
  const sums = { n: 0, sum: 0, squares: 0 }
  for (const { value, count } of differences) {
    sums.n += count
    sums.sum += value * count
    sums.squares += value * value * count
  }
  return sums
}

export const negateDifferences = (differences: Differences) =>
  differences.map(({ value, count }) => ({ value: -value, count }))
