// A dash is a minus sign only where it cannot be a hyphen or a subtraction: "16-3" and "COVID-19" end in 3 and 19.
// Chinese, Japanese and Korean join no words with hyphens, and may put no space before a number.
const MINUS = String.raw`(?:(?<![\p{L}\p{N})\]%-])|(?<=[\p{sc=Han}\p{sc=Hiragana}\p{sc=Hangul}]))([-−–])`
// As in "-$5", "-US$5", "-€ 5" and LaTeX's "-\$5".
const CURRENCY = String.raw`[A-Z]{0,2}\\?\p{Sc}[ \u00a0]?`
const SIGN = `(?:${MINUS}(?:${CURRENCY})?)?`
// Thousands come in threes, so "1,2,3" is a list. LaTeX has its own separators. The second form is the Indian 12,34,567.
const GROUPED = String.raw`\d{1,3}(?:(?:,|\{,\}|,\\!|\\,|[\u00a0\u2009\u202f])\d{3}){1,30}(?!\d)|\d{1,2}(?:,\d\d){1,10},\d{3}(?!\d)`
// ".5" is a number, but the stop in "No.5" or "wait...5" is punctuation.
const MAGNITUDE = String.raw`((?:${GROUPED}|\d+)(?:\.\d+)?|(?<![\p{L}\p{N}.])\.\d+)`
const NUMBER = new RegExp(`${SIGN}${MAGNITUDE}([eE][+-]?\\d{1,3}(?![\\p{L}\\p{N}]))?`, 'gu')

const FULL_WIDTH = /[－．０-９]+/g

/** The last number in a text, written plainly: `-$1,250.00` gives `-1250.00`. */
export function lastNumber(text: string) {
  let last: RegExpExecArray | undefined
  for (const match of text.replace(FULL_WIDTH, (wide) => wide.normalize('NFKC')).matchAll(NUMBER)) last = match
  if (!last) return null
  const [, minus, magnitude = '', exponent = ''] = last
  return (minus ? '-' : '') + magnitude.replace(/[^\d.]/g, '') + exponent
}
