import type { Metric } from '../metric-schema.ts'
import { againstValue, comparable, verdict } from '../scorer.ts'

export function exactMatch(metric: Metric<'EXACT_MATCH'>) {
  const plain = (text: string) => comparable(text.trim(), metric.caseSensitive)
  return againstValue(metric, (output, wanted) =>
    verdict(plain(output) === plain(wanted), 'Differs from the expected value.'),
  )
}
