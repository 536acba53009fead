// A row for each run: its own fields, then three for each metric, then the item's other columns and its failed attempts.
import { getMember, parseJson, jsonToText } from '@broks-forge/sdk/json'
import type { EvaluationJob } from '../../../generated/prisma/client.ts'
import { parseFailedAttempts } from '../../evaluations/runs/failed-attempts.ts'
import { parsePins } from '../../evaluations/jobs/pins.ts'
import { listReportedByRunner } from '../../evaluations/jobs/runner-note.ts'
import { memoizeByScores, streamRunPages } from '../../evaluations/runs/run-pages.ts'
import { listScoreKeys } from '../../metrics/score-keys.ts'
import { findScore } from '../../metrics/scores.ts'
import type { Services } from '../../platform/context.ts'
import type { ReportTable, ReportValue } from './document.ts'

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
const METRIC_PARTS = ['passed', 'score', 'detail'] as const

export function runSheet(services: Services, job: EvaluationJob, others: string[]): ReportTable {
  const metrics = listScoreKeys(parsePins(job).profile)
  const reported = listReportedByRunner(job).join(', ')
  const { hasReusedAnswers, keepsGrades } = parsePins(job)
  const mayReuseGrades = hasReusedAnswers ?? keepsGrades
  const listReusedGrades = memoizeByScores((scores) =>
    metrics.flatMap((metric) => (findScore(scores, metric)?.reused ? metric.label : [])).join(', '),
  )
  const scoreCells = memoizeByScores((scores) =>
    metrics.flatMap((metric): ReportValue[] => {
      const score = findScore(scores, metric)
      if (!score && metric.isPartial) return [null, null, 'Not applicable.']
      return METRIC_PARTS.map((part) => score?.[part] ?? null)
    }),
  )
  function otherCells(stored: string | null) {
    const columns = stored === null ? null : parseJson(stored)
    return others.map((name) => getMember(columns, name)).map((value) => (value == null ? null : jsonToText(value)))
  }
  async function* pages() {
    for await (const runs of streamRunPages(services, job, [
      ...FIELDS,
      ...COSTS,
      'scores',
      'columns',
      'failedAttempts',
      'reusedFrom',
    ])) {
      yield runs.map((run) => {
        const cells: ReportValue[] = [run.sequence, run.trial]
        for (const field of FIELDS) cells.push(run[field])
        for (const field of COSTS) cells.push(run[field] === null ? null : Number(run[field]))
        const failed = parseFailedAttempts(job, run)?.map(
          ({ attempts, target, cause }) => `${attempts} ${target} ${cause}`,
        )
        return cells.concat(
          scoreCells(run.scores),
          otherCells(run.columns),
          failed ? failed.join(', ') || null : 'not recorded',
          reported || [],
          hasReusedAnswers ? run.reusedFrom && `run:${run.reusedFrom}` : [],
          mayReuseGrades ? listReusedGrades(run.scores) || null : [],
        )
      })
    }
  }
  const perMetric = metrics.flatMap(({ label }) => METRIC_PARTS.map((part) => `${label}: ${part}`))
  const columns = [
    'sequence',
    'trial',
    ...FIELDS,
    ...COSTS,
    ...perMetric,
    ...others.map((name) => `column: ${name}`),
    'failedAttempts',
    ...(reported ? ['reportedByRunner'] : []),
    ...(hasReusedAnswers ? ['reusedFrom'] : []),
    ...(mayReuseGrades ? ['reusedGrades'] : []),
  ]
  return { title: 'Runs', columns, pages: pages() }
}
