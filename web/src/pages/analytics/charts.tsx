import { formatCount, formatDollars, formatDuration, pluralize } from '@broks-forge/sdk/format'
import type { ComponentProps } from 'react'
import { DayChart, PassRateChart } from '../../ui/charts/day-chart.tsx'
import { OUTCOME_LABELS } from '../../ui/jobs/job-state.ts'
import { Card } from '../../ui/layout/page.tsx'
import { TONE_FILLS } from '../../ui/charts/tone-fills.ts'
import { compact, formatCoverage, type Figures } from './figures.ts'

type Day = Figures & { date: string }

const MAIN = 'fill-bar'
const SECOND = 'fill-muted/45'

const describeCoverage = (covered: number, day: Day) => covered > 0 && `Over ${formatCoverage(covered, day)}`

type ChartProps = Omit<ComponentProps<typeof DayChart<Day>>, 'label'> & { title: string; className?: string }

const ChartCard = ({ title, className = 'xl:col-span-2', ...chart }: ChartProps) => (
  <Card title={title} className={className}>
    <DayChart label={title} {...chart} />
  </Card>
)

export const AnalyticsCharts = ({ days }: { days: Day[] }) => (
  <div className="grid gap-4 md:grid-cols-2 xl:grid-cols-6">
    <Card title="Pass rate by day" aside="With 95% intervals" className="md:col-span-2 xl:col-span-3">
      <PassRateChart
        days={days}
        note={(day) => `${pluralize(day.runs, 'run')}, ${formatCount(day.unscored)} unscored`}
      />
    </Card>
    <ChartCard
      title="Runs by day"
      className="xl:col-span-3"
      days={days}
      series={Object.values(OUTCOME_LABELS).map(({ key, word, tone }) => ({
        name: word,
        fill: TONE_FILLS[tone],
        value: (day: Day) => day[key],
      }))}
      format={formatCount}
      formatTick={compact}
      note={(day) => pluralize(day.jobs, 'job')}
    />
    <ChartCard
      title="Mean latency by day"
      days={days}
      series={[{ name: 'Mean', fill: MAIN, value: (day) => day.meanLatencyMs }]}
      format={formatDuration}
      note={(day) => describeCoverage(day.runsWithLatency, day)}
    />
    <ChartCard
      title="Tokens by day"
      days={days}
      series={[
        { name: 'Input', fill: MAIN, value: (day) => day.inputTokens },
        { name: 'Output', fill: SECOND, value: (day) => day.outputTokens },
      ]}
      format={formatCount}
      formatTick={compact}
      note={(day) => describeCoverage(day.runsWithTokens, day)}
    />
    <ChartCard
      title="Cost by day"
      days={days}
      series={[
        { name: 'Agents', fill: MAIN, value: (day) => day.costUsd },
        { name: 'Judges', fill: SECOND, value: (day) => day.judgeCostUsd },
      ]}
      format={formatDollars}
      note={(day) => describeCoverage(day.runsWithCost, day)}
    />
  </div>
)
