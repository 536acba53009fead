// The SDK writes a request with `JSON.stringify`, which cannot write an integer over 2^53. Each goes through it as a
// marked string, and becomes a number again in the finished body.
import { randomUUID } from 'node:crypto'
import { isJsonObject, isLongInteger, type Json } from '@broks-forge/sdk/json'
import { LosslessNumber } from 'lossless-json'

const MARK = randomUUID()
/** The quotes are escaped where a tool call's arguments are sent as JSON text. */
const STAND_IN = new RegExp(String.raw`\\?"${MARK}(-?\d+)\\?"`, 'g')

export const isStandIn = (value: unknown) => typeof value === 'string' && value.startsWith(MARK)

export function withStandIns(value: Json): Json {
  if (value instanceof LosslessNumber) return isLongInteger(value.value) ? MARK + value.value : Number(value.value)
  if (Array.isArray(value)) return value.map(withStandIns)
  if (!isJsonObject(value)) return value
  return Object.fromEntries(Object.entries(value).map(([key, member]) => [key, withStandIns(member)]))
}

export const withoutStandIns = (body: string) => body.replace(STAND_IN, '$1')
