// Export requests in OTLP's JSON, for what no well-behaved exporter would send.

function anyValue(value) {
  if (typeof value === 'string') return { stringValue: value }
  if (typeof value === 'boolean') return { boolValue: value }
  if (typeof value === 'number') return { doubleValue: value }
  if (typeof value === 'bigint') return { intValue: String(value) }
  if (Buffer.isBuffer(value)) return { bytesValue: value.toString('base64') }
  return Array.isArray(value)
    ? { arrayValue: { values: value.map(anyValue) } }
    : { kvlistValue: { values: pairs(value) } }
}

const pairs = (attributes) => Object.entries(attributes).map(([key, value]) => ({ key, value: anyValue(value) }))

export const spanIdOf = (number) => number.toString(16).padStart(16, '0')

export const otlpSpan = (traceId, number, attributes = {}, rest = {}) => ({
  traceId,
  spanId: spanIdOf(number),
  name: `step ${number}`,
  startTimeUnixNano: '1800000000000000000',
  endTimeUnixNano: '1800000000005000000',
  attributes: pairs(attributes),
  ...rest,
})

export const otlpRequest = (spans) => ({ resourceSpans: [{ scopeSpans: [{ spans }] }] })
