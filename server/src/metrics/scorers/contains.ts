import { clip } from '../../platform/text.ts'
import type { Metric } from '../metric-schema.ts'
import { againstValue, comparable, verdict } from '../scorer.ts'

export function contains(metric: Metric<'CONTAINS'>) {
  const { caseSensitive, negate } = metric
  return againstValue(metric, (output, value) => {
    // Spaces around a written value are meant. Those around a cell are padding.
    const wanted = metric.value === undefined ? value.trim() : value
    const found = comparable(output, caseSensitive).includes(comparable(wanted, caseSensitive))
    return verdict(found !== negate, `${found ? 'Contains' : 'Does not contain'} "${clip(wanted, 100)}".`)
  })
}
