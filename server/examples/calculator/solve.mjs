// Answers arithmetic questions written in English, by rewriting words as symbols and working out the expression.

const SMALL = 'zero one two three four five six seven eight nine ten eleven twelve'.split(' ')

/** @param {string} skill @param {string[]} phrases @param {RegExp} pattern @param {string} symbols */
const wording = (skill, phrases, pattern, symbols) => ({ skill, phrases, pattern, symbols })

/** In the order in which they are applied. */
const WORDINGS = [
  wording('basics', ['plus'], /plus/g, '+'),
  wording('basics', ['minus'], /minus/g, '-'),
  wording('basics', ['times', 'multiplied by', '×'], /times|multiplied by|×/g, '*'),
  wording('basics', ['divided by', '÷'], /divided by|÷/g, '/'),
  wording('phrases', ['sum of'], /(?:the )?sum of (\S+) and (\d+(?:\.\d+)?)/g, '($1 + $2)'),
  wording('phrases', ['product of'], /(?:the )?product of (\S+) and (\d+(?:\.\d+)?)/g, '($1 * $2)'),
  wording('phrases', ['subtract from'], /subtract (\S+) from (\d+(?:\.\d+)?)/g, '($2 - $1)'),
  wording('phrases', ['half of'], /half of/g, '0.5 *'),
  wording('phrases', ['twice', 'double'], /twice|double/g, '2 *'),
  wording('percentages', ['percent of', '% of'], /(?:%| percent) of/g, '/ 100 *'),
  wording('powers', ['squared'], /squared/g, '^ 2'),
  wording('powers', ['cubed'], /cubed/g, '^ 3'),
  wording('powers', ['to the power of'], /to the power of/g, '^'),
  wording('roots', ['square root of'], /square root of (\d+)/g, '($1 ^ 0.5)'),
]

/**
 * The wordings that share a word with the question. A score is the share of a phrase's letters that are in those words.
 * @param {string} question
 */
export function findWordings(question, skills = ['phrases', 'percentages', 'powers']) {
  const asked = new Set(question.toLowerCase().match(/[a-z]+|[%×÷]/g))
  /** @param {string} phrase */
  function scoreOf(phrase) {
    const words = phrase.split(' ')
    return words.filter((word) => asked.has(word)).join('').length / words.join('').length
  }
  return WORDINGS.filter(({ skill }) => skill === 'basics' || skills.includes(skill))
    .map(({ skill, phrases, pattern, symbols }) => ({
      id: `${skill}/${phrases[0]?.replaceAll(' ', '-')}`,
      about: `Write "${phrases[0]}" as ${symbols.replace('$1', 'a').replace('$2', 'b')}`,
      score: Number(Math.max(...phrases.map(scoreOf)).toFixed(2)),
      pattern,
      symbols,
    }))
    .filter(({ score }) => score > 0)
}

/** @param {string} question @param {ReturnType<typeof findWordings>} wordings @param {number} [lastAnswer] */
export function toExpression(question, wordings, lastAnswer) {
  const digits = question
    .toLowerCase()
    .replace(/the last answer/g, (words) => String(lastAnswer ?? words))
    .replace(/[a-z]+/g, (word) => (SMALL.includes(word) ? String(SMALL.indexOf(word)) : word))
    .replace(/(?<=\d),(?=\d{3})/g, '')
  const rewritten = wordings.reduce((text, { pattern, symbols }) => text.replace(pattern, symbols), digits)
  return (rewritten.match(/\d+(?:\.\d+)?|[-+*/^()]/g) ?? []).join(' ')
}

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

/** @param {string} expression @param {boolean} precedence */
export function calculate(expression, precedence) {
  const value = evaluate(expression.match(/\S+/g) ?? [], precedence)
  if (!Number.isFinite(value)) throw new Error(`"${expression}" has no value.`)
  return Number(value.toPrecision(12))
}
