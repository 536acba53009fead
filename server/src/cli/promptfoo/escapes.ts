// Keeps a config's text as text in Forge's files.
import { isRecord } from './runtime/assertion.ts'

export function mapStrings<Value>(value: Value, change: (text: string) => unknown): Value {
  if (typeof value === 'string') return change(value) as Value
  if (Array.isArray(value)) return value.map((entry: unknown) => mapStrings(entry, change)) as Value
  if (!isRecord(value)) return value
  return Object.fromEntries(Object.entries(value).map(([key, entry]) => [key, mapStrings(entry, change)])) as Value
}

/** Forge reads `${NAME}` from the environment. */
export const escapeVariables = (text: string) => text.replace(/\$(?=\{[A-Za-z_]\w*(:?[-?=+][^{}]*)?\})/g, '$$$$')

/** A dataset's check knows only the plain form. */
export const escapeCheckVariables = (text: string) => text.replace(/\$(?=\{[A-Za-z_]\w*\})/g, '$$$$')
