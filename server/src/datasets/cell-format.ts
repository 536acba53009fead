// A worksheet's numbers and dates as text. A workbook stores 0.15 and shows 15%, or stores 7 and shows 007.

/** The formats that a workbook refers to by number alone, where they do not depend on the reader's country. */
export const BUILT_IN_FORMATS: Record<string, string> = {
  1: '0',
  2: '0.00',
  3: '#,##0',
  4: '#,##0.00',
  9: '0%',
  10: '0.00%',
  37: '#,##0;(#,##0)',
  38: '#,##0;(#,##0)',
  39: '#,##0.00;(#,##0.00)',
  40: '#,##0.00;(#,##0.00)',
  46: '[h]:mm:ss',
}

let general: Intl.NumberFormat | undefined

/** A spreadsheet shows at most 15 digits. Those after them are noise, as in 0.30000000000000004. */
export function plainNumber(stored: string) {
  if (/^-?\d+$/.test(stored) || !Number.isFinite(Number(stored))) return stored
  general ??= new Intl.NumberFormat('en-US', { maximumSignificantDigits: 15, useGrouping: false })
  return general.format(Number(stored))
}

/** ISO 8601, since how a date is shown depends on the reader's country. A time with no date falls on day zero. */
export function dateText(date: Date) {
  const [day = '', time = ''] = new Date(Math.round(date.getTime() / 1000) * 1000).toISOString().split(/[T.]/)
  if (day === '1899-12-30') return time
  return time === '00:00:00' ? day : `${day} ${time}`
}

const twoDigits = (value: number) => String(Math.floor(value)).padStart(2, '0')

const duration = (withSeconds: boolean) => (days: number) => {
  const seconds = Math.round(days * 86_400)
  const parts = [Math.floor(seconds / 3600), twoDigits((seconds / 60) % 60), twoDigits(seconds % 60)]
  return parts.slice(0, withSeconds ? 3 : 2).join(':')
}

const TOKEN = /"[^"]*"|\[[^\]]*\]|[\\_*].|[#0][#0,]*(?:\.[#0]+)?|./gu
const DIGITS = /^([#0,]*[#0])(?:\.(0*)(#*))?$/

/** What a token that is not a digit shows, or undefined if it means something that is not handled here. */
function literalOf(token: string) {
  if (token.startsWith('"')) return token.slice(1, -1)
  if (token.startsWith('\\')) return token.slice(1)
  if (token.startsWith('[$')) return token.slice(2, -1).split('-')[0]
  if (/^(\[[a-z]{3,}\d*\]|[_*].|\?)$/iu.test(token)) return ''
  return /^[\p{Sc}%()+\- ]$/u.test(token) ? token : undefined
}

function sectionOf(code: string) {
  if (/^\[h+\]:mm(:ss)?$/i.test(code)) return duration(/ss$/i.test(code))
  const tokens: string[] = code.match(TOKEN) ?? []
  const at = tokens.findIndex((token) => DIGITS.test(token))
  const parts = tokens.map((token, index) => (index === at ? '' : literalOf(token)))
  if (at < 0 || parts.includes(undefined)) return undefined
  const [, whole = '', fixed = '', optional = ''] = DIGITS.exec(tokens[at] ?? '') ?? []
  const digits = new Intl.NumberFormat('en-US', {
    useGrouping: whole.includes(','),
    minimumIntegerDigits: Math.min(21, Math.max(1, whole.split('0').length - 1)),
    minimumFractionDigits: Math.min(20, fixed.length),
    maximumFractionDigits: Math.min(20, fixed.length + optional.length),
  })
  const scale = tokens.includes('%') ? 100 : 1
  return (size: number) =>
    parts
      .with(at, digits.format(Number((size * scale).toPrecision(15))))
      .join('')
      .trim()
}

/** Shows a number in a format of digits, percent, currency or duration. Undefined for any other, such as a date. */
export function formatterOf(code: string) {
  const [positive, negative] = code.split(';', 2).map(sectionOf)
  if (!positive) return undefined
  return (value: number) => (value >= 0 ? positive(value) : (negative?.(-value) ?? `-${positive(-value)}`))
}
