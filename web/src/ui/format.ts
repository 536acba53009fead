export const count = (n: number) => n.toLocaleString('en-US')

export const plural = (n: number, noun: string) => `${count(n)} ${noun}${n === 1 ? '' : 's'}`

/** Never rounds to 0% or 100% a share that is neither. */
export function percent(share: number) {
  if (share > 0 && share < 0.0005) return '<0.1%'
  if (share < 1 && share >= 0.9995) return '>99.9%'
  return `${(share * 100).toFixed(share === 0 || share === 1 ? 0 : 1)}%`
}

export const range = ({ low, high }: { low: number; high: number }) => `${percent(low)} – ${percent(high)}`

export function duration(ms: number) {
  if (ms < 1000) return `${ms < 10 ? Number(ms.toFixed(1)) : Math.round(ms)} ms`
  if (ms < 60_000) return `${(ms / 1000).toFixed(1)} s`
  return `${Math.floor(ms / 60_000)} min ${Math.floor((ms % 60_000) / 1000)} s`
}

export function bytes(size: number) {
  const power = Math.min(4, Math.floor(Math.log10(Math.max(1, size)) / 3))
  return `${Number((size / 1000 ** power).toPrecision(3))} ${['bytes', 'KB', 'MB', 'GB', 'TB'][power]}`
}

/** In cents, or to three digits where cents would hide them. */
export function dollars(usd: number) {
  const exact = Number(usd.toPrecision(3))
  return `$${usd >= 1 || (usd > 0 && exact === Number(exact.toFixed(2))) ? usd.toFixed(2) : exact}`
}

const UNITS = [
  ['year', 31_536_000],
  ['month', 2_592_000],
  ['day', 86_400],
  ['hour', 3600],
  ['minute', 60],
] as const

const relative = new Intl.RelativeTimeFormat('en', { style: 'short' })

export function ago(time: string) {
  const seconds = (Date.parse(time) - Date.now()) / 1000
  const unit = UNITS.find(([, length]) => Math.abs(seconds) >= length)
  return unit ? relative.format(Math.round(seconds / unit[1]), unit[0]) : 'just now'
}

const ACRONYMS = /\b(json|llm|http|rag|ai|rest|url|api|f1|usd)\b/gi

/** `NUMERIC_MATCH` and `caseSensitive` as a person would write them. */
export function words(name: string) {
  const spaced = name
    .replace(/([a-z])([A-Z])/g, '$1 $2')
    .replace(/[_.-]/g, ' ')
    .toLowerCase()
  return (spaced.charAt(0).toUpperCase() + spaced.slice(1)).replace(ACRONYMS, (word) => word.toUpperCase())
}

/** A difference between two shares, in points, with its sign. */
export function signed(share: number) {
  const size = Math.abs(share * 100)
  const digits = Number(size < 0.1 ? size.toPrecision(1) : size.toFixed(size < 100 ? 1 : 0))
  return `${share < 0 ? '−' : share > 0 ? '+' : ''}${digits}`
}

export const pValueText = (p: number) => (p < 0.0001 ? 'p < 0.0001' : `p = ${Number(p.toPrecision(3))}`)

/** The API gives `parameters` and `metadata` as JSON text where an object would round a number. */
export const settingText = (setting: unknown, indent?: number) =>
  typeof setting === 'string' ? setting : JSON.stringify(setting, null, indent)
