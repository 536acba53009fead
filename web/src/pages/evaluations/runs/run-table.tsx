import { formatCount, formatDuration, pluralize } from '@broks-forge/sdk/format'
import { pickShownTexts } from '@broks-forge/sdk/turn-wording'
import { useVirtualizer } from '@tanstack/react-virtual'
import clsx from 'clsx'
import { ArrowDown, SearchX } from 'lucide-react'
import { memo, useEffect, useRef, useState } from 'react'
import { summarizeMessage } from '../../../ui/display/message.tsx'
import { OUTCOME_LABELS } from '../../../ui/jobs/job-state.ts'
import { LoadError } from '../../../ui/layout/query-boundary.tsx'
import { EmptyState } from '../../../ui/layout/page.tsx'
import { StatusLabel, Tag } from '../../../ui/display/status.tsx'
import { useListKeys } from '../../../ui/hooks/use-list-keys.ts'
import { Dash } from '../../../ui/display/text.tsx'
import { useUrlState } from '../../../ui/navigation/url-state.ts'
import { useRunWindow, type RunTableFilter, type RunTableRow } from './use-run-window.ts'

const ROW_PX = 32
/** Browsers cannot lay out anything much taller than this many rows. */
const MAX_ROWS = 500_000
const GRID =
  'grid h-8 grid-cols-[4.5rem_6.5rem_minmax(0,4fr)_minmax(0,2fr)_minmax(0,4fr)_5rem] items-center *:truncate *:px-2'

interface RowProps {
  index: number
  run: RunTableRow | undefined
  isOpen: boolean
  showTrial: boolean
  change: ReturnType<typeof useUrlState>[1]
}

const Row = memo(function Row({ index, run, isOpen, showTrial, change }: RowProps) {
  const texts = run && pickShownTexts({ ...run, input: run.item.input })
  return (
    <div
      role="row"
      aria-rowindex={index + 2}
      style={{ top: index * ROW_PX }}
      className={clsx(GRID, 'absolute inset-x-0 border-b', isOpen ? 'bg-accent-soft' : 'hover:bg-hover')}
    >
      {run ? (
        <>
          <div role="cell" className="text-right text-muted tabular-nums">
            <a
              href={`/open/${run.id}`}
              aria-label={`Open run ${run.sequence}${showTrial ? `.${run.trial}` : ''}`}
              className="row-link outline-none focus-visible:after:outline-2 focus-visible:after:-outline-offset-2 focus-visible:after:outline-accent"
              onClick={(event) => {
                if (event.metaKey || event.ctrlKey || event.shiftKey) return
                event.preventDefault()
                change({ run: run.id })
              }}
            >
              {run.sequence}
              {showTrial && `.${run.trial}`}
            </a>
          </div>
          <div role="cell">
            <StatusLabel {...OUTCOME_LABELS[run.outcome]} />
          </div>
          <div role="cell">{summarizeMessage(texts?.input)}</div>
          <div role="cell" className="text-muted">
            {run.item.expected}
          </div>
          <div role="cell" className={clsx(run.error && 'text-warn')}>
            {run.reusedFrom && <Tag>Reused</Tag>} {run.error ?? texts?.output}
          </div>
          <div role="cell" className="text-right text-muted tabular-nums">
            {run.latencyMs === null ? <Dash /> : formatDuration(run.latencyMs)}
          </div>
        </>
      ) : (
        <div role="cell" aria-label="Loading" className="col-span-full mx-3 h-2.5 rounded bg-hover" />
      )}
    </div>
  )
})

const SortHeader = ({
  title,
  direction,
  onClick,
}: {
  title: string
  direction: 'ascending' | 'descending' | undefined
  onClick(): void
}) => (
  <div role="columnheader" aria-sort={direction}>
    <button
      type="button"
      onClick={onClick}
      className={clsx('ml-auto flex h-7 items-center gap-0.5 hover:text-ink', direction && 'text-ink')}
    >
      {direction && <ArrowDown className={clsx('size-3', direction === 'ascending' && 'rotate-180')} />}
      {title}
    </button>
  </div>
)

export function RunTable({
  filter,
  finished,
  showTrial,
}: {
  filter: RunTableFilter
  finished: number
  showTrial: boolean
}) {
  const [{ run: openId }, change] = useUrlState()
  const scroller = useRef<HTMLDivElement>(null)
  const [range, setRange] = useState({ first: 0, last: 0 })
  const runs = useRunWindow(filter, finished, range)
  const total = Math.min(runs.total ?? 0, MAX_ROWS)
  const virtualizer = useVirtualizer({
    count: total,
    getScrollElement: () => scroller.current,
    estimateSize: () => ROW_PX,
    overscan: 8,
    scrollPaddingEnd: ROW_PX,
  })
  const rows = virtualizer.getVirtualItems()
  const [first, last] = [rows[0]?.index ?? 0, rows.at(-1)?.index ?? 0]
  if (range.first !== first || range.last !== last) setRange({ first, last })
  useEffect(() => void scroller.current?.scrollTo({ top: 0 }), [runs.shownFilter])

  useListKeys((step) => {
    const at = openId === undefined ? undefined : runs.indexOf(openId)
    const next = at === undefined ? (virtualizer.range?.startIndex ?? 0) : at + step
    const run = runs.rowAt(next)
    if (!run) return
    virtualizer.scrollToIndex(next)
    change({ run: run.id }, { replace: true })
  })

  if (runs.error) return <LoadError error={runs.error} retry={runs.retry} />
  if (runs.total === 0) {
    return (
      <EmptyState icon={SearchX} title={finished === 0 ? 'No run has finished' : 'No run matches'}>
        {finished === 0 ? 'Runs appear here as their calls end.' : 'Clear a filter or the search to see more.'}
      </EmptyState>
    )
  }
  return (
    <>
      <div
        ref={scroller}
        role="table"
        aria-label="Runs"
        aria-rowcount={total + 1}
        aria-busy={runs.isStale}
        tabIndex={0}
        className={clsx(
          'card max-h-[max(24rem,calc(100dvh-8rem))] min-h-16 overflow-y-auto transition-opacity',
          runs.isStale && 'opacity-60',
        )}
      >
        <div
          role="row"
          aria-rowindex={1}
          className={clsx(GRID, 'sticky top-0 z-10 border-b bg-sunken text-xs font-medium text-muted')}
        >
          <SortHeader
            title="Item"
            direction={filter.order ? undefined : 'ascending'}
            onClick={() => change({ sort: undefined })}
          />
          {['Outcome', 'Input', 'Expected', 'Output'].map((title) => (
            <div key={title} role="columnheader">
              {title}
            </div>
          ))}
          <SortHeader
            title="Latency"
            direction={filter.order ? 'descending' : undefined}
            onClick={() => change({ sort: filter.order ? undefined : 'slowest' })}
          />
        </div>
        <div role="rowgroup" className="relative -mb-px" style={{ height: total * ROW_PX }}>
          {rows.map(({ index }) => {
            const run = runs.rowAt(index)
            return (
              <Row
                key={index}
                index={index}
                run={run}
                isOpen={run !== undefined && run.id === openId}
                showTrial={showTrial}
                change={change}
              />
            )
          })}
        </div>
      </div>
      <p className="flex justify-between text-xs text-muted">
        <span>
          {runs.total !== undefined && pluralize(runs.total, 'run')}
          {(runs.total ?? 0) > total &&
            `. The table shows the first ${formatCount(total)}; filter or export for the rest.`}
        </span>
        <span>j and k step through the runs. Esc closes one.</span>
      </p>
    </>
  )
}
