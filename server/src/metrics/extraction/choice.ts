// Reads the letter that an answer to a multiple-choice question finally chose.
import { findLastBoxed } from './boxed.ts'
import { afterRetraction, splitClause, isAsserted, isDistanced } from './clauses.ts'

/** A choice is stated at the start or near the end, so no more of a long text is read. */
const REACH = 5000

/** In "E. coli, option C" and "B cells (option D)", the first letter is part of the option's text. */
const NAME_OF_OPTION =
  /\b[A-Z]\.?(?: (?!(?:is|and|or|not|over|than|because)\b)[a-z]{2,20}){1,3}(?:,(?: which is)? | (?=\())(?=\(?(?:option|choice) [A-Z](?:[).\n]|$))/g

/** Markdown and LaTeX around a letter say nothing. */
const unmarked = (text: string) =>
  text
    .replace(/[Ａ-Ｚ（）：]/g, (wide) => wide.normalize('NFKC'))
    .replace(/\\(?:boxed|fbox) ?\{/g, ' answer: ')
    .replace(/<(?:final_)?answer>/gi, ' answer: ')
    .replace(/<\/\w+>/g, '.')
    .replace(/\\[a-z]+|\\[()[\] ,]|[*_`${}"“”]|(?<!\p{L})'|'(?!\p{L})/gu, '')
    .replace(/[^\S\n]+/g, ' ')
    .replace(NAME_OF_OPTION, '')

// "A" and "I" are also words. They are letters where what follows could not follow the word.
const AFTER_LETTER = String.raw`(?! (?!(?:is|was|or|and|as|because|since|seems|looks|which|but|for|with|would be|must be|should be)\b)\p{L})`
const CAPITAL = String.raw`(?:[B-HJ-Z]|[AI]${AFTER_LETTER})(?![\p{sc=Latin}\d]|['’]\p{L}|[-.+#]\w|\+)`
const SMALL = String.raw`[a-z](?= ?(?:[)\]\n,]|\.(?!\w)|$| (?:or|and) [a-z]\b))`
const NOUN = String.raw`(?:[Oo]ption|OPTION|[Cc]hoice|CHOICE|[Ll]etter|[Aa]nswer|选项)s? ?`
const LETTER = String.raw`(?:${NOUN})?[([]{0,2} ?(?<![\p{sc=Latin}\d'’])(?:${CAPITAL}|${SMALL})[)\]]{0,2}`
const OPTION_TEXT = String.raw`(?: \([^)\n]{1,60}\)|[.:]? (?!\(?not )[^.,\n]{1,60}?(?=,? or \(?[A-Z][).]))?`
const JOINT = String.raw`(?!, and (?:${NOUN})?\(?[A-Z]\)? is )(?:${OPTION_TEXT},? (?:or|and|OR|AND)(?: maybe| perhaps| possibly| also)? | ?[,/&、或和] ?)`
const LETTERS = String.raw`${LETTER}(?:${JOINT}${LETTER}(?! (?:is|are) (?:not|in|wrong)))*`

const anyCase = (words: string) => words.replace(/(?<!\\)[a-z]/g, (letter) => `[${letter}${letter.toUpperCase()}]`)

const HEDGE =
  '(?:(?:therefore|thus|clearly|probably|likely|most likely|definitely|actually|indeed|then|still|either|both),? )*'
const IS = String.raw`(?:is|are|was|would be|must be|should be|will be|has to be|seems to be|appears to be)`
const NAMED = anyCase(
  String.raw`(?:\b(?:answers?|ans|choice|option|letter|selection|solution|one|statement|réponse|respuesta|antwort|resposta|(?:correct|right) (?:options|choices))(?: (?:to|for|from|among) [^.:\n]{1,60}?| here)?(?: (?:${IS}|est|es|ist|é)| ?[:=-])|答案[是为為]?|正解は|答えは|故?选择?)`,
)
const CHOSEN = anyCase(
  String.raw`\b(?:choose|chose|select|selected|pick|go with|going with|say|opt for|answer|it's|it’s|it is|it must be|make that|it should be|(?:leaves|leaving)(?: only| just)?)`,
)
const IS_RIGHT = anyCase(
  String.raw` ${IS} (?:${HEDGE})(?:also )?(?:the |my )?(?:only |most )?(?:correct|right|best|answer|final answer|true|accurate|appropriate)\b`,
)

const ANSWERS = [
  String.raw`${NAMED},?[\s:-]{0,6}${HEDGE}(${LETTERS})`,
  String.raw`${CHOSEN}:? ${HEDGE}(${LETTERS})`,
].map((pattern) => new RegExp(pattern, 'gu'))

/** These say that an option is right, which an explanation may say of several. */
const REMARKS = [
  `(${LETTERS})(?:[.):,](?! ?(?:[Oo]ption )?[A-Z] is ) ?[^.\\n]{1,60}?| \\([^)\\n]{1,60}\\))?${IS_RIGHT}`,
  String.raw`(?<=^|\n)[-#> ]*(${LETTER})(?:[.:]|(?<=\)))(?: [^\n]{1,60}? [-–—:])? (?:Correct|Right)(?= ?(?:[-–—.,:!(\n]|$))`,
].map((pattern) => new RegExp(pattern, 'gu'))

const QUALIFIED =
  /^(?: answer| choice| option)? (?:only|about|if|when|in that|in part)\b|\bbut (?:\w+ )?(?:wrong|incorrect|irrelevant|not)\b/
const CONCLUDES = /\b(?:so|therefore|thus|hence|actually|on reflection),? (?:the )?$/i
const REJECTS = /^[^.]{0,60}?\b(?:wrong|incorrect|not (?:correct|right))\b|^\W*(?:is not|isn['’]t|false\b.*[-–—])/i
const WALKS_THROUGH =
  /\b(?:evaluat|examin|consider|analy[sz]|check|review|look|go through)\w*(?: at)? (?:each|option|choice)\b/i

const ALONE = new RegExp(
  String.raw`^(?:(?:So|Thus|Therefore|Hence|Actually),? )?(?:[Ee]ither |[Bb]oth )?(${LETTERS})[.!。]?$`,
  'u',
)
const LABEL = new RegExp(String.raw`^[-#> ]*(${LETTERS})(?:(?<=[)\]])|[.:,]| [-–—(]| (?:because|since)\b|$)`, 'u')
const MENTION = /(?:\(|\b(?:[Oo]ption|[Cc]hoice) )([A-Z])(?![\p{L}\d])|\bis ([A-Z])[.)] /gu
const CLOSING = new RegExp(
  String.raw`(?:\bis|:|\b[Ss]o|\b[Tt]herefore|\b[Tt]hus|\b[Aa]ctually|\.),? (${LETTERS})[.!]?$`,
  'u',
)

/** After an answer, the first puts another in its place, the second adds one, and the third lets a remark rival it. */
const SECOND_THOUGHT = new RegExp(String.raw`\b(?:Actually|On reflection|On second thought),? (${LETTERS})[.!]?$`, 'u')
const SECOND_GUESS = new RegExp(
  String.raw`(?:\bOr(?: maybe| perhaps)?|\b[Ii]t (?:could|might|may) (?:also )?be) (${LETTERS})(?:[.!\n]|$)`,
  'u',
)
const CHANGE_OF_MIND = /\b(?:But|Wait|Hmm|Actually)\b/

function findLetters(text: string) {
  const bare = text.replace(new RegExp(`${NOUN}|\\b[a-zA-Z]{2,}\\b`, 'g'), ' ')
  return [...new Set(bare.match(/[a-z]/gi)?.map((letter) => letter.toUpperCase()))]
}

/** The options themselves, in order, as under "Answer:" in a reply that only repeats the question. */
const LISTS_OPTIONS = /^[^]?A[).] .*\n+\(?B[).] (?!.*\b(?:wrong|incorrect|not)\b)/

const findClause = (text: string, { 0: whole, index }: RegExpExecArray) =>
  splitClause(text, index, index + whole.length)

/** The letters that label the lines which follow at once, as in a list of several answers. */
function listedNext(rest: string) {
  const lines = rest.split('\n').slice(1)
  const end = lines.findIndex((line) => !LABEL.test(line))
  return findLabels(end < 0 ? lines : lines.slice(0, end)).join(' ')
}

const findLabels = (lines: string[]) =>
  lines.flatMap((line) => (REJECTS.test(line.replace(LABEL, '')) ? [] : (LABEL.exec(line)?.[1] ?? [])))

/** In the order of the text. One that `isAnswer` says what the answer is, and any other is a remark on an option. */
function findStatements(text: string) {
  return [...ANSWERS, ...REMARKS]
    .flatMap((pattern) =>
      [...text.matchAll(pattern)].flatMap((match) => {
        const { 0: words, 1: letters = '', index } = match
        const [clause, end] = [findClause(text, match), index + words.length]
        const isRemark = REMARKS.includes(pattern)
        if (!isAsserted(clause) || LISTS_OPTIONS.test(text.slice(end - 2))) return []
        if (isRemark && QUALIFIED.test(clause.after)) return []
        const isAdded = / also /.test(words) || /^ (?:too|as well)\b/.test(clause.after)
        const isConclusion =
          / (?:answer|choice|option)(?:[.,]| here| because|$)/.test(words.slice(-7) + clause.after.slice(0, 20)) ||
          (!words.endsWith('true') && CONCLUDES.test(text.slice(Math.max(0, index - 30), index + words.search(/\S/))))
        const isAnswer = (!isRemark || isConclusion) && !/^ ?if\b/i.test(clause.before)
        const more = !isRemark && words.includes('\n') ? listedNext(text.slice(end)) : ''
        return { letters: `${letters} ${more}`, end, isAnswer, isAdded }
      }),
    )
    .sort((a, b) => a.end - b.end)
}

/** What an output chose that says so only by its layout: a letter alone or at the end, a label, or an option named. */
function implied(text: string, remarks: string[]) {
  const lines = text.split('\n').flatMap((line) => line.trim() || [])
  const alone = lines.flatMap((line) => ALONE.exec(line)?.[1] ?? [])
  if (alone.length > 0) return alone
  const closing = CLOSING.exec(text)
  if (closing?.[1] && !isDistanced(findClause(text, closing))) return [closing[1], ...remarks]
  const [labels, leading] = [findLabels(lines), findLabels(lines.slice(0, 1))]
  if (remarks.length > 0) return labels.length === 1 ? [...leading, ...remarks] : remarks
  if (/\bnone of the \w+ (?:is|are)\b/i.test(text)) return []
  // An output that goes through the options has not chosen the one at which it stopped.
  const isWalk = WALKS_THROUGH.test(text) || lines.filter((line) => LABEL.test(line)).length > labels.length
  if (labels.length > 1 || leading.length > 0) return labels
  if (isWalk) return []
  if (labels.length > 0) return labels
  return [...text.matchAll(MENTION)].flatMap((match) => {
    const clause = findClause(text, match)
    return isAsserted(clause) && !REJECTS.test(clause.after) ? (match[1] ?? match[2] ?? []) : []
  })
}

/** A box outranks the last statement of an answer, which outranks remarks on options. Those must agree. */
function findChosen(source: string): string[] {
  const boxed = findLastBoxed(source)
  const inBox = boxed ? LABEL.exec(unmarked(boxed).trim())?.[1] : undefined
  if (inBox) return [inBox]
  const text = unmarked(source).trim()
  const statements = findStatements(text)
  const toLetters = (some: typeof statements) => some.map(({ letters }) => letters)
  const answer = statements.findLast(({ isAnswer, isAdded }) => isAnswer && !isAdded)
  if (!answer) return implied(text, toLetters(statements))
  const rest = text.slice(answer.end)
  const turn = answer.end + (CHANGE_OF_MIND.exec(rest)?.index ?? Infinity)
  const rivals = statements.filter(({ isAdded, end }) => (isAdded && end >= answer.end) || end > turn)
  return [SECOND_THOUGHT.exec(rest)?.[1] ?? answer.letters, ...toLetters(rivals), SECOND_GUESS.exec(rest)?.[1] ?? '']
}

/** The letters chosen, in capitals: none, one, or several where the answer does not settle on one. */
export function extractChoices(answer: string): string[] {
  const ends = answer.length > 2 * REACH ? `${answer.slice(0, REACH)}\n${answer.slice(-REACH)}` : answer
  // A model that runs on into a question of its own answers that too, and neither answer outranks the other.
  const parts = afterRetraction(ends).split(/\n(?=Question:)/)
  return findLetters(parts.flatMap(findChosen).join(' '))
}
