// The SDK writes a request with `JSON.stringify`, which cannot write an integer over 2^53. Each goes through it as a
// marked string, and becomes a number again in the finished body.
import { randomUUID } from 'node:crypto'
import { isJsonObject, isLongInteger, type Json } from '@broks-forge/sdk/json'
import { LosslessNumber } from 'lossless-json'

const MARK = randomUUID()
/** The quotes are escaped where a tool call's arguments are sent as JSON text. */
const ENCODED_INTEGER = new RegExp(String.raw`\\?"${MARK}(-?\d+)\\?"`, 'g')

export const isEncodedInteger = (value: unknown) => typeof value === 'string' && value.startsWith(MARK)

export function encodeLongIntegers(value: Json): Json {
  if (value instanceof LosslessNumber) return isLongInteger(value.value) ? MARK + value.value : Number(value.value)
  if (Array.isArray(value)) return value.map(encodeLongIntegers)
  if (!isJsonObject(value)) return value
  return Object.fromEntries(Object.entries(value).map(([key, member]) => [key, encodeLongIntegers(member)]))
}

export const decodeLongIntegers = (body: string) => body.replace(ENCODED_INTEGER, '$1')
