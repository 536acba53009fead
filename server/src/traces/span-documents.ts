// The documents that one call's spans show it to have retrieved.
import { dig, tryParseJson } from '@broks-forge/sdk/json'
import { readDocumentId, withoutRepeats } from '../agents/documents.ts'
import type { AnswerDocument } from '../agents/replies/answer.ts'
import { compareByStart, indexDescendants } from './call-spans.ts'
import { classifySpan, DROPPED_ATTRIBUTES, HIDDEN, isEmptyRetrieval } from './conventions.ts'
import { TRACE_LIMITS } from './limits.ts'
import { createCutCheck } from './span-row.ts'
import type { StoredSpan } from './store.ts'

const isReranker = ({ name, attributes }: StoredSpan) => classifySpan(name, attributes) === 'RERANKER'

export const isRetrieval = (span: StoredSpan) =>
  isReranker(span) || classifySpan(span.name, span.attributes) === 'RETRIEVER'

const listsDocuments = ({ documents, documentCount, attributes }: StoredSpan) =>
  documents.length > 0 || documentCount === 0 || (isEmptyRetrieval(attributes) && !(DROPPED_ATTRIBUTES in attributes))

function readDocuments({ documents, documentCount, attributes }: StoredSpan) {
  const wasCut = createCutCheck(
    documents.flatMap(({ id, content, metadata }) => [id ?? '', content ?? '', metadata ?? '']),
  )
  const keepWhole = (text: string | null) => (text === null || text === HIDDEN || wasCut(text) ? null : text)
  // OpenInference for LangChain leaves a document's id in the span's output, or in its metadata.
  const output = tryParseJson(attributes['output.value'] ?? '')
  const found = documents.map(({ id, content, metadata }, index): AnswerDocument => {
    const given = keepWhole(id) ?? dig(output, 'documents', index, 'id') ?? null
    return {
      id: readDocumentId({ id: given, metadata: tryParseJson(metadata ?? '') ?? null }),
      text: keepWhole(content),
    }
  })
  const isPart =
    DROPPED_ATTRIBUTES in attributes ||
    (documentCount === null ? found.length >= TRACE_LIMITS.documents : documentCount > found.length)
  return { found, isPart }
}

/**
 * Retrievals follow one another, and a document keeps its first rank. A reranker replaces what was found since the last
 * one, and of nested steps the outermost counts. With `lacks`, the documents are only the first of those retrieved.
 */
export function readSpanDocuments(spans: readonly StoredSpan[]) {
  const listUnder = indexDescendants(spans)
  const all = spans.filter((span) => span.error === null && isRetrieval(span))
  const telling = all.filter((span) => listsDocuments(span) || !listUnder(span.spanId).some(isRetrieval))
  const inner = new Set(telling.flatMap(({ spanId }) => listUnder(spanId)))
  const steps: StoredSpan[] = []
  for (const step of telling.filter((span) => !inner.has(span)).sort(compareByStart)) {
    if (isReranker(step)) steps.length = steps.findLastIndex(isReranker) + 1
    steps.push(step)
  }
  const ranked: AnswerDocument[] = []
  const finish = (lacks: 'LIST' | 'REST' | null) => ({ documents: withoutRepeats(ranked), lacks })
  for (const step of steps) {
    if (!listsDocuments(step)) return finish('LIST')
    const { found, isPart } = readDocuments(step)
    ranked.push(...found)
    if (isPart) return finish('REST')
  }
  return finish(null)
}
