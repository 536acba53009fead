// Where a quantity starts and ends among the tokens of a sentence.
import { toFraction, within } from './fraction.ts'
import { links, offersOther, PREFIX, SUFFIX } from './phrases.ts'
import type { Token } from './tokens.ts'
import { evaluateTokens } from './value.ts'

interface Expression {
  start: number
  end: number
}

export const isKind = (token: Token | undefined, ...kinds: Token['kind'][]) =>
  token !== undefined && kinds.includes(token.kind)
export const isAmount = (token: Token) => isKind(token, 'number', 'label', 'constant')
export const isProse = (token: Token | undefined) => !token || isKind(token, 'word', 'stop')

/** How deep in brackets each token is. A bracket that has no partner before the next word becomes a stop. */
export function computeDepths(tokens: Token[]) {
  const depths = tokens.map(() => 0)
  const open: number[] = []
  const orphan = (index: number) => ((tokens[index] as Token).kind = 'stop')
  for (const [index, token] of tokens.entries()) {
    if (isKind(token, 'open')) open.push(index)
    else if (isKind(token, 'close')) {
      const start = open.pop()
      if (start === undefined) orphan(index)
      else depths.fill(1, start + 1, index + 1)
    } else if (isProse(token)) open.splice(0).forEach(orphan)
  }
  open.forEach(orphan)
  return depths
}

/** Whether the token at `index` goes on with the quantity before it. */
function continues(tokens: Token[], index: number) {
  const [before, token, after] = [tokens[index - 1], tokens[index], tokens[index + 1]]
  if (!token || isProse(before) || isProse(token)) return false
  // "1, 2" is a list where it ends a sentence. In "after 3, 5 remain" it is not.
  const isList = (next?: Token, beyond?: Token) => !isProse(next) && (!next?.isSpaced || !isKind(beyond, 'word'))
  if (isKind(token, 'comma')) return !isKind(before, 'variable') && isList(after, tokens[index + 2])
  if (isKind(before, 'comma')) return isList(token, after)
  if (!token.isSpaced || [before, token].some((each) => isKind(each, 'operator', 'equals', 'function'))) return true
  if (isKind(token, 'number')) return isKind(before, 'number') && after?.text === '/'
  return isKind(token, 'constant') || (isKind(token, 'variable') && isKind(after, 'operator'))
}

/** A dash is a minus sign only where it cannot be a hyphen or a bullet: "COVID-19" and "- 5" are not negative. */
function isSign(tokens: Token[], index: number) {
  const [before, dash, after] = [tokens[index - 1], tokens[index], tokens[index + 1]]
  if (dash?.text !== '-') return /^[±≤≥]$/.test(dash?.text ?? '')
  const isHyphen = !dash.isSpaced && /[\p{sc=Latin}\p{sc=Cyrillic})\]-]$/u.test(before?.text ?? '')
  return !isHyphen && after?.text !== '-' && (!after?.isSpaced || isKind(after, 'function'))
}

export const isDangling = (token: Token | undefined) =>
  isKind(token, 'operator', 'equals', 'comma') || (isKind(token, 'function') && !token?.text.startsWith('\\'))

export const joinWords = (tokens: Token[]) => tokens.map(({ text }) => text.toLowerCase()).join(' ')

/** Each stretch of mathematics that has an amount in it. */
function splitExpressions(tokens: Token[]) {
  const depths = computeDepths(tokens)
  const runs: Expression[] = []
  for (const [index, token] of tokens.entries()) {
    if (!isAmount(token) || index < (runs.at(-1)?.end ?? 0)) continue
    let [start, end] = [index, index + 1]
    while (depths[start] || continues(tokens, start)) start--
    while (depths[end] || continues(tokens, end)) end++
    while (isKind(tokens[start], 'operator', 'equals', 'comma') && !isSign(tokens, start)) start++
    while (isDangling(tokens[end - 1])) end--
    runs.push({ start, end })
  }
  return runs
}

/** The first or the last quantity in prose, with the words and the other numbers that belong to it. */
export function findExpression(tokens: Token[], which: 'first' | 'last'): Expression | null {
  const words = (start: number, end = start + 4) => joinWords(tokens.slice(Math.max(0, start), end))
  function areOne(left: Expression, right: Expression) {
    const [between, after] = [words(left.end, right.start), words(right.end)]
    if (links(words(left.start - 1, left.start), between, after)) return true
    if (!offersOther(between, after)) return false
    const [a, b] = [left, right].map(({ start, end }) => evaluateTokens(tokens.slice(start, end)))
    // "3/4, or 0.75" and "3/4, or 75%" say one thing twice.
    return !a || !b || ![1n, 100n].some((scale) => within({ ...a, over: a.over * scale }, b, toFraction(0)))
  }
  const runs = splitExpressions(tokens)
  const phrases: Expression[] = []
  for (const [index, run] of runs.entries()) {
    const previous = runs[index - 1]
    phrases.push(previous && areOne(previous, run) ? { ...run, start: phrases.pop()?.start ?? 0 } : run)
  }
  const phrase = phrases.at(which === 'first' ? 0 : -1)
  if (!phrase) return null
  const { start, end } = phrase
  const count = (found: RegExpExecArray | null) => found?.[0].split(' ').length ?? 0
  return {
    start: start - count(PREFIX.exec(words(start - 5, start))),
    end: end + count(SUFFIX.exec(words(end, end + 5))),
  }
}
