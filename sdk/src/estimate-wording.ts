// How an estimate of a job's calls is written, in the API's sentences, the CLI and the web app.
import { formatCount, formatDollars } from './format.ts'

export interface Range {
  low: number
  high: number
}

export function formatRange({ low, high }: Range, format = formatCount) {
  return format(low) === format(high) ? format(low) : `${format(low)} to ${format(high)}`
}

export const pluralizeRange = (range: Range, noun: string) =>
  `${formatRange(range)} ${noun}${range.high === 1 ? '' : 's'}`

/** Two digits, which is all that an estimate has. */
export const formatCostRange = (range: Range) => formatRange(range, (usd) => formatDollars(Number(usd.toPrecision(2))))

const ROLES = { AGENT: 'Agent', SIMULATOR: 'Simulator', JUDGE: 'Judge', EMBEDDING: 'Embeddings', SCORER: 'Scorer' }

const BASES = {
  MEASURED: ', as an earlier job measured',
  SCALED: ", scaled from an earlier job's other requests",
  PRICES: ', by prices and estimated tokens',
  NO_CALLS: '',
}

interface Callee {
  role: keyof typeof ROLES
  label: string | null
  model: string | null
  calls: Range
  reusedCalls: number
  costUsd: Range | null
  basis: keyof typeof BASES | null
}

export const formatCallee = ({ role, label, model, calls, reusedCalls, costUsd, basis }: Callee) => ({
  name: [ROLES[role], label ?? [], model ? `(${model})` : []].flat().join(' '),
  calls: pluralizeRange(calls, 'call') + (reusedCalls > 0 ? `, ${formatCount(reusedCalls)} reused` : ''),
  cost: costUsd && basis ? formatCostRange(costUsd) + BASES[basis] : 'cost unknown',
})
