// OTLP's two encodings. Both give plain objects with the same field names.
import { badInput, ForgeError, errorMessage } from '@broks-forge/sdk/errors'
import { formatCount } from '@broks-forge/sdk/format'
import protobuf from 'protobufjs/light.js'
import { TRACE_LIMITS } from './limits.ts'

const singularField = (id: number, type: string) => ({ id, type })
const repeatedField = (id: number, type: string) => ({ id, type, rule: 'repeated' })
// As proto2, a zero or false that was sent is kept, and text that is not UTF-8 does not fail its whole batch.
const message = (fields: protobuf.IType['fields']) => ({ edition: 'proto2', fields })

/** Only the fields that Forge reads or writes. */
const root = protobuf.Root.fromJSON({
  nested: {
    Request: message({ resourceSpans: repeatedField(1, 'ResourceSpans') }),
    ResourceSpans: message({ resource: singularField(1, 'Resource'), scopeSpans: repeatedField(2, 'ScopeSpans') }),
    Resource: message({ attributes: repeatedField(1, 'Pair') }),
    ScopeSpans: message({ spans: repeatedField(2, 'Span') }),
    Span: message({
      traceId: singularField(1, 'bytes'),
      spanId: singularField(2, 'bytes'),
      parentSpanId: singularField(4, 'bytes'),
      name: singularField(5, 'string'),
      startTimeUnixNano: singularField(7, 'fixed64'),
      endTimeUnixNano: singularField(8, 'fixed64'),
      attributes: repeatedField(9, 'Pair'),
      droppedAttributesCount: singularField(10, 'uint32'),
      events: repeatedField(11, 'Event'),
      status: singularField(15, 'SpanStatus'),
    }),
    Event: message({ name: singularField(2, 'string'), attributes: repeatedField(3, 'Pair') }),
    SpanStatus: message({ message: singularField(2, 'string'), code: singularField(3, 'int32') }),
    Pair: message({ key: singularField(1, 'string'), value: singularField(2, 'Value') }),
    Value: message({
      stringValue: singularField(1, 'string'),
      boolValue: singularField(2, 'bool'),
      intValue: singularField(3, 'int64'),
      doubleValue: singularField(4, 'double'),
      arrayValue: singularField(5, 'Values'),
      kvlistValue: singularField(6, 'Pairs'),
      bytesValue: singularField(7, 'bytes'),
    }),
    Values: message({ values: repeatedField(1, 'Value') }),
    Pairs: message({ values: repeatedField(1, 'Pair') }),
    Response: message({ partialSuccess: singularField(1, 'PartialSuccess') }),
    PartialSuccess: message({ rejectedSpans: singularField(1, 'int64'), errorMessage: singularField(2, 'string') }),
    Failure: message({ code: singularField(1, 'int32'), message: singularField(2, 'string') }),
  },
})

const tooManyFields = () =>
  new ForgeError(
    'TOO_LARGE',
    `The request has over ${formatCount(TRACE_LIMITS.fields)} fields. Export smaller batches.`,
  )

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

export interface OtlpEncoding {
  type: string
  decode(body: Buffer): unknown
  encode(name: 'Response' | 'Failure', reply: object): Uint8Array | string
}

export const PROTOBUF_ENCODING: OtlpEncoding = {
  type: 'application/x-protobuf',
  decode(body) {
    const request = root.lookupType('Request')
    try {
      return request.toObject(request.decode(new CountingReader(body)), { longs: String })
    } catch (error) {
      throw error instanceof ForgeError ? error : badInput(`The body is not OTLP protobuf: ${errorMessage(error)}.`)
    }
  },
  encode: (name, reply) => root.lookupType(name).encode(reply).finish(),
}

export const JSON_ENCODING: OtlpEncoding = {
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
