// Finds the quantity that a text ends on, whole: `7/2` is not 2, and neither is `3\sqrt{2}`.
import { findLastBoxed } from '../extraction/boxed.ts'
import { afterRetraction, splitClause, isAsserted } from '../extraction/clauses.ts'
import { atMost, negated, type Fraction } from './fraction.ts'
import { CLOSES_ANSWER, SUFFIX } from './phrases.ts'
import { computeDepths, isKind, isAmount, isDangling, isProse, findExpression, joinWords } from './expressions.ts'
import { respell, tokenize, type Token } from './tokens.ts'
import { joinTokens, evaluateTokens } from './value.ts'

export interface Quantity {
  /** As it is written, spaces and delimiters aside. An equation has several sides, and the last is its result. */
  sides: string[]
  /** Null unless it is one number. */
  value: Fraction | null
  /** It stands in brackets, which may mean that it is negative, or be only an aside. */
  mayBeNegative?: boolean
}

/** No real quantity is longer, so no more of a long text is read. */
const REACH = 1000

function splitSides(run: Token[]) {
  const depths = computeDepths(run.map((token) => ({ ...token })))
  const sides: Token[][] = [[]]
  for (const [index, token] of run.entries()) {
    if (isKind(token, 'equals') && !depths[index]) sides.push([])
    else sides.at(-1)?.push(token)
  }
  return sides
}

const joinWritten = (side: Token[]) =>
  joinTokens(side, ({ kind, text }) => (kind === 'label' ? text.toLowerCase().replace(/ |\.(?=m)/g, '') : text))
    .replaceAll('¤', '')
    .replace(/(?<=[\^_]|\\sqrt)\{(\d+|\w)\}/g, '$1')

/** Accountants write a negative amount in brackets. Prose uses them for asides too, as in "125 cents ($1.25)". */
function inBrackets(size: Fraction, amount: Token, before: Token[]): Partial<Quantity> {
  const lead = before.at(-1)
  if (!lead || /^([:=|\n]|is|was|are|were|be|of|at|to)$/.test(lead.text)) return { value: negated(size) }
  const isAside = !/[¤,.]/.test(amount.text) || before.slice(-3).some(isAmount)
  return { mayBeNegative: !isAside }
}

/** `x = 3 or x = 5` is two equations, and the result of neither is the answer. */
const isSeveral = ([first, ...rest]: Token[][]) =>
  rest.slice(0, -1).some((side) => {
    const joint = side.findLastIndex((token) => isKind(token, 'comma') || /^(?:and|or)$/.test(token.text))
    const name = side[joint + 1]
    return joint >= 0 && isKind(name, 'variable') && (!isKind(side[joint], 'comma') || name?.text === first?.[0]?.text)
  })

function toQuantity(run: Token[], before: Token[], isInProse: boolean): Quantity {
  const sides = splitSides(run)
  if (isSeveral(sides)) return { sides: [joinWritten(run)], value: null }
  const last = sides.at(-1) ?? []
  const quantity = { sides: sides.map(joinWritten), value: evaluateTokens(last) }
  const [first, second, third] = last
  if (last.length !== 3 || !first || !second || !third) return quantity
  if (quantity.value && first.text === '(')
    return { ...quantity, ...inBrackets(quantity.value, second, sides.length > 1 ? [] : before) }
  // A range, as in "pages 10-12", gives its last number.
  const [low, high] = [evaluateTokens([first]), evaluateTokens([third])]
  const isRange = isInProse && second.text === '-' && !second.isSpaced && low && high && !atMost(high, low)
  return isRange ? { ...quantity, value: high } : quantity
}

/** All that a box holds is its quantity, but for a unit, a word before it, and the letter of a choice. */
function readBox(content: string) {
  const tokens = tokenize(respell(content).replace(/^ *\([A-E]\) *(?=\S)/, ''))
  const start = tokens.findIndex((token) => !isProse(token))
  const end = tokens.findLastIndex((token) => token.text === '!' || !(isProse(token) || isDangling(token)))
  const isWhole = start < 0 || SUFFIX.test(joinWords(tokens.slice(end + 1)))
  return toQuantity(isWhole ? tokens : tokens.slice(start, end + 1), [], false)
}

/** Whether a text is nothing but mathematics, and so one quantity from end to end. */
function isFormula(tokens: Token[], isExpected: boolean) {
  const isPart = (token: Token) => !isProse(token) || token.text === 'and' || (isExpected && /^[!|;]$/.test(token.text))
  const isBulleted = tokens[1]?.isSpaced && /^[-*>]$/.test(tokens[0]?.text ?? '') && !isKind(tokens[1], 'function')
  return (
    tokens.every(isPart) &&
    tokens.some((token) => !isKind(token, 'variable', 'word')) &&
    !isBulleted &&
    !isDangling(tokens.at(-1)) &&
    (isExpected || tokens.some(isAmount) || tokens.length > 1)
  )
}

function endOfLastAmount(text: string) {
  for (let end = text.length; end > 0; end -= REACH) {
    const start = Math.max(0, end - REACH - 10)
    const found = [...text.slice(start, end).matchAll(/[\d０-９¼-¾⅐-⅞π∞]|\\pi|\\infty/g)].at(-1)
    if (found) return start + found.index + found[0].length
  }
  return 0
}

const MARKER =
  /(?<![a-z])answer[*"]{0,2}(?:(?: is| would be| must be| should be)[*:]{0,3}| ?[:=]|(?=\n))[\s"]{0,6}(?:\*\*\s{1,6})?(?:(?:about|approximately|exactly|therefore) )?|<(?:final_)?answer>\s{0,6}|^#### (?=[^\sa-z]{1,40} ?$)/gim
const CONCLUSION =
  /(?:^|[.\n] ?)(?:So|Therefore|Thus|Hence|Actually|Wait|Hmm|But|However|Instead|In total|It is|It['’]s|On (?:reflection|second thought)|Let me re)(?:\b|(?<=re))(?:[^.\n]|\.\d){0,300}/g

/**
 * The quantity that a text opens with. Undefined where it may be only the first step of some working, and null where it
 * `isStated` to be the answer but its sentence has a rival.
 */
function opening(text: string, isStated = false) {
  const tokens = tokenize(respell(text.split('\n', 1)[0] ?? '').replace(/^ *\*\*|\*\*(?![\d(])/g, ' '))
  const run = findExpression(tokens, 'first')
  if (run?.start !== 0) return undefined
  const quantity = toQuantity(tokens.slice(0, run.end), [], true)
  if (quantity.sides.length > 1 && /\d/.test(quantity.sides[0] ?? '')) return undefined
  const [rest = ''] = joinWords(tokens.slice(run.end)).split(/(?:^| )\.(?: |$)/)
  if (CLOSES_ANSWER.test(rest) || (isStated && !/\d/.test(rest))) return quantity
  return isStated && !/\d =/.test(rest) ? null : undefined
}

/** What the text last calls its answer. Undefined if it calls nothing so, and null if it ends on one that it disowns. */
function markedAnswer(text: string) {
  let endsDisowned = false
  for (const { 0: marker, index } of [...text.matchAll(MARKER)].slice(-10).reverse()) {
    const start = index + marker.length
    const rest = text.slice(start, start + REACH)
    const digits = /\d[\d,.]*(?<=\d)/.exec(rest)
    if (!digits) continue
    const end = start + digits.index + digits[0].length
    if (!isAsserted(splitClause(text, index, end))) {
      endsDisowned ||= digits.index < 4 && endOfLastAmount(text) === end
      continue
    }
    const isStep = /^\**\d+[.)] /.test(rest) && (marker.includes('\n') || /\n\**2[.)] /.test(rest))
    const conclusion = [...text.slice(end).matchAll(CONCLUSION)].findLast(([words]) => /\d/.test(words))?.[0]
    const goesOn = conclusion?.match(/\d[\d,.]*(?<=\d)/g)?.includes(digits[0]) === false
    const answer = isStep || goesOn ? undefined : opening(rest, / (?:is|be)\b/.test(marker))
    if (answer !== undefined) return answer
    break
  }
  return endsDisowned ? null : undefined
}

const BOLD_THEN_WHAT_FOR =
  /(?<![-−–\d)]|(?:not|n['’]t|negative|minus|root of|or|and) )\*\*[^*]{1,60}\*\*(?: \p{L}+){0,2} (?:for|in|after|per|over|on|with)(?: \p{L}+){0,2} \d[\d,.]*(?: \p{L}+){1,3}[.!]?$/u

/** A bold quantity after which the line only says what it is for, as in "pays **$64** for the 16 glasses". */
function boldAnswer(line: string) {
  const [words] = BOLD_THEN_WHAT_FOR.exec(line) ?? []
  return words && opening(words)
}

/**
 * A `\boxed{}` quantity comes first, then one that is marked as the answer, then the last. An expected value that is a
 * formula is read more strictly than an output.
 */
export function extractLastNumber(whole: string, { isExpected = false } = {}): Quantity | null {
  const text = afterRetraction(whole).replace(/\n{1,2}(?=[Oo]r )/g, ' ')
  const boxed = findLastBoxed(text)
  if (boxed !== undefined) return boxed === null ? null : readBox(boxed)
  const marked = markedAnswer(text)
  if (marked !== undefined) return marked
  const end = endOfLastAmount(text)
  const near = text.slice(Math.max(0, end - REACH), end + REACH).trim()
  // The lines before the last amount's are no part of it, unless they are the rows of a matrix.
  const lineStart = near.lastIndexOf('\n', endOfLastAmount(near) - 1)
  const isOneLine = lineStart < 0 || near.includes('\\begin{')
  const tokens = tokenize(
    respell(isOneLine ? near.replace(/\n(?=[^]*\\end\{)/g, ' ') : near.slice(lineStart)).replace(/\.\s*$/, ''),
  )
  if (isFormula(tokens, isExpected)) {
    const quantity = toQuantity(tokens, [], false)
    // `x = 5` stands for 5, but `x + y = 5` is an equation.
    const left = splitSides(tokens).slice(0, -1).flat()
    const isEquation =
      isExpected &&
      left.some((token) => isKind(token, 'variable')) &&
      (left.length > 4 || left.some(({ text }) => /^[-+^*/,]$/.test(text)) || isKind(left[0], 'number'))
    return isEquation ? { ...quantity, value: null } : quantity
  }
  const bold = boldAnswer(near.slice(lineStart + 1).split('\n', 1)[0] ?? '')
  if (bold) return bold
  const run = findExpression(tokens, 'last')
  return run && toQuantity(tokens.slice(run.start, run.end), tokens.slice(0, run.start), true)
}
