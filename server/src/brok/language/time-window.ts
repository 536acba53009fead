// The stretch of time that a question names. The patterns here decide which words are a time, since chrono-node alone
// would take "sat", "may" and "march-bot" for dates. It then works out which day they mean.
import { capitalize } from '@broks-forge/sdk/format'

export interface TimeWindow {
  from: Date
  to: Date
  /** To follow a verb, as in "failed yesterday". */
  words: string
}

const HOUR = 3_600_000
const DAY = 24 * HOUR
const UNITS: Record<string, number> = {
  minute: 60_000,
  min: 60_000,
  hour: HOUR,
  hr: HOUR,
  h: HOUR,
  day: DAY,
  d: DAY,
  week: 7 * DAY,
  fortnight: 14 * DAY,
  month: 30 * DAY,
  year: 365 * DAY,
}
const AMOUNTS: Record<string, number> = {
  a: 1,
  one: 1,
  two: 2,
  couple: 2,
  three: 3,
  few: 3,
  four: 4,
  five: 5,
  six: 6,
  seven: 7,
  ten: 10,
}
const MONTHS = 'january february march april may june july august september october november december'.split(' ')
const WEEKDAY = '(?:sun|mon|tues|wednes|thurs|fri|satur)day'
const MONTH = `(?:${MONTHS.flatMap((name) => [name, name.slice(0, 3)]).join('|')}|sept)`
/** In "since 2 may be slower", "may" is a verb. */
const DAY_AND_MONTH = `${MONTH} \\d\\d?(?:st|nd|rd|th)?|\\d\\d?(?:(?:st|nd|rd|th)(?: of)?|(?! may [a-z])) ${MONTH}`

export const lastDays = (days: number, now: Date): TimeWindow => ({
  from: new Date(now.getTime() - days * DAY),
  to: now,
  words: days === 1 ? 'in the last 24 hours' : `in the last ${days} days`,
})

/** From, to and words, in local time. A missing end is now. */
type Period = [from: number, to: number | undefined, words: string]

async function parseDay(phrase: string, now: number): Promise<Period | null> {
  const chrono = await import('chrono-node/en')
  const [found] = chrono.parse(phrase, { instant: new Date(now), timezone: 0 })
  if (found?.text !== phrase) return null
  const [year = 0, month = 1, day] = (['year', 'month', 'day'] as const).map((part) => found.start.get(part) ?? 0)
  const start = Date.UTC(year, month - 1, day)
  return [start, start + DAY, `on ${new Date(start).toISOString().slice(0, 10)}`]
}

type Rule = [RegExp, (found: string[]) => Period | Promise<Period | null>]

function rulesAt(now: number): Rule[] {
  const today = now - (now % DAY)
  const monday = today - ((new Date(now).getUTCDay() + 6) % 7) * DAY
  const monthStart = (monthsBack: number) =>
    Date.UTC(new Date(now).getUTCFullYear(), new Date(now).getUTCMonth() - monthsBack)
  const amount = `(\\d{1,4}|${Object.keys(AMOUNTS).join('|')})`
  const unit = `(${Object.keys(UNITS).join('|')})s?`
  const toMilliseconds = (n = '1', name = 'day') => (AMOUNTS[n] ?? Number(n)) * (UNITS[name] ?? DAY)
  const rolling = ([, n, name = 'day']: string[]): Period => {
    const hours = toMilliseconds(n, name) / HOUR
    const [size, noun] = hours < 1 ? [hours * 60, 'minute'] : hours <= 48 ? [hours, 'hour'] : [hours / 24, 'day']
    const words = `in the last ${size === 1 ? noun : `${Number(size.toFixed(1))} ${noun}s`}`
    return [now - toMilliseconds(n, name), undefined, words]
  }
  const yearPeriod = (year: number): Period => [Date.UTC(year, 0), Date.UTC(year + 1, 0), `in ${year}`]
  const thisYear = new Date(now).getUTCFullYear()
  /** With no year, it is the last such day. */
  async function writtenDay([, day, year]: string[]) {
    const period = await parseDay(`${day} ${year ?? thisYear}`, now)
    return year || (period && period[0] <= now) ? period : parseDay(`${day} ${thisYear - 1}`, now)
  }
  return [
    [/\b\d{4}-(?:0\d|1[0-2])-\d\d\b/, ([date = '']) => parseDay(date, now)],
    [new RegExp(`\\b(?:on |(?<=since ))(?:the )?(${DAY_AND_MONTH})(?:,? (20\\d\\d))?(?![\\w%-]|\\.\\d)`), writtenDay],
    [new RegExp(`\\b${amount} days? ago\\b`), ([, n = '']) => parseDay(`${AMOUNTS[n] ?? n} days ago`, now)],
    [new RegExp(`\\b(?:last|past|previous) (?:a )?${amount}(?: of)? ?${unit}\\b`), rolling],
    [new RegExp(`\\b${amount} ?${unit} ago\\b`), rolling],
    [/\b(\d{1,3}) ?(h|d|hour|day)s?\b/, rolling],
    [
      new RegExp(`\\b(?:the last|past|previous|last(?= (?:hour|day|fortnight)))() ${unit}\\b`),
      ([all = '', , name = '']) => rolling([all, '1', name]),
    ],
    [/\b(?:last night|overnight|tonight)\b/, () => [today - 6 * HOUR, undefined, 'since yesterday evening']],
    [/\byesterdays?\b/, () => [today - DAY, today, 'yesterday']],
    [/\b(?:today|this morning|this afternoon|this evening)\b/, () => [today, undefined, 'today']],
    [/\blast weeks?\b/, () => [monday - 7 * DAY, monday, 'last week']],
    [/\b(?:this weeks?|the week|weekly)\b/, () => [monday, undefined, 'this week']],
    [/\b(?:in|during) (20\d\d)\b/, ([, named]) => yearPeriod(Number(named))],
    [/\blast year\b/, () => yearPeriod(thisYear - 1)],
    [/\bthis year\b/, () => yearPeriod(thisYear)],
    [
      new RegExp(`\\b(?:in |during |last |(?<=since ))(${MONTHS.join('|')})\\b(?!-[a-z])`),
      ([, name = '']) => {
        const back = (new Date(now).getUTCMonth() - MONTHS.indexOf(name) + 12) % 12
        return [monthStart(back), monthStart(back - 1), `in ${capitalize(name)}`]
      },
    ],
    [/\blast month\b/, () => [monthStart(1), monthStart(0), 'last month']],
    [/\b(?:this months?|the month)\b/, () => [monthStart(0), undefined, 'this month']],
    [
      /\b(?:the |this |last )?weekend\b/,
      () =>
        today - monday >= 5 * DAY
          ? [monday + 5 * DAY, undefined, 'this weekend']
          : [monday - 2 * DAY, monday, 'last weekend'],
    ],
    // On a Friday, "Friday" is today and "last Friday" is a week ago.
    [
      new RegExp(`\\b(last )?(${WEEKDAY})\\b(?!-(?!morning|afternoon|evening|night)[a-z])`),
      ([, last, name]) => parseDay(`last ${name}`, last ? now : now + DAY),
    ],
    [/\b(?:lately|recently|these days)\b/, () => rolling(['', '14', 'day'])],
  ]
}

/** Gives the window, and the text without the words that named it. Days begin at midnight where the asker is. */
export async function extractTimeWindow(text: string, now: Date, utcOffsetMinutes: number) {
  const offset = utcOffsetMinutes * 60_000
  for (const [pattern, read] of rulesAt(now.getTime() + offset)) {
    const found = new RegExp(`(?<since>\\b(?:since|than) )?(?:${pattern.source})(?:'s)?`, 'i').exec(text)
    if (!found) continue
    const parts = [found[0].replace(/^(?:since|than) |'s$/gi, ''), ...found.slice(2)]
    const period = await read(parts.map((part) => part?.toLowerCase()))
    if (!period) continue
    const [from, to, words] =
      found.groups?.since && period[1] !== undefined
        ? [period[0], undefined, `since ${period[2].replace(/^(?:on|in) /, '')}`]
        : period
    return {
      window: { from: new Date(from - offset), to: to === undefined ? now : new Date(to - offset), words },
      rest: text.replace(found[0], ' '),
    }
  }
  return { rest: text }
}
