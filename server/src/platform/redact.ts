export type Redact = (text: string) => string

const MARK = '[secret]'
const CREDENTIAL = /auth|key|token|secret|pass|cookie|session|signature/i
const PUBLIC = /^(accept|content-type|user-agent)/i

/** The parts of a header's value that would do harm alone: a bearer token, a basic password, a cookie's value. */
function partsOf(name: string, value: string) {
  const [, scheme, token] = /^(\w+) +(\S+)$/.exec(value) ?? []
  const login = token && scheme?.toLowerCase() === 'basic' ? Buffer.from(token, 'base64').toString() : ''
  const cookies = /^cookie$/i.test(name) ? value.split(';').map((pair) => pair.slice(pair.indexOf('=') + 1)) : []
  return [value, token ?? '', login, login.slice(login.indexOf(':') + 1), ...cookies]
}

function spellingsOf(secret: string) {
  const json = JSON.stringify(secret).slice(1, -1)
  return [secret, json, json.replaceAll('/', '\\/'), encodeURIComponent(secret)]
}

/**
 * Removes these headers' values from text that the far side sent back. Very short values stay: blanking every "1" or
 * "en" would ruin the outputs and protect nothing.
 */
export function createRedactor(headers: Iterable<readonly [name: string, value: string]>): Redact {
  const secrets = [...headers]
    .filter(([name]) => !PUBLIC.test(name))
    .flatMap(([name, value]) => partsOf(name, value).filter((part) => part.length >= (CREDENTIAL.test(name) ? 4 : 8)))
  const spellings = [...new Set(secrets.flatMap(spellingsOf))].sort((a, b) => b.length - a.length)
  return (text) => spellings.reduce((result, spelling) => result.replaceAll(spelling, MARK), text)
}
