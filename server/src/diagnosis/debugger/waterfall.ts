// Lays a run's spans out as a tree in time. Offsets are from the first span, since the agent's clock is not Forge's.
import { groupBy } from '../../platform/graphql/loaders.ts'
import { isEmptyRetrieval, interpretSpan } from '../../traces/conventions.ts'
import type { StoredSpan } from '../../traces/store.ts'

export type WaterfallSpan = StoredSpan &
  ReturnType<typeof interpretSpan> & { depth: number; startMs: number; durationMs: number }

const toMs = (nanos: bigint) => Number(nanos) / 1e6

const compareByStart = (a: StoredSpan, b: StoredSpan) =>
  Number(a.startNanos - b.startNanos) || Number(b.endNanos - a.endNanos) || (a.spanId < b.spanId ? -1 : 1)

/** Each span once, followed by its children. One whose parent did not arrive, or that is in a loop, starts a tree. */
export function computeWaterfall(spans: readonly StoredSpan[]) {
  const sorted = spans.toSorted(compareByStart)
  const origin = sorted[0]?.startNanos ?? 0n
  const ids = new Set<string | null>(sorted.map(({ spanId }) => spanId))
  const children = groupBy(sorted, ({ parentSpanId }) => (ids.has(parentSpanId) ? parentSpanId : null))
  const placed = new Map<string, WaterfallSpan>()
  function place(span: StoredSpan, depth: number) {
    if (placed.has(span.spanId)) return
    placed.set(span.spanId, {
      ...span,
      ...interpretSpan(span.name, span.attributes),
      documentCount: span.documentCount ?? (span.error === null && isEmptyRetrieval(span.attributes) ? 0 : null),
      depth,
      startMs: toMs(span.startNanos - origin),
      durationMs: toMs(span.endNanos - span.startNanos),
    })
    for (const child of children.get(span.spanId) ?? []) place(child, depth + 1)
  }
  for (const span of [...(children.get(null) ?? []), ...sorted]) place(span, 0)
  return [...placed.values()]
}

/** The time during which any of them ran. What overlaps counts once, and a gap not at all. */
export function computeBusyMs(spans: readonly StoredSpan[]) {
  let [busy, until] = [0n, 0n]
  for (const { startNanos, endNanos } of spans.toSorted(compareByStart)) {
    if (endNanos <= until) continue
    busy += endNanos - (startNanos > until ? startNanos : until)
    until = endNanos
  }
  return toMs(busy)
}
