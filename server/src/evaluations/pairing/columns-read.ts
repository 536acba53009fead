// Which of an item's columns can change a job's result: those that its prompt, its body, a metric or a check reads.
import { compilePrompt } from '@broks-forge/sdk/prompt'
import type { AgentSettings } from '@broks-forge/sdk/schema/agent'
import type { Metric, Profile } from '@broks-forge/sdk/schema/metric'
import { compileBody } from '../../agents/protocols/request-body.ts'
import { findVariableSource, type ColumnNames } from '../../datasets/items/item.ts'
import { JUDGE_TASKS } from '../../metrics/judge/prompt.ts'
import { createScorer } from '../../metrics/scorers.ts'
import { scoreSource } from '../../metrics/scores.ts'

export interface ColumnReader {
  agent: Pick<AgentSettings, 'body' | 'model' | 'parameters' | 'codeHash'>
  promptVariables: string[]
  metrics: Metric[]
  checks?: Profile['checks']
  dataset: ColumnNames
}

export const listPromptVariables = (template: string) => [
  ...new Set(compilePrompt(template).placeholders.map(({ name }) => name)),
]

function listVariablesRead({ agent, promptVariables: inPrompt, metrics, checks, dataset }: ColumnReader) {
  const everyColumn = dataset.columns.map(({ name }) => name)
  if (agent.codeHash) return everyColumn
  function ofMetric(metric: Metric) {
    if (scoreSource(metric) === 'SCORER') return everyColumn
    const named = [...(createScorer(metric).needs ?? []).map(({ name }) => name), ...Object.keys(metric.when ?? {})]
    return metric.type in JUDGE_TASKS && !('context' in metric && metric.context) ? [...named, 'context'] : named
  }
  const ofChecks = checks
    ? [...checks.variables, ...(checks.types.some((type) => type in JUDGE_TASKS) ? ['context'] : [])]
    : []
  try {
    const inBody = compileBody(agent).placeholders.map(({ name }) => name)
    return [...inPrompt, ...inBody, ...metrics.flatMap(ofMetric), ...ofChecks]
  } catch {
    // Settings from an older Forge or from a file may be refused now, and then any column may have been read.
    return everyColumn
  }
}

/** By its name in lower case. A variable that the reader's own dataset lacks may be a column of the other's. */
function listColumnsRead(reader: ColumnReader, other: ColumnReader) {
  const sources = listVariablesRead(reader).map(
    (name) => findVariableSource(name, reader.dataset) ?? findVariableSource(name, other.dataset),
  )
  return new Map(
    sources.flatMap((source) => (source?.from === 'column' ? [[source.name.toLowerCase(), source.name]] : [])),
  )
}

/**
 * With the name that each has on either side. A column that only one side reads is left out: the other side would have
 * given the same result with either value, so the two still compare.
 */
export function listColumnsBothRead(before: ColumnReader, after: ColumnReader) {
  const earlier = listColumnsRead(before, after)
  return [...listColumnsRead(after, before)].flatMap(([key, name]) => {
    const was = earlier.get(key)
    return was === undefined ? [] : { before: was, after: name }
  })
}

/** The columns of turns, goals and checks. Where a side has no such column, its items have none of them. */
export const listRoleColumns = (before: ColumnReader, after: ColumnReader) =>
  (['turns', 'goal', 'checks'] as const)
    .map((role) => ({ role, before: before.dataset.roles?.[role] ?? null, after: after.dataset.roles?.[role] ?? null }))
    .filter((names) => (names.before ?? names.after) !== null)
