// promptfoo's HTTP provider, as an agent with a URL.
import { formatList } from '@broks-forge/sdk/format'
import type { Provider } from '../config/providers.ts'
import type { Vars } from '../config/template.ts'
import type { Reading } from '../config/reading.ts'
import { mapStrings } from '../escapes.ts'
import { LeftOver, quote } from '../report.ts'
import { isRecord, parseOrUndefined } from '../runtime/assertion.ts'
import { convertEnvTags, refuseTemplates } from './settings.ts'

const KNOWN = /^(url|method|headers|body|queryParams|transformResponse|responseParser|maxRetries)$/

/** Only an expression that is a path into the reply has a JSONPath. */
function toJsonPath(transform: unknown) {
  if (transform == null) return '$'
  const expression = String(transform)
    .trim()
    .replace(/^\(json\b[\w\s,]*\)\s*=>\s*|;$/g, '')
  if (expression === 'text') return undefined
  const [, steps] = /^json((?:\??\.[A-Za-z_]\w*|(?:\?\.)?\[(?:\d+|'[^'\\]*'|"[^"\\]*")\])*)$/.exec(expression) ?? []
  if (steps !== undefined && !steps.endsWith('.length')) return `$${steps.replaceAll('?.[', '[').replaceAll('?.', '.')}`
  throw new LeftOver(
    `transformResponse is more than a path into the reply. Write ${quote(expression)} as an \`output\` path.`,
  )
}

/** `toPlaceholder` gives Forge's placeholder for a variable. */
function toBody(given: unknown, toPlaceholder: (name: string) => string) {
  const body =
    typeof given === 'string' ? parseOrUndefined(given.replace(/(\{\{\s*\w+)\s*\|\s*dump\s*\}\}/g, '"$1}}"')) : given
  if (!isRecord(body) && !Array.isArray(body))
    throw new LeftOver('Its body is not JSON, which is all that Forge sends.')
  const variable = /\{\{\s*(\w+)\s*\}\}/g
  return mapStrings(body, (text) => {
    refuseTemplates(text.replace(variable, ''))
    return text.replace(variable, (_tag, name: string) => (name === 'prompt' ? '{{input}}' : toPlaceholder(name)))
  })
}

export function convertHttpProvider(
  provider: Provider,
  { source, env, report }: Reading,
  toPlaceholder: (name: string) => string,
) {
  const unknown = Object.keys(provider.config).filter((key) => !KNOWN.test(key))
  if (unknown.length > 0) throw new LeftOver(`Forge has no setting like ${formatList(unknown)}.`)
  const written: Vars = { url: provider.id, ...provider.config, body: source.loadAll(provider.config.body) }
  const config = convertEnvTags(written, { ...env, ...provider.env })
  if (String(config.method).toUpperCase() !== 'POST') throw new LeftOver('Forge calls an agent only with POST.')
  const { url, headers, queryParams, transformResponse = config.responseParser } = config
  if (transformResponse == null)
    report.note(`${provider.place} is read as JSON. If it replies with plain text, remove its \`output\`.`)
  const sent = Object.entries(isRecord(headers) ? headers : {}).filter(([name]) => !/^content-type$/i.test(name))
  const query = Object.entries(isRecord(queryParams) ? queryParams : {}).map(
    ([name, value]) => `${name}=${String(value).includes('{') ? String(value) : encodeURIComponent(String(value))}`,
  )
  return {
    ...refuseTemplates({
      url: String(url) + (query.length > 0 ? (String(url).includes('?') ? '&' : '?') + query.join('&') : ''),
      headers: sent.length > 0 ? Object.fromEntries(sent) : undefined,
    }),
    body: toBody(config.body, toPlaceholder),
    output: toJsonPath(transformResponse),
  }
}
