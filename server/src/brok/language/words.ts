// From a question's text to its words, their stems and its concepts.
import { distance } from 'fastest-levenshtein'
import { stemmer } from 'stemmer'
import { groupBy } from '../../platform/graphql/loaders.ts'
import { CONCEPTS, type Concept } from './concepts.ts'
import { QUESTION_FAULTS } from './faults.ts'
import { FILLERS, LIGHT_WORDS, PLAIN_WORDS } from './plain-words.ts'

/** Stands where a name was. */
export const NAME_PLACEHOLDER = '§'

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

export function splitWords(text: string) {
  const plain = CONTRACTIONS.reduce((so, [pattern, words]) => so.replace(pattern, words), text.toLowerCase())
  return (plain.match(/§|[\p{L}\p{M}\p{N}]+/gu) ?? []).map((word) =>
    Object.hasOwn(SHORT_FORMS, word) ? (SHORT_FORMS[word] as string) : word,
  )
}

export const stemWords = (text: string) => splitWords(text).map(stemmer)

const PHRASES = [
  ...Object.entries(CONCEPTS),
  ...Object.entries(QUESTION_FAULTS).map(([fault, { phrases }]) => [fault, phrases] as const),
].flatMap(([concept, list]) =>
  list.split(',').map((phrase) => ({
    concept: concept as Concept,
    isIdiom: phrase.endsWith('!'),
    words: phrase.replace('!', '').trim().split(/\s+/),
  })),
)

const KNOWN = [
  ...new Set([...PHRASES.flatMap(({ words }) => words.map((word) => word.replace('=', ''))), ...PLAIN_WORDS]),
]
const KNOWN_STEMS = new Set(KNOWN.map(stemmer))

/** Two letters that changed places count as one typo. */
export function typoDistance(a: string, b: string) {
  const gap = distance(a, b)
  const at = [...a].findIndex((letter, index) => letter !== b[index])
  return gap === 2 && a.slice(0, at) + a[at + 1] + a[at] + a.slice(at + 2) === b ? 1 : gap
}

const isSpelledRight = (word: string) => KNOWN_STEMS.has(stemmer(word)) || /^\d+$|[a-z]{3}ly$/.test(word)

/** A word of the lexicon that this one is a typo of. Short words have too many neighbours to tell. */
function correctSpelling(word: string) {
  if (word.length < 4 || isSpelledRight(word)) return word
  const letters = (text: string) => Array.from(text).sort().join('')
  const isTypo = (form: string) =>
    typoDistance(word, form) <= 1 && (word.length >= 6 || letters(form) === letters(word))
  return (
    KNOWN.find(
      (known) =>
        known[0] === word[0] &&
        [known, `${known.replace(/e$/, '')}ed`, `${known.replace(/e$/, '')}ing`, `${known}s`].some(isTypo),
    ) ?? word
  )
}

/** An ordinary word, which is not taken for a name that Brok does not know. */
export const isKnownWord = (word: string) => word === NAME_PLACEHOLDER || isSpelledRight(correctSpelling(word))

/** A word is matched by its stem, or by `=` and its form. */
const toMatchKey = (word: string) => (word === '*' || word.startsWith('=') ? word : stemmer(word))

const BY_FIRST_KEY = groupBy(
  PHRASES.map(({ words, ...phrase }) => ({ ...phrase, keys: words.map(toMatchKey) })),
  ({ keys }) => keys[0] as string,
)

/** The positions of a phrase's words, if it begins at `at`. Those that `*` skips are left out. */
function matchPhrase([key, ...rest]: string[], tokens: string[][], at: number): number[] | undefined {
  if (key === undefined) return at <= tokens.length ? [] : undefined
  if (key === '*') return [0, 1, 2, 3].map((gap) => matchPhrase(rest, tokens, at + gap)).find(Boolean)
  const later = tokens[at]?.includes(key) ? matchPhrase(rest, tokens, at + 1) : undefined
  return later && [at, ...later]
}

/** For each word, the concepts of the phrases that it is part of. */
export function conceptsByWord(words: string[]): Concept[][] {
  const tokens = words.map(correctSpelling).map((word) => [stemmer(word), `=${word}`])
  const found = tokens.flatMap((own, at) =>
    own
      .flatMap((key) => BY_FIRST_KEY.get(key) ?? [])
      .map(({ keys, ...phrase }) => ({ ...phrase, places: matchPhrase(keys, tokens, at) ?? [] })),
  )
  const inIdioms = new Set(found.flatMap(({ isIdiom, places }) => (isIdiom ? places : [])))
  const meant = found.filter(({ isIdiom, places }) => isIdiom || !places.some((at) => inIdioms.has(at)))
  return words.map((_, at) => meant.flatMap(({ concept, places }) => (places.includes(at) ? concept : [])))
}

export const findConcepts = (words: string[]) => new Set(conceptsByWord(words).flat())

export const meansAnyOf = (word: string, ...concepts: Concept[]) =>
  concepts.some((one) => findConcepts([word]).has(one))

const PLAIN_STEMS = new Set(PLAIN_WORDS.map(stemmer))
const FILLER_STEMS = new Set(FILLERS.map(stemmer))
const LIGHT_STEMS = new Set(LIGHT_WORDS.map(stemmer))

export const isPlainWord = (word: string) =>
  PLAIN_STEMS.has(stemmer(word)) || /^\d{1,3}[a-z]{0,2}$|[a-z]{3}ly$/.test(word)

export const isFiller = (word: string) => word === NAME_PLACEHOLDER || FILLER_STEMS.has(stemmer(correctSpelling(word)))

export const isLightWord = (word: string) => LIGHT_STEMS.has(stemmer(correctSpelling(word)))
