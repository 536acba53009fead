// Days are cut here and not by PostgreSQL, whose list of zones may lack the name that a browser gives.
import { badInput } from '@broks-forge/sdk/errors'
import { text, validate } from '@broks-forge/sdk/schema/validation'
import * as z from 'zod'

export const DEFAULT_DAYS = 30
export const MAX_DAYS = 366

export const DAY_MS = 86_400_000

export interface DayWindow {
  from: string
  to: string
  timeZone: string
  dates: string[]
  /** When each day begins, and then when the last one ends. */
  edges: Date[]
}

// A day is its number since 1970-01-01.
const formatDay = (day: number) => new Date(day * DAY_MS).toISOString().slice(0, 10)

const date = z.iso
  .date({ error: 'must be a date, such as 2027-01-31', abort: true })
  .refine((value) => value >= '2000' && value < '3000', 'must be in the years 2000 to 2999')
  .transform((value) => Date.parse(value) / DAY_MS)

const windowSchema = z.object({
  days: z.int().min(1).max(MAX_DAYS).optional(),
  from: date.optional(),
  to: date.optional(),
  timeZone: text(100).default('UTC'),
})

/** Tells which day it is in the zone at a moment. */
type Calendar = (ms: number) => number

function createCalendar(timeZone: string): Calendar {
  let format: Intl.DateTimeFormat
  try {
    format = new Intl.DateTimeFormat('en-US', { timeZone, year: 'numeric', month: 'numeric', day: 'numeric' })
  } catch {
    throw badInput('timeZone must be an IANA name, such as Europe/Berlin or UTC.', 'timeZone')
  }
  return (ms) => {
    const [month, day, year] = format.format(ms).split('/').map(Number) as [number, number, number]
    return Date.UTC(year, month - 1, day) / DAY_MS
  }
}

/** The day's first moment, which is not always 00:00. `guess` is right unless the clocks have changed. */
function findDayStart(day: number, dayAt: Calendar, guess: number) {
  if (dayAt(guess) >= day && dayAt(guess - 1) < day) return guess
  let [before, within] = [(day - 1) * DAY_MS, (day + 1) * DAY_MS]
  while (within - before > 1) {
    const middle = Math.floor((before + within) / 2)
    if (dayAt(middle) >= day) within = middle
    else before = middle
  }
  return within
}

export function parseDayWindow(input: unknown, now: Date): DayWindow {
  const { days, from, to, timeZone } = validate(windowSchema, input)
  if (days !== undefined && from !== undefined && to !== undefined)
    throw badInput('Give at most two of days, from and to.', 'days')
  const dayAt = createCalendar(timeZone)
  const last = to ?? (from !== undefined && days !== undefined ? from + days - 1 : dayAt(now.getTime()))
  const first = from ?? last - (days ?? DEFAULT_DAYS) + 1
  const length = last - first + 1
  if (length < 1) throw badInput(`from must not be after ${formatDay(last)}, the window's last day.`, 'from')
  if (length > MAX_DAYS) throw badInput(`A window has at most ${MAX_DAYS} days. Read a longer one in parts.`, 'from')

  let edge = (first - 1) * DAY_MS
  const edges = Array.from({ length: length + 1 }, (_, index) => {
    edge = findDayStart(first + index, dayAt, edge + DAY_MS)
    return new Date(edge)
  })
  const dates = Array.from({ length }, (_, index) => formatDay(first + index))
  return { from: formatDay(first), to: formatDay(last), timeZone, dates, edges }
}
