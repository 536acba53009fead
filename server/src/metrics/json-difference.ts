import { isJsonObject, getMember, type Json } from '@broks-forge/sdk/json'
import { LosslessNumber } from 'lossless-json'
import { isEqual, parseFraction } from './quantities/fraction.ts'

const isNumber = (value: Json) => typeof value === 'number' || value instanceof LosslessNumber

function sameNumber(a: string, b: string) {
  if (a === b) return true
  const [first, second] = [parseFraction(a), parseFraction(b)]
  return first !== null && second !== null && isEqual(first, second)
}

/**
 * Says where `actual` first departs from `wanted`, or gives null if it does not. With `subset`, objects at any depth
 * may have further keys; lists must still match entry by entry.
 */
export function jsonDifference(actual: Json, wanted: Json, subset: boolean, path = '$'): string | null {
  if (Array.isArray(wanted)) {
    if (!Array.isArray(actual)) return `${path} is not a list`
    if (actual.length !== wanted.length) return `${path} has ${actual.length} entries, not ${wanted.length}`
    for (const [index, entry] of wanted.entries()) {
      const difference = jsonDifference(actual[index] ?? null, entry, subset, `${path}[${index}]`)
      if (difference) return difference
    }
    return null
  }
  if (isJsonObject(wanted)) {
    if (!isJsonObject(actual)) return `${path} is not an object`
    for (const [key, entry] of Object.entries(wanted)) {
      const found = getMember(actual, key)
      const difference =
        found === undefined ? `${path}.${key} is missing` : jsonDifference(found, entry, subset, `${path}.${key}`)
      if (difference) return difference
    }
    const extra = subset ? undefined : Object.keys(actual).find((key) => !Object.hasOwn(wanted, key))
    return extra === undefined ? null : `${path}.${extra} is not expected`
  }
  const isSame = isNumber(wanted) && isNumber(actual) ? sameNumber(String(actual), String(wanted)) : actual === wanted
  return isSame ? null : `${path} differs`
}
