// What a question holds: ids, names, versions, a time window and concepts.
import type { Concept } from './concepts.ts'
import { findNames, type Mention, type Named } from './names.ts'
import { takeWindow, type TimeWindow } from './time-window.ts'
import { conceptsIn, isKnown, NAME } from './words.ts'

/** What a cue can ask for beside a concept. */
export type Feature = Concept | 'named' | 'version' | 'twoVersions' | 'job' | 'window' | 'stranger' | 'aProvider' | 'it'

export interface VersionMention {
  /** Such as "v3", "1.4" or a commit. */
  written: string
  /** The word before it. */
  after: string
}

export interface Question {
  text: string
  ids: string[]
  mentions: (Mention & { isOrdinary: boolean })[]
  /** Names that nothing in the project has. */
  strangers: string[]
  versions: VersionMention[]
  /** The kind of thing that it speaks of, as in "this dataset". */
  noun: string | undefined
  window: TimeWindow | undefined
  words: string[]
  features: ReadonlySet<Feature>
  /** It speaks of a thing that Brok has no word for, and of nothing in the record. */
  isOffTopic: boolean
}

const ID = /\b[a-z][a-z:-]*:[0-9a-f]{8}-[0-9a-f-]{27}(?::[\w%.-]*\w)*/g
const VERSION =
  /(?<![\w.-])(?:(?:version|ver|revision|rev|build) ?#?(?:v ?)?(\d[\w.-]*\w|\d)|(v ?\d[\w.]*\w|v ?\d)|(\d+\.\d[\w.-]*\w|\d+\.\d|(?=[a-f]*\d)(?=\d*[a-f])[0-9a-f]{7,40}))(?![\w%-])/gi
const NOUNS: Record<string, string> = {
  agent: 'agent',
  bot: 'agent',
  assistant: 'agent',
  prompt: 'prompt',
  dataset: 'dataset',
  profile: 'profile',
  provider: 'provider',
}

const BEFORE_A_NOUN = /^(?:an?|the|my|your|to|in|of|for|at|on)$/

const hasForeignNoun = (words: string[], mentions: Mention[]) =>
  words.some((word, at) => {
    const before = words[at - 1] ?? ''
    return (
      !isKnown(word) && (BEFORE_A_NOUN.test(before) || mentions.some(({ written }) => written.toLowerCase() === before))
    )
  })

export function readQuestion(written: string, things: Named[], now: Date, utcOffsetMinutes = 0): Question {
  const text = written.normalize('NFKC').replace(/[‘’]/g, "'").replaceAll(NAME, ' ')
  const ids = text.match(ID) ?? []
  // A name may hold what looks like a version or a time, as in "Support v2" or "weekly digest".
  const whole = things.filter(({ name }) => /\s|\d/.test(name) && text.toLowerCase().includes(name.toLowerCase()))
  const shielded = whole.reduce((so, { name }) => shield(so, name), text.replace(ID, ` ${NAME} `))
  const { window, rest } = takeWindow(shielded, now, utcOffsetMinutes)

  const versions: VersionMention[] = []
  const bare = rest.replace(VERSION, (_all, numbered?: string, prefixed?: string, label?: string, at?: number) => {
    const after = /(\w+)\W*$/.exec(rest.slice(0, at))?.[1]?.toLowerCase() ?? ''
    versions.push({ written: (numbered ? `v${numbered}` : (prefixed ?? label ?? '')).replace(' ', ''), after })
    return ' version '
  })
  const { mentions, strangers, words } = findNames(bare.replaceAll(SHIELD, ''), things)
  const named = mentions.filter(({ isOrdinary }) => !isOrdinary)
  const concepts = conceptsIn(words)
  const facts = {
    named: mentions.length > 0 || ids.some((id) => !id.includes('evaluation:')),
    version: versions.length > 0,
    twoVersions: versions.length > 1,
    job: ids.some((id) => /evaluation:|^run:/.test(id)),
    window: window !== undefined,
    stranger: strangers.length > 0,
    aProvider: mentions.some(({ candidates }) => candidates.every(({ id }) => id.startsWith('provider:'))),
    it: words.some((word) => ['it', 'this', 'that'].includes(word)) || words.some((word) => Object.hasOwn(NOUNS, word)),
  }
  const held = Object.entries(facts).flatMap(([feature, holds]) => (holds ? (feature as Feature) : []))
  const noun = words.map((word) => word.replace(/s$/, '')).find((word) => Object.hasOwn(NOUNS, word))
  return {
    text,
    ids,
    mentions,
    strangers,
    versions,
    noun: noun && NOUNS[noun],
    window,
    words,
    features: new Set([...concepts, ...held]),
    isOffTopic:
      hasForeignNoun(words, mentions) && !concepts.has('domain') && named.length + ids.length + versions.length === 0,
  }
}

/** Such as "and v3?" or "what about yesterday?": a new subject or time for the last question. */
export const isElliptical = ({ words, features, text }: Question) =>
  (['named', 'stranger', 'version', 'window', 'job'] as const).some((feature) => features.has(feature)) &&
  /^\W*(?:(?:ok|okay|so|and|now|then)\W+)*(?:and|what about|how about|same for)\b/i.test(text) &&
  words.every((word) =>
    /^(?:§|ok|okay|so|and|now|then|what|how|about|same|for|the|of|in|on|version|agent|prompt|dataset|instead)$/.test(
      word,
    ),
  )

/** Goes between the letters of a name, where no pattern for a time or a version will match across it. */
const SHIELD = '\u2063'

function shield(text: string, name: string) {
  const at = text.toLowerCase().indexOf(name.toLowerCase())
  const end = at + name.length
  const isWhole =
    at >= 0 && !/[\w-]/.test(text[at - 1] ?? '') && !/[\w-]/.test(text[end] ?? '') && !/^v?[\d.]+$/i.test(name)
  return isWhole ? `${text.slice(0, at)}${Array.from(text.slice(at, end)).join(SHIELD)}${text.slice(end)}` : text
}
