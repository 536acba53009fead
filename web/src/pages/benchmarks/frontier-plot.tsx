import { pluralize } from '@broks-forge/sdk/format'
import { Circle, LinePath, Polygon } from '@visx/shape'
import clsx from 'clsx'
import { createRateAxis, IntervalMark, Legend, Plot, type PlotArea } from '../../ui/charts/plot.tsx'
import { RateText } from '../../ui/jobs/bars.tsx'
import { Card } from '../../ui/layout/page.tsx'
import { splitEntryLabel, getEntryRate, type LeaderboardRow } from './entry.ts'
import { placeLabels, createPriceAxis } from './plot-layout.ts'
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

const Mark = ({ x, y, isOnFrontier }: { x: number; y: number; isOnFrontier: boolean }) =>
  isOnFrontier ? (
    <Polygon sides={4} size={6} center={{ x, y }} className="fill-accent" />
  ) : (
    <Circle cx={x} cy={y} r={4} strokeWidth={1.5} className="fill-raised stroke-muted" />
  )

/** The first part of its label, and where others share that, the parts that differ from theirs. */
function getDistinctLabel(points: Point[], entry: LeaderboardRow) {
  const parts = splitEntryLabel(entry)
  const alike = points.map((point) => splitEntryLabel(point.entry)).filter(([first]) => first === parts[0])
  return parts.filter((part, index) => index === 0 || alike.some((other) => other[index] !== part)).join(' · ')
}

interface PlotProps {
  /** The cheapest first. */
  points: Point[]
  price: Price
}

function layOut(points: Point[], { left, right, bottom, width, y }: PlotArea) {
  const axis = createPriceAxis(
    points.map((point) => point.price),
    [left, right],
  )
  const drawn = points.map((point) => ({
    ...point,
    x: axis.scale(point.price),
    y: y(point.rate),
    label: getDistinctLabel(points, point.entry),
  }))
  const frontier = drawn.filter(({ isOnFrontier }) => isOnFrontier)
  const ordered = [...frontier, ...drawn.filter(({ isOnFrontier }) => !isOnFrontier)]
  const labels = placeLabels(ordered, { left, top: 0, width: width - left, height: bottom })
  return { axis, drawn, frontier, ordered, labels }
}

function Marks({ points, price, area }: PlotProps & { area: PlotArea }) {
  const { left, right, bottom, chosen, choose } = area
  const { axis, drawn, frontier, ordered, labels } = layOut(points, area)
  const { show } = RANKING_OPTIONS[price]
  // A step may be finer than a figure is written.
  const ticks = axis.ticks.filter((value, index, all) => index === 0 || show(value) !== show(all[index - 1] ?? 0))
  const steps = frontier.flatMap((point, index) => [{ x: point.x, y: (frontier[index - 1] ?? point).y }, point])
  return (
    <>
      {ticks.map((value) => (
        <text key={value} x={axis.scale(value)} y={bottom + 18} textAnchor="middle">
          {show(value)}
        </text>
      ))}
      <text x={(left + right) / 2} y={bottom + 36} textAnchor="middle">
        Mean {PRICES[price].noun} of a run{axis.isLog && ', on a log scale'}
      </text>
      <LinePath data={steps} x={({ x }) => x} y={({ y }) => y} strokeDasharray="4 3" className="stroke-accent" />
      {drawn.map(({ entry, x }) => (
        <IntervalMark
          key={entry.job.id}
          x={x}
          y={area.y}
          interval={getEntryRate(entry).passRateInterval}
          strokeWidth={3}
          className="stroke-muted/30"
        />
      ))}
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
          <Circle
            cx={point.x}
            cy={point.y}
            r={11}
            className={drawn.indexOf(point) === chosen ? 'fill-accent/25' : 'fill-transparent'}
          />
          <Mark {...point} />
        </g>
      ))}
    </>
  )
}

function Readout({ points, price, area }: PlotProps & { area: PlotArea }) {
  const current = area.chosen === undefined ? undefined : points[area.chosen]
  return (
    <p className="mt-2 min-h-8 wrap-anywhere">
      {current ? (
        <>
          <span className="font-medium">{current.entry.label}</span>: <RateText {...getEntryRate(current.entry)} /> at{' '}
          {RANKING_OPTIONS[price].show(current.price)}, {current.isOnFrontier ? 'on' : 'behind'} the frontier.
        </>
      ) : (
        <span className="text-muted">
          The frontier holds the entries that no other beats in both. Grey bars are 95% intervals.
          {layOut(points, area).labels.includes(null) && ' Point at an entry for its name.'}
        </span>
      )}
    </p>
  )
}

const Scatter = ({ points, price }: PlotProps) => (
  <Plot
    label={`Pass rate against ${PRICES[price].noun}`}
    noun="entry"
    count={points.length}
    start={0}
    height={300}
    margin={{ top: 24, right: 32, bottom: 40 }}
    axis={createRateAxis(
      Math.min(...points.map(({ entry, rate }) => getEntryRate(entry).passRateInterval?.low ?? rate)),
    )}
    readout={(area) => <Readout {...{ points, price, area }} />}
  >
    {(area) => <Marks {...{ points, price, area }} />}
  </Plot>
)

const FrontierLegend = () => (
  <Legend
    entries={['Frontier', 'Behind it'].map((name, index) => [
      name,
      <Mark key={name} x={6} y={6} isOnFrontier={index === 0} />,
    ])}
  />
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
      aside={points.length > 0 && <FrontierLegend />}
    >
      {points.length > 0 ? (
        <Scatter points={points} price={price} />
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
