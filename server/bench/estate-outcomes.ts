// How the estate's jobs went. A job's runs follow from a few numbers, so that SQL and its summary agree on them.
import type { PairedCell } from '../src/evaluations/pairing/cells.ts'
import type { PairedCounts } from '../src/evaluations/pairing/pairing.ts'
import type { Summary } from '../src/evaluations/summaries/summary.ts'
import type { ErrorClass } from '../src/platform/network/failures.ts'

export const METRICS = [
  { type: 'EXACT_MATCH', label: 'Right answer' },
  { type: 'LLM_JUDGE', label: 'Helpful' },
] as const

/** The items are in a fixed order of difficulty, turned by `shift`. The first error, and the next fail. */
export interface Outcome {
  items: number
  shift: number
  errored: number
  failed: number
  errorClass: ErrorClass
}

/** A prime, so that it shuffles any number of items. */
export const STRIDE = 7919

const passes = ({ items, shift, errored, failed }: Outcome, sequence: number) =>
  (sequence * STRIDE + shift) % items >= errored + failed

/** About a fifth are troubled: nothing answered, an outage, a few errors, or a regression. */
export function drawOutcome(items: number, random: () => number): Outcome {
  const draw = random()
  const errored = Math.ceil(items * (draw < 0.01 ? 1 : draw < 0.07 ? 0.3 : draw < 0.12 ? 0.02 : 0))
  const failing = draw >= 0.12 && draw < 0.2 ? 0.3 + random() * 0.2 : 0.04 + random() * 0.04
  return {
    items,
    shift: Math.floor(random() * 3),
    errored,
    failed: Math.min(items - errored, Math.round(items * failing)),
    errorClass: random() < 0.5 ? 'SERVER_ERROR' : 'TIMEOUT',
  }
}

function tallyOf(baseline: Outcome, outcome: Outcome): PairedCounts {
  const counts = [0, 0, 0, 0]
  for (let sequence = 1; sequence <= outcome.items; sequence++) {
    const at = (passes(baseline, sequence) ? 0 : 2) + (passes(outcome, sequence) ? 0 : 1)
    counts[at] = (counts[at] ?? 0) + 1
  }
  const trials = (failed: number) => ({ passed: 1 - failed, failed, unscored: 0 })
  const cells = counts.flatMap((items, at): PairedCell[] =>
    items > 0 ? [{ before: trials(at >> 1), after: trials(at & 1), items }] : [],
  )
  const n = Math.max(0, outcome.items - Math.max(baseline.errored, outcome.errored))
  const unchanged = (each: number) => ({ n, before: n * each, sum: 0, squares: 0, changed: 0 })
  return {
    mismatch: null,
    apart: {},
    cells,
    metrics: METRICS.map((metric) => ({ ...metric, cells })),
    measures: { LATENCY: unchanged(450), COST: unchanged(0.0002), TOKENS: unchanged(100) },
  }
}

export function summaryOf(outcome: Outcome, baseline: Outcome | undefined): Summary {
  const { items, errored, failed, errorClass } = outcome
  const answered = items - errored
  const counts = { passed: answered - failed, failed, errored, unscored: 0, scoredItems: items }
  const sum = (each: number) => (answered > 0 ? answered * each : null)
  return {
    ...counts,
    truncated: 0,
    metrics: METRICS.map((metric) => ({ ...metric, ...counts, meanScore: sum(counts.passed / answered ** 2) })),
    errors: errored > 0 ? [{ errorClass, count: errored }] : [],
    latencyMs: answered > 0 ? { min: 400, mean: 450, p50: 450, p95: 495, p99: 499, max: 499 } : null,
    trials: null,
    inputTokens: sum(80),
    outputTokens: sum(20),
    cachedTokens: null,
    reasoningTokens: null,
    costUsd: sum(0.0002),
    judgeCostUsd: null,
    runsWithTokens: answered,
    runsWithCost: answered,
    paired: baseline && tallyOf(baseline, outcome),
  }
}
