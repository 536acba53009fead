import { truncate, formatQuotedList } from '@broks-forge/sdk/format'
import type { Metric } from '@broks-forge/sdk/schema/metric'
import { compareWithExpected } from '../expected-values.ts'
import { passOrFail, toComparable } from '../scorer.ts'

const named = (values: string[]) =>
  values.length === 1 ? `"${truncate(values[0] ?? '', 100)}"` : formatQuotedList(values)

export function contains(metric: Metric<'CONTAINS'>) {
  const { verbatim, negate, all } = metric
  return compareWithExpected(metric, (output, given) => {
    // Spaces around a written value are meant. Those around a cell are padding.
    const values = metric.value === undefined && !verbatim ? given.map((value) => value.trim()) : given
    const text = toComparable(output, metric)
    const found = new Set(values.filter((value) => text.includes(toComparable(value, metric))))
    if (negate) return passOrFail(found.size === 0, `Contains ${named([...found])}.`)
    const lacking = values.filter((value) => !found.has(value))
    const which = all || values.length === 1 ? '' : 'any of '
    return passOrFail(all ? lacking.length === 0 : found.size > 0, `Does not contain ${which}${named(lacking)}.`)
  })
}
