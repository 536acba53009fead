import { formatPercent } from '@broks-forge/sdk/format'
import clsx from 'clsx'
import { useChosenIndex } from '../hooks/use-chosen-index.ts'
import { formatPercentRange } from './format.ts'
import type { PassRateData } from '../jobs/bars.tsx'

interface Series<Day> {
  name: string
  /** A background class. */
  fill: string
  /** Null, for not measured, draws nothing. In a chart of one series, zero gets a thin mark. */
  value(day: Day): number | null
}

interface Props<Day> {
  label: string
  /** One for each day, oldest first. */
  days: Day[]
  /** Stacked, the first at the bottom. */
  series: Series<Day>[]
  format(value: number): string
  formatTick?(value: number): string
  /** The top of the axis. By default a round number above the tallest day. */
  max?: number
  /** A rate's 95% interval. */
  interval?(day: Day): { low: number; high: number } | null
  note?(day: Day): string | false
}

const STEPS = [1, 1.5, 2, 2.5, 3, 4, 5, 6, 8, 10]
const TICKS = [1, 0.5, 0]

const at = (share: number) => `${share * 100}%`

export const formatDayLabel = (date: string, withYear = false) =>
  new Date(date).toLocaleDateString('en-US', {
    timeZone: 'UTC',
    month: 'short',
    day: 'numeric',
    ...(withYear && { year: 'numeric' }),
  })

/** Twice a round step, which is a whole number where the values are. */
function computeAxisMax(heights: number[]) {
  const half = Math.max(...heights) / 2 || 1
  const areWhole = heights.every(Number.isInteger)
  const steps = STEPS.map((step) => step * 10 ** Math.floor(Math.log10(half)))
  return 2 * (steps.find((step) => step >= half && (!areWhole || Number.isInteger(step))) ?? half)
}

/** Puts the readout on the roomier side of a day, as near to it as still fits in the chart. */
function positionTooltip(index: number, length: number) {
  const offset = (days: number) => `min(${at(days / length)} + 0.5rem, 100% - 12rem)`
  return index < length / 2 ? { left: offset(index + 1) } : { right: offset(length - index) }
}

const Swatch = ({ fill }: { fill: string }) => <span className={clsx('size-2 shrink-0 rounded-xs', fill)} />

function Tooltip<Day extends { date: string }>({ day, series, format, interval, note }: Props<Day> & { day: Day }) {
  const [bounds, remark] = [interval?.(day), note?.(day)]
  return (
    <div className="popup flex flex-col gap-0.5 px-2.5 py-1.5 text-xs whitespace-nowrap tabular-nums">
      <p className="font-medium">{formatDayLabel(day.date, true)}</p>
      {series.map(({ name, fill, value }) => {
        const measured = value(day)
        return (
          <p key={name} className="flex items-center gap-1.5">
            <Swatch fill={fill} /> <span className="flex-1 pr-2 text-muted">{name}</span>{' '}
            {measured === null ? 'not measured' : format(measured)}
          </p>
        )
      })}
      {bounds && <p className="text-muted">95% interval {formatPercentRange(bounds)}</p>}
      {remark && <p className="text-muted">{remark}</p>}
    </div>
  )
}

/** A bar for each day. The pointer or the arrow keys show a day's figures. */
export function DayChart<Day extends { date: string }>(props: Props<Day>) {
  const { label, days, series, format, formatTick = format, max, interval } = props
  const last = days.length - 1
  const { chosen, choose, handlers } = useChosenIndex(last, last)
  const heights = days.map((day) => {
    const values = series.flatMap(({ value }) => value(day) ?? [])
    return values.length === 0 ? null : values.reduce((sum, value) => sum + value)
  })
  const measured = heights.filter((height) => height !== null)
  if (measured.length === 0) {
    return (
      <p className="flex min-h-36 flex-1 items-center justify-center rounded-md bg-sunken text-muted">
        Not measured on these days
      </p>
    )
  }

  const top = max ?? computeAxisMax(measured)
  const chosenDay = chosen === undefined ? undefined : days[chosen]
  const dated = new Set([0, last, ...(days.length > 6 ? [Math.round(last / 2)] : [])])
  const isDense = days.length > 45
  return (
    <div className="grid grid-cols-[auto_minmax(0,1fr)] gap-x-2 gap-y-1.5 pt-2 text-xs text-muted tabular-nums">
      <div aria-hidden className="-my-2 flex min-w-8 flex-col justify-between text-right">
        {TICKS.map((tick) => (
          <span key={tick}>{formatTick(tick * top)}</span>
        ))}
      </div>
      <div
        role="group"
        aria-label={`${label}. The arrow keys read each day.`}
        tabIndex={0}
        className="relative flex h-32 focus-visible:outline-offset-2"
        {...handlers}
        onKeyDown={(event) => (event.key === 'Escape' ? choose(undefined) : handlers.onKeyDown(event))}
      >
        {TICKS.map((tick) => (
          <div key={tick} className="absolute inset-x-0 border-t" style={{ bottom: at(tick) }} />
        ))}
        {days.map((day, index) => {
          const bounds = interval?.(day)
          return (
            <div
              key={day.date}
              className={clsx('relative flex min-w-0 flex-1 items-end justify-center', index === chosen && 'bg-ink/6')}
              onPointerEnter={() => choose(index)}
            >
              {heights[index] != null && (
                <div
                  className={clsx(
                    'flex min-w-px shrink-0 flex-col-reverse overflow-hidden',
                    days.length > 120 ? 'w-full' : 'w-7/10 max-w-10 rounded-t-xs',
                    heights[index] ? 'min-h-0.5' : series.length === 1 && ['min-h-0.5', series[0]?.fill],
                  )}
                  style={{ height: at(heights[index] / top) }}
                >
                  {series.map(({ name, fill, value }) => (
                    <div
                      key={name}
                      className={fill}
                      style={{ height: at((value(day) ?? 0) / (heights[index] || 1)) }}
                    />
                  ))}
                </div>
              )}
              {bounds && (
                <div
                  className={clsx('absolute flex justify-center', isDense ? 'opacity-40' : 'w-1.5 border-y border-ink')}
                  style={{ bottom: at(bounds.low / top), height: at((bounds.high - bounds.low) / top) }}
                >
                  <div className="w-px bg-ink" />
                </div>
              )}
            </div>
          )
        })}
        <div
          aria-live="polite"
          className="pointer-events-none absolute top-0 z-20 text-ink"
          style={positionTooltip(chosen ?? 0, days.length)}
        >
          {chosenDay && <Tooltip {...props} day={chosenDay} />}
        </div>
      </div>
      <div aria-hidden className="col-start-2 flex whitespace-nowrap">
        {days.map(({ date }, index) => (
          <span
            key={date}
            className={clsx(
              'flex min-w-0 flex-1 justify-center',
              days.length > 10 && 'first:justify-start last:justify-end',
            )}
          >
            {dated.has(index) && <span>{formatDayLabel(date, days.length > 180)}</span>}
          </span>
        ))}
      </div>
      {series.length > 1 && (
        <ul className="col-start-2 flex flex-wrap gap-x-3">
          {series.map(({ name, fill }) => (
            <li key={name} className="flex items-center gap-1.5">
              <Swatch fill={fill} /> {name}
            </li>
          ))}
        </ul>
      )}
    </div>
  )
}

export const PassRateChart = <Day extends PassRateData & { date: string }>(
  props: Pick<Props<Day>, 'days' | 'note'>,
) => (
  <DayChart
    label="Pass rate by day"
    series={[{ name: 'Pass rate', fill: 'bg-bar', value: (day) => day.passRate }]}
    max={1}
    format={formatPercent}
    formatTick={at}
    interval={(day) => day.passRateInterval}
    {...props}
  />
)
