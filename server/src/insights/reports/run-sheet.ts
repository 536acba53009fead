// A row for each run: its own fields, then three for each metric, then the item's other columns.
import type { EvaluationJob } from '../../../generated/prisma/client.ts'
import { pinsOf } from '../../evaluations/pins.ts'
import type { Result } from '../../metrics/scorer.ts'
import type { Services } from '../../platform/context.ts'
import { member, parseJson, textOf } from '../../platform/json.ts'
import type { Table, Value } from './document.ts'
import { pagesOfFields } from './run-pages.ts'

const FIELDS = [
  'input',
  'expected',
  'output',
  'outcome',
  'error',
  'latencyMs',
  'inputTokens',
  'outputTokens',
  'attempts',
  'finishReason',
  'prompt',
  'reasoning',
  'toolCalls',
] as const
const COSTS = ['costUsd', 'judgeCostUsd'] as const
const OF_A_METRIC = ['passed', 'score', 'detail'] as const

export function runSheet(services: Services, job: EvaluationJob, others: string[]): Table {
  const labels = pinsOf(job).profile.metrics.map(({ label }) => label)
  function scoreCells(scores: string | null) {
    const results = JSON.parse(scores ?? '[]') as (Result | null)[]
    return labels.flatMap((_, index) => OF_A_METRIC.map((part) => results[index]?.[part] ?? null))
  }
  function otherCells(stored: string | null) {
    const columns = stored === null ? null : parseJson(stored)
    return others.map((name) => member(columns, name)).map((value) => (value == null ? null : textOf(value)))
  }
  async function* pages() {
    for await (const runs of pagesOfFields(services, job, [...FIELDS, ...COSTS, 'scores', 'columns'])) {
      // Most runs of a page have the same results as some other.
      const scored = new Map<string | null, Value[]>()
      yield runs.map((run) => {
        const cells: Value[] = [run.sequence, run.trial]
        for (const field of FIELDS) cells.push(run[field])
        for (const field of COSTS) cells.push(run[field] === null ? null : Number(run[field]))
        let scores = scored.get(run.scores)
        if (!scores) scored.set(run.scores, (scores = scoreCells(run.scores)))
        return cells.concat(scores, otherCells(run.columns))
      })
    }
  }
  const perMetric = labels.flatMap((label) => OF_A_METRIC.map((part) => `${label}: ${part}`))
  const columns = ['sequence', 'trial', ...FIELDS, ...COSTS, ...perMetric, ...others.map((name) => `column: ${name}`)]
  return { title: 'Runs', columns, pages: pages() }
}
