import { BACKSLASHES, HTML, PERCENT, replaceEscaped } from './escapes.ts'
import { isJsonObject, type Json } from '@broks-forge/sdk/json'
import { toStorableText } from '@broks-forge/sdk/text'

export type Redact = (text: string) => string

export const SECRET_MASK = '[secret]'
const MIN_SECRET_LENGTH = 4
const CREDENTIAL = /auth|key|token|secret|pass|cookie|session|signature/i
const PUBLIC = /^(accept|content-type|user-agent)/i
/** The dummy keys that local servers ask for, and names of environments. An answer may hold these words of itself. */
const NO_SECRET =
  /^(bearer )?(ollama|lm-studio|not-needed|(sk-)?no-key(-required)?|none|empty|dummy|unused|postgres|production|development|evaluation)$/i

/** The parts of a header's value that would do harm alone: a bearer token, a basic password, a cookie's value. */
function extractSecretParts(name: string, value: string) {
  const [, scheme, token] = /^([\w-]+) +(\S+)$/.exec(value) ?? []
  const login = token && scheme?.toLowerCase() === 'basic' ? Buffer.from(token, 'base64').toString() : ''
  const cookies = /^cookie$/i.test(name) ? value.split(';').map((pair) => pair.slice(pair.indexOf('=') + 1)) : []
  const password = login.slice(login.indexOf(':') + 1)
  // Some services take the key as the user name, with a blank or dummy password.
  const user = password.length < MIN_SECRET_LENGTH ? (login.split(':')[0] ?? '') : ''
  return [value, token ?? '', login, user, password, ...cookies]
}

/** The usual ones. These are found even when they are cut short, or escaped once more. */
function listEncodings(secret: string) {
  const json = JSON.stringify(secret).slice(1, -1)
  const hex = (character: string) => character.charCodeAt(0).toString(16).padStart(4, '0')
  const inUrl = encodeURIComponent(secret)
  return [
    secret,
    inUrl,
    // Python leaves a slash in a URL as it is, and .NET writes its escapes in lower case.
    inUrl.replaceAll('%2F', '/'),
    inUrl.replace(/%../g, (escape) => escape.toLowerCase()),
    json,
    // The JSON writers of PHP, Go, Java's Gson and .NET each escape more than they must.
    json.replaceAll('/', '\\/'),
    json.replace(/[&<>]/g, (character) => `\\u${hex(character)}`),
    json.replace(/[&<>=']/g, (character) => `\\u${hex(character)}`),
    json.replace(/[&<>+'`]/g, (character) => `\\u${hex(character).toUpperCase()}`),
    // Python's JSON is ASCII.
    json.replace(/[^ -~]/g, (character) => `\\u${hex(character)}`),
    secret.replaceAll('&', '&amp;').replaceAll('<', '&lt;').replaceAll('>', '&gt;').replaceAll('"', '&quot;'),
  ]
}

/**
 * Removes these headers' values from text that the far side sent back. Very short values stay: blanking every "1" or
 * "en" would ruin the outputs and protect nothing.
 */
export function createRedactor(headers: Iterable<readonly [name: string, value: string]>): Redact {
  const secrets = [...headers]
    .filter(([name, value]) => !PUBLIC.test(name) && !NO_SECRET.test(value))
    .flatMap(([name, value]) =>
      extractSecretParts(name, value).filter((part) => part.length >= (CREDENTIAL.test(name) ? MIN_SECRET_LENGTH : 8)),
    )
  const spellings = [...new Set(secrets.flatMap(listEncodings))].sort((a, b) => b.length - a.length)
  if (spellings.length === 0) return (text) => text

  /** A message may quote the far side's text cut short, and the cut may fall inside a secret. */
  function withoutCutSecret(piece: string) {
    for (const spelling of spellings) {
      const at = piece.lastIndexOf(spelling.slice(0, MIN_SECRET_LENGTH))
      if (at >= 0 && spelling.startsWith(piece.slice(at))) return piece.slice(0, at) + SECRET_MASK
    }
    return piece
  }
  const withoutWholeSecrets = (text: string) =>
    [BACKSLASHES, HTML, PERCENT].reduce(
      (result, escaping) => replaceEscaped(result, escaping, spellings, SECRET_MASK),
      spellings.reduce((result, spelling) => result.replaceAll(spelling, SECRET_MASK), text),
    )
  return (text) =>
    withoutWholeSecrets(text)
      .split('…')
      .map((piece, index, pieces) => (index < pieces.length - 1 ? withoutCutSecret(piece) : piece))
      .join('…')
}

/** Text from the far side, made safe to store. */
export const redactText = (redact: Redact, text: string) => toStorableText(redact(text))

/** With `isStored` off, what PostgreSQL cannot hold stays as it is. */
export function redactJson(redact: Redact, value: Json, isStored = true): Json {
  if (typeof value === 'string') return isStored ? redactText(redact, value) : redact(value)
  if (Array.isArray(value)) return value.map((entry) => redactJson(redact, entry, isStored))
  if (!isJsonObject(value)) return value
  return Object.fromEntries(
    Object.entries(value).map(([key, entry]) => [redact(key), redactJson(redact, entry, isStored)]),
  )
}
