export const clip = (text: string, length: number) =>
  text.length > length ? `${text.slice(0, length).toWellFormed()}…` : text

export const capitalized = (text: string) => text.charAt(0).toUpperCase() + text.slice(1)

export function quoteList(words: readonly string[]) {
  const shown = words.slice(0, 20).map((word) => JSON.stringify(clip(word, 60)))
  return words.length > shown.length ? `${shown.join(', ')} and ${words.length - shown.length} more` : shown.join(', ')
}

/** "a, b and c". */
export const listed = (words: readonly string[], last = 'and') =>
  words.length > 1 ? `${words.slice(0, -1).join(', ')} ${last} ${words.at(-1)}` : (words[0] ?? '')

/** With thousands commas. `Intl` would do, but loading it slows the start of every command. */
export const count = (n: number) => String(n).replace(/\B(?=(\d{3})+$)/g, ',')

export const plural = (n: number, noun: string) => `${count(n)} ${noun}${n === 1 ? '' : 's'}`

/** Never rounds to 0% or 100% a share that is neither. */
export function percent(share: number) {
  if (share > 0 && share < 0.0005) return '<0.1%'
  if (share < 1 && share >= 0.9995) return '>99.9%'
  return `${Number((share * 100).toFixed(1))}%`
}

const inPoints = (share: number) => {
  const size = Math.abs(share * 100)
  return Number(size < 0.1 ? size.toPrecision(1) : size.toFixed(1))
}

/** The size of a difference between two shares. */
export const points = (share: number) => `${inPoints(share)} point${inPoints(share) === 1 ? '' : 's'}`

export const signedPoints = (share: number) => `${share < 0 ? '-' : share > 0 ? '+' : ''}${inPoints(share)}`

export const pValueText = (p: number) => (p < 0.0001 ? 'p < 0.0001' : `p = ${Number(p.toPrecision(3))}`)

export const dollars = (usd: number) =>
  `$${
    usd >= 1
      ? usd.toFixed(2)
      : Number(usd.toPrecision(4))
          .toFixed(12)
          .replace(/\.?0+$/, '')
  }`
