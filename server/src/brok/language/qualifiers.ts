// Qualifiers narrow a question beyond its subject and its time. An answer uses each, or says that it does not.
import { QUESTION_FAULTS, type QuestionFault } from './faults.ts'
import { isCommonWord, isDescriptiveWord } from './name-positions.ts'
import { ORDINALS, replaceWholeWords } from './versions.ts'
import { isPlainWord, NAME_PLACEHOLDER, splitWords, meansAnyOf } from './words.ts'

export interface Qualifiers {
  /** Such as "item 3", or "items 3 and 4". */
  item?: string | undefined
  metric?: string | undefined
  fault?: QuestionFault | undefined
  /** A kind of item, as in "fails on percentages" or "the slowest item". */
  topic?: string | undefined
  /** A job by its position, such as "first job". */
  place?: string | undefined
}

export type Qualifier = keyof Qualifiers

const AN_ITEM = '(?:item|(?:test )?case|row|question|example|sample)'
const ITEM = new RegExp(
  `\\b(?:${AN_ITEM}|test)s? ?(?:#|no\\.? ?|number )?\\d{1,9}(?:(?:,| and| or| to|-) ?#?\\d{1,9})*\\b(?![.,]\\d|%| times)` +
    `|\\b(?:${ORDINALS.join('|')}|\\d{1,9}(?:st|nd|rd|th)) ${AN_ITEM}\\b` +
    // Not "build #12".
    `|(?<=(?:^|\\b(?:did|does|is|was|has|about|on|with|why'?d) ))#\\d{1,9}\\b`,
  'i',
)

/** The numbers in an `item` qualifier. */
export const parseItemNumbers = (written: string) =>
  written.match(/\d+/g)?.map(Number) ?? [ORDINALS.indexOf(splitWords(written)[0] ?? '') + 1]

/** A bound, as in "over 90%", claims nothing. */
const FIGURE =
  /(?<![\w.,$-])(?:(?<bound>above|over|under|below|than|least|most|within) )?(?<figure>\$\d[\d,]*(?:\.\d+)?|\d[\d,]*(?:\.\d+)? ?(?:%|(?:percent|points?|ms|milliseconds?|sec|seconds?|dollars?|(?=(?:items|cases|runs|calls|tokens)\b))\b))/gi

const NUMBER = /(?<![\w.])(?:(\d+) min )?(\d[\d,]*(?:\.\d+)?)( ?s(?:ec|\b))?/gi

/** Durations are in milliseconds. */
const parseNumbers = (text: string) =>
  [...text.matchAll(NUMBER)].map(
    ([, minutes = 0, digits = '', seconds]) =>
      Number(minutes) * 60_000 + Number(digits.replaceAll(',', '')) * (seconds ? 1000 : 1),
  )

/** People round, so 5% is allowed. The bounds of an interval are no result. */
export function isFigureInHeadline(figure: string, headline: string) {
  const [claimed = 0] = parseNumbers(figure)
  return parseNumbers(headline.replace(/95% interval \S+ to \S+/g, '')).some(
    (number) => Math.abs(number - claimed) <= claimed * 0.05,
  )
}

/** A label of one word, such as "LATENCY", is a metric only where it is called one. */
function extractMetric(text: string, labels: string[]) {
  const spellings = labels.flatMap((label) =>
    [label, label.replaceAll('_', ' ')].flatMap((name) =>
      [`${name} metric`, `${name} check`, `metric ${name}`, ...(splitWords(name).length > 1 ? [name] : [])].map(
        (spelling) => ({ label, spelling }),
      ),
    ),
  )
  for (const { label, spelling } of spellings.sort((a, b) => b.spelling.length - a.spelling.length)) {
    const rest = replaceWholeWords(text.replace(/["“”]/g, ''), spelling, () => 'metric')
    if (rest !== text.replace(/["“”]/g, '')) return { metric: label, rest }
  }
  const [whole = '', quoted, word] = /\b(?:the|our|my) (?:["“]([^"”]+)["”]|([\w-]+)) metric\b/i.exec(text) ?? []
  const metric = quoted ?? (word && !isDescriptiveWord(word.toLowerCase()) ? word : undefined)
  return { metric, rest: metric ? text.replace(whole, 'the metric') : text }
}

/** The qualifiers that must be removed before its versions and names are read. `metrics` are the labels that jobs have. */
export function extractQualifiers(written: string, metrics: string[]) {
  const [item] = ITEM.exec(written) ?? []
  const { metric, rest } = extractMetric(written.replace(ITEM, 'item'), metrics)
  const figures = [...rest.matchAll(FIGURE)].flatMap(({ groups }) =>
    groups?.figure && !groups.bound ? groups.figure.trim() : [],
  )
  return { item, metric, figures, rest: rest.replace(FIGURE, (found) => found.replace(/\$?\d[\d,.]*(?: ?%)?/, ' ')) }
}

const BEFORE_A_TOPIC =
  /\b(?:fail\w*|wrong|do|doing|did|perform\w*|scor(?:e|ed|ing)|struggl\w+|bad|badly|worse|better|good|§(?: version)?(?= (?:on|at) \w+ \w+$)) (?:on|at|with|for) (.+)|\bget(?:s|ting)? (.+) wrong\b/

const RANKED = /\b(?:(?!latest|newest)\w{3,}est|worst|best|most \w+) (?:item|case|question|metric)\w*/

function findTopic(words: string[]) {
  const [ranked] = RANKED.exec(words.join(' ')) ?? []
  if (ranked) return ranked
  const [, after, between] = BEFORE_A_TOPIC.exec(words.join(' ')) ?? []
  const following = (after ?? between ?? '').split(' ')
  const start = following.findIndex((word) => !isDescriptiveWord(word) || /^(?:§|it|this|that)$/.test(word))
  const [first = '', second = ''] = following.slice(start)
  const isOfTheRecord = meansAnyOf(first, 'why', 'before', 'domain', 'latency', 'cost')
  if (start < 0 || first === '' || first === NAME_PLACEHOLDER || isCommonWord(first) || isOfTheRecord) return undefined
  return second === '' || second === NAME_PLACEHOLDER || isPlainWord(second) ? first : `${first} ${second}`
}

const A_JOB = '(?:§ )?(?:test run|run|job|eval|evaluation)'
const UNCOMPARED = '(?<!\\b(?:since|than|from|before|after|to|with|vs|versus|and) (?:the |our |its )?)'
const LAST_JOB = new RegExp(
  `${UNCOMPARED}\\b(?:last|latest|newest|most recent) ${A_JOB}\\b(?! (?:that|which|to|with|where)\\b)`,
)
const JOB_POSITION = new RegExp(
  `${UNCOMPARED}\\b(?:(?:${ORDINALS.join('|')}|oldest|earliest|previous|penultimate)(?: last)? ${A_JOB}|(?:job|eval|evaluation) \\d+)\\b`,
)

export const namesLastJob = (words: string[]) => LAST_JOB.test(words.join(' '))

/** The qualifiers that are read from the remaining words. */
export function findQualifiers(words: string[], concepts: ReadonlySet<string>): Qualifiers {
  const fault = (Object.keys(QUESTION_FAULTS) as QuestionFault[]).find((name) => concepts.has(name))
  return {
    fault,
    topic: fault ? undefined : findTopic(words),
    place: JOB_POSITION.exec(words.join(' '))?.[0].replace(`${NAME_PLACEHOLDER} `, ''),
  }
}
