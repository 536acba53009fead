import { formatPercent } from '@broks-forge/sdk/format'
import { scaleLinear } from '@visx/scale'
import { Bar } from '@visx/shape'
import { formatDayLabel, formatPercentRange } from '../display/format.ts'
import type { PassRateData } from '../jobs/bars.tsx'
import { formatShareTick, IntervalMark, Legend } from './plot.tsx'
import { SlotPlot, type SlotArea } from './slot-plot.tsx'

interface Series<Day> {
  name: string
  /** A fill class. */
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

/** Round numbers from zero, which are whole where the values are. */
function computeTicks(heights: number[]) {
  const ticks = scaleLinear({ domain: [0, Math.max(...heights) || 1] })
    .nice(3)
    .ticks(3)
  return heights.every(Number.isInteger) ? ticks.filter(Number.isInteger) : ticks
}

const Swatch = ({ fill }: { fill: string }) => <Bar x={2} y={2} width={8} height={8} rx={2} className={fill} />

function Tooltip<Day extends { date: string }>({ day, series, format, interval, note }: Props<Day> & { day: Day }) {
  const [bounds, remark] = [interval?.(day), note?.(day)]
  return (
    <>
      <p className="font-medium">{formatDayLabel(day.date, true)}</p>
      {series.map(({ name, fill, value }) => {
        const measured = value(day)
        return (
          <p key={name} className="flex items-center gap-1.5 whitespace-nowrap">
            <svg aria-hidden width={12} height={12}>
              <Swatch fill={fill} />
            </svg>
            <span className="flex-1 pr-2 text-muted">{name}</span>{' '}
            {measured === null ? 'not measured' : format(measured)}
          </p>
        )
      })}
      {bounds && <p className="text-muted">95% interval {formatPercentRange(bounds)}</p>}
      {remark && <p className="text-muted">{remark}</p>}
    </>
  )
}

function Stacks<Day extends { date: string }>({ days, series, interval, area }: Props<Day> & { area: SlotArea }) {
  const { x, y, slotWidth, bottom } = area
  const width = Math.max(1, days.length > 120 ? slotWidth : Math.min(slotWidth * 0.7, 40))
  const isDense = days.length > 45
  return days.map((day, index) => {
    let top = bottom
    return (
      <g key={day.date}>
        {series.map(({ name, fill, value }) => {
          const measured = value(day)
          if (measured === null || (measured === 0 && series.length > 1)) return null
          const height = Math.max(bottom - y(measured), top === bottom ? 2 : 0)
          top -= height
          return <Bar key={name} x={x(index) - width / 2} y={top} width={width} height={height} className={fill} />
        })}
        <IntervalMark
          x={x(index)}
          y={y}
          interval={interval?.(day)}
          cap={isDense ? 0 : 3}
          className={isDense ? 'stroke-ink/40' : 'stroke-ink'}
        />
      </g>
    )
  })
}

function DayLabels({ days, area }: { days: { date: string }[]; area: SlotArea }) {
  const last = days.length - 1
  const dated = new Set([0, last, ...(days.length > 6 ? [Math.round(last / 2)] : [])])
  return days.map(({ date }, index) => {
    if (!dated.has(index)) return null
    const edge = area.slotWidth < 48 && (index === 0 ? 'start' : index === last && 'end')
    const x = edge ? (edge === 'start' ? area.left : area.right) : area.x(index)
    return (
      <text key={date} x={x} y={area.bottom + 17} textAnchor={edge || 'middle'}>
        {formatDayLabel(date, days.length > 180)}
      </text>
    )
  })
}

/** A bar for each day. The pointer or the arrow keys show a day's figures. */
export function DayChart<Day extends { date: string }>(props: Props<Day>) {
  const { label, days, series, format, formatTick = format, max } = props
  const heights = days.flatMap((day) => {
    const values = series.flatMap(({ value }) => value(day) ?? [])
    return values.length === 0 ? [] : values.reduce((sum, value) => sum + value)
  })
  if (heights.length === 0) {
    return (
      <p className="flex min-h-36 flex-1 items-center justify-center rounded-md bg-sunken text-muted">
        Not measured on these days
      </p>
    )
  }
  return (
    <>
      <SlotPlot
        label={label}
        noun="day"
        height={164}
        axis={{ ticks: max ? [0, max / 2, max] : computeTicks(heights), format: formatTick }}
        slots={days}
        tooltip={(day) => <Tooltip {...props} day={day} />}
      >
        {(area) => (
          <>
            <Stacks {...props} area={area} />
            <DayLabels days={days} area={area} />
          </>
        )}
      </SlotPlot>
      {series.length > 1 && (
        <Legend entries={series.map(({ name, fill }) => [name, <Swatch key={name} fill={fill} />])} />
      )}
    </>
  )
}

export const PassRateChart = <Day extends PassRateData & { date: string }>(
  props: Pick<Props<Day>, 'days' | 'note'>,
) => (
  <DayChart
    label="Pass rate by day"
    series={[{ name: 'Pass rate', fill: 'fill-bar', value: (day) => day.passRate }]}
    max={1}
    format={formatPercent}
    formatTick={formatShareTick}
    interval={(day) => day.passRateInterval}
    {...props}
  />
)
