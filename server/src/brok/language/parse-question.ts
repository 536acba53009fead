// What a question holds: ids, names, versions, a time window and concepts.
import type { Concept } from './concepts.ts'
import { findNames, type NameMention, type NamedEntity } from './names.ts'
import { namesLastJob, findQualifiers, extractQualifiers, type Qualifiers } from './qualifiers.ts'
import { extractTimeWindow, type TimeWindow } from './time-window.ts'
import { markLabels, shieldNames, extractVersions, type VersionMention } from './versions.ts'
import { findConcepts, isFiller, conceptsByWord, NAME_PLACEHOLDER, splitWords } from './words.ts'

/** What a cue can ask for beside a concept. */
export type QuestionFeature =
  | Concept
  | 'named'
  | 'version'
  | 'twoVersions'
  | 'job'
  | 'twoJobs'
  | 'window'
  | 'stranger'
  | 'aProvider'
  /** It names only prompts, datasets or profiles. */
  | 'aPart'
  | 'it'
  /** It is about all agents, whatever the last question was about. */
  | 'all'
  /** It speaks of agents, and names none. */
  | 'agent'
  | 'bare'
  | 'lastJob'
  | 'item'
  | 'metric'
  | 'fault'
  /** Things got better, or worse. */
  | 'gain'
  | 'loss'

export interface ParsedQuestion {
  text: string
  ids: string[]
  mentions: (NameMention & { isOrdinary: boolean })[]
  /** Names that nothing in the project has. */
  strangers: string[]
  versions: VersionMention[]
  /** The kind of thing that it speaks of, as in "this dataset". */
  noun: string | undefined
  window: TimeWindow | undefined
  particulars: Qualifiers
  /** The figures that it assumes, such as "40%". */
  figures: string[]
  words: string[]
  /** The words that are no fillers, each with what it could mean. */
  content: { word: string; meanings: Concept[] }[]
  features: ReadonlySet<QuestionFeature>
}

/** What a project calls things. */
export interface ProjectNames {
  things: NamedEntity[]
  /** Of agent versions. It is enough to give the ones that occur in the text. */
  labels: string[]
  metrics: string[]
}

export const NO_NAMES: ProjectNames = { things: [], labels: [], metrics: [] }

const ID = /\b[a-z][a-z:-]*:[0-9a-f]{8}-[0-9a-f-]{27}(?::[\w%.-]*\w)*/g
const NOUNS: Record<string, string> = {
  agent: 'agent',
  bot: 'agent',
  assistant: 'agent',
  prompt: 'prompt',
  dataset: 'dataset',
  profile: 'profile',
  provider: 'provider',
}

const PREAMBLE = /^\s*(?:i|i'?m|i'?ve|just|got|morning|hey|hi)\b[^,.;?!]*[,.;!]\s+(?=\S+ \S)/i
const SUBJECTS = ['cost', 'latency', 'fail', 'provider', 'promote', 'rollback', 'evidence', 'domain'] as const

/** "I have a minute before standup, …" is about the asker, and its words would mislead. */
function withoutPreamble(text: string, names: string[]) {
  const [preamble = ''] = PREAMBLE.exec(text) ?? []
  const concepts = findConcepts(splitWords(preamble))
  const isTelling =
    SUBJECTS.some((concept) => concepts.has(concept)) ||
    /\w-\w|§|like this/.test(preamble) ||
    names.some((name) => preamble.toLowerCase().includes(name.toLowerCase()))
  return isTelling ? text : text.slice(preamble.length)
}

const PRONOUN = /^(?:it|its|this|that)$/
const ALL =
  /\b(?:agents|bots|(?:any|every|each|which|what) (?:other )?(?:agent|bot)|anything|something|everything|overall|total|project)\b/

/** "We" alone is not enough: "Should we roll back?" goes on from the last answer, and "What did we spend?" does not. */
function isAboutAllAgents(words: string[], concepts: ReadonlySet<Concept>) {
  const text = words.join(' ').replace(/\bthis project\b/, 'project')
  if (text.split(' ').some((word) => PRONOUN.test(word)) || concepts.has('before')) return false
  return ALL.test(text) || (/\b(?:we|our)\b/.test(text) && (concepts.has('cost') || concepts.has('latency')))
}

export async function parseQuestion(
  written: string,
  { things, labels, metrics }: ProjectNames,
  now: Date,
  utcOffsetMinutes = 0,
): Promise<ParsedQuestion> {
  const text = written
    .normalize('NFKC')
    .replace(/[‘’]/g, "'")
    .replace(/[§⁅⁆\u2063]/g, ' ')
  const ids = text.match(ID) ?? []
  // A name may hold what looks like a version or a time, as in "Support v2" or "weekly digest".
  const lowered = text.toLowerCase()
  const names = things.map(({ name }) => name).filter((name) => lowered.includes(name.toLowerCase()))
  const { item, metric, figures, ...taken } = extractQualifiers(
    shieldNames(text.replace(ID, ` ${NAME_PLACEHOLDER} `), names),
    metrics,
  )
  const timed = await extractTimeWindow(markLabels(taken.rest, labels), now, utcOffsetMinutes)
  const [{ window }, { versions, rest }] = [timed, extractVersions(timed.rest)]
  const { mentions, strangers, words } = findNames(withoutPreamble(rest, names), things)
  const meanings = conceptsByWord(words)
  const concepts = new Set(meanings.flat())
  const isOfAll = mentions.length + ids.length + versions.length === 0 && isAboutAllAgents(words, concepts)
  const particulars = { item, metric, ...findQualifiers(words, concepts) }
  const kind = words.map((word) => word.replace(/s$/, '')).find((word) => Object.hasOwn(NOUNS, word))
  const noun = kind && NOUNS[kind]
  const named = mentions.flatMap(({ candidates }) => candidates.map(({ id }) => id))
  const facts = {
    item: item !== undefined,
    metric: metric !== undefined,
    fault: particulars.fault !== undefined,
    lastJob: namesLastJob(words),
    gain: concepts.has('improved') || (concepts.has('score') && concepts.has('up')),
    loss: concepts.has('worsened') || (concepts.has('score') && concepts.has('down')),
    named: mentions.length > 0 || ids.some((id) => !id.includes('evaluation:')),
    version: versions.length > 0,
    twoVersions: versions.length > 1,
    job: ids.some((id) => /evaluation:|^run:/.test(id)),
    twoJobs: ids.filter((id) => id.startsWith('evaluation:')).length > 1,
    window: window !== undefined,
    bare: concepts.size === 0 || (concepts.size === 1 && concepts.has('domain')),
    stranger: strangers.length > 0,
    aProvider: mentions.some(({ candidates }) => candidates.every(({ id }) => id.startsWith('provider:'))),
    aPart: mentions.length > 0 && !named.some((id) => /^(?:agent|provider):/.test(id)),
    all: isOfAll,
    agent: noun === 'agent' && !named.some((id) => id.startsWith('agent:')),
    it: !isOfAll && words.some((word) => PRONOUN.test(word) || Object.hasOwn(NOUNS, word)),
  }
  const held = Object.entries(facts).flatMap(([feature, holds]) => (holds ? (feature as QuestionFeature) : []))
  return {
    text,
    ids,
    mentions,
    strangers,
    versions,
    noun,
    window,
    particulars,
    figures,
    words,
    content: words.flatMap((word, at) => (isFiller(word) ? [] : { word, meanings: meanings[at] ?? [] })),
    features: new Set([...concepts, ...held]),
  }
}

export const hasAnyFeature = ({ features }: ParsedQuestion, ...wanted: QuestionFeature[]) =>
  wanted.some((feature) => features.has(feature))

/** Such as "and v3?" or "what about yesterday?": a new subject or time for the last question. */
export const isFollowUpFragment = ({ words, features, text }: ParsedQuestion) =>
  (['named', 'stranger', 'version', 'window', 'job', 'item'] as const).some((feature) => features.has(feature)) &&
  /^\W*(?:(?:ok|okay|so|and|now|then)\W+)*(?:and|what about|how about|same for)\b/i.test(text) &&
  words.every((word) =>
    /^(?:§|ok|okay|so|and|now|then|what|how|about|same|for|the|of|in|on|version|item|agent|prompt|dataset|instead)$/.test(
      word,
    ),
  )
