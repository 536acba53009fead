import fc from 'fast-check'
import { cells as toCells, trials } from './tallies.ts'

/** An ended job's row, as far as its state is read from it. `cells` pairs it with a baseline. */
export function judgedJob(passed, failed = 0, errored = 0, unscored = 0, { cells, errorClass, ...rest } = {}) {
  const counts = { passed, failed, errored, unscored }
  const none = { n: 0, before: 0, sum: 0, squares: 0, changed: 0 }
  const summary = {
    ...counts,
    scoredItems: passed + failed + errored,
    metrics: [
      { ...counts, scoredItems: passed + failed + errored, label: 'Right', type: 'EXACT_MATCH', meanScore: null },
    ],
    errors: errored > 0 ? [{ errorClass: errorClass ?? 'SERVER_ERROR', count: errored }] : [],
    truncated: 0,
    trials: null,
    latencyMs: { min: 100, mean: 100, p50: 100, p95: 100, p99: 100, max: 100 },
    cachedTokens: null,
    reasoningTokens: null,
    runsWithTokens: 0,
    runsWithCost: 0,
    costUsd: null,
    inputTokens: null,
    outputTokens: null,
    paired: cells && {
      mismatch: null,
      apart: {},
      cells,
      metrics: [],
      measures: { LATENCY: none, COST: none, TOKENS: none },
    },
  }
  return {
    ...counts,
    status: 'COMPLETED',
    stopCause: null,
    stopReason: null,
    stoppedAfter: null,
    gate: {},
    summary,
    ...rest,
  }
}

/** Of one trial an item: those that passed in both jobs, that broke, and that were fixed. */
export const cellsOf = (kept, broke, fixed = 0) =>
  toCells({ 'P>P': kept, 'P>F': broke, 'F>P': fixed }).filter(({ items }) => items > 0)

const anyTrials = fc.constantFrom('P', 'F', 'P', 'F', 'U', 'PPF', 'PFFF').map(trials)
const cell = fc.record({ before: anyTrials, after: anyTrials, items: fc.integer({ min: 1, max: 14 }) })
const rarely = fc.constantFrom(0, 0, 0, 0, 1, 5)
const floor = fc.constantFrom(0, 0.3, 0.5, 0.8, 0.9, 1)

export const anyJob = fc
  .tuple(
    fc.integer({ min: 1, max: 30 }),
    fc.nat(12),
    rarely,
    rarely,
    fc.record({
      status: fc.constantFrom('COMPLETED', 'COMPLETED', 'COMPLETED', 'COMPLETED', 'FAILED', 'CANCELLED', 'RUNNING'),
      cells: fc.option(fc.array(cell, { minLength: 1, maxLength: 4 }), { nil: undefined, freq: 3 }),
      gate: fc.oneof(
        fc.constant({}),
        fc.record({ minPassRate: floor }),
        floor.map((minPassRate) => ({ metricFloors: [{ metric: 'Right', minPassRate }] })),
      ),
    }),
  )
  .map((parts) => judgedJob(...parts))
