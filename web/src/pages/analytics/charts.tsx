import { count, dollars, duration, plural } from '@broks-forge/sdk/format'
import { DayChart, PassRateChart } from '../../ui/charts/day-chart.tsx'
import { OUTCOMES } from '../../ui/jobs/job-state.ts'
import { Card } from '../../ui/page.tsx'
import { TONES } from '../../ui/state.tsx'
import { compact, coverage, type Figures } from './figures.ts'

type Day = Figures & { date: string }

const MAIN = 'bg-bar'
const SECOND = 'bg-muted/45'

const over = (covered: number, day: Day) => covered > 0 && `Over ${coverage(covered, day)}`

export const Charts = ({ days }: { days: Day[] }) => (
  <div className="grid gap-4 md:grid-cols-2 xl:grid-cols-6">
    <Card title="Pass rate by day" aside="With 95% intervals" className="md:col-span-2 xl:col-span-3">
      <PassRateChart days={days} note={(day) => `${plural(day.runs, 'run')}, ${count(day.unscored)} unscored`} />
    </Card>
    <Card title="Runs by day" className="xl:col-span-3">
      <DayChart
        label="Runs by day"
        days={days}
        series={Object.values(OUTCOMES).map(({ key, word, tone }) => ({
          name: word,
          fill: TONES[tone].fill,
          value: (day: Day) => day[key],
        }))}
        format={count}
        formatTick={compact}
        note={(day) => plural(day.jobs, 'job')}
      />
    </Card>
    <Card title="Mean latency by day" className="xl:col-span-2">
      <DayChart
        label="Mean latency by day"
        days={days}
        series={[{ name: 'Mean', fill: MAIN, value: (day) => day.meanLatencyMs }]}
        format={duration}
        note={(day) => over(day.runsWithLatency, day)}
      />
    </Card>
    <Card title="Tokens by day" className="xl:col-span-2">
      <DayChart
        label="Tokens by day"
        days={days}
        series={[
          { name: 'Input', fill: MAIN, value: (day) => day.inputTokens },
          { name: 'Output', fill: SECOND, value: (day) => day.outputTokens },
        ]}
        format={count}
        formatTick={compact}
        note={(day) => over(day.runsWithTokens, day)}
      />
    </Card>
    <Card title="Cost by day" className="xl:col-span-2">
      <DayChart
        label="Cost by day"
        days={days}
        series={[
          { name: 'Agents', fill: MAIN, value: (day) => day.costUsd },
          { name: 'Judges', fill: SECOND, value: (day) => day.judgeCostUsd },
        ]}
        format={dollars}
        note={(day) => over(day.runsWithCost, day)}
      />
    </Card>
  </div>
)
