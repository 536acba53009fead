// The usual ways in which a service says, under HTTP 200, that it has failed or is not done.
import { isJsonObject, getMember, type Json } from '@broks-forge/sdk/json'
import { OUTPUT_KEYS } from './usual-paths.ts'
import { listOrEmpty } from './parsed-reply.ts'

const NO_ERROR = /^(|none|null|false|ok|success|0|no error)$/i
const FAILED = /^(error|err|errored|fail|failed|failure|exception|timeout|timed[_ ]out|aborted|rate[_ ]limited)$/i

function isErrorValue(value: Json) {
  if (typeof value === 'string') return !NO_ERROR.test(value.trim())
  if (Array.isArray(value)) return value.length > 0
  return isJsonObject(value) ? Object.values(value).some(Boolean) : Boolean(value)
}

const isFalse = (value: Json) => value === false || value === 'false' || value === 0

function isBadStatus(value: Json) {
  const status = typeof value === 'string' || typeof value === 'number' ? String(value) : ''
  return FAILED.test(status) || /^[45]\d\d$/.test(status)
}

/** By key, in lower case and without underscores. */
const SIGNS = new Map<string, (value: Json) => boolean>([
  ...['error', 'errors', 'err', 'exception', 'iserror', 'haserror', 'failed'].map(
    (key) => [key, isErrorValue] as const,
  ),
  ...['errormessage', 'errormsg', 'errorcode', 'errortype', 'errcode'].map((key) => [key, isErrorValue] as const),
  ...['success', 'ok', 'succeeded', 'successful', 'issuccess'].map((key) => [key, isFalse] as const),
  ...['status', 'state', 'statuscode', 'code'].map((key) => [key, isBadStatus] as const),
  ...['type', 'object', 'event'].map((key) => [key, (value: Json) => value === 'error'] as const),
])

const NOT_DONE =
  /cancel|queue|pending|accepted|submitted|start|running|processing|progress|wait|pause|interrupt|requires|incomplete|stopped|expired|error|fail|exceed|limit|invalid|denied|rejected|unauthori|forbidden|unavailable|overload|not.?found/i
const GOOD_CODE = /^(0+|1|20+|2\d\d|ok|succe\w+|done|completed?)$/i

const isNotDone = (value: Json) => typeof value === 'string' && NOT_DONE.test(value)
const isErrorCode = (value: Json) =>
  typeof value !== 'object' && /^(-?\d+|[a-z][\w.-]{4,})$/i.test(String(value)) && !GOOD_CODE.test(String(value))

/** Beside an answer, these may be about its subject, such as an order. Beside only a `message`, they are about the call. */
const NOTICE_SIGNS = new Map([
  ['status', isNotDone],
  ['state', isNotDone],
  ['code', isErrorCode],
])

/** The key by which a reply says that it failed, if it does. */
export function findFailureKey(reply: Json | undefined) {
  if (!isJsonObject(reply)) return undefined
  const isNotice = typeof reply.message === 'string' && !OUTPUT_KEYS.some((key) => reply[key])
  for (const key in reply) {
    const [name, value] = [key.toLowerCase().replaceAll('_', ''), reply[key] ?? null]
    if (SIGNS.get(name)?.(value) || (isNotice && NOTICE_SIGNS.get(name)?.(value))) return key
  }
  return undefined
}

const EXPLAINS = /^(message|msg|detail|error|error_?message)$/i

/** An object in the answer's place may be a verdict, as `{ "ok": false }` is. A failure also explains itself. */
export const findWrappedFailureKey = (found: Json | undefined) =>
  isJsonObject(found) && Object.keys(found).some((key) => EXPLAINS.test(key) && found[key])
    ? findFailureKey(found)
    : undefined

/** By LangGraph's key, whose list a breakpoint leaves empty, or by the OpenAI Agents SDK's. */
export const isPaused = (reply: Json | undefined) =>
  Boolean(getMember(reply, '__interrupt__')) || listOrEmpty(getMember(reply, 'interruptions')).some(isJsonObject)

export const hasError = (event: Json | undefined) => isJsonObject(event) && isErrorValue(event.error ?? null)
