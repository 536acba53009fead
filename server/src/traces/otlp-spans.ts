// From a decoded export request to its spans. Unknown fields are ignored, and null means absent.
import { isUtf8 } from 'node:buffer'
import { badInput } from '@broks-forge/sdk/errors'
import { pluralize } from '@broks-forge/sdk/format'
import type { Json, JsonObject } from '@broks-forge/sdk/json'
import { LosslessNumber } from 'lossless-json'
import { DROPPED_ATTRIBUTES } from './conventions.ts'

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

const malformed = (name: string, what: string) => badInput(`The body is not an OTLP export: ${name} must be ${what}.`)

function parseObject(value: unknown, name: string) {
  if (value != null && (typeof value !== 'object' || Array.isArray(value))) throw malformed(name, 'an object')
  return (value ?? {}) as Fields
}

function parseList(value: unknown, name: string) {
  if (value != null && !Array.isArray(value)) throw malformed(name, 'a list')
  return ((value ?? []) as unknown[]).map((entry) => parseObject(entry, `each of ${name}`))
}

function parseString(value: unknown, name: string) {
  if (value != null && typeof value !== 'string') throw malformed(name, 'a string')
  return value ?? ''
}

function parseInteger(value: unknown, name: string) {
  if (typeof value === 'string' ? /^-?\d{1,20}$/.test(value) : Number.isInteger(value ?? 0))
    return BigInt((value ?? 0) as string | number)
  throw malformed(name, 'a whole number')
}

const parseHexId = (value: unknown, name: string) =>
  Buffer.isBuffer(value) ? value.toString('hex') : parseString(value, name).toLowerCase()

/** Never as Base64, in which a secret could not be found. */
function parseBytes(value: unknown) {
  const buffer = Buffer.isBuffer(value) ? value : Buffer.from(parseString(value, 'bytesValue'), 'base64')
  return isUtf8(buffer) ? buffer.toString() : `[${pluralize(buffer.length, 'byte')}]`
}

function parseDouble(value: unknown) {
  const number = typeof value === 'number' ? value : Number(parseString(value, 'doubleValue'))
  return Number.isFinite(number) ? number : String(number)
}

function parseAnyValue(value: Fields, depth: number): Json {
  if (depth > MAX_DEPTH) throw malformed('an attribute', `at most ${MAX_DEPTH} levels deep`)
  const { stringValue, boolValue, intValue, doubleValue, arrayValue, kvlistValue, bytesValue } = value
  if (stringValue != null) return parseString(stringValue, 'stringValue')
  if (boolValue != null) return boolValue === true
  if (intValue != null) return new LosslessNumber(String(parseInteger(intValue, 'intValue')))
  if (doubleValue != null) return parseDouble(doubleValue)
  if (bytesValue != null) return parseBytes(bytesValue)
  if (kvlistValue != null) return parseAttributes(parseObject(kvlistValue, 'kvlistValue').values, depth + 1)
  if (arrayValue == null) return null
  return parseList(parseObject(arrayValue, 'arrayValue').values, 'values').map((entry) =>
    parseAnyValue(entry, depth + 1),
  )
}

const parseAttributes = (pairs: unknown, depth = 0): JsonObject =>
  Object.fromEntries(
    parseList(pairs, 'attributes').map(({ key, value }) => [
      parseString(key, 'key'),
      parseAnyValue(parseObject(value, 'value'), depth),
    ]),
  )

function parseSpan(span: Fields, service: JsonObject): ReportedSpan {
  const status = parseObject(span.status, 'status')
  const exception = parseList(span.events, 'events').findLast(({ name }) => name === 'exception')
  const hasFailed = status.code === STATUS_ERROR || status.code === 'STATUS_CODE_ERROR'
  const dropped = parseInteger(span.droppedAttributesCount, 'droppedAttributesCount')
  return {
    traceId: parseHexId(span.traceId, 'traceId'),
    spanId: parseHexId(span.spanId, 'spanId'),
    parentSpanId: parseHexId(span.parentSpanId, 'parentSpanId'),
    name: parseString(span.name, 'name'),
    startNanos: parseInteger(span.startTimeUnixNano, 'startTimeUnixNano'),
    endNanos: parseInteger(span.endTimeUnixNano, 'endTimeUnixNano'),
    error: hasFailed ? parseString(status.message, 'message') : null,
    attributes: {
      ...service,
      ...(dropped > 0n && { [DROPPED_ATTRIBUTES]: String(dropped) }),
      ...parseAttributes(exception?.attributes),
      ...parseAttributes(span.attributes),
    },
  }
}

/** Of its resource a span keeps the service's name, and of its events the last exception. */
export function parseExportRequest(request: unknown) {
  return parseList(parseObject(request, 'the request').resourceSpans, 'resourceSpans').flatMap(
    ({ resource, scopeSpans }) => {
      const name = parseAttributes(parseObject(resource, 'resource').attributes)['service.name']
      const service: JsonObject = name ? { 'service.name': name } : {}
      return parseList(scopeSpans, 'scopeSpans').flatMap(({ spans }) =>
        parseList(spans, 'spans').map((span) => parseSpan(span, service)),
      )
    },
  )
}
