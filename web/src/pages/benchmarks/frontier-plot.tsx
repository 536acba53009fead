import { formatPercent, pluralize } from '@broks-forge/sdk/format'
import clsx from 'clsx'
import { useChosenIndex } from '../../ui/hooks/use-chosen-index.ts'
import { RateText } from '../../ui/jobs/bars.tsx'
import { Card } from '../../ui/layout/page.tsx'
import { useSize } from '../../ui/hooks/use-size.ts'
import { splitEntryLabel, getEntryRate, type LeaderboardRow } from './entry.ts'
import { placeLabels, createScale } from './plot-layout.ts'
import { RANKING_OPTIONS } from './rankings.ts'

const PRICES = {
  COST: { noun: 'cost', key: 'costUsd', frontier: 'isOnCostFrontier' },
  LATENCY: { noun: 'latency', key: 'latencyMs', frontier: 'isOnLatencyFrontier' },
} as const

type Price = keyof typeof PRICES

interface Point {
  entry: LeaderboardRow
  rate: number
  price: number
  isOnFrontier: boolean
}

const [HEIGHT, LEFT, RIGHT, TOP, BOTTOM] = [300, 46, 32, 24, 40]

const Mark = ({ x, y, isOnFrontier }: { x: number; y: number; isOnFrontier: boolean }) =>
  isOnFrontier ? (
    <path d={`M${x} ${y - 6}l6 6l-6 6l-6 -6z`} className="fill-accent" />
  ) : (
    <circle cx={x} cy={y} r={4} strokeWidth={1.5} className="fill-raised stroke-muted" />
  )

/** The first part of its label, and where others share that, the parts that differ from theirs. */
function getDistinctLabel(points: Point[], entry: LeaderboardRow) {
  const parts = splitEntryLabel(entry)
  const alike = points.map((point) => splitEntryLabel(point.entry)).filter(([first]) => first === parts[0])
  return parts.filter((part, index) => index === 0 || alike.some((other) => other[index] !== part)).join(' · ')
}

/** `points` come cheapest first. The pointer or the arrow keys show one's figures. */
function Plot({ points, price }: { points: Point[]; price: Price }) {
  const [ref, { width } = { width: 480 }] = useSize()
  const { chosen, choose, handlers } = useChosenIndex(0, points.length - 1)
  const { noun } = PRICES[price]
  const { show } = RANKING_OPTIONS[price]
  const across = createScale(points.map((point) => point.price))
  // A step may be finer than a figure is written.
  const ticks = across.ticks.filter((value, index, all) => index === 0 || show(value) !== show(all[index - 1] ?? 0))
  const lowest = Math.min(...points.map(({ entry, rate }) => getEntryRate(entry).passRateInterval?.low ?? rate))
  const tick = [0.02, 0.05, 0.1].find((share) => 1 - 5 * share <= lowest) ?? 0.2
  const floor = 1 - 5 * tick
  const toX = (value: number) => LEFT + across.at(value) * (width - LEFT - RIGHT)
  const toY = (rate: number) => TOP + ((1 - rate) / (1 - floor)) * (HEIGHT - TOP - BOTTOM)
  const drawn = points.map((point) => ({
    ...point,
    x: toX(point.price),
    y: toY(point.rate),
    label: getDistinctLabel(points, point.entry),
  }))
  const frontier = drawn.filter(({ isOnFrontier }) => isOnFrontier)
  const ordered = [...frontier, ...drawn.filter(({ isOnFrontier }) => !isOnFrontier)]
  const labels = placeLabels(ordered, { left: LEFT, top: 0, width: width - LEFT, height: HEIGHT - BOTTOM })
  const current = chosen === undefined ? undefined : drawn[chosen]
  return (
    <div
      ref={ref}
      role="group"
      aria-label={`Pass rate against ${noun}. The arrow keys read each entry.`}
      tabIndex={0}
      className="text-xs tabular-nums focus-visible:outline-offset-2"
      {...handlers}
    >
      <svg aria-hidden width="100%" height={HEIGHT} className="fill-muted">
        {[0, 1, 2, 3, 4, 5]
          .map((index) => floor + tick * index)
          .map((rate) => (
            <g key={rate}>
              <path d={`M${LEFT} ${toY(rate)}H${width - RIGHT}`} className="stroke-line" />
              <text x={LEFT - 8} y={toY(rate) + 4} textAnchor="end">
                {formatPercent(rate)}
              </text>
            </g>
          ))}
        {ticks.map((value) => (
          <text key={value} x={toX(value)} y={HEIGHT - BOTTOM + 18} textAnchor="middle">
            {show(value)}
          </text>
        ))}
        <text x={(LEFT + width - RIGHT) / 2} y={HEIGHT - 4} textAnchor="middle">
          Mean {noun} of a run{across.isLog && ', on a log scale'}
        </text>
        <path
          d={frontier.map(({ x, y }, index) => (index === 0 ? `M${x} ${y}` : `H${x}V${y}`)).join('')}
          strokeDasharray="4 3"
          className="fill-none stroke-accent"
        />
        {drawn.map(({ entry, x }) => {
          const interval = getEntryRate(entry).passRateInterval
          const d = interval ? `M${x} ${toY(interval.low)}V${toY(interval.high)}` : ''
          return <path key={entry.job.id} d={d} strokeWidth={3} className="stroke-muted/30" />
        })}

        {labels.map(
          (label, index) =>
            label && (
              <text
                key={index}
                x={label.x}
                y={label.y}
                textAnchor={label.textAnchor}
                strokeWidth={3}
                paintOrder="stroke"
                className="fill-ink stroke-raised normal-nums"
              >
                {label.text}
              </text>
            ),
        )}
        {ordered.toReversed().map((point) => (
          <g key={point.entry.job.id} onPointerEnter={() => choose(drawn.indexOf(point))}>
            <circle
              cx={point.x}
              cy={point.y}
              r={11}
              className={clsx(point === current ? 'fill-accent/25' : 'fill-transparent')}
            />
            <Mark {...point} />
          </g>
        ))}
      </svg>
      <p aria-live="polite" className="mt-2 min-h-8 wrap-anywhere">
        {current ? (
          <>
            <span className="font-medium">{current.entry.label}</span>: <RateText {...getEntryRate(current.entry)} /> at{' '}
            {show(current.price)}, {current.isOnFrontier ? 'on' : 'behind'} the frontier.
          </>
        ) : (
          <span className="text-muted">
            The frontier holds the entries that no other beats in both. Grey bars are 95% intervals.
            {labels.includes(null) && ' Point at an entry for its name.'}
          </span>
        )}
      </p>
    </div>
  )
}

const Legend = () => (
  <ul className="flex gap-3">
    {['Frontier', 'Behind it'].map((name, index) => (
      <li key={name} className="flex items-center gap-1">
        <svg aria-hidden width={12} height={12}>
          <Mark x={6} y={6} isOnFrontier={index === 0} />
        </svg>
        {name}
      </li>
    ))}
  </ul>
)

export function FrontierPlot({ entries, price }: { entries: LeaderboardRow[]; price: Price }) {
  const { noun, key, frontier } = PRICES[price]
  const rated = entries.flatMap((entry) => (entry.passRate === null ? [] : { entry, rate: entry.passRate }))
  const points = rated
    .flatMap(({ entry, rate }) =>
      entry[key] === null ? [] : { entry, rate, price: entry[key], isOnFrontier: entry[frontier] },
    )
    .sort((a, b) => a.price - b.price)
  return (
    <Card
      className={clsx(points.length === 0 && 'order-last')}
      title={`Pass rate against ${noun}`}
      aside={points.length > 0 && <Legend />}
    >
      {points.length > 0 ? (
        <Plot points={points} price={price} />
      ) : (
        <p className="text-muted">
          No job reported its {noun} for every run.
          {price === 'COST' && " Cost comes from an agent's reply, or from its tokens and a model with a known price."}
        </p>
      )}
      {points.length > 0 && points.length < rated.length && (
        <p className="text-xs text-warn">
          Left out: {pluralize(rated.length - points.length, 'job')} whose {noun} was not reported for every run.
        </p>
      )}
    </Card>
  )
}
