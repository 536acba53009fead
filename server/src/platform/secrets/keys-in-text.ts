// Finds the keys inside one string of a body or of parameters, which may be a URL, JSON text or a prompt.
import { tryParseJsonFast } from '@broks-forge/sdk/json'
import { KEY_ENDINGS, createQueryKeyTest, mapStrings, NO_VALUE, RANDOM } from './key-names.ts'

export type Range = [start: number, end: number]

/** Stands for each character of a mark, a mask or a placeholder, so that what they hold is not read as syntax. */
export const BLANK = '\uE000'

const PROMPT_NAME = /(content|prompt|system|instructions?|text|message|description)s?$/i
const WHOLE_URL = /^[a-z][\w+.:-]*:\/\/\S+$/i
const URL_IN_TEXT = /:\/\/[^\s"'`<>\\]*[^\s"'`<>\\.,;:!?)]/g
const PASSWORD_IN_URL = /:\/\/[^/?#:]*:([^/?#]+)@/dg
const QUERY_VALUE = /[?&#;]([^=?&#;]+)=([^&#]+)/dg
const NAMED_VALUE = new RegExp(
  String.raw`(?:(?<![\w-])token|${KEY_ENDINGS})["']? ?[:=] ?["']?(?:(?:bearer|basic|token) )?([^\s"'\x60<>\\&#;,)]*[\w=+/${BLANK}-])`,
  'dgi',
)
const JSON_STRING = /"((?:[^"\\]|\\.)*)"(\s*:)?/g
const STRING_OR_BLANK = new RegExp(String.raw`("(?:[^"\\]|\\.)*"?)|${BLANK}+`, 'g')
/** Unlike `YOUR_API_KEY`, `password` or `abc123`. */
const UNLIKE_AN_EXAMPLE = /^(?=.*\d)(?=.*[a-z]).{8}/i

const lastGroupRange = (match: RegExpExecArray) => match.indices?.at(-1) as Range

function findInUrl(url: string, isInProse: boolean) {
  const isKeyInQuery = createQueryKeyTest(url)
  const isKey = ([, name = '', value = '']: RegExpExecArray) =>
    isKeyInQuery(name, value) && (!/^(key|code)$/i.test(name) || RANDOM.test(value))
  return [...url.matchAll(PASSWORD_IN_URL), ...[...url.matchAll(QUERY_VALUE)].filter(isKey)]
    .map(lastGroupRange)
    .filter((range) => !isInProse || UNLIKE_AN_EXAMPLE.test(url.slice(...range)))
}

/** A prompt may show how a key is written, so here the value must look like a real one. */
const findInProse = (text: string): Range[] => [
  ...[...text.matchAll(URL_IN_TEXT)].flatMap(({ 0: url, index }) =>
    findInUrl(url, true).map(([start, end]): Range => [index + start, index + end]),
  ),
  ...[...text.matchAll(NAMED_VALUE)].filter(([, value = '']) => RANDOM.test(value)).map(lastGroupRange),
]

function findInJsonText(text: string) {
  if (!/^\s*[{[]/.test(text)) return undefined
  const document = tryParseJsonFast(text.replace(STRING_OR_BLANK, (_blank, string?: string) => string ?? '0'))
  if (document === undefined) return undefined
  const written = new Map<string, RegExpExecArray[]>()
  for (const string of [...text.matchAll(JSON_STRING)].filter(([, , colon]) => !colon).reverse()) {
    const value = JSON.parse(string[0]) as string
    if (!written.has(value)) written.set(value, [])
    written.get(value)?.push(string)
  }
  const ranges: Range[] = []
  mapStrings(document, (value, path, isKey) => {
    const { 1: escaped = '', index } = (written.get(value) ?? []).pop() as RegExpExecArray
    const own: Range[] = isKey ? [[0, value.length]] : findKeysInText(value, path)
    const starts = own.length > 0 ? [...escaped.matchAll(/\\u.{4}|\\?./gs)].map((character) => character.index) : []
    const inText = (at: number) => index + 1 + (starts[at] ?? escaped.length)
    for (const [start, end] of own) ranges.push([inText(start), inText(end)])
    return value
  })
  return ranges
}

/** The ranges may overlap, and may hold a `BLANK`. */
export function findKeysInText(text: string, path: string[]): Range[] {
  const isPrompt = PROMPT_NAME.test(path.at(-1) ?? '')
  const ranges = WHOLE_URL.test(text) ? findInUrl(text, isPrompt) : isPrompt ? [] : (findInJsonText(text) ?? [])
  return [...ranges, ...findInProse(text)].filter((range) => !NO_VALUE.test(text.slice(...range)))
}
