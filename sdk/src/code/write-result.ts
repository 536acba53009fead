// What a function returned, as JSON text or as an HTTP reply. A value that JSON would change in silence is an error.
import { types } from 'node:util'
import { formatBytes, truncate } from '../format.ts'
import type { CodeReply } from './local-code.ts'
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

/** The call whose result is read. */
interface Reading {
  isWanted(): boolean
  getElapsedMs(): number
}

const MIXED_STREAM = 'The result is a stream that is neither all text nor all objects. Read it, and return the reply.'
const HIDES_ERRORS =
  "The result is the AI SDK's .textStream, which ends in the same way when the model fails. Return what streamText gives, or await the object of streamObject."
const KEPT_HEADERS = ['content-type', 'retry-after', 'retry-after-ms', 'x-vercel-ai-data-stream']

/** Objects become lines of JSON. `end` matches the close of a stream that may stay open after it. */
async function readStream(stream: AsyncIterable<unknown> | Iterable<unknown>, reading: Reading, end?: RegExp) {
  const decoder = new TextDecoder()
  const chunks: CodeReply['chunks'] = []
  let hasObjects: boolean | undefined
  let [size, tail] = [0, '']
  function add(text: string) {
    if ((size += Buffer.byteLength(text)) > MAX_RESULT_BYTES) throw new BadResult(TOO_LARGE)
    const [last, atMs] = [chunks.at(-1), Math.floor(reading.getElapsedMs())]
    if (last?.atMs === atMs) last.text += text
    else if (text !== '') chunks.push({ text, atMs })
    tail = (tail + text).slice(-100)
  }
  for await (const chunk of stream) {
    if (!reading.isWanted()) break
    if (types.isNativeError(chunk)) throw chunk
    const text = types.isUint8Array(chunk) ? decoder.decode(chunk, { stream: true }) : chunk
    const isText = typeof text === 'string'
    const piece = isText ? text : `${stringify(chunk)}\n`
    hasObjects ??= !isText
    if (hasObjects === isText || (!isText && !piece.startsWith('{'))) throw new BadResult(MIXED_STREAM)
    add(piece)
    if (end?.test(tail)) break
  }
  add(decoder.decode())
  return { chunks, hasObjects }
}

async function writeResponse(response: Response, reading: Reading): Promise<Returned> {
  if (response.type === 'error') throw new BadResult('The result is a Response that stands for an error.')
  const headers = Object.fromEntries([...response.headers].filter(([name]) => KEPT_HEADERS.includes(name)))
  const end = /event-stream/i.test(headers['content-type'] ?? '') ? /\ndata: ?\[DONE\]\s*$/ : undefined
  const { chunks } = await readStream(response.body ?? [], reading, end)
  return { reply: { status: response.status, headers, chunks } }
}

type AiSdkStreamResult = { fullStream: AsyncIterable<Record<string, unknown>> }

const isAiSdkStreamResult = (value: unknown): value is AiSdkStreamResult =>
  typeof value === 'object' && value !== null && 'toTextStreamResponse' in value && 'fullStream' in value

/** An error is thrown, so that its status counts. A step also holds its whole request, which is no part of the reply. */
async function* readAiSdkParts({ fullStream }: AiSdkStreamResult) {
  for await (const part of fullStream) {
    if (part.type === 'error') throw part.error
    yield { ...part, request: undefined, response: undefined }
  }
}

/** The AI SDK gives each of its streams an iterator of its own, in place of the class's. */
const isAiSdkStream = (value: object) =>
  Object.prototype.toString.call(value) === '[object ReadableStream]' && Object.hasOwn(value, Symbol.asyncIterator)

async function write(value: unknown, reading: Reading): Promise<Returned> {
  if (isResponse(value)) return writeResponse(value, reading)
  const stream = isAiSdkStreamResult(value) ? readAiSdkParts(value) : types.isUint8Array(value) ? [value] : undefined
  const source = stream ?? (isStream(value) ? value : undefined)
  if (!source) return { json: stringify(value) }
  const { chunks, hasObjects } = await readStream(source, reading)
  if (hasObjects) return { reply: { status: 200, headers: { 'content-type': 'application/x-ndjson' }, chunks } }
  if (isAiSdkStream(source)) throw new BadResult(HIDES_ERRORS)
  return { json: stringify(chunks.map(({ text }) => text).join('')) }
}

/** Throws what the value's own code throws, such as a generator's body. A stream is read while it is wanted. */
export async function writeResult(value: unknown, reading: Reading): Promise<Returned> {
  if (types.isNativeError(value)) throw value
  try {
    const written = await write(value, reading)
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
