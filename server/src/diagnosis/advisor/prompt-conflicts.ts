// Finds two instructions that cannot both be followed. It reads English, and only clauses that state no condition.

const MAX_SENTENCE_LENGTH = 300

const CONDITION = /\b(if|when|whenever|unless|except|otherwise|until|while|where|once|but|either|or|for)\b/
const LEAD_IN = /^(?:(?:please|also|and|you (?:must|should|will)|must|make sure to|remember to) )+/
const FORBIDS = /^(?:never|do not ever|do not|don't|not|avoid) /

const SAY = '(?:answer|respond|reply|write|speak)(?: only)?'
const VERY = '(?:(?:very|extremely|as) )?'
const ANSWERS = '(?:(?:your|the|all|an?) )?(?:answers?|responses?|repl(?:y|ies)|explanations?)'

const createStylePattern = (adjectives: string, adverbs: string) =>
  new RegExp(
    `^(?:(?:be|keep (?:it|${ANSWERS})) ${VERY}(?:${adjectives})(?: as possible)?` +
      `|(?:give|provide|write|use) (?:an? )?${VERY}(?:${adjectives}) (?:${ANSWERS}|tone|language)` +
      `|(?:${SAY}|explain(?: everything)?) ${VERY}(?:${adverbs}))$`,
  )

const createFormatPattern = (form: string) =>
  new RegExp(`^(?:${SAY} (?:in|with)|return|output)(?: only)?(?: valid)? (?:${form})(?: format)?(?: only)?$`)

const LANGUAGES = 'english french german spanish italian portuguese dutch russian chinese japanese korean arabic hindi'

/** Within one list, any two demands exclude each other. */
const EXCLUSIVE_DEMANDS = [
  [
    createStylePattern(
      'brief|concise|short|terse|succinct',
      'briefly|concisely|in one (?:word|sentence)|in a single sentence',
    ),
    createStylePattern(
      'detailed|verbose|exhaustive|elaborate|long|lengthy',
      'in (?:great |full )?detail|at length|exhaustively',
    ),
  ],
  [createStylePattern('formal', 'formally'), createStylePattern('casual|informal', 'casually|informally')],
  ['json', 'xml', 'yaml', 'plain text|prose'].map(createFormatPattern),
  LANGUAGES.split(' ').map(createFormatPattern),
]

const GENERAL = /\b(rule|instruction|guideline|style|tone|format|output|general|constraint|important|role|note)s?\b/i

/** A heading such as "For experts:" is a condition on the lines under it, and one such as "Summary" their topic. */
function parseInstructions(lines: string[]) {
  let [isConditional, topic] = [false, '']
  return lines.flatMap((line) => {
    const isHeading = line.startsWith('#') || line.endsWith(':')
    if (isHeading) topic = GENERAL.test(line) ? '' : line
    if (isHeading) isConditional = CONDITION.test(line.toLowerCase())
    else if (line === '') isConditional = false
    if (isHeading || isConditional) return []
    const sentences = line.split(/(?<=[.!?;]) /).filter(({ length }) => length <= MAX_SENTENCE_LENGTH)
    // "If they ask for a summary, stop there. Be brief." is one rule.
    const condition = sentences.findIndex((sentence) => /^(?:[-*] )?(?:if|when|unless)\b/i.test(sentence))
    return sentences.slice(0, condition < 0 ? undefined : condition).map((sentence) => ({ sentence, topic }))
  })
}

function parseClauses(sentence: string) {
  const words =
    sentence
      .toLowerCase()
      .replaceAll('’', "'")
      .match(/[\p{L}\p{N}']+/gu) ?? []
  const text = words.join(' ').replace(/^\d+ /, '').replace(LEAD_IN, '')
  if (CONDITION.test(text) || sentence.endsWith('?')) return []
  const isForbidden = FORBIDS.test(text)
  const whole = text.replace(FORBIDS, '').replace(/^always /, '')
  const parts = isForbidden || !whole.includes(' and ') ? [] : whole.split(' and ')
  return [whole, ...parts].filter(Boolean).map((deed) => ({ deed, isForbidden }))
}

type Instruction = ReturnType<typeof parseInstructions>[number]

const shareTopic = (a: Instruction, b: Instruction) => a !== b && (a.topic === b.topic || !a.topic || !b.topic)

/** The first two sentences that conflict. `lines` are trimmed, and hold no code or examples. */
export function findFirstConflict(lines: string[]): [string, string] | null {
  const [demanded, forbidden] = [new Map<string, Instruction>(), new Map<string, Instruction>()]
  const chosen = new Map<RegExp, Instruction>()
  for (const instruction of parseInstructions(lines)) {
    for (const { deed, isForbidden } of parseClauses(instruction.sentence)) {
      const opposites = [(isForbidden ? demanded : forbidden).get(deed)]
      for (const choice of isForbidden ? [] : EXCLUSIVE_DEMANDS) {
        const option = choice.find((demand) => demand.test(deed))
        if (!option) continue
        opposites.push(...choice.filter((other) => other !== option).map((other) => chosen.get(other)))
        chosen.set(option, instruction)
      }
      const opposite = opposites.find((earlier) => earlier && shareTopic(earlier, instruction))
      if (opposite) return [opposite.sentence, instruction.sentence]
      const said = isForbidden ? forbidden : demanded
      said.set(deed, instruction)
    }
  }
  return null
}
