// How figures and lists are written, the same in the API's sentences, the CLI, the reports and the web app.
// `Intl` would do some of this, but loading it slows the start of every command.

/** Every digit of a number, with thousands commas and never an exponent. */
function toDecimal(n: number, minDecimals = 0) {
  // Most figures need no comma, and a page of states writes thousands.
  if (minDecimals === 0 && Math.abs(n) < 1000 && !String(n).includes('e')) return String(n)
  const [digits = '', exponent] = Math.abs(n).toExponential().split('e')
  const decimals = Math.max(0, digits.length - 2) - Number(exponent)
  return n.toFixed(Math.min(100, Math.max(minDecimals, decimals))).replace(/(?<!\.\d*)\B(?=(\d{3})+\b)/g, ',')
}

const toSignificant = (n: number, digits: number) => Number(n.toPrecision(digits))

/** A mean keeps a decimal while it is under 100, and one that is not zero never reads as 0. */
export function formatCount(n: number) {
  const size = Math.abs(n)
  return toDecimal(size < 0.1 ? toSignificant(n, 1) : Number(n.toFixed(size < 100 ? 1 : 0)))
}

export const pluralize = (n: number, noun: string) => `${formatCount(n)} ${noun}${formatCount(n) === '1' ? '' : 's'}`

export const formatPartSize = ({ items, datasetItems }: { items: number; datasetItems: number }) =>
  `${formatCount(items)} of ${pluralize(datasetItems, 'item')}`

/** Never rounds to 0% or 100% a share that is neither. */
export function formatPercent(share: number) {
  const rounded = Number((share * 100).toFixed(1))
  if (rounded === 0 && share > 0) return '<0.1%'
  return rounded === 100 && share < 1 ? '>99.9%' : `${toDecimal(rounded)}%`
}

/** For a setting, such as a floor, which is shown as it was written. */
export const formatExactPercent = (share: number) => `${toDecimal(toSignificant(share * 100, 15))}%`

/** The size of a difference between two shares. */
export const formatPoints = (share: number) => pluralize(Math.abs(share * 100), 'point')

/** A difference between two shares, in points, with its sign and no unit. */
export const formatSignedPoints = (share: number) => `${share > 0 ? '+' : ''}${formatCount(share * 100)}`

/** A relative change: 0.25 is +25%. */
export const formatChange = (share: number) => `${formatSignedPoints(share)}%`

export const formatPValue = (p: number) => (p < 0.0001 ? 'p < 0.0001' : `p = ${toSignificant(p, 3)}`)

const DOUBLE_DIGITS = 15

/** A score short of 1 never reads as 1, and it gets as many digits as keep it on its own side of the threshold. */
export function formatScore(score: number, threshold?: number | null) {
  const round = (digits: number) => Math.min(score < 1 ? 1 - 10 ** -digits : Infinity, toSignificant(score, digits))
  const getSide = (n: number) =>
    Math.sign(toSignificant(n, DOUBLE_DIGITS) - toSignificant(threshold ?? n, DOUBLE_DIGITS))
  let digits = 3
  while (digits < DOUBLE_DIGITS && getSide(round(digits)) !== getSide(score)) digits++
  return toDecimal(round(digits))
}

/** For a price or a limit, which is shown as it was written. */
export const formatExactDollars = (usd: number) => (usd === 0 ? '$0' : `$${toDecimal(usd, 2)}`)

/** In cents from a dollar up, and to four significant digits below that. */
export const formatDollars = (usd: number) =>
  formatExactDollars(usd >= 1 ? Number(usd.toFixed(2)) : toSignificant(usd, 4))

export function formatDuration(ms: number) {
  if (ms < 999.5) return `${formatCount(ms)} ms`
  if (ms < 59_950) return `${toSignificant(ms / 1000, 3)} s`
  const seconds = Math.round(ms / 1000)
  return `${formatCount(Math.floor(seconds / 60))} min ${seconds % 60} s`
}

export function formatBytes(size: number) {
  const rounded = toSignificant(size, 3)
  if (rounded < 1000) return pluralize(size, 'byte')
  const power = Math.min(4, Math.floor(Math.log10(rounded) / 3))
  return `${toDecimal(rounded / 1000 ** power)} ${['KB', 'MB', 'GB', 'TB'][power - 1]}`
}

export const truncate = (text: string, length: number) =>
  text.length > length ? `${text.slice(0, length).toWellFormed()}…` : text

export const capitalize = (text: string) => text.charAt(0).toUpperCase() + text.slice(1)

export function formatQuotedList(words: readonly string[]) {
  const shown = words.slice(0, 20).map((word) => JSON.stringify(truncate(word, 60)))
  return words.length > shown.length ? `${shown.join(', ')} and ${words.length - shown.length} more` : shown.join(', ')
}

/** "a, b and c". */
export const formatList = (words: readonly string[], last = 'and') =>
  words.length > 1 ? `${words.slice(0, -1).join(', ')} ${last} ${words.at(-1)}` : (words[0] ?? '')
