// The value of a quantity that is one number.
import { negated, parseFraction, quotient, sum, type Fraction } from './fraction.ts'
import { SCALES, type Token } from './tokens.ts'

function normalizeDigits(number: string) {
  const scale = /[a-z]{3,}/.exec(number)?.[0]
  return number.replace(/[¤, ]|[a-z]{3,}/g, '') + (scale ? `e${SCALES[scale]}` : '')
}

const N = String.raw`(-?[\d.]+(?:[eE][+-]?\d+)?)`
const RATIO = String.raw`(?:${N}/${N}|\\frac\{${N}\}\{${N}\})`
const TIMES = String.raw`(?:[*x×·]|\\times|\\cdot)`

const form = (pattern: string, value: (...parts: string[]) => Fraction | null) => ({
  pattern: new RegExp(`^${pattern}$`),
  value,
})

const ratio = (over = '', under = '') => quotient(parseFraction(over), parseFraction(under))

const FORMS = [
  form(N, (number = '') => parseFraction(number)),
  form(RATIO, ratio),
  form(String.raw`(\d+)(?: (\d+)/(\d+)|\\frac\{(\d+)\}\{(\d+)\})`, (whole = '', over, under) => {
    const [first, rest] = [parseFraction(whole), ratio(over, under)]
    return first && rest && rest.over < rest.under ? sum(first, rest) : null
  }),
  form(String.raw`10(?:\^|\*\*)[{(]?([+-]?\d+)[})]?`, (power) => parseFraction(`1e${power}`)),
  form(String.raw`([\d.]+)${TIMES}10(?:\^|\*\*)[{(]?([+-]?\d+)[})]?`, (digits, power) =>
    parseFraction(`${digits}e${power}`),
  ),
]

/** Only the space between two numbers matters: `3 1/2` is not `31/2`. */
export const joinTokens = (tokens: Token[], textOf = (token: Token) => token.text) =>
  tokens
    .map((token, index) => (token.kind === 'number' && tokens[index - 1]?.kind === 'number' ? ' ' : '') + textOf(token))
    .join('')

function parse(text: string): Fraction | null {
  const inner = /^(?:\+([^+].*)|[([{]([^([{]*|-?\\frac.*)[)\]}])$/.exec(text)?.findLast(Boolean)
  if (inner && inner !== text) return parse(inner)
  if (/^-[^-]/.test(text)) {
    const size = parse(text.slice(1))
    return size && negated(size)
  }
  for (const { pattern, value } of FORMS) {
    const parts = pattern.exec(text)?.slice(1)
    if (parts) return value(...parts.filter((part) => part !== undefined))
  }
  return null
}

/** Null for anything but one number, such as a root, a sum or a date. */
export function evaluateTokens(tokens: Token[]) {
  if (tokens.some(({ kind }) => kind === 'label')) return null
  return parse(joinTokens(tokens, ({ kind, text }) => (kind === 'number' ? normalizeDigits(text) : text)))
}
