// What a function returned, as JSON text. A value that JSON would change in silence is an error.
import { types } from 'node:util'
import { formatBytes, truncate } from '../format.ts'
import { findHttpStatus } from './describe-thrown.ts'
import { MAX_RESULT_BYTES, type Returned } from './messages.ts'

export const TOO_LARGE = `The result is over the limit of ${formatBytes(MAX_RESULT_BYTES)}.`

class BadResult extends Error {}

const isStream = (value: unknown): value is AsyncIterable<unknown> | Iterable<unknown> =>
  (typeof value === 'object' && value !== null && Symbol.asyncIterator in value) || types.isGeneratorObject(value)

// Naming the global `Response` would load Node's whole HTTP client.
const isResponse = (value: unknown): value is Response => Object.prototype.toString.call(value) === '[object Response]'

function nameNonJson(value: unknown, isWhole: boolean) {
  if (typeof value === 'number') return Number.isFinite(value) ? undefined : String(value)
  if (typeof value === 'bigint') return Number.isSafeInteger(Number(value)) ? undefined : 'a BigInt of over 53 bits'
  // As a member, JSON leaves these out, which suits an object with methods.
  if (typeof value === 'function' || typeof value === 'symbol') return isWhole ? `a ${typeof value}` : undefined
  if (typeof value !== 'object') return undefined
  if (types.isPromise(value)) return 'a promise that was not awaited'
  if (isResponse(value)) return 'a Response'
  return isStream(value) ? 'a stream' : undefined
}

function stringify(whole: unknown) {
  if (typeof whole === 'string') return JSON.stringify(whole)
  let length = 0
  return JSON.stringify(whole, (key, value: unknown) => {
    const isWhole = length === 0
    length += 1 + (typeof value === 'string' ? value.length : 0)
    if (length > MAX_RESULT_BYTES) throw new BadResult(TOO_LARGE)
    const name = nameNonJson(value, isWhole)
    if (name) throw new BadResult(`The result is not JSON: ${isWhole ? 'it' : `"${truncate(key, 100)}"`} is ${name}.`)
    if (typeof value === 'bigint') return Number(value)
    if (typeof value !== 'object') return value
    if (types.isNativeError(value)) return { ...value, name: value.name, message: value.message }
    return types.isMap(value) ? Object.fromEntries(value) : types.isSet(value) ? [...value] : value
  }) as string | undefined
}

async function joinText(stream: AsyncIterable<unknown> | Iterable<unknown>, isWanted: () => boolean) {
  const decoder = new TextDecoder()
  let text = ''
  for await (const chunk of stream) {
    if (!isWanted()) break
    if (typeof chunk === 'string') text += chunk
    else if (types.isUint8Array(chunk)) text += decoder.decode(chunk, { stream: true })
    else throw new BadResult('The result is a stream of other things than text. Read it, and return the reply.')
    if (text.length > MAX_RESULT_BYTES) throw new BadResult(TOO_LARGE)
  }
  return text + decoder.decode()
}

async function writeResponse(response: Response, isWanted: () => boolean): Promise<Returned> {
  const text = await joinText(response.body ?? [], isWanted)
  const type = response.headers.get('content-type') ?? ''
  if (!response.ok)
    return { error: `The Response has HTTP ${response.status}: ${truncate(text, 1000)}`, ...findHttpStatus(response) }
  if (/event-stream|ndjson|jsonl/i.test(type))
    throw new BadResult('The result is a Response that streams events. Read it, and return the reply.')
  if (!/[/+]json\b/i.test(type)) return { json: JSON.stringify(text) }
  try {
    JSON.parse(text)
  } catch {
    throw new BadResult(`The Response is not the JSON that its type says: ${truncate(text, 200)}`)
  }
  return { json: text }
}

async function write(value: unknown, isWanted: () => boolean): Promise<Returned> {
  if (isResponse(value)) return writeResponse(value, isWanted)
  if (types.isUint8Array(value)) return { json: stringify(await joinText([value], isWanted)) }
  return { json: stringify(isStream(value) ? await joinText(value, isWanted) : value) }
}

/** Throws what the value's own code throws, such as a generator's body. A stream is read while `isWanted`. */
export async function writeResult(value: unknown, isWanted: () => boolean): Promise<Returned> {
  if (types.isNativeError(value)) throw value
  try {
    const written = await write(value, isWanted)
    return 'json' in written && Buffer.byteLength(written.json ?? '') > MAX_RESULT_BYTES
      ? { error: TOO_LARGE }
      : written
  } catch (error) {
    if (error instanceof BadResult) return { error: error.message }
    if (types.isNativeError(error) && error.message.startsWith('Converting circular structure'))
      return { error: 'The result is not JSON: it contains itself.' }
    throw error
  }
}
