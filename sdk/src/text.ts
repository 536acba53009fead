import { distance } from 'fastest-levenshtein'

/** PostgreSQL cannot hold a NUL or a lone surrogate, so each becomes a visible mark. */
export const toStorableText = (text: string) =>
  (text.includes('\0') ? text.replaceAll('\0', '\u2400') : text).toWellFormed()

export function slugify(name: string) {
  const words = name
    .normalize('NFKC')
    .toLowerCase()
    .match(/[\p{L}\p{M}\p{N}]+/gu)
  return words?.join('-') ?? ''
}

export function findNearest(word: string, candidates: readonly string[]) {
  const gap = (candidate: string) => distance(word.toLowerCase(), candidate.toLowerCase())
  return candidates.toSorted((a, b) => gap(a) - gap(b))[0]
}

/** Escapes what LIKE would read as a wildcard. Prisma's `contains` and insensitive `equals` do not. */
export const escapeLike = (text: string) => text.replace(/[\\%_]/g, '\\$&')

/** The words of a search, each of which must be found. What stands in double quotes is one word. */
export const splitSearch = (search: string) =>
  [...search.matchAll(/["“”„]([^"“”„]*)["“”„]|[^\s"“”„]+/g)]
    .map(([word, phrase]) => (phrase ?? word).trim())
    .filter(Boolean)
