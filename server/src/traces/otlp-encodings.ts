// OTLP's two encodings. Both give plain objects with the same field names.
import { badInput, ForgeError, messageOf } from '@broks-forge/sdk/errors'
import { count } from '@broks-forge/sdk/format'
import protobuf from 'protobufjs/light.js'
import { TRACE_LIMITS } from './limits.ts'

const one = (id: number, type: string) => ({ id, type })
const many = (id: number, type: string) => ({ id, type, rule: 'repeated' })
// As proto2, a zero or false that was sent is kept, and text that is not UTF-8 does not fail its whole batch.
const message = (fields: protobuf.IType['fields']) => ({ edition: 'proto2', fields })

/** Only the fields that Forge reads or writes. */
const root = protobuf.Root.fromJSON({
  nested: {
    Request: message({ resourceSpans: many(1, 'ResourceSpans') }),
    ResourceSpans: message({ resource: one(1, 'Resource'), scopeSpans: many(2, 'ScopeSpans') }),
    Resource: message({ attributes: many(1, 'Pair') }),
    ScopeSpans: message({ spans: many(2, 'Span') }),
    Span: message({
      traceId: one(1, 'bytes'),
      spanId: one(2, 'bytes'),
      parentSpanId: one(4, 'bytes'),
      name: one(5, 'string'),
      startTimeUnixNano: one(7, 'fixed64'),
      endTimeUnixNano: one(8, 'fixed64'),
      attributes: many(9, 'Pair'),
      events: many(11, 'Event'),
      status: one(15, 'SpanStatus'),
    }),
    Event: message({ name: one(2, 'string'), attributes: many(3, 'Pair') }),
    SpanStatus: message({ message: one(2, 'string'), code: one(3, 'int32') }),
    Pair: message({ key: one(1, 'string'), value: one(2, 'Value') }),
    Value: message({
      stringValue: one(1, 'string'),
      boolValue: one(2, 'bool'),
      intValue: one(3, 'int64'),
      doubleValue: one(4, 'double'),
      arrayValue: one(5, 'Values'),
      kvlistValue: one(6, 'Pairs'),
      bytesValue: one(7, 'bytes'),
    }),
    Values: message({ values: many(1, 'Value') }),
    Pairs: message({ values: many(1, 'Pair') }),
    Response: message({ partialSuccess: one(1, 'PartialSuccess') }),
    PartialSuccess: message({ rejectedSpans: one(1, 'int64'), errorMessage: one(2, 'string') }),
    Failure: message({ code: one(1, 'int32'), message: one(2, 'string') }),
  },
})

const tooManyFields = () =>
  new ForgeError('TOO_LARGE', `The request has over ${count(TRACE_LIMITS.fields)} fields. Export smaller batches.`)

class CountingReader extends protobuf.BufferReader {
  #fields = 0

  override tag() {
    if (++this.#fields > TRACE_LIMITS.fields) throw tooManyFields()
    return super.tag()
  }
}

/** Every value that is in a list or an object follows a comma or an opening bracket. */
function countJsonFields(body: Buffer) {
  const [QUOTE, ESCAPE, COMMA, LIST, OBJECT] = Buffer.from('"\\,[{')
  let [fields, isInText] = [0, false]
  for (let at = 0; at < body.length; at++) {
    const byte = body[at]
    if (byte === QUOTE) isInText = !isInText
    else if (isInText) at += byte === ESCAPE ? 1 : 0
    else if (byte === COMMA || byte === LIST || byte === OBJECT) fields++
  }
  return fields
}

export interface Encoding {
  type: string
  decode(body: Buffer): unknown
  encode(name: 'Response' | 'Failure', reply: object): Uint8Array | string
}

export const PROTOBUF: Encoding = {
  type: 'application/x-protobuf',
  decode(body) {
    const request = root.lookupType('Request')
    try {
      return request.toObject(request.decode(new CountingReader(body)), { longs: String })
    } catch (error) {
      throw error instanceof ForgeError ? error : badInput(`The body is not OTLP protobuf: ${messageOf(error)}.`)
    }
  },
  encode: (name, reply) => root.lookupType(name).encode(reply).finish(),
}

export const JSON_TEXT: Encoding = {
  type: 'application/json',
  decode(body) {
    if (body.length > TRACE_LIMITS.fields && countJsonFields(body) > TRACE_LIMITS.fields) throw tooManyFields()
    try {
      return body.length === 0 ? {} : JSON.parse(body.toString())
    } catch {
      throw badInput('The body is not valid JSON.')
    }
  },
  encode: (_name, reply) => JSON.stringify(reply),
}
