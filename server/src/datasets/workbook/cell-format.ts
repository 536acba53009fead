// A worksheet's numbers as text. A workbook stores 0.15 and shows 15%, or stores 7 and shows 007.
import { format, getFormatFromId, isDateFormat, isValidFormat, tokenize, type Token } from 'numfmt'

/** The formats that a workbook refers to by number alone, where they do not depend on the reader's country. */
const BUILT_IN_NUMBERS = [1, 2, 3, 4, 9, 10, 37, 38, 39, 40, 46]

/** With those of China, Japan, Korea and Thailand. */
const isBuiltInDate = (id: number) =>
  (id >= 14 && id <= 22) ||
  (id >= 27 && id <= 36) ||
  (id >= 45 && id <= 58 && id !== 48 && id !== 49) ||
  (id >= 71 && id <= 81)

let general: Intl.NumberFormat | undefined

/** A spreadsheet shows at most 15 digits. Those after them are noise, as in 0.30000000000000004. */
export function formatPlainNumber(stored: string) {
  if (/^-?\d+$/.test(stored) || !Number.isFinite(Number(stored))) return stored
  general ??= new Intl.NumberFormat('en-US', { maximumSignificantDigits: 15, useGrouping: false })
  return general.format(Number(stored))
}

const hasToken = (tokens: Token[], ...types: Token['type'][]) => tokens.some(({ type }) => types.includes(type))

/** Not dates, nor fractions, exponents and thousands, which would hide the number. */
const showsNumber = (section: Token[]) =>
  hasToken(section, 'DURATION') ||
  (hasToken(section, 'ZERO', 'HASH') &&
    !hasToken(section, 'DATETIME', 'AMPM', 'SLASH', 'EXP', 'SCALE', 'GENERAL', 'TEXT'))

/** Leaves out padding and the country, so that every number has a decimal point with a digit before it. */
function toFormatCode(section: Token[]) {
  const written = section.map(({ type, raw }, index) => {
    if (type === 'SKIP' || type === 'FILL') return ''
    if (type === 'LOCALE') return `"${/^\[\$([^-\]"]*)/.exec(raw)?.[1] ?? ''}"`
    if (type !== 'HASH' && type !== 'QMARK') return raw
    return section[index + 1]?.type === 'POINT' ? '0' : '#'
  })
  return written.join('')
}

function splitSections(code: string) {
  const sections: Token[][] = [[]]
  for (const token of tokenize(code)) {
    if (token.type === 'BREAK') sections.push([])
    else sections.at(-1)?.push(token)
  }
  return sections
}

/** A format may mark a negative number by colour alone, by brackets or by a minus at its end. Here it has one in front. */
function withMinus(shown: string) {
  const size = shown.replace(/\((.*\d.*)\)/, '$1').replace(/^(\D*)[-−]|[-−](\D*)$/, '$1$2')
  if (!/[1-9]/.test(size)) return size.trim()
  // Only a currency sign may stand between the minus and the digits. A word or a mark, such as ▼, goes before it.
  const [, mark = '', amount] = /^(\D*?)((?:(?:\b[A-Z]{1,2})?\p{Sc} ?)?\.?\d.*)$/su.exec(size.trim()) ?? []
  return `${mark.trim()} -${amount}`.trim()
}

/** Shows a number in a format of digits, percent, currency or duration. Undefined for any other, such as a date. */
export function createNumberFormatter(code: string) {
  if (!isValidFormat(code)) return undefined
  const sections = splitSections(code)
  const [first = [], second = []] = sections
  // Conditions choose the section, as between five digits and nine for a ZIP code.
  const isConditional = hasToken(sections.flat(), 'CONDITION')
  if (!(isConditional ? sections.slice(0, 3) : [first]).every(showsNumber)) return undefined
  const positive = isConditional ? sections.map(toFormatCode).join(';') : toFormatCode(first)
  const negative = !isConditional && showsNumber(second) ? toFormatCode(second) : positive
  return (value: number) => {
    const shown = format(value < 0 ? negative : positive, isConditional ? value : Math.abs(value), { throws: false })
    if (!/\d/.test(shown)) return formatPlainNumber(String(value))
    const trimmed = shown.replace(/(?<=\d)\.(?!\d)/, '').trim()
    return value < 0 ? withMinus(trimmed) : trimmed
  }
}

/** The day on which a time with no date is put. */
export const TIMES_DAY = '1899-12-30'

/** ISO 8601, since how a date is shown depends on the reader's country. */
export function formatCellDate(epochMs: number) {
  const [day = '', time = ''] = new Date(Math.round(epochMs / 1000) * 1000).toISOString().split(/[T.]/)
  if (day === TIMES_DAY) return time
  return time === '00:00:00' ? day : `${day} ${time}`
}

/** Turns a stored number into text, by a format's id and any code that the workbook gives it. Dates count from `dayZero`. */
export function createCellFormatter(id: number, given: string | undefined, dayZero: number) {
  const code = given ?? (BUILT_IN_NUMBERS.includes(id) ? getFormatFromId(id) : '')
  const formatNumber = createNumberFormatter(code)
  // More digits than a spreadsheet keeps were written by a program, and formatting would round them.
  if (formatNumber) return (stored: string) => (/^-?\d{16,}$/.test(stored) ? stored : formatNumber(Number(stored)))
  // numfmt knows neither LibreOffice's numerals nor a decimal comma in seconds.
  const known = code.replace(/\[NatNum[^\]]*\]|(?<=s),0+/gi, '')
  const isDate = known !== '' && isValidFormat(known) ? isDateFormat(known) : isBuiltInDate(id)
  const toEpochMs = (days: number) => (days < 1 && days >= 0 ? Date.parse(TIMES_DAY) : dayZero) + days * 86_400_000
  return isDate ? (stored: string) => formatCellDate(toEpochMs(Number(stored))) : formatPlainNumber
}
