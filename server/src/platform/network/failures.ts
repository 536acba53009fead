// Classifies a failed call, and decides whether to retry it.
import type { IncomingHttpHeaders } from 'node:http'
import { systemErrorCode, ForgeError, errorMessage } from '@broks-forge/sdk/errors'
import { truncate } from '@broks-forge/sdk/format'
import { dig, getMember, tryParseJsonFast, jsonToText } from '@broks-forge/sdk/json'
import { describeCertificateError } from '@broks-forge/sdk/network/certificates'
import { ProxyFailure } from '@broks-forge/sdk/network/proxy'

/** Forge's own mark on an error that came back through a proxy in plain HTTP. It holds the proxy's origin. */
export const THROUGH_PROXY = 'forge-through-proxy'

export class ReplyTimeout extends Error {}
export class BadReply extends Error {}

export const ERROR_CLASSES = {
  NETWORK: 'The connection could not be made, or broke, or a certificate was refused.',
  TIMEOUT: 'The reply did not end in time, or the status was 408.',
  AUTHENTICATION: 'The status was 401 or 403, or the target said that the key is not valid.',
  UNKNOWN_MODEL: 'The target does not have the model.',
  SERVER_ERROR: 'The status was 5xx, or a model reported such an error inside a 200.',
  OTHER_HTTP: 'Any other status that is not a success.',
  UNREADABLE_REPLY: 'No answer could be read from the reply, or it was over 10 MB.',
  BLOCKED: 'The outbound guard or the proxy refused the call.',
  CODE_ERROR: 'The function threw, or its process or the command failed.',
}

export type ErrorClass = keyof typeof ERROR_CLASSES

export interface Failure {
  /** How often a runner made the call again by itself. */
  repeats?: number | undefined
  errorClass: ErrorClass
  message: string
  retryable: boolean
  /** A content filter stopped the prompt. Whoever asked a model takes that as its refusal. */
  isFiltered?: true
  /** The call got no further than the proxy, so it tells nothing of its target. */
  isProxyDown?: true
  /** No connection was made, so the request itself cannot be at fault. */
  isUndelivered?: boolean
}

export const toExcerpt = (text: string) => truncate(text.slice(0, 2000).replace(/\s+/g, ' ').trim(), 300)

const NETWORK_ADVICE: Record<string, string> = {
  ECONNREFUSED: 'refused the connection. Start the service, or correct its URL',
  ENOTFOUND: 'has a host name that does not resolve. Correct the URL',
  ECONNRESET: 'closed the connection before it had answered',
  UND_ERR_SOCKET: 'closed the connection before it had answered',
  ERR_SSL_WRONG_VERSION_NUMBER: 'does not speak TLS. Try http://',
}

const NOT_CONNECTED = /^(ECONNREFUSED|ENOTFOUND|EAI_AGAIN|E(HOST|NET)UNREACH|UND_ERR_CONNECT_TIMEOUT)$/

export function classifyError(error: unknown, origin: string, timeoutMs: number): Failure {
  if (error instanceof ReplyTimeout) {
    return {
      errorClass: 'TIMEOUT',
      message: `No complete reply within ${timeoutMs} ms. Raise the timeout (\`timeoutMs\`), or lower concurrency if the agent queues its calls.`,
      retryable: true,
    }
  }
  if (error instanceof BadReply) return { errorClass: 'UNREADABLE_REPLY', message: error.message, retryable: false }
  if (error instanceof ForgeError) return { errorClass: 'BLOCKED', message: error.message, retryable: false }
  if (error instanceof ProxyFailure) {
    const { kind, message } = error
    if (kind === 'REFUSAL') return { errorClass: 'BLOCKED', message, retryable: false }
    const unreached = kind === 'UNREACHABLE' && ({ isProxyDown: true, isUndelivered: true } as const)
    return { errorClass: 'NETWORK', message, retryable: true, ...unreached }
  }
  const problem = describeCertificateError(error)
  if (problem) return { errorClass: 'NETWORK', message: `${origin} ${problem}`, retryable: false }
  const code = systemErrorCode(error) ?? ''
  const advice = NETWORK_ADVICE[code]
  const message = advice ? `${origin} ${advice} (${code}).` : `The call to ${origin} failed: ${errorMessage(error)}`
  return { errorClass: 'NETWORK', message, retryable: true, isUndelivered: NOT_CONNECTED.test(code) }
}

function adviceForStatus(status: number, { location }: IncomingHttpHeaders) {
  if (status === 404 || status === 405)
    return " Check that the URL is the one that takes a POST. A provider's often ends in /v1."
  if (status === 400 || status === 422) return ' Check that the body has the shape it takes.'
  return status < 400 && location ? ' Forge follows only a 307 or 308 to the same origin. Use the final URL.' : ''
}

/**
 * What an error's body says in its own fields. Any 400 may quote the item that was sent, so a word elsewhere in the body,
 * or further on in the message, proves nothing.
 */
export function parseErrorBody(body: string) {
  // Google's OpenAI-compatible endpoint puts its error in a list.
  const [document] = [tryParseJsonFast(body) ?? body].flat()
  const error = getMember(document, 'error') ?? getMember(document, 'detail') ?? document
  const message = typeof error === 'string' ? error : getMember(error, 'message')
  const reasons = [getMember(error, 'details')].flat().map((detail) => getMember(detail, 'reason'))
  const codes = [getMember(error, 'code'), getMember(error, 'type'), dig(error, 'innererror', 'code'), ...reasons]
  return {
    message: typeof message === 'string' ? message.slice(0, 2000) : '',
    codes: codes.filter((code) => typeof code === 'string'),
  }
}

const BAD_KEY_CODES = ['API_KEY_INVALID']
const BAD_KEY = /^(API key (not valid|expired)|Incorrect API key provided)/
const FILTER_CODES = ['content_filter', 'ResponsibleAIPolicyViolation']
const MISSING_MODEL_CODES = ['model_not_found', 'unknown_model', 'invalid_model', 'DeploymentNotFound']
const MISSING_MODEL =
  /^((the )?(requested )?model\b.{0,80}(not found|not exist)|(unknown|invalid) model\b|the provided model identifier is invalid|\S+ is not a valid model ID)/i
/** Anthropic's, Gemini's and Vertex's. */
const MISSING_MODEL_404 = /^(model: |models\/\S+ is not found|Publisher Model\b)/i
const MENTIONS_MISSING_MODEL = /model_not_found|unknown model|model\b.{0,80}(not found|does not exist)/i

function isMissingModel(status: number, { message, codes }: ReturnType<typeof parseErrorBody>, excerpt: string) {
  if (codes.some((code) => MISSING_MODEL_CODES.includes(code)) || MISSING_MODEL.test(message)) return true
  if (status === 400 || status === 422) return false
  return MISSING_MODEL_404.test(message) || MENTIONS_MISSING_MODEL.test(excerpt)
}

/** `body` has had its secrets removed. */
export function classifyStatus(status: number, headers: IncomingHttpHeaders, body: string): Failure {
  const excerpt = toExcerpt(body)
  const said = excerpt && ` It said: ${excerpt}`
  const proxy = (status === 403 || status >= 502) && headers[THROUGH_PROXY]
  const source = proxy ? `, from the target or from the proxy at ${proxy}` : ''
  const failure = (errorClass: ErrorClass, advice = adviceForStatus(status, headers)) => ({
    errorClass,
    message: `HTTP ${status}${source}.${advice}${said}`,
    retryable: errorClass === 'TIMEOUT' || errorClass === 'SERVER_ERROR',
  })
  if (status === 408) return failure('TIMEOUT')
  // Groq answers 498 when it is out of capacity, and Cohere to a bad key.
  if (status >= 500 || (status === 498 && /capacity/i.test(excerpt))) return failure('SERVER_ERROR')
  const stated = parseErrorBody(body)
  const hasCode = (known: string[]) => stated.codes.some((code) => known.includes(code))
  if (status === 401 || status === 403 || hasCode(BAD_KEY_CODES) || BAD_KEY.test(stated.message))
    return failure('AUTHENTICATION', ' Check the key in its headers.')
  if (status === 400 && hasCode(FILTER_CODES))
    return { ...failure('OTHER_HTTP', ' A content filter stopped the request.'), isFiltered: true }
  return isMissingModel(status, stated, excerpt) ? failure('UNKNOWN_MODEL', '') : failure('OTHER_HTTP')
}

/** Whether the target itself says that another attempt is worth it, as OpenAI and Anthropic do. */
export function parseShouldRetry({ 'x-should-retry': advice }: IncomingHttpHeaders) {
  return advice === 'true' || advice === 'false' ? advice === 'true' : undefined
}

const ERROR_EVENT = /^data:(.*"error":\s*[{"].*)/m

/**
 * A gateway or a stream has sent its 200 before the model fails. Gives such an error, with the status that it stands
 * for, if it is transient or about billing. Any other is left for the reader of the reply to report.
 */
export function findEmbeddedError(body: string) {
  if (!body.includes('"error"')) return null
  const document = tryParseJsonFast(ERROR_EVENT.exec(body)?.[1] ?? body)
  const error = getMember(document, 'error') || dig(document, 'choices', 0, 'error')
  if (!error) return null
  const text = jsonToText(error)
  const code = jsonToText(getMember(error, 'code') ?? '')
  if (/^[45]\d\d$/.test(code)) return /^(402|408|429|5)/.test(code) ? { status: Number(code), text } : null
  return /overloaded/i.test(text) ? { status: 503, text } : null
}

// The bare word "quota" is not enough: some providers use it for a limit that resets within the minute.
const QUOTA_EXHAUSTED =
  /insufficient_quota|credit_balance_exhausted|spend_limit_(exceeded|reached)|usage_limit_exceeded|"quotaId":\s*"\w*PerDay/
// Anthropic says so with a 400. Any 400 may quote the item that was sent, so only its exact words count.
const UNPAID = /too low to access the Anthropic API|reached your specified (workspace )?API usage limits/

export const isQuotaExhausted = (status: number, body: string, retryAfterMs: number | null) =>
  (status === 402 && retryAfterMs === null) ||
  (status === 429 && QUOTA_EXHAUSTED.test(body)) ||
  (status === 400 && UNPAID.test(body))

/** Doubles from a quarter of a second. `random` is from 0 to 1, and keeps calls that failed together apart. */
export const backoffMs = (retry: number, random: number) => Math.min(250 * 2 ** retry, 20_000) * (0.5 + random / 2)

/** Some providers also answer 429 to a request that is larger than their whole limit, which no wait will cure. */
export const isRateLimit = (status: number, body: string) =>
  (status === 429 || status === 402) && !/request too large/i.test(body)
