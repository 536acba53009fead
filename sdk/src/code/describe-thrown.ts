// What users' code threw, as a run's error.
import path from 'node:path'
import { fileURLToPath } from 'node:url'
import { inspect } from 'node:util'
import { truncate } from '../format.ts'
import { describeCertificateError } from '../network/certificates.ts'
import type { Thrown } from './messages.ts'

const MAX_LENGTH = 2000
const MAX_CAUSES = 4
const FRAME = /^\s+at (?:async )?(?:.*? \()??((?:file:\/\/|\/|[A-Za-z]:\\).*?)(?:\?.*)?:(\d+:\d+)\)?$/gm

const read = (value: unknown, key: string): unknown => (value as Record<string, unknown> | null | undefined)?.[key]

function parseFrames(error: unknown) {
  const stack = read(error, 'stack')
  if (typeof stack !== 'string') return []
  return [...stack.slice(-20_000).matchAll(FRAME)].map(([, file = '', position]) => ({
    file: file.startsWith('file:') ? fileURLToPath(file) : file,
    position,
  }))
}

function findPlace(chain: unknown[], folder: string) {
  // Found from a stack, since this file is also built as CommonJS.
  const ownFolder = path.dirname(parseFrames(new Error())[0]?.file ?? '')
  for (const { file, position } of chain.flatMap(parseFrames)) {
    const relative = path.relative(folder, file).split(path.sep)
    if (!relative.includes('node_modules') && path.dirname(file) !== ownFolder)
      return `${relative.join('/')}:${position}`
  }
  return undefined
}

/** The error and its causes. The AI SDK's `RetryError` calls its cause `lastError`. */
function listCauses(thrown: unknown) {
  const chain = [thrown]
  while (chain.length <= MAX_CAUSES) {
    const cause = read(chain.at(-1), 'cause') ?? read(chain.at(-1), 'lastError')
    if (cause == null || chain.includes(cause)) break
    chain.push(cause)
  }
  return chain
}

function formatMessage(thrown: unknown) {
  if (typeof thrown === 'string' && thrown !== '') return thrown
  const [name, message] = [read(thrown, 'name'), read(thrown, 'message')]
  if (typeof message !== 'string') return `The code threw ${inspect(thrown, { breakLength: Infinity })}`
  if (typeof name !== 'string') return message
  return name === 'Error' ? message || name : [name, message].filter(Boolean).join(': ')
}

function readHeader(headers: unknown, name: string): unknown {
  const get = read(headers, 'get')
  if (typeof get === 'function') return get.call(headers, name)
  return Object.entries(headers ?? {}).find(([key]) => key.toLowerCase() === name)?.[1]
}

/** Where OpenAI's, Anthropic's and AWS's clients, the AI SDK, axios and got keep it. */
function findHttpStatus(error: unknown): Omit<Thrown, 'error'> | undefined {
  const holders = [error, read(error, 'response'), read(error, '$metadata')]
  const status = holders
    .flatMap((holder) => ['status', 'statusCode', 'httpStatusCode'].map((key) => read(holder, key)))
    .find((value): value is number => Number.isInteger(value) && Number(value) >= 400 && Number(value) <= 599)
  if (status === undefined) return undefined
  const given = read(error, 'headers') ?? read(error, 'responseHeaders') ?? read(read(error, 'response'), 'headers')
  const headers = ['retry-after', 'retry-after-ms'].map((name) => [name, String(readHeader(given, name) ?? '')])
  return { status, headers: Object.fromEntries(headers) }
}

const NETWORK_CODE =
  /^(ECONN(REFUSED|RESET|ABORTED)|ETIMEDOUT|ENOTFOUND|EAI_AGAIN|E(HOST|NET)UNREACH|UND_ERR_(SOCKET|\w+_TIMEOUT))$/

/** By Node's code, the class that OpenAI's and Anthropic's clients throw, or the AI SDK's mark. */
const isNetworkError = (error: unknown) =>
  (NETWORK_CODE.test(String(read(error, 'code'))) && !String(read(error, 'syscall')).startsWith('spawn')) ||
  /^APIConnection(Timeout)?Error$/.test(String(read(read(error, 'constructor'), 'name'))) ||
  read(error, 'isRetryable') === true

/** No retry mends a certificate that was refused. */
const findNetworkFailure = (chain: unknown[]) =>
  chain.some(isNetworkError) && !chain.some((error) => describeCertificateError(error))
    ? ({ isNetwork: true } as const)
    : undefined

export function describeThrown(thrown: unknown, folder: string): Thrown {
  try {
    const chain = listCauses(thrown)
    const message = chain
      .map(formatMessage)
      .reduce((text, cause) => (text.includes(cause) ? text : `${text}: ${cause}`))
    const place = findPlace(chain, folder)
    return {
      error: truncate(message.trim(), MAX_LENGTH) + (place ? ` (${place})` : ''),
      ...(chain.map(findHttpStatus).find(Boolean) ?? findNetworkFailure(chain)),
    }
  } catch {
    // Its getters are users' code too.
    return { error: 'The code threw a value that cannot be read.' }
  }
}
