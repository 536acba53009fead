// BLEU and GLEU, over lower-case words between spaces.
import { defineMeasure, type Grade } from './assertion.ts'

const ORDERS = [1, 2, 3, 4]

const splitWords = (text: string) => text.toLowerCase().match(/\S+/g) ?? []

const listGrams = (words: string[], order: number) =>
  words.slice(order - 1).map((_, index) => words.slice(index, index + order).join(' '))

/** Each of the reference's entries is matched at most once. */
export function countShared(candidate: string[], reference: string[]) {
  const unused = new Map<string, number>()
  for (const gram of reference) unused.set(gram, (unused.get(gram) ?? 0) + 1)
  return candidate.filter((gram) => {
    const left = unused.get(gram) ?? 0
    unused.set(gram, left - 1)
    return left > 0
  }).length
}

const sum = (numbers: number[]) => numbers.reduce((total, each) => total + each, 0)

function computeBleu(text: string, given: string[]) {
  const words = splitWords(text)
  const references = given.map(splitWords).filter(({ length }) => length > 0)
  const gap = (length: number) => Math.abs(length - words.length)
  const [nearest] = references.map(({ length }) => length).sort((a, b) => gap(a) - gap(b) || a - b)
  if (words.length === 0 || nearest === undefined) return 0
  const logs = ORDERS.slice(0, words.length).map((order) => {
    const grams = listGrams(words, order)
    const shared = Math.max(...references.map((reference) => countShared(grams, listGrams(reference, order))))
    return Math.log(shared / grams.length || 1e-7)
  })
  return Math.exp(Math.min(0, 1 - nearest / words.length)) * Math.exp(sum(logs) / logs.length)
}

function computeGleu(text: string, references: string[]) {
  function listAllGrams(given: string) {
    const words = splitWords(given).map((word) => word.replace(/(?<!\.)\.+$/, ''))
    return words.some(Boolean) ? ORDERS.flatMap((order) => listGrams(words, order)) : []
  }
  const grams = listAllGrams(text)
  const compare = (other: string[]) => countShared(grams, other) / Math.max(grams.length, other.length, 1)
  return Math.max(...references.map(listAllGrams).map(compare))
}

export const OVERLAP_ASSERTIONS: Record<string, Grade> = {
  bleu: defineMeasure(0.5, computeBleu),
  gleu: defineMeasure(0.5, computeGleu),
}
