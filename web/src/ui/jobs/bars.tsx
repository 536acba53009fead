import { formatCount, formatPercent, formatSignedPoints } from '@broks-forge/sdk/format'
import clsx from 'clsx'
import { formatPercentRange } from '../display/format.ts'
import { TONES } from '../display/status.tsx'
import { Dash } from '../display/text.tsx'
import { OUTCOME_LABELS, type JobRow } from './job-state.ts'

/** What has not run yet stays empty, so this is the progress bar too. */
export function OutcomeBar({ progress, className }: { progress: JobRow['progress']; className: string }) {
  const parts = Object.values(OUTCOME_LABELS).filter(({ key }) => progress[key] > 0)
  const label = [
    `${formatCount(progress.finished)} of ${formatCount(progress.planned)} runs`,
    ...parts.map(({ key }) => `${formatCount(progress[key])} ${key}`),
  ].join(', ')
  return (
    <div
      role="img"
      aria-label={label}
      title={label}
      className={clsx('flex gap-px overflow-hidden rounded-full bg-hover', className)}
    >
      {parts.map(({ key, tone }) => (
        <div
          key={key}
          className={clsx('min-w-0.5 transition-[width]', TONES[tone].fill)}
          style={{ width: `${(100 * progress[key]) / progress.planned}%` }}
        />
      ))}
    </div>
  )
}

export interface PassRateData {
  passRate: number | null
  passRateInterval: { low: number; high: number } | null
}

type DeltaData = { delta: number | null; deltaInterval: PassRateData['passRateInterval'] }

const at = (share: number) => `${share * 100}%`

/** A rate as a bar from 0 to 100%, with its interval drawn across the end. */
export function RateBar({ passRate, passRateInterval: interval }: PassRateData) {
  return (
    <div aria-hidden className="relative h-2 rounded-sm bg-hover">
      {passRate !== null && <div className="h-full rounded-sm bg-bar" style={{ width: at(passRate) }} />}
      {interval && (
        <div
          className="absolute -inset-y-0.5 flex items-center border-x border-ink"
          style={{ left: at(interval.low), width: at(interval.high - interval.low) }}
        >
          <div className="h-px w-full bg-ink" />
        </div>
      )}
    </div>
  )
}

/** A rate is never shown without its interval, or without the runs that it leaves out. */
export function RateText({ passRate, passRateInterval: interval, unscored }: PassRateData & { unscored: number }) {
  return (
    <span className="whitespace-nowrap tabular-nums">
      {passRate === null ? (
        <Dash />
      ) : (
        <span className="inline-block min-w-11 text-right font-medium">{formatPercent(passRate)}</span>
      )}
      {interval && (
        <span title="95% interval" className="ml-2 text-xs text-muted">
          {formatPercentRange(interval)}
        </span>
      )}
      {unscored > 0 && <span className="ml-2 text-xs text-warn">{formatCount(unscored)} unscored</span>}
    </span>
  )
}

/** A difference in pass rate, in points, with its interval. */
export const DeltaText = ({ delta, deltaInterval: interval }: DeltaData) => (
  <span className="whitespace-nowrap tabular-nums">
    {delta === null ? (
      <Dash />
    ) : (
      <span className="inline-block min-w-9 text-right font-medium">{formatSignedPoints(delta)}</span>
    )}
    {interval && (
      <span title="95% interval" className="ml-2 text-xs text-muted">
        {formatSignedPoints(interval.low)} to {formatSignedPoints(interval.high)}
      </span>
    )}
  </span>
)
