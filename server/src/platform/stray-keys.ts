// A key belongs in a header, which is a secret. One that was put in a URL, a body or parameters is known by its name.
import { sha256 } from './fingerprint.ts'
import { isJsonObject, quickParse } from './json.ts'

const NAME = String.raw`[\w-]*(?:api[_-]?key|subscription-key|secret|password|(?:access|auth|api)[_-]?token)`
/** These often name a key, and sometimes an ordinary word, as in `?code=en`. */
const VAGUE_NAME = 'token|key|code|sig|signature'
const IN_QUERY = new RegExp(`([?&](${NAME}|${VAGUE_NAME})=)([^&#]+)`, 'gi')
const IN_JSON = new RegExp(String.raw`("(${NAME}|token)"\s*:\s*")((?:[^"\\]|\\.)+)`, 'gi')
const IS_VAGUE = new RegExp(`^(${VAGUE_NAME})$`, 'i')
const SHORTEST_VAGUE_KEY = 16
/** A mask, or a body's placeholder. */
const NO_KEY = /^\[secret:\w{4}\]$|^\{\{[^{}]*\}\}$/

type Replace = (written: string, name: string, value: string) => string

const PLACES = {
  url: [IN_QUERY, (written: string) => new URLSearchParams(`v=${written}`).get('v')],
  json: [IN_JSON, (written: string) => quickParse(`"${written}"`)],
} as const

const inText = (text: string, place: keyof typeof PLACES, replace: Replace) =>
  text.replace(PLACES[place][0], (whole, head: string, name: string, written: string) =>
    NO_KEY.test(written) ? whole : head + replace(written, name, String(PLACES[place][1](written) ?? written)),
  )

function inSetting(name: string, value: unknown, replace: Replace): unknown {
  if (name === 'metrics' && Array.isArray(value)) return value.map((metric: object) => replaceKeys(metric, replace))
  if ((name === 'url' || name === 'healthUrl') && typeof value === 'string') return inText(value, 'url', replace)
  if (name !== 'body' && name !== 'parameters') return value
  if (typeof value === 'string') return inText(value, 'json', replace)
  return isJsonObject(value) ? JSON.parse(inText(JSON.stringify(value), 'json', replace)) : value
}

const replaceKeys = <Settings extends object>(settings: Settings, replace: Replace) =>
  Object.fromEntries(
    Object.entries(settings).map(([name, value]) => [name, inSetting(name, value, replace)]),
  ) as Settings

/**
 * Takes the settings of an agent, a provider, a metric or a profile. Four digits of a hash say next to nothing of a
 * key, and keep two scorers apart whose URLs differ only in a value that is no key after all.
 */
export const maskKeys = <Settings extends object>(settings: Settings) =>
  replaceKeys(settings, (_written, _name, value) => `[secret:${sha256(value).slice(0, 4)}]`)

/** For `createRedactor`. A value that may be an ordinary word is left out, since an answer may hold it of itself. */
export function strayKeys(...settings: object[]) {
  const found: [name: string, value: string][] = []
  const note: Replace = (written, name, value) => {
    if (!IS_VAGUE.test(name) || value.length >= SHORTEST_VAGUE_KEY) found.push(['setting', value], ['setting', written])
    return written
  }
  for (const each of settings) replaceKeys(each, note)
  return found
}
