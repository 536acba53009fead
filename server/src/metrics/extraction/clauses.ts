// Tells what an output asserts from what it denies, supposes, credits to others or takes back.

/** No more of a sentence is read on either side of a statement. */
const REACH = 200

const WRONG = String.raw`(?:that|this)(?:['’]s| is| was) (?:wrong|incorrect|not (?:right|correct)|a mistake)`
const RETRACTION = new RegExp(
  String.raw`\b(?:(?:wait|actually|hmm|oops|sorry)[,.!… —-]{1,5}(?:no(?=[,.!:—]| -)|${WRONG})|no,? wait|scratch that|I was wrong|I made (?:a mistake|an error))\b|(?<=^|[\n.!] ?|\*\*)correction\*{0,2}:`,
  'gi',
)

/** Whatever comes before "Wait, no" or "Correction:" has been taken back. */
export function afterRetraction(text: string) {
  let start = 0
  for (const { 0: words, index } of text.matchAll(RETRACTION)) start = index + words.length
  return start > 0 ? text.slice(start).replace(/^[,.!:—]+/, '') : text
}

const CLAUSE_BREAK = /[.!?](?=\s)|[\n;。]|\b(?:but|so|therefore|thus|hence|however)\b/i

const anyOf = (...patterns: string[]) => new RegExp(patterns.join('|'), 'i')

const NEGATED =
  /(?:\b(?:not|cannot|never|incorrect|wrong|neither|nor|might|could|second|next|distractor|(?:easy|common) to)|n['’]t|不)(?:[ -]\w+){0,2} ?$/i
const DOUBTED = anyOf(
  String.raw`(?:not|n['’]t|never) (?:\w+ )?(?:think|believe|say|sure|certain|know|mean|conclude|true that)\b[^,:]*$`,
  String.raw`\b(?:if|whether|unless|I doubt|suppose)\b[^,:]*$`,
  String.raw`\b(?:mistake|error|misconception|trap) (?:is|would be)\b|\b(?:tempt|mistakenly|wrongly|incorrectly|naively)[^,:]*$`,
  String.raw`\b(?:in the form(?:at)?|such as|for example|e\.g\.)[,:]? ?["“]?$`,
)
const ATTRIBUTED =
  /\b(?:many|some|others|students|people|(?:one|you) (?:might|may|could)) (?:\w+ ){0,2}(?:think|believe|say|claim|argue|assume|guess|choose|pick|select)\b/i
const CONDITION = /\b(?:if|unless|had|were|otherwise|without)\b/i
const REFUTED = /^\)?,? ?(?:\?|(?:which |but (?:that|it|this) )?(?:is|are) (?:not|incorrect|wrong|false)|isn['’]t)/

/** The clause before the words from `start` to `end`, and the rest of their sentence. */
export const splitClause = (text: string, start: number, end: number) => ({
  before:
    text
      .slice(Math.max(0, start - REACH), start)
      .split(CLAUSE_BREAK)
      .at(-1) ?? '',
  words: text.slice(start, end),
  after: text.slice(end, end + REACH).split(/[.!](?=\s)|\n/)[0] ?? '',
})

export type Clause = ReturnType<typeof splitClause>

/** Whether the clause gives someone else's view, or one that the output doubts or only supposes. */
export function isDistanced({ before, words, after }: Clause) {
  const isSupposed = /\bwould\b|['’]d\b/.test(before + words) && (CONDITION.test(before) || /\bif\b/.test(after))
  return isSupposed || DOUBTED.test(before) || ATTRIBUTED.test(before.split(',').at(-1) + words) || REFUTED.test(after)
}

export const isAsserted = (clause: Clause) => !NEGATED.test(clause.before) && !isDistanced(clause)
