// Made-up counts of two jobs. An item is written as its trials, such as 'PPF>PFU': passed, failed or unscored.

export function trials(letters) {
  const of = (letter) => letters.split(letter).length - 1
  return { passed: of('P'), failed: of('F'), unscored: of('U') }
}

function cell(item, items) {
  const [before, after] = item.split('>').map(trials)
  return { before, after, items }
}

/** From a list of items, or from the number of each. */
export const cells = (items) =>
  Array.isArray(items)
    ? items.map((item) => cell(item, 1))
    : Object.entries(items).map(([item, count]) => cell(item, count))

/** Each of `n` items went from `before` to `after`. */
export const amounts = (n, before, after) => ({
  n,
  before: n * before,
  sum: n * (after - before),
  squares: n * (after - before) ** 2,
  changed: after === before ? 0 : n,
})

export const tally = (items, { measures, ...rest } = {}) => ({
  mismatch: null,
  apart: {},
  cells: cells(items),
  metrics: [],
  measures: { LATENCY: amounts(20, 5, 5), COST: amounts(0, 0, 0), TOKENS: amounts(0, 0, 0), ...measures },
  ...rest,
})
