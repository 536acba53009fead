// Tells a key from an ordinary setting, by its name and its value. A mistake costs either way: a key that is missed is
// exported, and a setting that is taken for one makes no new version and is removed from outputs.
import { isJsonObject, type Json, type JsonObject } from '@broks-forge/sdk/json'

export const KEY_ENDINGS = String.raw`authorization|(?:api|access|private|secret|subscription)[_-]?key|secret(?:[_-]?key[_-]?base)?|pass(?:word|wd|[_-]?phrase)|(?:access|auth|api|bearer|refresh|session)[_-]?token`
const KEY_NAME = new RegExp(`(?:^token|^bearer|${KEY_ENDINGS})$`, 'i')
const KEY_NAME_IN_QUERY = /^(sig|auth|jwt|.*(signature|credential|security-token))$/i
/** These name a key as often as an ordinary setting, as in `?code=en`. The value decides. */
const VAGUE_NAME = /^(key|code)$/i
const WORD = /^([a-z_-]{1,15}|.{1,7})$/i
/** Any other name that may be a key's, such as `hf_token` or `prompt_key`, counts with a value that looks random. */
const LOOSE_NAME = /(key|token|auth|credential|cookie|secret|password)s?$/i
export const RANDOM = /(?=[a-z]{0,11}\d)[a-z\d]{12}/i
export const NO_VALUE = /^(true|false|null|)$/i

/** Not `bypass` or `first_pass`. */
const PASS = /(^|db|database|sql|pg|redis|smtp|mail|ftp|proxy|admin|root|user|auth|login)[_.-]?pass$/i
const NO_PASSWORD = /^([a-z_-]{1,15}|.{1,5}|[\d.]+)$|\s/i
const LOGIN = /(auth|credentials?|login)$/i
const USER = /(user([_-]?name)?|login)$/i
const FOLDER = /^([/~.]|[a-z]:[\\/])/i
export const COOKIES = /^[\w.-]+=[^=;]/
/** What stands beside a key and says whose it is. */
const ABOUT_KEY = /(id|user|name|ur[il]|arn|ref|version)$/i
/** In a JSON schema, the members of these are named after properties and hold no values. */
const SCHEMA_KEYWORD = /^(properties|\$defs|definitions|dependencies|dependentRequired)$/

/** Where a value stands. */
interface Position {
  /** From the outermost to its own, without list indexes. */
  names: string[]
  /** The names of the values beside it. */
  beside: string[]
  isInList?: boolean
}

const singular = (name: string) => name.replace(/(?<!^token)s$/i, '')

function isKey({ names, beside, isInList }: Position, value: string) {
  const [name = '', parent = '', grandparent = ''] = names.slice(-3).reverse()
  if (KEY_NAME.test(name)) return !(isInList && SCHEMA_KEYWORD.test(parent))
  if (/pwd$/i.test(name)) return !FOLDER.test(value)
  if (PASS.test(name)) {
    const isOfLogin = LOGIN.test(parent) || beside.some((other) => USER.test(other))
    return (isOfLogin && value.length > 3) || !NO_PASSWORD.test(value)
  }
  if (/cookies?$/i.test(name) && COOKIES.test(value)) return true
  if (isInList && KEY_NAME.test(singular(name)) && !/\s/.test(value)) return true
  if (!RANDOM.test(value)) return false
  if (LOOSE_NAME.test(name)) return true
  const isInKey = KEY_NAME.test(singular(parent)) || /(credential|cookie)s?$/i.test(parent)
  return isInKey && !ABOUT_KEY.test(name) && !SCHEMA_KEYWORD.test(grandparent)
}

/** Tells the keys in this URL's query. `auth[token]` and `auth.token` are read as a `token` inside `auth`. */
export function createQueryKeyTest(url: string) {
  const beside = /[?&](user(?:[_-]?name)?|login)=/i.exec(url)?.slice(1) ?? []
  return (name: string, value: string) => {
    const names = name.split(/[[\].]|%5[bd]/i).filter((step) => !/^\d*$/.test(step))
    return (
      isKey({ names, beside, isInList: /(\]|%5d)$/i.test(name) }, value) ||
      KEY_NAME_IN_QUERY.test(name) ||
      (VAGUE_NAME.test(name) && !WORD.test(value))
    )
  }
}

/** The name that `{name: "Authorization", value: "…"}` gives its value. */
function findPairName(pair: JsonObject) {
  const label = Object.entries(pair).find(([key, text]) => /^(name|key|header)$/i.test(key) && typeof text === 'string')
  const name = label?.[1] as string | undefined
  return name?.includes(' ') ? undefined : name
}

/** A string may hold JSON text that is nested deeper than the stack allows. */
const MAX_DEPTH = 200

type Visit = (text: string, path: string[], isKey: boolean) => string

/** Replaces each string of a document. */
export function mapStrings(
  value: Json,
  visit: Visit,
  path: string[] = [],
  at: Position = { names: [], beside: [] },
): Json {
  if (typeof value === 'string') return visit(value, path, isKey(at, value))
  if (path.length > MAX_DEPTH) return value
  if (Array.isArray(value)) {
    // `["Authorization", "…"]` is a pair, and `["password", "email"]` is not.
    const [first, second] = value
    const isPair = value.length === 2 && typeof first === 'string' && typeof second === 'string' && RANDOM.test(second)
    return value.map((entry, index) => {
      const names = isPair && index === 1 && KEY_NAME.test(first) ? [first] : at.names
      return mapStrings(entry, visit, [...path, String(index)], { names, beside: [], isInList: true })
    })
  }
  if (!isJsonObject(value)) return value
  const beside = Object.keys(value)
  return Object.fromEntries(
    Object.entries(value).map(([key, entry]) => {
      const name = /^value$/i.test(key) ? (findPairName(value) ?? key) : key
      return [key, mapStrings(entry, visit, [...path, key], { names: [...at.names, name], beside })]
    }),
  )
}
