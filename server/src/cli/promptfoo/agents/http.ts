// promptfoo's HTTP provider: an agent with a URL where that sends and reads the same for every case, and else a function.
import { isDeepStrictEqual } from 'node:util'
import { formatList } from '@broks-forge/sdk/format'
import type { Json } from '@broks-forge/sdk/json'
import { fillValue, parseTemplate } from '@broks-forge/sdk/template'
import { RAW_ANSWER } from '@broks-forge/sdk/schema/agent'
import type { Columns } from '../columns.ts'
import type { Provider } from '../config/providers.ts'
import type { Vars } from '../config/template.ts'
import type { Reading } from '../config/reading.ts'
import { mapStrings } from '../escapes.ts'
import { LeftOver } from '../report.ts'
import { isRecord, parseOrUndefined } from '../runtime/assertion.ts'
import { fillJsonBody, sendsJson, TAG, type HttpSettings } from '../runtime/http-provider.ts'
import { formatValue, withEnvReads, type Scripts } from '../scripts.ts'
import { convertEnvTags, refuseTemplates } from './settings.ts'

const KNOWN =
  /^(url|method|headers|body|queryParams|auth|transformRequest|transformResponse|responseParser|validateStatus|maxRetries)$/

const VARIABLE = /\{\{\s*(\w+)\s*\}\}/g

export interface HttpTools {
  columns: Columns
  scripts: Scripts
  /** Each case's variables, with each of its prompts as `prompt`. */
  listCalls(): Vars[]
}

/** Only an expression that is a path into the reply has a JSONPath. */
function findJsonPath(transform: unknown) {
  if (transform == null) return '$'
  const expression = String(transform)
    .trim()
    .replace(/^\(json\b[\w\s,]*\)\s*=>\s*|;$/g, '')
  const [, steps] = /^json((?:\??\.[A-Za-z_]\w*|(?:\?\.)?\[(?:\d+|'[^'\\]*'|"[^"\\]*")\])*)$/.exec(expression) ?? []
  if (steps === undefined || steps.endsWith('.length')) return undefined
  return `$${steps.replaceAll('?.[', '[').replaceAll('?.', '.')}`
}

const toTexts = (values: unknown, rename = (name: string) => name) =>
  Object.fromEntries(Object.entries(isRecord(values) ? values : {}).map(([name, each]) => [rename(name), String(each)]))

function readRequest({ url, method = 'GET', body, auth, ...config }: Vars): HttpSettings {
  const headers = toTexts(config.headers, (name) => name.toLowerCase())
  const queryParams = toTexts(config.queryParams)
  if (method !== 'GET' && body != null)
    headers['content-type'] ??= typeof body === 'string' ? 'application/x-www-form-urlencoded' : 'application/json'
  if (body instanceof Object && !sendsJson(headers))
    throw new LeftOver('Its body is an object, but its type is not JSON.')
  const request = { url: String(url), method: String(method).toUpperCase(), headers, queryParams, body }
  const { type, token, placement, keyName = '', value = '', username = '', password = '' } = toTexts(auth)
  if (type === 'basic') return { ...request, basicAuth: { username, password } }
  if (type === 'bearer') headers.authorization = `Bearer ${token}`
  else if (type === 'api_key' && placement === 'header') headers[keyName.toLowerCase()] = value
  else if (type === 'api_key' && placement === 'query') queryParams[keyName] = value
  else if (auth) throw new LeftOver(`Its auth of the type ${type} is not converted.`)
  return request
}

/** The body as a template of Forge's, if that gives what promptfoo sends in every call. */
function findBody(given: unknown, { columns, listCalls }: HttpTools) {
  const body =
    typeof given === 'string' ? parseOrUndefined(given.replace(/(\{\{\s*\w+)\s*\|\s*dump\s*\}\}/g, '"$1}}"')) : given
  if (!(body instanceof Object) || JSON.stringify(body).replace(VARIABLE, '').includes('{{')) return undefined
  const fill = (vars: Vars) =>
    mapStrings(body, (text) => fillValue(parseTemplate(text), (name) => (vars[name] ?? '') as Json))
  if (!listCalls().every((vars) => isDeepStrictEqual(fill(vars), fillJsonBody(given, vars)))) return undefined
  return mapStrings(body, (text) =>
    text.replace(VARIABLE, (_tag, name: string) => (name === 'prompt' ? '{{input}}' : columns.toBodyPlaceholder(name))),
  )
}

function findUrlAgent(request: HttpSettings, transform: unknown, tools: HttpTools) {
  const { url, method, headers, queryParams = {}, basicAuth } = request
  const output = findJsonPath(transform)
  const isFixed = !JSON.stringify([url, headers, queryParams]).includes('{{')
  const isPlain = isFixed && method === 'POST' && sendsJson(headers) && !basicAuth
  const body = output && isPlain && findBody(request.body, tools)
  if (!body) return undefined
  const sent = Object.entries(headers).filter(([name]) => name !== 'content-type')
  const query = Object.entries(queryParams).map(
    ([name, value]) => `${name}=${value.includes('{') ? value : encodeURIComponent(value)}`,
  )
  return {
    url: url + (query.length > 0 ? (url.includes('?') ? '&' : '?') + query.join('&') : ''),
    headers: sent.length > 0 ? Object.fromEntries(sent) : undefined,
    body,
    output,
    // promptfoo unwraps only what a transform gives.
    extract: { reply: transform == null ? output : RAW_ANSWER },
  }
}

/** The settings of an agent with a URL, or else the source of a provider. */
export function convertHttpProvider(provider: Provider, { source, env, report }: Reading, tools: HttpTools) {
  const written = provider.config
  const unknown = Object.keys(written).filter((key) => !KNOWN.test(key))
  if (unknown.length > 0) throw new LeftOver(`Forge has no setting like ${formatList(unknown)}.`)
  const { transformRequest, validateStatus, transformResponse = written.responseParser, ...rest } = written
  const config = { url: provider.id, ...rest, body: source.loadAll(written.body) }
  const request = readRequest(convertEnvTags(config, { ...env, ...provider.env }))
  refuseTemplates(mapStrings(request, (text) => (/\bevaluationId\b/.test(text) ? text : text.replace(TAG, ''))))

  const agent = transformRequest || validateStatus ? undefined : findUrlAgent(request, transformResponse, tools)
  if (agent && transformResponse == null)
    report.note(
      `${provider.place} is read as JSON. If it replies with plain text, give it \`transformResponse: text\`.`,
    )
  if (agent) return agent
  const toHook = (code: unknown, parameters: string[]) =>
    code ? tools.scripts.fromHook(String(code), parameters) : undefined
  const hooks = {
    transformRequest: toHook(transformRequest, ['prompt', 'vars', 'context', 'process']),
    transformResponse: toHook(transformResponse, ['json', 'text', 'context', 'process']),
    validateStatus: toHook(validateStatus, ['status']),
  }
  return `httpProvider(${formatValue({ ...withEnvReads(request), ...hooks })})`
}
