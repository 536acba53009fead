// From a question's text to its words, their stems and its concepts.
import { distance } from 'fastest-levenshtein'
import { stemmer } from 'stemmer'
import { groupBy } from '../../platform/loaders.ts'
import { CONCEPTS, type Concept } from './concepts.ts'
import { FAULTS } from './faults.ts'
import { PLAIN_WORDS } from './plain-words.ts'

/** Stands where a name was. */
export const NAME = '§'

const CONTRACTIONS: [RegExp, string][] = [
  [/\b(what|how|where|who|why|that|it|there|here|everything|anything)'s\b/g, '$1 is'],
  [/\b(what|how|where|who|that|there)s\b/g, '$1 is'],
  [/\b(?:can'?t|cannot)\b/g, 'can not'],
  [/\bwon'?t\b/g, 'will not'],
  [/\b(is|are|was|were|do|does|did|has|have|had|should|could|would)n'?t\b/g, '$1 not'],
  [/\b(why|how|what|where)'d\b/g, '$1 did'],
  [/'re\b/g, ' are'],
  [/'ve\b/g, ' have'],
  [/'m\b/g, ' am'],
  [/'(?:s|d|ll)\b/g, ''],
  [/\bw\/o\b/g, 'without'],
]

const SHORT_FORMS: Record<string, string> = {
  y: 'why',
  u: 'you',
  r: 'are',
  wat: 'what',
  wut: 'what',
  b4: 'before',
  shud: 'should',
  abt: 'about',
  wtf: 'what',
  wth: 'what',
  shoud: 'should',
  faild: 'failed',
  eli5: 'explain',
  wy: 'why',
  teh: 'the',
  ur: 'your',
  gimme: 'give',
  gonna: 'going',
  rn: 'now',
}

export function wordsOf(text: string) {
  const plain = CONTRACTIONS.reduce((so, [pattern, words]) => so.replace(pattern, words), text.toLowerCase())
  return (plain.match(/§|[\p{L}\p{M}\p{N}]+/gu) ?? []).map((word) =>
    Object.hasOwn(SHORT_FORMS, word) ? (SHORT_FORMS[word] as string) : word,
  )
}

export const stemsOf = (text: string) => wordsOf(text).map(stemmer)

const PHRASES = [
  ...Object.entries(CONCEPTS),
  ...Object.entries(FAULTS).map(([fault, { phrases }]) => [fault, phrases] as const),
].flatMap(([concept, list]) =>
  list.split(',').map((phrase) => ({
    concept: concept as Concept,
    isIdiom: phrase.endsWith('!'),
    words: phrase.replace('!', '').trim().split(/\s+/),
  })),
)

const KNOWN = [
  ...new Set([
    ...PHRASES.flatMap(({ words }) => words.map((word) => word.replace('=', ''))),
    ...PLAIN_WORDS.split(/\s+/),
  ]),
]
const KNOWN_STEMS = new Set(KNOWN.map(stemmer))

/** Patterns read a question as words written `stem=form`, each with a space after it. */
const patternOf = (word: string) =>
  word === '*' ? '(?:\\S+ ){0,3}' : word.startsWith('=') ? `\\S+${word} ` : `${stemmer(word)}=\\S+ `

const patternsOf = (isIdiom: boolean) =>
  [
    ...groupBy(
      PHRASES.filter((phrase) => phrase.isIdiom === isIdiom),
      ({ concept }) => concept,
    ),
  ].map(([concept, phrases]) => ({
    concept,
    pattern: new RegExp(`(?<= )(?:${phrases.map(({ words }) => words.map(patternOf).join('')).join('|')})`, 'g'),
  }))

const [IDIOMS, PATTERNS] = [patternsOf(true), patternsOf(false)]

/** Two letters that changed places count as one slip. */
export function slips(a: string, b: string) {
  const gap = distance(a, b)
  const at = [...a].findIndex((letter, index) => letter !== b[index])
  return gap === 2 && a.slice(0, at) + a[at + 1] + a[at] + a.slice(at + 2) === b ? 1 : gap
}

const isSpelledRight = (word: string) => KNOWN_STEMS.has(stemmer(word)) || /^\d+$|[a-z]{3}ly$/.test(word)

/** A word of the lexicon that this one is a slip of. Short words have too many neighbours to tell. */
function corrected(word: string) {
  if (word.length < 4 || isSpelledRight(word)) return word
  const letters = (text: string) => Array.from(text).sort().join('')
  const isSlipOf = (form: string) => slips(word, form) <= 1 && (word.length >= 6 || letters(form) === letters(word))
  return (
    KNOWN.find(
      (known) =>
        known[0] === word[0] &&
        [known, `${known.replace(/e$/, '')}ed`, `${known.replace(/e$/, '')}ing`, `${known}s`].some(isSlipOf),
    ) ?? word
  )
}

/** An ordinary word, which is not taken for a name that Brok does not know. */
export const isKnown = (word: string) => word === NAME || isSpelledRight(corrected(word))

const tokensOf = (words: string[]) => words.map(corrected).map((word) => `${stemmer(word)}=${word} `)

export function conceptsIn(words: string[]) {
  const whole = ` ${tokensOf(words).join('')}`
  const rest = IDIOMS.reduce((text, { pattern }) => text.replace(pattern, '-=- '), whole)
  const heldBy = (text: string, patterns: typeof PATTERNS) =>
    patterns.flatMap(({ concept, pattern }) => (text.search(pattern) >= 0 ? concept : []))
  return new Set([...heldBy(whole, IDIOMS), ...heldBy(rest, PATTERNS)])
}

const PLAIN_STEMS = new Set(PLAIN_WORDS.split(/\s+/).map(stemmer))

export const isPlain = (word: string) => PLAIN_STEMS.has(stemmer(word)) || /^\d{1,3}[a-z]{0,2}$|[a-z]{3}ly$/.test(word)

/** The places of the words that are neither plain nor part of a phrase that the question holds. */
export function looseWords(words: string[]) {
  const whole = ` ${tokensOf(words).join('')}`
  const placeAt = (offset: number) => whole.slice(1, offset).split(' ').length - 1
  const spans = [...IDIOMS, ...PATTERNS].flatMap(({ pattern }) =>
    [...whole.matchAll(pattern)].map(
      ({ 0: phrase, index }) => [placeAt(index), placeAt(index + phrase.length)] as const,
    ),
  )
  return words.flatMap((word, at) =>
    word === NAME || isPlain(corrected(word)) || spans.some(([from, to]) => at >= from && at < to) ? [] : at,
  )
}
