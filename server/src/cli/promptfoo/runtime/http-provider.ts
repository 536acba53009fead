// promptfoo's HTTP provider, for the requests and replies that an agent with a URL cannot stand for.
import { mapStrings } from '../escapes.ts'
import type { CallApi } from './agents.ts'
import { isRecord, parseOrUndefined, type UserFunction } from './assertion.ts'
import { processForScripts } from './script-assertions.ts'
import { UNKNOWN } from './unknown.ts'

type Vars = Record<string, unknown>

export interface HttpSettings {
  url: string
  method: string
  /** Their names are in lower case. */
  headers: Record<string, string>
  queryParams?: Record<string, string>
  body?: unknown
  basicAuth?: { username: string; password: string }
  transformRequest?: UserFunction
  transformResponse?: UserFunction
  validateStatus?: UserFunction
}

const FILTERS: Record<string, (value: unknown) => unknown> = {
  dump: (value) => JSON.stringify(value),
  safe: (value) => value,
  trim: (value) => String(value ?? '').trim(),
  // Nunjucks takes anything but a text for pairs, of which a number has none.
  urlencode(value) {
    if (typeof value === 'string') return encodeURIComponent(value)
    const pairs = Array.isArray(value) ? (value as string[][]) : Object.entries(value ?? {})
    return pairs.map(([key = '', entry]) => `${encodeURIComponent(key)}=${encodeURIComponent(entry)}`).join('&')
  },
}

/** A variable, with any steps into it and any of those filters. */
export const TAG = /\{\{\s*([A-Za-z_]\w*(?:\.\w+|\[\d+\])*)((?:\s*\|\s*(?:dump|safe|trim|urlencode))*)\s*\}\}/g

const render = (template: string, vars: Vars) =>
  template.replace(TAG, (_tag, path: string, filters: string) => {
    let value: unknown = vars
    for (const step of path.match(/\w+/g) ?? []) value = value == null ? undefined : Reflect.get(Object(value), step)
    for (const name of filters.match(/\w+/g) ?? []) value = FILTERS[name]?.(value)
    return String(value ?? '')
  })

export const sendsJson = (headers: HttpSettings['headers']) => headers['content-type']?.includes('application/json')

/** A text in it that turns out to be a JSON object or list is sent as one. */
export function fillJsonBody(given: unknown, vars: Vars) {
  const body = typeof given === 'string' ? (parseOrUndefined(given) ?? given) : given
  if (typeof body !== 'string')
    return mapStrings(body, (template) => {
      const text = render(template, vars)
      return (/^\s*[[{]/.test(text) ? parseOrUndefined(text) : undefined) ?? text
    })
  const text = render(body, vars)
  const escape = (value: unknown) => (typeof value === 'string' ? JSON.stringify(value).slice(1, -1) : value)
  const escaped = Object.fromEntries(Object.entries(vars).map(([name, value]) => [name, escape(value)]))
  return parseOrUndefined(text) ?? (/^\s*[[{]/.test(text) ? parseOrUndefined(render(body, escaped)) : undefined) ?? text
}

/** An object from `transformRequest` is laid over the body as it is written. */
function formatBody({ body, headers }: HttpSettings, vars: Vars, prompt: unknown) {
  if (!sendsJson(headers)) return typeof body === 'string' ? render(body, { ...vars, prompt }).trim() : null
  const written = typeof body === 'string' ? (parseOrUndefined(body) ?? body) : body
  const filled = prompt instanceof Object ? Object.assign({}, written, prompt) : fillJsonBody(body, { ...vars, prompt })
  return typeof filled === 'string' ? filled : (JSON.stringify(filled) ?? null)
}

async function send(settings: HttpSettings, ...[prompt, context]: Parameters<CallApi>) {
  const { method, basicAuth, transformRequest } = settings
  const vars = { ...context.vars, prompt }
  const fill = <Value>(value: Value) => mapStrings(value, (text) => render(text, vars))
  const [url, headers] = [new URL(fill(settings.url)), fill(settings.headers)]
  for (const [name, value] of Object.entries(fill(settings.queryParams ?? {}))) url.searchParams.append(name, value)
  if (basicAuth)
    headers.authorization = `Basic ${Buffer.from(fill(`${basicAuth.username}:${basicAuth.password}`)).toString('base64')}`
  const asked = transformRequest ? await transformRequest(prompt, vars, context, processForScripts) : prompt
  return fetch(url, { method, headers, body: method === 'GET' ? null : formatBody(settings, vars, asked) })
}

export const httpProvider =
  (settings: HttpSettings): CallApi =>
  async (prompt, context) => {
    const { transformResponse, validateStatus } = settings
    const began = performance.now()
    const response = await send(settings, prompt, context)
    const [text, { status, statusText }] = [await response.text(), response]
    const latencyMs = Math.round(performance.now() - began)
    if (status === 429 || (validateStatus && !(await validateStatus(status))))
      throw Object.assign(new Error(`The server answered ${status}.`), { status })
    const json = parseOrUndefined(text) || null
    const seen = { data: text, status, statusText, headers: Object.fromEntries(response.headers), latencyMs }
    const result = transformResponse
      ? await transformResponse(json, text, { response: seen }, processForScripts)
      : { output: json ?? text }
    return {
      raw: text,
      latencyMs,
      // Its headers may hold a cookie, so they are not stored.
      metadata: { http: { status, statusText, [UNKNOWN]: true }, [UNKNOWN]: [] },
      ...(isRecord(json) && { tokenUsage: json.tokenUsage }),
      ...(isRecord(result) && ('output' in result || 'error' in result) ? result : { output: result }),
    }
  }
