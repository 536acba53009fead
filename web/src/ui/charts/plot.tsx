// The frame that every chart shares: its size, its value axis, and reading its points by pointer or keyboard.
import { GridRows } from '@visx/grid'
import { scaleLinear } from '@visx/scale'
import { Line } from '@visx/shape'
import type { ReactNode } from 'react'
import { useSize } from '../hooks/use-size.ts'
import { useChosenIndex } from './use-chosen-index.ts'

export type ValueScale = ReturnType<typeof scaleLinear<number>>

export interface PlotArea {
  left: number
  right: number
  top: number
  bottom: number
  width: number
  y: ValueScale
  /** The point that is being read. */
  chosen: number | undefined
  choose(index: number): void
}

export interface ValueAxis {
  /** Ascending. The first and the last are the ends of the axis. */
  ticks: number[]
  format(value: number): string
}

interface Props {
  label: string
  /** What one point is, such as "day". */
  noun: string
  count: number
  /** The point that the focus chooses. */
  start: number
  height: number
  margin?: Partial<Record<'top' | 'right' | 'bottom', number>>
  axis: ValueAxis
  /** Called for the chosen point. A screen reader announces the result. */
  readout(area: PlotArea): ReactNode
  /** For Enter on the chosen point. */
  open?: ((index: number) => void) | undefined
  children(area: PlotArea): ReactNode
}

const LETTER = 8

export const formatShareTick = (share: number) => `${Math.round(share * 100)}%`

/** Up to 100%, from a round rate at or under the lowest. */
export function createRateAxis(lowest: number): ValueAxis {
  const step = [0.02, 0.05, 0.1].find((share) => 1 - 5 * share <= lowest) ?? 0.2
  return { ticks: [5, 4, 3, 2, 1, 0].map((steps) => 1 - steps * step), format: formatShareTick }
}

export function Plot({ label, noun, count, start, height, margin, axis, readout, open, children }: Props) {
  const [ref, { width } = { width: 320 }] = useSize()
  const { chosen, choose, handlers } = useChosenIndex(start, count - 1, open)
  const { ticks, format } = axis
  const left = 12 + LETTER * Math.max(4, ...ticks.map((tick) => format(tick).length))
  const [top, right, bottom] = [margin?.top ?? 8, width - (margin?.right ?? 0), height - (margin?.bottom ?? 22)]
  const y = scaleLinear<number>({ domain: [ticks[0] ?? 0, ticks.at(-1) ?? 1], range: [bottom, top] })
  const area = { left, right, top, bottom, width, y, chosen, choose }
  return (
    <div
      ref={ref}
      role="group"
      aria-label={`${label}. The arrow keys read each ${noun}${open ? ', and Enter opens it' : ''}.`}
      tabIndex={0}
      className="relative text-xs tabular-nums focus-visible:outline-offset-2"
      {...handlers}
    >
      <svg aria-hidden width="100%" height={height} className="overflow-visible fill-muted">
        <GridRows scale={y} tickValues={ticks} left={left} width={right - left} stroke="var(--color-line)" />
        {ticks.map((tick) => (
          <text key={tick} x={left - 8} y={y(tick) + 4} textAnchor="end">
            {format(tick)}
          </text>
        ))}
        {children(area)}
      </svg>
      <div aria-live="polite">{readout(area)}</div>
    </div>
  )
}

interface IntervalProps {
  x: number
  y: ValueScale
  interval: { low: number; high: number } | null | undefined
  /** How far its ends reach to each side. */
  cap?: number
  strokeWidth?: number
  className: string
}

export function IntervalMark({ x, y, interval, cap = 0, strokeWidth = 1, className }: IntervalProps) {
  if (!interval) return null
  const ends = [y(interval.low), y(interval.high)]
  const look = { className, strokeWidth }
  return (
    <>
      <Line from={{ x, y: ends[0] }} to={{ x, y: ends[1] }} {...look} />
      {cap > 0 &&
        ends.map((end, index) => (
          <Line key={index} from={{ x: x - cap, y: end }} to={{ x: x + cap, y: end }} {...look} />
        ))}
    </>
  )
}

export const Legend = ({ entries }: { entries: [name: string, mark: ReactNode][] }) => (
  <ul className="flex flex-wrap gap-x-3 text-xs text-muted">
    {entries.map(([name, mark]) => (
      <li key={name} className="flex items-center gap-1.5">
        <svg aria-hidden width={12} height={12} className="shrink-0">
          {mark}
        </svg>
        {name}
      </li>
    ))}
  </ul>
)
