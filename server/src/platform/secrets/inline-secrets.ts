// Keys inside a URL, a body or parameters. Each is known by its name or its form, or marked `{{secret:VALUE}}`, and is
// stored apart from its settings, which hold `[secret]` in its place.
import { badInput } from '@broks-forge/sdk/errors'
import { isJsonObject, stringifyJson, tryParseJson, type Json } from '@broks-forge/sdk/json'
import { SECRET_MARK_PATTERN, parseTemplate, listPlaceholders } from '@broks-forge/sdk/template'
import { BACKSLASHES, PERCENT, unescapeText } from './escapes.ts'
import { findIssuedKeys } from './issued-keys.ts'
import { COOKIES, createQueryKeyTest, mapStrings, NO_VALUE } from './key-names.ts'
import { BLANK, findKeysInText, type Range } from './keys-in-text.ts'
import { SECRET_MASK } from './redact.ts'

/** Where a secret is sent. */
export interface SecretSlot {
  /** The label of the metric in whose settings a key stands. Empty for any other secret. */
  metric: string
  /** Or the id of a provider. */
  origin: string
  /** `header`, `url`, `healthUrl`, `body` or `parameters`. */
  place: string
  name: string
}

export type PlainSecret = SecretSlot & { value: string }

export interface SecretInput extends SecretSlot {
  /** Null asks for the one that is stored. */
  value: string | null
  /** A mask inside a sentence, which is only text if nothing is stored for it. */
  mayBeText?: boolean
}

export const slotKey = ({ metric, origin, place, name }: SecretSlot) => JSON.stringify([metric, origin, place, name])

/** Before 0.7.0 a mask ended in four digits. A client that rebuilds a URL may escape its brackets. */
const MASKED = String.raw`\[secret(?::[\da-f]{4})?\]|%5Bsecret%5D`
const SECRET = new RegExp(`${SECRET_MARK_PATTERN}|${MASKED}`, 'gs')
const URL_PIECE = new RegExp(`(?:${SECRET_MARK_PATTERN}|[^?&#])+`, 'gs')
const SECRET_OR_PLACEHOLDER = new RegExp(String.raw`${SECRET_MARK_PATTERN}|${MASKED}|\{\{[^{}"]*\}\}?`, 'gs')
export const UNFINISHED_MARK = /(?<!\\)\{\{ *secret *:/

type Replace = (secret: SecretInput, written: string) => string

/** Replaces the secrets in one value of the settings. `keys` are the parts of it that are known by their names. */
type ValueReplacer = (name: string, text: string, isKey: boolean, keys?: Range[]) => string

const blankOut = (text: string) => text.replace(SECRET_OR_PLACEHOLDER, (written) => BLANK.repeat(written.length))

function replaceInUrl(url: string, inValue: ValueReplacer) {
  const isKeyInQuery = createQueryKeyTest(url)
  return url.replace(URL_PIECE, (piece, _marked, offset: number) => {
    if (offset === 0) {
      const [origin = ''] = /^\w+:\/\/[^/{[%]*/.exec(piece) ?? []
      return origin + inValue('path', piece.slice(origin.length), false)
    }
    const [head = '', name = ''] = /^([^={]*)=/.exec(piece) ?? []
    const value = piece.slice(head.length)
    return head + inValue(name || 'query', value, isKeyInQuery(name, value))
  })
}

const replaceInJson = (document: Json, inValue: ValueReplacer) =>
  mapStrings(document, (text, path, hasKeyName) => {
    const name = path.map((step) => (/^[\w-]+$/.test(step) ? step : JSON.stringify(step))).join('.')
    const isKey = hasKeyName && listPlaceholders(parseTemplate(text)).length === 0
    const blanked = blankOut(text)
    const isMask = (range: Range) => text.slice(...range) === SECRET_MASK
    const keys = findKeysInText(blanked, path).filter(
      (range) => isMask(range) || !blanked.slice(...range).includes(BLANK),
    )
    return inValue(name, text, isKey, keys)
  })

/** Takes an object, or its JSON text. */
function replaceInDocument(setting: unknown, inValue: ValueReplacer) {
  if (typeof setting !== 'string') return replaceInJson(setting as Json, inValue)
  const before = tryParseJson(setting)
  if (before === undefined) return setting
  const after = stringifyJson(replaceInJson(before, inValue))
  return after === stringifyJson(before) ? setting : after
}

interface Search {
  replace: Replace
  /** Settings that were stored before keys were known by their form may hold such a key as plain text. */
  skipsIssued?: boolean
}

function createValueReplacer(where: Omit<SecretSlot, 'name'>, { replace, skipsIssued }: Search): ValueReplacer {
  const seen = new Map<string, number>()
  const isProse = where.place === 'body' || where.place === 'parameters'
  return (name, text, isKey, keys = []) => {
    function found(value: string | null, written: string, isNamed: boolean) {
      const nth = (seen.get(name) ?? 0) + 1
      seen.set(name, nth)
      const mayBeText = isProse && !isNamed && written !== text
      return replace({ ...where, name: nth > 1 ? `${name} ${nth}` : name, value, mayBeText }, written)
    }
    const withMarks = (part: string, isNamed: boolean) =>
      part.replace(SECRET, (written, value?: string) => found(value ?? null, written, isNamed))
    const asKey = (part: string) => (part.search(SECRET) >= 0 ? withMarks(part, true) : found(part, part, true))
    if (isKey && text.search(SECRET) < 0) return NO_VALUE.test(text) ? text : asKey(text)

    // Each key is kept as it is written, escapes and all, so filling it in gives the same text.
    let [result, done] = ['', 0]
    const issued = skipsIssued ? [] : findIssuedKeys(blankOut(text))
    for (const [start, end] of [...keys, ...issued].sort((a, b) => a[0] - b[0] || b[1] - a[1])) {
      if (start < done) continue
      result += withMarks(text.slice(done, start), isKey) + asKey(text.slice(start, end))
      done = end
    }
    return result + withMarks(text.slice(done), isKey)
  }
}

const parseOriginOrEmpty = (url: unknown) => (typeof url === 'string' && URL.canParse(url) ? new URL(url).origin : '')

function replaceSecrets<Settings extends object>(settings: Settings, search: Search, metric = ''): Settings {
  const { url, provider } = settings as { url?: unknown; provider?: string }
  function replaced(place: string, value: unknown) {
    if (place === 'metrics' && Array.isArray(value))
      return value.map((entry) => (isJsonObject(entry) ? replaceSecrets(entry, search, String(entry.label)) : entry))
    if ((place === 'url' || place === 'healthUrl') && typeof value === 'string')
      return replaceInUrl(value, createValueReplacer({ metric, origin: parseOriginOrEmpty(value), place }, search))
    if (place !== 'body' && place !== 'parameters') return value
    const origin = provider ?? parseOriginOrEmpty(url)
    return replaceInDocument(value, createValueReplacer({ metric, origin, place }, search))
  }
  return Object.fromEntries(Object.entries(settings).map(([key, value]) => [key, replaced(key, value)])) as Settings
}

/** Takes the settings of an agent, a provider, a metric or a profile. */
export function splitSecrets<Settings extends object>(settings: Settings, { skipsIssued = false } = {}) {
  const secrets: SecretInput[] = []
  const replace: Replace = (secret, written) => {
    secrets.push(secret)
    return secret.value === null && secret.mayBeText ? written : SECRET_MASK
  }
  const masked = replaceSecrets(settings, { replace, skipsIssued })
  return { masked, secrets }
}

export const maskSecrets = <Settings extends object>(settings: Settings) => splitSecrets(settings).masked

/** As `splitSecrets`, for what a user has just written. A mistyped mark would leave its key in the clear. */
export function parseSecrets<Settings extends object>(settings: Settings) {
  const split = splitSecrets(settings)
  const holders = [split.masked, ...((split.masked as { metrics?: object[] }).metrics ?? [])]
  for (const [place, value] of holders.flatMap((holder) => Object.entries(holder))) {
    if (/^(url|healthUrl|body|parameters)$/.test(place) && UNFINISHED_MARK.test(JSON.stringify(value) ?? ''))
      throw badInput(`${place} has a mark that is not whole. Write a secret as {{secret:VALUE}}, in a value.`, place)
  }
  return split
}

/** The settings as they are sent. */
export function fillSecrets<Settings extends object>(masked: Settings, secrets: PlainSecret[]) {
  if (secrets.every(({ place }) => place === 'header')) return masked
  const values = new Map(secrets.map((secret) => [slotKey(secret), secret.value]))
  const replace: Replace = (secret, written) => values.get(slotKey(secret)) ?? written
  return replaceSecrets(masked, { replace, skipsIssued: true })
}

export const hasValue = (secret: SecretInput): secret is PlainSecret => secret.value !== null

export const describeSlot = ({ metric, place, name }: SecretSlot) =>
  place === 'header' ? `the header ${name}` : `the key at ${name} in ${place}${metric && ` of ${metric}`}`

export function missingSecretError(slot: SecretSlot) {
  const subject = describeSlot(slot).replace('t', 'T')
  const field = slot.place === 'header' ? 'headers' : slot.metric ? 'metrics' : slot.place
  return badInput(`${subject} needs a value: none is stored for ${slot.origin}.`, field)
}

/** For `createRedactor`. A short word or number counts as no credential, since an answer may hold it of itself. */
export const toRedactorEntries = (secrets: PlainSecret[]) =>
  secrets.flatMap(({ place, name, value }): [name: string, value: string][] => {
    if (place === 'header') return [[name, value]]
    const isInUrl = place === 'url' || place === 'healthUrl'
    const inQuery = isInUrl ? [new URLSearchParams(`v=${value}`).get('v') ?? value, encodeURI(value)] : []
    const cookies = COOKIES.test(value) ? value.split(';').map((pair) => pair.slice(pair.indexOf('=') + 1)) : []
    // A key from a URL or from JSON text is stored with the escapes that it had there.
    const plain = [PERCENT, BACKSLASHES].map((escaping) => unescapeText(value, escaping))
    const spellings = new Set([value, ...inQuery, ...plain, ...cookies])
    return [...spellings].map((spelling) => [/^([a-z]+|\d+)$/i.test(spelling) ? 'setting' : 'key', spelling])
  })
