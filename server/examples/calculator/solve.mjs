// Answers arithmetic questions written in English, by rewriting words as symbols and working out the expression.

const SMALL = 'zero one two three four five six seven eight nine ten eleven twelve'.split(' ')

/**
 * @typedef {object} Settings
 * @property {string[]} [skills] Which groups of wordings it understands. All but `roots` by default.
 * @property {boolean} [precedence] False works strictly from left to right.
 */

/** @type {Record<string, [RegExp, string][]>} */
const SKILLS = {
  phrases: [
    [/(?:the )?sum of (\S+) and (\d+(?:\.\d+)?)/g, '($1 + $2)'],
    [/(?:the )?product of (\S+) and (\d+(?:\.\d+)?)/g, '($1 * $2)'],
    [/subtract (\S+) from (\d+(?:\.\d+)?)/g, '($2 - $1)'],
    [/half of/g, '0.5 *'],
    [/twice|double/g, '2 *'],
  ],
  percentages: [[/(?:%| percent) of/g, '/ 100 *']],
  powers: [
    [/squared/g, '^ 2'],
    [/cubed/g, '^ 3'],
    [/to the power of/g, '^'],
  ],
  roots: [[/square root of (\d+)/g, '($1 ^ 0.5)']],
}

/** @type {[RegExp, string][]} */
const BASICS = [
  [/(?<=\d),(?=\d{3})/g, ''],
  [/plus/g, '+'],
  [/minus/g, '-'],
  [/times|multiplied by|×/g, '*'],
  [/divided by|÷/g, '/'],
]

/** @param {string[]} tokens @param {boolean} precedence */
function evaluate(tokens, precedence) {
  /** @returns {number} */
  function atom() {
    const token = tokens.shift()
    if (token === '-') return -power()
    if (token !== '(') return Number(token)
    const value = sum()
    return tokens.shift() === ')' ? value : Number.NaN
  }
  /** @returns {number} */
  function power() {
    const base = atom()
    return tokens[0] === '^' && tokens.shift() ? base ** power() : base
  }
  /** @param {string} operators @param {() => number} operand */
  function chain(operators, operand) {
    let value = operand()
    while (tokens[0] && operators.includes(tokens[0])) {
      const [operator, right] = [tokens.shift(), operand()]
      value =
        operator === '+'
          ? value + right
          : operator === '-'
            ? value - right
            : operator === '*'
              ? value * right
              : value / right
    }
    return value
  }
  /** @returns {number} */
  const sum = () => (precedence ? chain('+-', () => chain('*/', power)) : chain('+-*/', power))
  const value = sum()
  return tokens.length === 0 ? value : Number.NaN
}

/** @param {string} question @param {Settings} settings */
export function solve(question, { skills = ['phrases', 'percentages', 'powers'], precedence = true } = {}) {
  const rewrites = [
    ...BASICS,
    ...Object.entries(SKILLS).flatMap(([skill, rules]) => (skills.includes(skill) ? rules : [])),
  ]
  const digits = question
    .toLowerCase()
    .replace(/[a-z]+/g, (word) => (SMALL.includes(word) ? String(SMALL.indexOf(word)) : word))
  const expression = rewrites.reduce((text, [words, symbols]) => text.replace(words, symbols), digits)
  const value = evaluate(expression.match(/\d+(?:\.\d+)?|[-+*/^()]/g) ?? [], precedence)
  return Number.isFinite(value) ? `The answer is ${Number(value.toPrecision(12))}.` : 'I cannot work that out.'
}
