// Whether a question is one for the record at all. The words that Brok could make nothing of tell.
import type { Question } from './read-question.ts'
import { looseWords, NAME } from './words.ts'

const BEFORE_A_NOUN = /^(?:an?|the|my|your|in|of|for|at|between)$/
const NO_NOUN = /\w{2}(?:ing|ed|est)$/
/** Under this, a cue is little more than a name and a way of asking. */
const FAINT = 3.3
const SHORT = 7

const looksLikeAName = (stranger: string) => /[-_./:\d]|\p{Ll}\p{Lu}|[^\p{Script=Latin}\s]/u.test(stranger)

export function isOutOfScope({ words, features, strangers, mentions }: Question, weight: number) {
  if (features.has('beyond') && !features.has('should') && !features.has('risk')) return true
  const loose = looseWords(words)
  if (words.length <= SHORT && loose.length > 1 && features.has('why') && !features.has('fail')) return true
  const hasName = mentions.some(({ isOrdinary }) => !isOrdinary) || strangers.some(looksLikeAName)
  if (
    hasName ||
    features.has('domain') ||
    (['version', 'job', 'item', 'fault'] as const).some((feature) => features.has(feature))
  )
    return weight < FAINT && words.length <= SHORT && loose.some((at) => !NO_NOUN.test(words[at] ?? ''))
  const isOurs = words.some((word) => /^(?:we|our|us|ourselves|it|this|that)$/.test(word))
  const isForeign = (at: number) =>
    BEFORE_A_NOUN.test(words[at - 1] ?? '') ||
    (at > 0 && !isOurs && words.length <= SHORT && !NO_NOUN.test(words[at] ?? ''))
  return words.includes(NAME) || loose.some(isForeign)
}
