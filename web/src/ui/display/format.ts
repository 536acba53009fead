// Wording that only the web app needs. Figures are formatted by the SDK.
import { formatPercent } from '@broks-forge/sdk/format'

export { humanizeName } from '@broks-forge/sdk/field-labels'

export const formatPercentRange = ({ low, high }: { low: number; high: number }) =>
  `${formatPercent(low)} – ${formatPercent(high)}`

const UNITS = [
  ['year', 31_536_000],
  ['month', 2_592_000],
  ['day', 86_400],
  ['hour', 3600],
  ['minute', 60],
] as const

const relative = new Intl.RelativeTimeFormat('en', { style: 'short' })

export function formatRelativeTime(time: string) {
  const seconds = (Date.parse(time) - Date.now()) / 1000
  const unit = UNITS.find(([, length]) => Math.abs(seconds) >= length)
  return unit ? relative.format(Math.round(seconds / unit[1]), unit[0]) : 'just now'
}

/** The API gives `parameters` and `metadata` as JSON text where an object would round a number. */
export const formatJsonSetting = (setting: unknown, indent?: number) =>
  typeof setting === 'string' ? setting : JSON.stringify(setting, null, indent)

export const shortenHash = (hash: string) => hash.slice(0, 12)

/** An argument with a space in it is in quotes, so that it reads as one. */
export const formatCommand = (command: string[]) =>
  command.map((part) => (/^[^\s"']+$/.test(part) ? part : JSON.stringify(part))).join(' ')

export const formatDayLabel = (date: string, withYear = false) =>
  new Date(date).toLocaleDateString('en-US', {
    timeZone: 'UTC',
    month: 'short',
    day: 'numeric',
    ...(withYear && { year: 'numeric' }),
  })
