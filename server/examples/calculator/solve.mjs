// Answers arithmetic questions written in English, by rewriting words as symbols and working out the expression.

const SMALL = 'zero one two three four five six seven eight nine ten eleven twelve'.split(' ')

/** @type {[RegExp, string][]} */
const REWRITES = [
  [/(?<=\d),(?=\d{3})/g, ''],
  [/(?:the )?sum of (\S+) and ([\d.]+)/g, '($1 + $2)'],
  [/(?:the )?product of (\S+) and ([\d.]+)/g, '($1 * $2)'],
  [/subtract (\S+) from ([\d.]+)/g, '($2 - $1)'],
  [/(?:%| percent) of/g, '/ 100 *'],
  [/half of/g, '0.5 *'],
  [/twice|double/g, '2 *'],
  [/plus/g, '+'],
  [/minus/g, '-'],
  [/times|multiplied by|×/g, '*'],
  [/divided by|÷/g, '/'],
  [/squared/g, '^ 2'],
  [/cubed/g, '^ 3'],
  [/to the power of/g, '^'],
]

/** @param {string[]} tokens */
function evaluate(tokens) {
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
  function product() {
    let value = power()
    while (tokens[0] === '*' || tokens[0] === '/') value = tokens.shift() === '*' ? value * power() : value / power()
    return value
  }
  function sum() {
    let value = product()
    while (tokens[0] === '+' || tokens[0] === '-')
      value = tokens.shift() === '+' ? value + product() : value - product()
    return value
  }
  const value = sum()
  return tokens.length === 0 ? value : Number.NaN
}

/** @param {string} question */
export function solve(question) {
  const digits = question
    .toLowerCase()
    .replace(/[a-z]+/g, (word) => (SMALL.includes(word) ? String(SMALL.indexOf(word)) : word))
  const expression = REWRITES.reduce((text, [words, symbols]) => text.replace(words, symbols), digits)
  const value = evaluate(expression.match(/\d+(?:\.\d+)?|[-+*/^()]/g) ?? [])
  return Number.isFinite(value) ? `The answer is ${Number(value.toPrecision(12))}.` : 'I cannot work that out.'
}
