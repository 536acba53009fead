import { formatCount } from '@broks-forge/sdk/format'
import clsx from 'clsx'
import type { ReactNode } from 'react'
import { OutcomeBar, RateText } from '../../ui/jobs/bars.tsx'
import { isPendingOrRunning } from '../../ui/jobs/job-state.ts'
import { CompareLink, JobLink } from '../../ui/navigation/links.tsx'
import { StatusIcon, Tag } from '../../ui/display/status.tsx'
import { DataTable, type TableColumn } from '../../ui/display/table.tsx'
import { Dash } from '../../ui/display/text.tsx'
import { splitEntryLabel, getEntryRate, type LeaderboardRow } from './entry.ts'
import { RANKING_OPTIONS, type RankingKey } from './rankings.ts'

const isShared = (entry: LeaderboardRow, all: LeaderboardRow[]) =>
  entry.rank !== null && all.some((other) => other !== entry && other.rank === entry.rank)

function Rank({ entry, all }: { entry: LeaderboardRow; all: LeaderboardRow[] }) {
  if (entry.rank === null)
    return isPendingOrRunning(entry.job) ? <StatusIcon tone="busy" /> : <Dash meaning="Not ranked" />
  return (
    <span className={clsx('font-semibold tabular-nums', entry.rank === 1 && 'text-accent')}>
      {entry.rank} {isShared(entry, all) && <span className="text-xs font-normal text-muted">shared</span>}
    </span>
  )
}

function Name(entry: LeaderboardRow) {
  const [first, ...rest] = splitEntryLabel(entry)
  return (
    <JobLink id={entry.job.id} className="row-link block py-1 whitespace-normal wrap-anywhere">
      <span className="mr-1 font-medium">{first}</span> {entry.test === 'UNPAIRED' && <Tag>Unpaired</Tag>}{' '}
      <span className="block text-xs text-muted">{rest.join(' · ')}</span>
    </JobLink>
  )
}

/** The value as a dot and its interval as a line, on a scale from 0 to `max`. */
function Estimate({ entry: { value, interval, rank }, max }: { entry: LeaderboardRow; max: number }) {
  const at = (amount: number) => `${(100 * amount) / max}%`
  return (
    <div aria-hidden className="relative flex h-2.5 w-16 items-center lg:w-28 2xl:w-40">
      <div className="h-px w-full bg-line" />
      {interval && (
        <div
          className="absolute inset-y-0 flex items-center border-x border-muted"
          style={{ left: at(interval.low), width: at(interval.high - interval.low) }}
        >
          <div className="h-px w-full bg-muted" />
        </div>
      )}
      <div
        className={clsx('absolute size-2 -translate-x-1/2 rounded-full', rank === 1 ? 'bg-accent' : 'bg-ink')}
        style={{ left: at(value ?? 0) }}
      />
    </div>
  )
}

function Value({ entry, rankBy, max }: { entry: LeaderboardRow; rankBy: RankingKey; max: number }) {
  const { value, interval, unranked, job } = entry
  const { show } = RANKING_OPTIONS[rankBy]
  if (isPendingOrRunning(job)) {
    return (
      <div className="flex items-center gap-3 text-muted tabular-nums">
        <OutcomeBar progress={job.progress} className="h-1.5 w-16 lg:w-28 2xl:w-40" />
        {formatCount(job.progress.finished)} of {formatCount(job.progress.planned)} runs
      </div>
    )
  }
  if (value === null) return <span className="text-muted">{unranked}</span>
  return (
    <div className="flex items-center gap-x-3 tabular-nums max-sm:flex-wrap">
      <Estimate entry={entry} max={max} />
      <div className="flex items-baseline gap-x-2 max-xl:flex-col max-xl:py-1">
        <span className="min-w-11 font-medium">{show(value)}</span>
        {interval && (
          <span title="95% interval" className="text-xs text-muted">
            {show(interval.low)} – {show(interval.high)}
          </span>
        )}
        {job.progress.unscored > 0 && (rankBy === 'PASS_RATE' || rankBy === 'SCORE') && (
          <span className="text-xs text-warn">{formatCount(job.progress.unscored)} unscored</span>
        )}
      </div>
    </div>
  )
}

const MEANS = [
  ['COST', 'costUsd'],
  ['LATENCY', 'latencyMs'],
  ['TOKENS', 'tokens'],
] as const

interface Props {
  entries: LeaderboardRow[]
  rankBy: RankingKey
  action(entry: LeaderboardRow): ReactNode
}

export function LeaderboardTable({ entries, rankBy, action }: Props) {
  const { title, max = Math.max(...entries.map(({ value, interval }) => interval?.high ?? value ?? 0)) } =
    RANKING_OPTIONS[rankBy]
  const leader = entries.find(({ rank }) => rank === 1)
  const rate: TableColumn<LeaderboardRow> = {
    title: 'Pass rate',
    optional: true,
    cell: (entry) => <RateText {...getEntryRate(entry)} />,
  }
  const means = MEANS.filter(([kind]) => kind !== rankBy).map(([kind, key]): TableColumn<LeaderboardRow> => ({
    title: RANKING_OPTIONS[kind].title,
    fit: 'number',
    optional: true,
    cell: ({ [key]: mean }) => (mean === null ? <Dash meaning="Not reported" /> : RANKING_OPTIONS[kind].show(mean)),
  }))
  return (
    <>
      <DataTable
        label="Leaderboard"
        rows={entries}
        keyOf={({ job }) => job.id}
        columns={[
          { title: 'Rank', cell: (entry) => <Rank entry={entry} all={entries} /> },
          { title: 'Entry', fit: 'text', cell: (entry) => <Name {...entry} /> },
          {
            title: `${title}, with 95% interval`,
            cell: (entry) => <Value entry={entry} rankBy={rankBy} max={max || 1} />,
          },
          ...(rankBy === 'PASS_RATE' ? [] : [rate]),
          ...means,
          {
            title: 'Actions',
            fit: 'actions',
            cell: (entry) => (
              <div className="flex items-center justify-end gap-1">
                {leader && entry !== leader && entry.job.status === 'COMPLETED' && (
                  <CompareLink id={entry.job.id} against={leader.job.id} className="link relative">
                    Compare<span className="sr-only"> {entry.label} with the leader</span>
                  </CompareLink>
                )}
                {action(entry)}
              </div>
            ),
          },
        ]}
      />
      <p className="max-w-3xl text-xs text-muted">
        An entry shares a rank when a test at 5% cannot tell it from that rank's best, which does not show that they are
        equal. The test goes item by item, so it can part entries whose intervals overlap.
        {entries.some(({ test }) => test === 'UNPAIRED') &&
          ' An unpaired entry has other items or metrics than the one that it was tested against, so only their means were compared.'}{' '}
        Cost, latency and tokens are means over answered runs.
      </p>
    </>
  )
}
