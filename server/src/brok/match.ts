// Which intent a question has. A wrong answer costs more than none, so a doubtful match is declined.
import type { Cue, Intent } from './intent.ts'
import { INTENTS } from './intents.ts'
import { FAULTS, type Fault } from './language/faults.ts'
import type { Feature, Question } from './language/read-question.ts'
import { isLight } from './language/words.ts'
import type { IntentName } from './questions.ts'

export type Match =
  | { intent: IntentName }
  /** `unread` are the words that the nearest intent does not account for. */
  | { intent?: undefined; nearest: IntentName[]; unread: string[] }

const NAMES = Object.keys(INTENTS) as IntentName[]

/** By how much an intent must outweigh another that accounts for the question as well. */
const MARGIN = 0.15

/** Under this, a cue is little more than a name and a way of asking. */
const STRONG = 4

/** Ways of asking, which fit any intent. */
const GENERAL: Feature[] = ['which', 'explain', 'past']

/** The concepts that a feature is read from. */
const SOURCES: Partial<Record<Feature, Feature[]>> = {
  gain: ['improved', 'score', 'up'],
  loss: ['worsened', 'score', 'down'],
  fault: Object.keys(FAULTS) as Fault[],
  aProvider: ['provider'],
  job: ['evaluation'],
}

/** Brok changes nothing, so a command such as "roll it back" is declined, and not answered with advice. */
const ORDER =
  /^(?:(?:please|pls|now|can|could|you|let) )*(?:add|archive|cancel|change|delete|deploy|fix|make|promote|release|remove|rerun|restore|revert|roll|rollback|run|set|ship|stop|switch|test|undo|update)\b(?! (?:or|results?|me|history|§ or)\b)/

const wantedBy = ([, ...features]: Cue) => features.filter((feature): feature is Feature => !feature.startsWith('!'))

const holds = ([, ...wanted]: Cue, features: ReadonlySet<Feature>) =>
  wanted.every((feature) => features.has(feature.replace('!', '') as Feature) !== feature.startsWith('!'))

/** These make it another question, whatever else their words could mean. */
const DEMANDS: Feature[] = ['howTo', 'howMany', 'who', 'agents', 'beyond']

const featuresOf = ({ cues, allows = [], narrowsTo = [] }: Intent) =>
  new Set(
    [...GENERAL, ...cues.flatMap(wantedBy), ...allows, ...narrowsTo].flatMap((feature) => [
      feature,
      ...(SOURCES[feature] ?? []),
    ]),
  )

const looksLikeAName = (stranger: string) => /[-_./:\d]|\p{Ll}\p{Lu}|[^\p{Script=Latin}\s]/u.test(stranger)

function unreadBy(intent: Intent, weight: number, { content, particulars, strangers, noun }: Question) {
  if (intent.isOfTopic) return []
  const read = featuresOf(intent)
  // The answer uses these qualifiers, or says that it cannot.
  const { item, metric, topic, place } = particulars
  const narrowing = [item && 'item', metric && 'metric', topic, place].join(' ').split(' ')
  // "The billing bot" is a name that the project lacks, and "eggs" is just a word.
  const foreign = noun ? [] : strangers.filter((stranger) => !looksLikeAName(stranger))
  return content
    .filter(({ word }) => weight < STRONG || !isLight(word))
    .filter(({ word, meanings }) => !narrowing.includes(word) && !meanings.some((meaning) => read.has(meaning)))
    .map(({ word }) => word)
    .concat(foreign)
}

/** An intent's score is the highest weight among its cues that match. `overlap` counts its own features that are there. */
function weigh(name: IntentName, question: Question) {
  const [intent, { features, content }] = [INTENTS[name], question]
  const meant = new Set<Feature>(content.flatMap(({ meanings }) => meanings))
  const shares = intent.cues
    .map(wantedBy)
    .filter((wanted) => wanted.some((feature) => meant.has(feature) && !GENERAL.includes(feature)))
    .map((wanted) => wanted.filter((feature) => features.has(feature)).length / wanted.length)
  const weight = Math.max(0, ...intent.cues.filter((cue) => holds(cue, features)).map(([own]) => own))
  return { name, weight, overlap: Math.max(0, ...shares), unread: unreadBy(intent, weight, question) }
}

const isBeyond = ({ words, features }: Question, intent: Intent) =>
  ORDER.test(words.join(' ')) || DEMANDS.some((feature) => features.has(feature) && !featuresOf(intent).has(feature))

export function matchIntent(question: Question): Match {
  const ranked = NAMES.map((name) => weigh(name, question))
    .filter(({ weight, overlap }) => weight + overlap > 0)
    .sort((a, b) => b.weight - a.weight || b.overlap - a.overlap || a.unread.length - b.unread.length)
  const [best, ...others] = ranked
  const isSure =
    best &&
    best.weight > 0 &&
    best.unread.length === 0 &&
    !isBeyond(question, INTENTS[best.name]) &&
    !others.some(({ weight, unread }) => unread.length === 0 && weight > best.weight - MARGIN)
  return isSure
    ? { intent: best.name }
    : { nearest: ranked.map(({ name }) => name), unread: [...new Set(best?.unread)] }
}
