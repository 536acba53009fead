// Which intent a question has. A wrong answer costs more than none, so a doubtful match is declined.
import type { Cue, Intent, CueTerm } from './intent.ts'
import { INTENTS } from './intents.ts'
import { QUESTION_FAULTS, type QuestionFault } from './language/faults.ts'
import type { QuestionFeature, ParsedQuestion } from './language/parse-question.ts'
import { isLightWord } from './language/words.ts'
import type { IntentName } from './questions.ts'

/** `unread` are the words that the nearest intent does not account for. */
export type NoMatch = { intent?: undefined; nearest: IntentName[]; unread: string[] }

export type IntentMatch = { intent: IntentName } | NoMatch

const NAMES = Object.keys(INTENTS) as IntentName[]

/** By how much an intent must outweigh another that accounts for the question as well. */
const MARGIN = 0.15

/** Under this, a cue is little more than a name and a way of asking. */
const STRONG = 4

/** Ways of asking, which fit any intent. */
const GENERAL: QuestionFeature[] = ['which', 'explain', 'past']

/** The concepts that a feature is read from. */
const SOURCES: Partial<Record<QuestionFeature, QuestionFeature[]>> = {
  gain: ['improved', 'score', 'up'],
  loss: ['worsened', 'score', 'down'],
  fault: Object.keys(QUESTION_FAULTS) as QuestionFault[],
  aProvider: ['provider'],
  job: ['evaluation'],
}

/** Brok changes nothing, so a command such as "roll it back" is declined, and not answered with advice. */
const COMMAND =
  /^(?:(?:please|pls|now|can|could|you|let) )*(?:add|archive|cancel|change|delete|deploy|fix|make|promote|release|remove|rerun|restore|revert|roll|rollback|run|set|ship|stop|switch|test|undo|update)\b(?! (?:or|results?|me|history|§ or)\b)/

/** Each way in which a cue can match, with one feature from each of its lists. */
const expandCue = ([, ...terms]: Cue) =>
  terms.reduce<CueTerm[][]>((ways, term) => ways.flatMap((way) => [term].flat().map((one) => [...way, one])), [[]])

const requiredFeatures = (terms: CueTerm[]) => terms.filter((term): term is QuestionFeature => !term.startsWith('!'))

const cueMatches = (cue: Cue, features: ReadonlySet<QuestionFeature>) =>
  expandCue(cue).some((way) =>
    way.every((term) => features.has(term.replace('!', '') as QuestionFeature) !== term.startsWith('!')),
  )

/** These make it another question, whatever else their words could mean. */
const DEMANDS: QuestionFeature[] = ['howTo', 'howMany', 'who', 'agents', 'beyond']

function acceptedFeatures({ cues, allows = [], narrowsTo = [] }: Intent) {
  const named = [...GENERAL, ...requiredFeatures(cues.flatMap(expandCue).flat()), ...allows, ...narrowsTo]
  return new Set(named.flatMap((feature) => [feature, ...(SOURCES[feature] ?? [])]))
}

const looksLikeAName = (stranger: string) => /[-_./:\d]|\p{Ll}\p{Lu}|[^\p{Script=Latin}\s]/u.test(stranger)

function unexplainedWords(intent: Intent, weight: number, { content, particulars, strangers, noun }: ParsedQuestion) {
  if (intent.isOfTopic) return []
  const read = acceptedFeatures(intent)
  // The answer uses these qualifiers, or says that it cannot.
  const { item, metric, topic, place } = particulars
  const narrowing = [item && 'item', metric && 'metric', topic, place].join(' ').split(' ')
  // "The billing bot" is a name that the project lacks, and "eggs" is just a word.
  const foreign = noun ? [] : strangers.filter((stranger) => !looksLikeAName(stranger))
  return content
    .filter(({ word }) => weight < STRONG || !isLightWord(word))
    .filter(({ word, meanings }) => !narrowing.includes(word) && !meanings.some((meaning) => read.has(meaning)))
    .map(({ word }) => word)
    .concat(foreign)
}

/** An intent's score is the highest weight among its cues that match. `overlap` counts its own features that are there. */
function scoreIntent(name: IntentName, question: ParsedQuestion) {
  const [intent, { features, content }] = [INTENTS[name], question]
  const meant = new Set<QuestionFeature>(content.flatMap(({ meanings }) => meanings))
  const shares = intent.cues
    .flatMap(expandCue)
    .map(requiredFeatures)
    .filter((wanted) => wanted.some((feature) => meant.has(feature) && !GENERAL.includes(feature)))
    .map((wanted) => wanted.filter((feature) => features.has(feature)).length / wanted.length)
  const weight = Math.max(0, ...intent.cues.filter((cue) => cueMatches(cue, features)).map(([own]) => own))
  return { name, weight, overlap: Math.max(0, ...shares), unread: unexplainedWords(intent, weight, question) }
}

const isOutOfScope = ({ words, features }: ParsedQuestion, intent: Intent) =>
  COMMAND.test(words.join(' ')) ||
  DEMANDS.some((feature) => features.has(feature) && !acceptedFeatures(intent).has(feature))

export function matchIntent(question: ParsedQuestion): IntentMatch {
  const ranked = NAMES.map((name) => scoreIntent(name, question))
    .filter(({ weight, overlap }) => weight + overlap > 0)
    .sort((a, b) => b.weight - a.weight || b.overlap - a.overlap || a.unread.length - b.unread.length)
  const [best, ...others] = ranked
  const isSure =
    best &&
    best.weight > 0 &&
    best.unread.length === 0 &&
    !isOutOfScope(question, INTENTS[best.name]) &&
    !others.some(({ weight, unread }) => unread.length === 0 && weight > best.weight - MARGIN)
  return isSure
    ? { intent: best.name }
    : { nearest: ranked.map(({ name }) => name), unread: [...new Set(best?.unread)] }
}
