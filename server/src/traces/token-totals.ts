// Adds up the tokens that spans report. A parent often repeats the sum of its children, and must not count again.
import { groupBy } from '../platform/graphql/loaders.ts'

export type TokenTotals = Record<'inputTokens' | 'outputTokens', number | null>
export type TokenSpan = TokenTotals & { spanId: string; parentSpanId: string | null }

export function sumKnown(amounts: (number | null)[]) {
  const known = amounts.filter((amount) => amount !== null)
  return known.length > 0 ? known.reduce((sum, amount) => sum + amount) : null
}

/** Of one run's spans. A span counts for its own figure or for all that is inside it, whichever is more. */
export function sumSpanTokens(spans: readonly TokenSpan[]): TokenTotals {
  const ids = new Set<string | null>(spans.map(({ spanId }) => spanId))
  const children = groupBy(spans, ({ parentSpanId }) => (ids.has(parentSpanId) ? parentSpanId : null))
  function under(parentId: string | null, key: keyof TokenTotals): number | null {
    return sumKnown(
      (children.get(parentId) ?? []).map((span) => {
        const inside = under(span.spanId, key)
        return inside === null ? span[key] : Math.max(inside, span[key] ?? 0)
      }),
    )
  }
  return { inputTokens: under(null, 'inputTokens'), outputTokens: under(null, 'outputTokens') }
}

export const hasTokens = ({ inputTokens, outputTokens }: TokenTotals) => (inputTokens ?? outputTokens) !== null
