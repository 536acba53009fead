// Makes a reported span safe to store: redacts secrets first, and then truncates it.
import { truncate } from '@broks-forge/sdk/format'
import { jsonToText } from '@broks-forge/sdk/json'
import { toStorableText } from '@broks-forge/sdk/text'
import { redactJson } from '../platform/secrets/redact.ts'
import { SECRET_MASK, type Redact } from '../platform/secrets/redact.ts'
import { classifySpan, splitDocuments, type Attributes, type SpanDocument } from './conventions.ts'
import { TRACE_LIMITS } from './limits.ts'
import type { ReportedSpan } from './otlp-spans.ts'

export interface SpanSecrets {
  redact: Redact
  /** Of the agent's stored headers, in lower case. */
  headerNames: string[]
}

const CREDENTIAL_HEADERS = ['authorization', 'proxy-authorization', 'cookie', 'set-cookie', 'x-api-key']
/** The `size` of a span with no text in it. */
const EMPTY_SPAN_SIZE = 200

export const isOtlpId = (id: string, length: number) =>
  id.length === length && /^[0-9a-f]+$/.test(id) && /[^0]/.test(id)

export const hasValidTimes = ({ startNanos, endNanos }: ReportedSpan) =>
  startNanos > 0n && endNanos >= startNanos && endNanos < 2n ** 63n

/** A header is redacted by its name as well as its value, since the value may have been replaced after the call, or cut short by the agent's SDK. */
function isSecretHeader(key: string, { headerNames }: SpanSecrets) {
  const name = /^http\.(?:request|response)\.header\.(.+)/.exec(key.toLowerCase())?.[1]?.replaceAll('_', '-')
  return name !== undefined && [...CREDENTIAL_HEADERS, ...headerNames].some((own) => own.replaceAll('_', '-') === name)
}

/** The length to cut texts to, so that they fit a span together and the short ones stay whole. */
function computeClipLength(texts: string[]) {
  let left = TRACE_LIMITS.spanLength
  for (const [index, length] of Uint32Array.from(texts, (text) => text.length)
    .sort()
    .entries()) {
    const share = Math.min(Math.floor(left / (texts.length - index)), TRACE_LIMITS.valueLength)
    if (length > share) return share
    left -= length
  }
  return TRACE_LIMITS.valueLength
}

/** Says of one of a stored span's values, or of its documents' texts, whether it was cut to size. */
export function createCutCheck(texts: string[]) {
  const isFull = texts.reduce((sum, { length }) => sum + length, 0) >= TRACE_LIMITS.spanLength
  const longest = Math.max(...texts.map(({ length }) => length))
  return (text: string) =>
    text.endsWith('…') && (text.length > TRACE_LIMITS.valueLength || (isFull && text.length === longest))
}

const isListEntry = (key: string) => Number(/\.\d+\./.test(key))

function truncateAttributes(attributes: Attributes) {
  const all = Object.entries(attributes)
  // A long chat's messages must not push out the keys that say what the span is.
  if (all.length > TRACE_LIMITS.attributes) all.sort(([a], [b]) => isListEntry(a) - isListEntry(b))
  const entries = all.slice(0, TRACE_LIMITS.attributes)
  const length = computeClipLength(entries.map(([, value]) => value))
  const fitted = entries.map(
    ([key, value]) => [truncate(key, TRACE_LIMITS.nameLength), truncate(value, length)] as const,
  )
  return {
    attributes: Object.fromEntries(fitted),
    size: fitted.reduce((sum, [key, value]) => sum + key.length + value.length, 0),
    wasCut: all.length > entries.length || entries.some(([, value]) => value.length > length),
  }
}

function truncateDocuments(all: SpanDocument[], clean: Redact) {
  const each = (documents: SpanDocument[], change: (text: string) => string) =>
    documents.map(({ id, score, content, metadata }) => ({
      id: id && change(id),
      score,
      content: content && change(content),
      metadata: metadata && change(metadata),
    }))
  // Their list may have been JSON text, whose escapes are only now undone.
  const documents = each(all.slice(0, TRACE_LIMITS.documents), clean)
  const texts = documents.flatMap(({ id, content, metadata }) => [id ?? '', content ?? '', metadata ?? ''])
  const length = computeClipLength(texts)
  return {
    documents: each(documents, (text) => truncate(text, length)),
    size: texts.reduce((sum, text) => sum + Math.min(text.length, length), 0),
    wasCut: all.length > documents.length || texts.some((text) => text.length > length),
  }
}

export function toSpanRow(span: ReportedSpan, secrets: SpanSecrets) {
  const clean = (text: string) => toStorableText(secrets.redact(text))
  const texts = Object.entries(span.attributes).map(([key, value]): [string, string] => {
    if (isSecretHeader(key, secrets)) return [clean(key), SECRET_MASK]
    return [clean(key), clean(jsonToText(typeof value === 'object' ? redactJson(secrets.redact, value) : value))]
  })
  const { documents, rest } = splitDocuments(Object.fromEntries(texts))
  const [own, listed] = [truncateAttributes(rest), truncateDocuments(documents ?? [], clean)]
  const name = truncate(clean(span.name), TRACE_LIMITS.nameLength)
  const reason = clean(span.error ?? '') || (rest['exception.message'] ?? rest['error.type'] ?? 'No reason was given.')
  const error = span.error === null ? null : truncate(reason, TRACE_LIMITS.valueLength)
  const found = classifySpan(name, rest) === 'RETRIEVER' ? documents : null
  const scores = (found ?? []).flatMap(({ score }) => score ?? [])
  const row = {
    spanId: span.spanId,
    parentSpanId: isOtlpId(span.parentSpanId, 16) ? span.parentSpanId : null,
    name,
    startNanos: String(span.startNanos),
    endNanos: String(span.endNanos),
    error,
    attributes: own.attributes,
    documents: listed.documents,
    documentCount: found?.length ?? null,
    bestScore: scores.length > 0 ? scores.reduce((best, score) => Math.max(best, score)) : null,
    size: EMPTY_SPAN_SIZE + own.size + listed.size + (error?.length ?? 0),
  }
  return { row, wasCut: own.wasCut || listed.wasCut }
}
