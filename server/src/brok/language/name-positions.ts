// Whether a word stands where a name would. `lead` and `rest` are the words before and after it.
import { isPlainWord, meansAnyOf } from './words.ts'
import type { Concept } from './concepts.ts'

const DESCRIBES =
  /^(?:§|it|this|that|these|those|the|an?|our|my|which|what|each|every|any|same|other|only|whole|main|new|newest|newer|old|older|oldest|last|latest|recent|previous|first|next|current|active|live|prod|production|candidate|baseline|best|worst|good|bad|right|wrong|big|biggest|failing|failed|broken|slow|slowest|fastest|flaky|flakiest|riskiest|weakest|cheapest|expensive|promoted|deployed|damn|stupid|bloody|ai|llm|system|eval|evaluation|test|version|agent|prompt|bot|dataset)$/

export const isDescriptiveWord = (word: string) => DESCRIBES.test(word)

const OF_A_JOB: Concept[] = ['evaluation', 'provider', 'step', 'fail', 'unreliable']
const OF_A_DECISION: Concept[] = ['promote', 'rollback', 'decision']

/** It could be what failed, or what is promoted, without being anything's name. */
export const isCommonWord = (word: string) =>
  DESCRIBES.test(word) ||
  isPlainWord(word) ||
  /^(?:judge|latency|cost|change|update|one)$/.test(word) ||
  meansAnyOf(word, ...OF_A_JOB, ...OF_A_DECISION, 'where', 'which')

const AN_ARTICLE = '(?: (?:the|our|my))?'
const OPENS_A_CLAUSE = new RegExp(
  `(?:(?:^|why |how |where |when |so |and |but )(?:did|does|is|was|has|are|were)|why|how come)(?: not)?${AN_ARTICLE}$|^(?:the|our|my)$`,
)
const ACTS_ON = new RegExp(`(?:^| )(?:promote|ship|deploy|release|revert|rollback|roll back)${AN_ARTICLE}$`)
const BEFORE_A_NAME = new RegExp(
  `(?:^| )(?:did|does|do|is|was|has|have|are|were|with|on|of|for|about|to|from|in|use|uses|using|promote|ship|deploy|release|revert|rollback|roll|back|delete|remove|change|explain|describe)${AN_ARTICLE}$`,
)
const A_KIND = /^(?:agent|bot|assistant|prompt|dataset|profile|provider|model|service|version)s?\b/
const FAILS =
  /^(?:(?:agent|bot|version|\d+) ){0,2}(?:fail|failed|failing|broke|break|regress|regressed|crash|crashed)\b/

/** Even an everyday word is a name here, as in "the billing bot" or "why did billing fail". */
export function isNamePosition(lead: string, word: string, rest: string) {
  const hasArticle = /(?:^| )(?:the|our|my)$/.test(lead)
  if (hasArticle && /^(?:agent|bot|assistant|prompt|dataset)\b/.test(rest)) return !DESCRIBES.test(word)
  if (isCommonWord(word)) return false
  const isSubject = (lead === '' || OPENS_A_CLAUSE.test(lead)) && FAILS.test(rest)
  return isSubject || (hasArticle && /^failure\b/.test(rest)) || (ACTS_ON.test(lead) && /^(?:version\b|$)/.test(rest))
}

/** For a word that Brok does not know. */
export function mayBeAName(lead: string, word: string, rest: string) {
  if (/(?:^| )(?:we|i|you|they)$/.test(lead) || /\w{3}est$/.test(word)) return false
  if (rest.startsWith('version')) return lead === '' || BEFORE_A_NAME.test(lead.replace(/ to$/, ' then'))
  return A_KIND.test(rest) || (rest === '' ? BEFORE_A_NAME : OPENS_A_CLAUSE).test(lead)
}

/** For a word that is also something's name, such as "support". */
export const isMeantAsName = (lead: string, rest: string) =>
  A_KIND.test(rest) ||
  FAILS.test(rest) ||
  (BEFORE_A_NAME.test(lead) && !/(?:^| )(?:to|have|do|the|our|my)$/.test(lead)) ||
  lead + rest === ''
