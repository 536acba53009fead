// Which of a trace's spans belong to which call. Each call names a parent of its own in `traceparent`.
import { randomBytes } from 'node:crypto'
import { groupBy } from '../platform/graphql/loaders.ts'
import type { StoredSpan } from './store.ts'

/** The parent of a trace's first call, which need not be stored. */
export const deriveFirstParentId = (traceUuid: string) => traceUuid.replaceAll('-', '').slice(16)

/** All the parents of one trace start alike, so another call's spans can be told from those whose parent is missing. */
const derivePrefix = (traceUuid: string) => deriveFirstParentId(traceUuid).slice(0, 8)

export const createParentId = (traceUuid: string) => derivePrefix(traceUuid) + randomBytes(4).toString('hex')

/** Gives a function that lists all that is under a span, each parent before its children. */
export function indexDescendants<Span extends StoredSpan>(spans: readonly Span[]) {
  const children = groupBy(spans, ({ parentSpanId }) => parentSpanId)
  return (parentId: string) => {
    const found = new Set(children.get(parentId))
    for (const { spanId } of found) for (const child of children.get(spanId) ?? []) found.add(child)
    return [...found]
  }
}

/** Leaves out the spans of calls that failed or were made again. Those that no call can claim stay. */
export function dropOtherCalls(spans: readonly StoredSpan[], traceUuid: string, keptIds: readonly string[]) {
  const [listUnder, prefix] = [indexDescendants(spans), derivePrefix(traceUuid)]
  const ownIds = new Set(spans.map(({ spanId }) => spanId))
  const otherIds = new Set(
    spans.flatMap(({ parentSpanId: id }) => (id?.startsWith(prefix) && !ownIds.has(id) ? id : [])),
  )
  for (const id of keptIds) otherIds.delete(id)
  const dropped = new Set([...otherIds].flatMap(listUnder))
  return spans.filter((span) => !dropped.has(span))
}

export interface CallSpans {
  spans: StoredSpan[]
  /** A parent that has not come, so that other spans may be missing too. */
  lacks: 'ROOT' | 'PARENT' | null
}

/** For a trace that has had no other call. */
export function selectOnlyCall(spans: StoredSpan[], traceUuid: string): CallSpans {
  const parentId = deriveFirstParentId(traceUuid)
  const ids = new Set(spans.map(({ spanId }) => spanId))
  const tops = spans.filter(({ parentSpanId }) => parentSpanId === null || !ids.has(parentSpanId))
  const roots = tops.filter(({ parentSpanId }) => parentSpanId === null || parentSpanId === parentId)
  return { spans, lacks: roots.length === 0 ? 'ROOT' : roots.length < tops.length ? 'PARENT' : null }
}

/** In the order of `parentIds`. A span that no call can claim may be of any call that began before it ended. */
export function selectCalls(all: readonly StoredSpan[], traceUuid: string, parentIds: readonly string[]): CallSpans[] {
  const spans = dropOtherCalls(all, traceUuid, parentIds)
  const calls = parentIds.map(indexDescendants(spans))
  const claimed = new Set(calls.flat())
  const unclaimed = spans.filter((span) => !claimed.has(span))
  return calls.map((own) => {
    const mayLackOne = own.some(({ startNanos }) => unclaimed.some(({ endNanos }) => endNanos >= startNanos))
    return { spans: own, lacks: own.length === 0 ? 'ROOT' : mayLackOne ? 'PARENT' : null }
  })
}

/** Some SDKs start spans on whole milliseconds. They send them as they end, which orders steps that ran in turn. */
export const compareByStart = (a: StoredSpan, b: StoredSpan) =>
  Number(a.startNanos - b.startNanos) || (a.arrival ?? 0) - (b.arrival ?? 0) || Number(a.endNanos - b.endNanos)
