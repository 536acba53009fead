import { createHash } from 'node:crypto'
import { isJsonObject } from '@broks-forge/sdk/json'

export const sha256 = (data: string | Uint8Array) => createHash('sha256').update(data).digest('hex')

const sortKeys = (_key: string, value: unknown) =>
  isJsonObject(value) ? Object.fromEntries(Object.entries(value).sort(([a], [b]) => (a < b ? -1 : 1))) : value

/** Plain data as text that does not depend on key order. */
export const canonicalJson = (value: unknown) => JSON.stringify(value, sortKeys)

export const fingerprint = (value: unknown) => sha256(canonicalJson(value))
