// From a decoded export request to its spans. Unknown fields are ignored, and null means absent.
import { isUtf8 } from 'node:buffer'
import { badInput } from '@broks-forge/sdk/errors'
import { plural } from '@broks-forge/sdk/format'
import type { Json, JsonObject } from '@broks-forge/sdk/json'
import { LosslessNumber } from 'lossless-json'

/** A span as its sender gave it. Ids are in lower case, and not yet checked. */
export interface ReportedSpan {
  traceId: string
  spanId: string
  parentSpanId: string
  name: string
  startNanos: bigint
  endNanos: bigint
  /** Null unless its status is an error. */
  error: string | null
  attributes: JsonObject
}

export const STATUS_ERROR = 2
const MAX_DEPTH = 32

type Fields = Record<string, unknown>

const wrong = (name: string, what: string) => badInput(`The body is not an OTLP export: ${name} must be ${what}.`)

function object(value: unknown, name: string) {
  if (value != null && (typeof value !== 'object' || Array.isArray(value))) throw wrong(name, 'an object')
  return (value ?? {}) as Fields
}

function list(value: unknown, name: string) {
  if (value != null && !Array.isArray(value)) throw wrong(name, 'a list')
  return ((value ?? []) as unknown[]).map((entry) => object(entry, `each of ${name}`))
}

function text(value: unknown, name: string) {
  if (value != null && typeof value !== 'string') throw wrong(name, 'a string')
  return value ?? ''
}

function integer(value: unknown, name: string) {
  if (typeof value === 'string' ? /^-?\d{1,20}$/.test(value) : Number.isInteger(value ?? 0))
    return BigInt((value ?? 0) as string | number)
  throw wrong(name, 'a whole number')
}

const id = (value: unknown, name: string) =>
  Buffer.isBuffer(value) ? value.toString('hex') : text(value, name).toLowerCase()

/** Never as Base64, in which a secret could not be found. */
function bytes(value: unknown) {
  const buffer = Buffer.isBuffer(value) ? value : Buffer.from(text(value, 'bytesValue'), 'base64')
  return isUtf8(buffer) ? buffer.toString() : `[${plural(buffer.length, 'byte')}]`
}

function double(value: unknown) {
  const number = typeof value === 'number' ? value : Number(text(value, 'doubleValue'))
  return Number.isFinite(number) ? number : String(number)
}

function valueOf(value: Fields, depth: number): Json {
  if (depth > MAX_DEPTH) throw wrong('an attribute', `at most ${MAX_DEPTH} levels deep`)
  const { stringValue, boolValue, intValue, doubleValue, arrayValue, kvlistValue, bytesValue } = value
  if (stringValue != null) return text(stringValue, 'stringValue')
  if (boolValue != null) return boolValue === true
  if (intValue != null) return new LosslessNumber(String(integer(intValue, 'intValue')))
  if (doubleValue != null) return double(doubleValue)
  if (bytesValue != null) return bytes(bytesValue)
  if (kvlistValue != null) return attributesOf(object(kvlistValue, 'kvlistValue').values, depth + 1)
  if (arrayValue == null) return null
  return list(object(arrayValue, 'arrayValue').values, 'values').map((entry) => valueOf(entry, depth + 1))
}

const attributesOf = (pairs: unknown, depth = 0): JsonObject =>
  Object.fromEntries(
    list(pairs, 'attributes').map(({ key, value }) => [text(key, 'key'), valueOf(object(value, 'value'), depth)]),
  )

function spanOf(span: Fields, service: JsonObject): ReportedSpan {
  const status = object(span.status, 'status')
  const exception = list(span.events, 'events').findLast(({ name }) => name === 'exception')
  const hasFailed = status.code === STATUS_ERROR || status.code === 'STATUS_CODE_ERROR'
  return {
    traceId: id(span.traceId, 'traceId'),
    spanId: id(span.spanId, 'spanId'),
    parentSpanId: id(span.parentSpanId, 'parentSpanId'),
    name: text(span.name, 'name'),
    startNanos: integer(span.startTimeUnixNano, 'startTimeUnixNano'),
    endNanos: integer(span.endTimeUnixNano, 'endTimeUnixNano'),
    error: hasFailed ? text(status.message, 'message') : null,
    attributes: { ...service, ...attributesOf(exception?.attributes), ...attributesOf(span.attributes) },
  }
}

/** Of its resource a span keeps the service's name, and of its events the last exception. */
export function spansOf(request: unknown) {
  return list(object(request, 'the request').resourceSpans, 'resourceSpans').flatMap(({ resource, scopeSpans }) => {
    const name = attributesOf(object(resource, 'resource').attributes)['service.name']
    const service: JsonObject = name ? { 'service.name': name } : {}
    return list(scopeSpans, 'scopeSpans').flatMap(({ spans }) =>
      list(spans, 'spans').map((span) => spanOf(span, service)),
    )
  })
}
