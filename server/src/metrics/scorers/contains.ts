import { clip, quoteList } from '@broks-forge/sdk/format'
import type { Metric } from '@broks-forge/sdk/schema/metric'
import { againstValues } from '../expected-values.ts'
import { comparable, verdict } from '../scorer.ts'

const named = (values: string[]) => (values.length === 1 ? `"${clip(values[0] ?? '', 100)}"` : quoteList(values))

export function contains(metric: Metric<'CONTAINS'>) {
  const { caseSensitive, negate, all } = metric
  return againstValues(metric, (output, given) => {
    // Spaces around a written value are meant. Those around a cell are padding.
    const values = metric.value === undefined ? given.map((value) => value.trim()) : given
    const text = comparable(output, caseSensitive)
    const found = new Set(values.filter((value) => text.includes(comparable(value, caseSensitive))))
    if (negate) return verdict(found.size === 0, `Contains ${named([...found])}.`)
    const lacking = values.filter((value) => !found.has(value))
    const which = all || values.length === 1 ? '' : 'any of '
    return verdict(all ? lacking.length === 0 : found.size > 0, `Does not contain ${which}${named(lacking)}.`)
  })
}
