// Options as JSON text. A value that JSON would drop or change in silence is refused.
import { badInput, errorMessage, ForgeError } from '../errors.ts'

function nameNonJson(value: unknown) {
  if (typeof value === 'number') return Number.isFinite(value) ? undefined : String(value)
  if (['function', 'symbol', 'bigint'].includes(typeof value)) return `a ${typeof value}`
  if (typeof value !== 'object' || value === null || Array.isArray(value)) return undefined
  const kind = Object.prototype.toString.call(value).slice('[object '.length, -1)
  return kind === 'Object' || kind === 'Module' ? undefined : `an instance of ${kind}`
}

/** `root` is the value's place among the options. */
export function writeJson(whole: unknown, root = '') {
  const places = new Map<unknown, string>()
  function findPlace(holder: unknown, key: string) {
    const outer = places.get(holder)
    if (outer === undefined) return root
    return Array.isArray(holder) ? `${outer}[${key}]` : outer ? `${outer}.${key}` : key
  }
  try {
    return JSON.stringify(whole, function (this: unknown, key, value: unknown) {
      const name = nameNonJson(value)
      if (name) throw badInput(`${findPlace(this, key)} must be plain JSON data, and is ${name}.`)
      if (typeof value === 'object') places.set(value, findPlace(this, key))
      return value
    })
  } catch (error) {
    if (error instanceof ForgeError) throw error
    throw badInput(`${root || 'The options'} must be plain JSON data: ${errorMessage(error)}`)
  }
}
