// From a question's text to its words, their stems and its concepts.
import { distance } from 'fastest-levenshtein'
import { stemmer } from 'stemmer'
import { CONCEPTS, PLAIN_WORDS, type Concept } from './concepts.ts'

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
  wtf: 'why',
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

const phrasesOf = (list: string) => list.split(',').map((phrase) => phrase.trim().split(/\s+/))

const KNOWN = [
  ...new Set([...Object.values(CONCEPTS).flatMap((list) => phrasesOf(list).flat()), ...PLAIN_WORDS.split(/\s+/)]),
]
const KNOWN_STEMS = new Set(KNOWN.map(stemmer))

const PATTERNS = Object.entries(CONCEPTS).map(([concept, list]) => {
  const forms = phrasesOf(list).map((words) =>
    words.map((word) => (word === '*' ? '(?:\\S+ ){0,3}' : `${stemmer(word)} `)).join(''),
  )
  return [concept as Concept, new RegExp(` (?:${forms.join('|')})`)] as const
})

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
  const isSwap = (known: string) => [...known].sort().join('') === [...word].sort().join('')
  const forms = (known: string) =>
    word.length < 6 ? (isSwap(known) ? [known] : []) : [known, `${known.replace(/e$/, '')}ed`, `${known}s`]
  return KNOWN.find((known) => known[0] === word[0] && forms(known).some((form) => slips(word, form) === 1)) ?? word
}

/** An ordinary word, which is not taken for a name that Brok does not know. */
export const isKnown = (word: string) => word === NAME || isSpelledRight(corrected(word))

export function conceptsIn(words: string[]) {
  const stems = ` ${words.map((word) => `${stemmer(corrected(word))} `).join('')}`
  return new Set(PATTERNS.filter(([, pattern]) => pattern.test(stems)).map(([concept]) => concept))
}
