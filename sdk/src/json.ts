// JSON whose numbers keep their digits: `1.10` and 19-digit integers come out as they went in.
import { isInteger, LosslessNumber, parse, stringify } from 'lossless-json'

export type Json = null | boolean | number | string | LosslessNumber | Json[] | JsonObject
export interface JsonObject {
  [key: string]: Json
}

export const parseJson = (text: string) => parse(text) as Json

export function tryParseJson(text: string): Json | undefined {
  try {
    return parseJson(text)
  } catch {
    return undefined
  }
}

export const isLongInteger = (digits: string) => isInteger(digits) && !Number.isSafeInteger(Number(digits))

const MAY_HOLD_LONG_INTEGER = /[:,[]\s*-?\d{16,}\s*[,}\]]/

const ONLY_LONG_INTEGERS = {
  parseNumber: (digits: string) => (isLongInteger(digits) ? new LosslessNumber(digits) : Number(digits)),
  onDuplicateKey: ({ newValue }: { newValue: unknown }) => newValue,
}

/** Several times faster than `tryParseJson`. Its numbers are doubles, except the integers that one would round. */
export function tryParseJsonFast(text: string): Json | undefined {
  try {
    return (MAY_HOLD_LONG_INTEGER.test(text) ? parse(text, null, ONLY_LONG_INTEGERS) : JSON.parse(text)) as Json
  } catch {
    return undefined
  }
}

export function isJsonObject(value: unknown): value is JsonObject {
  return typeof value === 'object' && value !== null && !Array.isArray(value) && !(value instanceof LosslessNumber)
}

/** The library's own writer takes any object with an `isLosslessNumber` key for a number, and users' data may have one. */
export function stringifyJson(value: Json): string {
  if (typeof value !== 'object' || value === null) return JSON.stringify(value)
  if (value instanceof LosslessNumber) return value.value
  if (Array.isArray(value)) return `[${value.map(stringifyJson).join(',')}]`
  const members = Object.entries(value).map(([key, member]) => `${JSON.stringify(key)}:${stringifyJson(member)}`)
  return `{${members.join(',')}}`
}

/** The JSON text of a list or an object, on several lines. Any other text stays as it is. */
export function indentJson(text: string) {
  const value = /^[[{]/.test(text) && !text.includes('isLosslessNumber') ? tryParseJson(text) : undefined
  return (value === undefined ? text : stringify(value, undefined, 2)) ?? text
}

/** A string as it is, and anything else as its JSON text. */
export const jsonToText = (value: Json) => (typeof value === 'string' ? value : stringifyJson(value))

export const getMember = (value: Json | undefined, key: string) =>
  isJsonObject(value) && Object.hasOwn(value, key) ? value[key] : undefined

/** Follows a path of keys and list indexes. */
export function getAtPath(value: Json | undefined, path: readonly (string | number)[]) {
  for (const step of path) {
    if (value === undefined) break
    value = Array.isArray(value) ? value[Number(step)] : getMember(value, step as string)
  }
  return value
}

export const dig = (value: Json | undefined, ...path: (string | number)[]) => getAtPath(value, path)

/** Streams an object whose last member is a long list, each entry on a line of its own. */
export async function* streamJsonDocument<Row>(
  head: object,
  key: string,
  pages: AsyncIterable<Row[]>,
  write: (row: Row) => string,
) {
  yield `${JSON.stringify(head, null, 2).slice(0, -2)},\n  "${key}": [`
  let comma = ''
  for await (const rows of pages) {
    yield `${comma}\n${rows.map(write).join(',\n')}`
    comma = ','
  }
  yield '\n]}\n'
}
