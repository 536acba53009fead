// A Parquet value as JSON, with none of its digits lost.
import { parseJson, type Json } from '@broks-forge/sdk/json'
import type { ParquetParsers, SchemaElement, SchemaTree } from 'hyparquet'
import { LosslessNumber } from 'lossless-json'

const utf8 = new TextDecoder('utf-8', { fatal: true, ignoreBOM: true })

const isDecimal = (element: SchemaElement) =>
  element.converted_type === 'DECIMAL' || element.logical_type?.type === 'DECIMAL'

/** The library would turn a decimal into a float. Told nothing of it, it gives the stored integer. */
export const withRawDecimals = (schema: SchemaElement[]) =>
  schema.map((element) =>
    isDecimal(element) ? { ...element, converted_type: undefined, logical_type: undefined } : element,
  )

function toDecimal(raw: unknown, { scale, logical_type: type }: SchemaElement) {
  const places = scale ?? (type?.type === 'DECIMAL' ? type.scale : 0)
  const units =
    raw instanceof Uint8Array
      ? BigInt.asIntN(raw.length * 8, BigInt(`0x0${Buffer.from(raw).toString('hex')}`))
      : BigInt(raw as number)
  const digits = String(units < 0n ? -units : units).padStart(places + 1, '0')
  const point = digits.length - places
  return new LosslessNumber(
    `${units < 0n ? '-' : ''}${digits.slice(0, point)}${places ? '.' : ''}${digits.slice(point)}`,
  )
}

const timestamp = (places: number) => (ticks: bigint) => {
  const perSecond = 10n ** BigInt(places)
  const part = ((ticks % perSecond) + perSecond) % perSecond
  const whole = new Date(Number((ticks - part) / perSecond) * 1000).toISOString().slice(0, -5)
  return whole + `.${String(part).padStart(places, '0')}`.replace(/\.?0*$/, '')
}
const TIMESTAMPS = { MILLIS: timestamp(3), MICROS: timestamp(6), NANOS: timestamp(9) }

export const PARQUET_PARSERS: Partial<ParquetParsers> = {
  timestampFromMilliseconds: TIMESTAMPS.MILLIS,
  timestampFromMicroseconds: TIMESTAMPS.MICROS,
  timestampFromNanoseconds: TIMESTAMPS.NANOS,
  dateFromDays: (days) => new Date(days * 86_400_000).toISOString().slice(0, -14),
  stringFromBytes: (bytes) => bytes && utf8.decode(bytes),
  jsonFromBytes: (bytes) => bytes && parseJson(utf8.decode(bytes)),
}

/** The fewest digits that mean the same 32-bit float: 0.1, not 0.10000000149011612. */
function shortFloat(value: number) {
  for (let digits = 1; digits < 10; digits++) {
    const short = Number(value.toPrecision(digits))
    if (Math.fround(short) === value) return short
  }
  return value
}

function toJsonScalar(value: unknown, element: SchemaElement | undefined): Json {
  const type = element?.logical_type
  if (element && isDecimal(element)) return toDecimal(value, element)
  if (type?.type === 'TIME') return TIMESTAMPS[type.unit](BigInt(value as number)).slice(11)
  if (type?.type === 'TIMESTAMP' && type.isAdjustedToUTC) return `${value}Z`
  if (value instanceof Uint8Array) return utf8.decode(value)
  if (typeof value === 'bigint') return new LosslessNumber(String(value))
  if (typeof value !== 'number') return value as Json
  // Data frames write NaN for a missing number.
  if (!Number.isFinite(value)) return Number.isNaN(value) ? null : String(value)
  return element?.type === 'FLOAT' ? shortFloat(value) : value
}

const isA = (kind: 'LIST' | 'MAP', node: SchemaTree | undefined) =>
  node?.element.converted_type === kind || node?.element.logical_type?.type === kind

/** Throws on bytes that are not text. */
export function parquetValueToJson(value: unknown, node: SchemaTree | undefined): Json {
  if (value === null || value === undefined) return null
  if (typeof value !== 'object' || value instanceof Uint8Array || value instanceof LosslessNumber)
    return toJsonScalar(value, node?.element)
  const repeated = node?.children[0]
  if (Array.isArray(value)) {
    const entry = !isA('LIST', node) ? node : repeated?.children.length === 1 ? repeated.children[0] : repeated
    return value.map((member) => parquetValueToJson(member, entry))
  }
  const childNode = (key: string) =>
    isA('MAP', node) ? repeated?.children[1] : node?.children.find(({ element }) => element.name === key)
  return Object.fromEntries(
    Object.entries(value).map(([key, member]) => [key, parquetValueToJson(member, childNode(key))]),
  )
}
