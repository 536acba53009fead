// The versions that a question names: by number, by label or by commit.
import { isKnownWord } from './words.ts'

export interface VersionMention {
  /** Such as "v3", "1.4", "canary" or a commit. */
  written: string
  /** The word before it. */
  after: string
}

/** Follows each letter of a name, so that no pattern for a time or a version matches inside one. */
const SHIELD = '\u2063'

const shield = (text: string) => Array.from(text, (letter) => letter + SHIELD).join('')

/** Replaces the first place where `words` stand alone. */
export function replaceWholeWords(text: string, words: string, by: (found: string, lead: string) => string) {
  const escaped = words.replace(/[.*+?^${}()|[\]\\]/g, '\\$&')
  const whole = new RegExp(`(?<![\\w${SHIELD}-])${escaped}(?![\\w${SHIELD}-])`, 'i')
  return text.replace(whole, (found: string, at: number) => by(found, text.slice(0, at)))
}

const isNumber = (text: string) => /^v?[\d.]+$/i.test(text)

const longestFirst = (texts: string[]) => texts.filter((text) => !isNumber(text)).sort((a, b) => b.length - a.length)

export const shieldNames = (text: string, names: string[]) =>
  longestFirst(names).reduce((so, name) => replaceWholeWords(so, name, shield), text)

const markLabel = (label: string) => `⁅${shield(label)}⁆`

const BEFORE_A_LABEL = new RegExp(
  `(?:${SHIELD}(?:'s)?|\\b(?:version|build|promote|ship|deploy|release|between|and|than|vs|versus|since|back to|did|was)) $`,
  'i',
)

/** Before a time is looked for, since a label may be a date. One that is an everyday word must stand where a version would. */
export function markLabels(text: string, labels: string[]) {
  const dated = text.replace(/(?<=\b(?:version|build) )\d{4}-\d\d-\d\d[\w-]*/gi, markLabel)
  return longestFirst(labels).reduce(
    (so, label) =>
      replaceWholeWords(so, label, (found, lead) =>
        isKnownWord(found.toLowerCase()) && !BEFORE_A_LABEL.test(lead) ? found : markLabel(found),
      ),
    dated,
  )
}

const COUNTS = 'one two three four five six seven eight nine ten'.split(' ')
export const ORDINALS = 'first second third fourth fifth sixth seventh eighth ninth tenth'.split(' ')
const IN_WORDS = new RegExp(`\\bversion (${COUNTS.join('|')})\\b|\\b(${ORDINALS.join('|')}) version\\b`, 'gi')
const NUMBER_AFTER_A_NAME = new RegExp(`(?<=${SHIELD} )\\d+(?![\\w.%-]*\\w|%| (?:times|items|runs|calls|jobs)\\b)`, 'g')
const LAST_WORD_OF_AN_ACT = new RegExp(
  `(?<=\\b(?:promote|ship|deploy|release) \\S*${SHIELD} )[\\w.-]*\\w(?=\\W*$)`,
  'i',
)
const NO_LABEL =
  /^(?:now|yet|already|again|please|pls|then|too|live|out|first|next|soon|safely|finally|immediately|anyway|instead|early|tomorrow|agent|bot|prompt|version|latest|newest|v\d.*)$/i
const VERSION =
  /(?:\b(?:version|build) )?⁅([^⁆]+)⁆|(?<![\w.-])(?:(?:version|ver|revision|rev|build) ?#?(?:v ?)?(\d[\w.-]*\w|\d)|(v ?\d[\w.]*\w|v ?\d)|(\d+\.\d[\w.-]*\w|\d+\.\d|(?=[a-f]*\d)(?=\d*[a-f])[0-9a-f]{7,40}))(?![\w%-])/gi

/** Gives them in order, and the text with the word "version" for each. */
export function extractVersions(written: string) {
  const text = written
    .replace(
      IN_WORDS,
      (_all, count?: string, ordinal?: string) =>
        `v${(count ? COUNTS : ORDINALS).indexOf((count ?? ordinal ?? '').toLowerCase()) + 1}`,
    )
    .replace(NUMBER_AFTER_A_NAME, markLabel)
    .replace(LAST_WORD_OF_AN_ACT, (word) => (NO_LABEL.test(word) ? word : markLabel(word)))
  const versions: VersionMention[] = []
  const rest = text.replace(
    VERSION,
    (_all, label?: string, numbered?: string, prefixed?: string, bare?: string, at?: number) => {
      const after = /(\w+)\W*$/.exec(text.slice(0, at))?.[1]?.toLowerCase() ?? ''
      versions.push({
        written:
          label?.replaceAll(SHIELD, '') ?? (numbered ? `v${numbered}` : (prefixed ?? bare ?? '')).replace(' ', ''),
        after,
      })
      return ' version '
    },
  )
  return { versions, rest: rest.replaceAll(SHIELD, '') }
}
