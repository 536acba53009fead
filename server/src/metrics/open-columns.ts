// The columns that a function or a command is given: all but those that its answer is held against.
import type { Metric, Profile } from '@broks-forge/sdk/schema/metric'
import {
  createItemLookups,
  findVariableSource,
  parsePlainColumns,
  type DatasetContent,
  type Item,
} from '../datasets/items/item.ts'
import { createMetricSelector } from './applied-metrics.ts'
import { scorerOrUnscored } from './safe-scoring.ts'
import type { Scorer } from './scorer.ts'

/** A judge's context is what the agent had to go by, and no answer. */
const listAnswerVariables = (metric: Metric | null, { needs = [] }: Scorer) =>
  needs.map(({ name }) => name).filter((name) => !(metric && 'context' in metric && metric.context === name))

/** `inPrompt` are the prompt's variables. Their columns are no secret, since the agent is told them anyway. */
export function createOpenColumnReader(profile: Profile, dataset: DatasetContent, inPrompt: string[] = []) {
  const toColumns = (variables: string[]) =>
    variables.flatMap((name) => {
      const source = findVariableSource(name, dataset)
      return source?.from === 'column' ? source.name : []
    })
  const told = toColumns(inPrompt.filter((name) => !findVariableSource(name, dataset)?.path))
  const toHidden = (variables: string[]) => toColumns(variables).filter((column) => !told.includes(column))
  const ofProfile = toHidden(profile.metrics.flatMap((metric) => listAnswerVariables(metric, scorerOrUnscored(metric))))
  const select = toHidden(profile.checks?.variables ?? []).length > 0 ? createMetricSelector(profile, dataset) : null
  const lookups = createItemLookups(dataset, { withExpected: true })
  return (item: Item) => {
    const applied = select?.(item, lookups(item)) ?? []
    const ofItem = toHidden(applied.flatMap(({ metric, scorer }) => listAnswerVariables(metric, scorer)))
    return parsePlainColumns(dataset, item, [...ofProfile, ...ofItem])
  }
}
