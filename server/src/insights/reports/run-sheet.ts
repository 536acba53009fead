// A row for each run: its own fields, then three for each metric, then the item's other columns and its failed attempts.
import { member, parseJson, textOf } from '@broks-forge/sdk/json'
import type { EvaluationJob } from '../../../generated/prisma/client.ts'
import { failedAttemptsOf } from '../../evaluations/failed-attempts.ts'
import { pinsOf } from '../../evaluations/pins.ts'
import { oncePerScores, pagesOfFields } from '../../evaluations/run-pages.ts'
import { findScore } from '../../metrics/scores.ts'
import type { Services } from '../../platform/context.ts'
import type { Table, Value } from './document.ts'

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
  const { metrics } = pinsOf(job).profile
  const scoreCells = oncePerScores((scores) =>
    metrics.flatMap((metric) => OF_A_METRIC.map((part) => findScore(scores, metric)?.[part] ?? null)),
  )
  function otherCells(stored: string | null) {
    const columns = stored === null ? null : parseJson(stored)
    return others.map((name) => member(columns, name)).map((value) => (value == null ? null : textOf(value)))
  }
  async function* pages() {
    for await (const runs of pagesOfFields(services, job, [
      ...FIELDS,
      ...COSTS,
      'scores',
      'columns',
      'failedAttempts',
    ])) {
      yield runs.map((run) => {
        const cells: Value[] = [run.sequence, run.trial]
        for (const field of FIELDS) cells.push(run[field])
        for (const field of COSTS) cells.push(run[field] === null ? null : Number(run[field]))
        const failed = failedAttemptsOf(job, run)?.map(
          ({ attempts, target, cause }) => `${attempts} ${target} ${cause}`,
        )
        return cells.concat(
          scoreCells(run.scores),
          otherCells(run.columns),
          failed ? failed.join(', ') || null : 'not recorded',
        )
      })
    }
  }
  const perMetric = metrics.flatMap(({ label }) => OF_A_METRIC.map((part) => `${label}: ${part}`))
  const columns = [
    'sequence',
    'trial',
    ...FIELDS,
    ...COSTS,
    ...perMetric,
    ...others.map((name) => `column: ${name}`),
    'failedAttempts',
  ]
  return { title: 'Runs', columns, pages: pages() }
}
