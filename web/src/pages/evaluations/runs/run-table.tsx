import { formatCount, formatDuration, pluralize } from '@broks-forge/sdk/format'
import { pickShownTexts } from '@broks-forge/sdk/turn-wording'
import { useVirtualizer } from '@tanstack/react-virtual'
import clsx from 'clsx'
import { ArrowDown, SearchX } from 'lucide-react'
import { lazy, memo, Suspense, useEffect, useRef, useState } from 'react'
import { explainChunkLoadError } from '../../../api/fetch-server.ts'
import { useSize } from '../../../ui/hooks/use-size.ts'
import { summarizeMessage } from '../../../ui/display/message.tsx'
import { OUTCOME_LABELS } from '../../../ui/jobs/job-state.ts'
import { LoadError } from '../../../ui/layout/query-boundary.tsx'
import { EmptyState } from '../../../ui/layout/page.tsx'
import { StatusLabel, Tag } from '../../../ui/display/status.tsx'
import { useListKeys } from '../../../ui/hooks/use-list-keys.ts'
import { Dash } from '../../../ui/display/text.tsx'
import { useUrlState } from '../../../ui/navigation/url-state.ts'
import { useRunWindow, type RunTableFilter, type RunTableRow } from './use-run-window.ts'

const RunPanel = lazy(() =>
  import('./run-panel.tsx').then((panel) => ({ default: panel.RunPanel }), explainChunkLoadError),
)

/** Until a row's height is measured. */
const USUAL_ROW_PX = 32
/** Browsers cannot lay out anything much taller. */
const MAX_TABLE_PX = 16_000_000
/** In a narrow table a row takes three lines: its outcome, its input and its output. */
const ROW_HEIGHT = 'h-8 @max-xl:h-19'
const GRID =
  'grid grid-cols-[4.5rem_6.5rem_minmax(0,4fr)_minmax(0,2fr)_minmax(0,4fr)_5rem] content-center items-center *:truncate *:px-2 @max-xl:grid-cols-[auto_minmax(0,1fr)_auto]'
const OWN_LINE = '@max-xl:order-1 @max-xl:col-span-full'

interface RowProps {
  index: number
  top: number
  run: RunTableRow | undefined
  isOpen: boolean
  showTrial: boolean
  change: ReturnType<typeof useUrlState>[1]
}

const Row = memo(function Row({ index, top, run, isOpen, showTrial, change }: RowProps) {
  const texts = run && pickShownTexts({ ...run, input: run.item.input })
  return (
    <div
      role="row"
      aria-rowindex={index + 2}
      style={{ top }}
      className={clsx(GRID, ROW_HEIGHT, 'absolute inset-x-0 border-b', isOpen ? 'bg-accent-soft' : 'hover:bg-hover')}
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
          <div role="cell" className={OWN_LINE}>
            {summarizeMessage(texts?.input)}
          </div>
          <div role="cell" className="text-muted @max-xl:hidden">
            {run.item.expected}
          </div>
          <div role="cell" className={clsx(OWN_LINE, run.error ? 'text-warn' : '@max-xl:text-muted')}>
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
  isRunning,
  showTrial,
}: {
  filter: RunTableFilter
  finished: number
  isRunning: boolean
  showTrial: boolean
}) {
  const [{ run: openId }, change] = useUrlState()
  const scroller = useRef<HTMLDivElement>(null)
  const [range, setRange] = useState({ first: 0, last: 0 })
  const runs = useRunWindow(filter, finished, range)
  const [probe, probed] = useSize()
  const rowPx = probed?.height || USUAL_ROW_PX
  const total = Math.min(runs.total ?? 0, Math.floor(MAX_TABLE_PX / rowPx))
  const virtualizer = useVirtualizer({
    count: total,
    getScrollElement: () => scroller.current,
    estimateSize: () => rowPx,
    overscan: 8,
    scrollPaddingEnd: rowPx,
  })
  useEffect(() => virtualizer.measure(), [virtualizer, rowPx])
  const rows = virtualizer.getVirtualItems()
  const [first, last] = [rows[0]?.index ?? 0, rows.at(-1)?.index ?? 0]
  if (range.first !== first || range.last !== last) setRange({ first, last })
  useEffect(() => void scroller.current?.scrollTo({ top: 0 }), [runs.shownFilter])

  const openIndex = openId === undefined ? undefined : runs.indexOf(openId)
  // A step can lead to a row that is not read yet. It opens when it comes.
  const [wantedIndex, setWantedIndex] = useState<number>()
  const wanted = wantedIndex === undefined ? undefined : runs.rowAt(wantedIndex)
  useEffect(() => {
    if (!wanted) return
    setWantedIndex(undefined)
    change({ run: wanted.id }, { replace: true })
  }, [wanted, change])
  function move(step: number) {
    const next = openIndex === undefined ? (virtualizer.range?.startIndex ?? 0) : openIndex + step
    if (next < 0 || next >= total) return
    virtualizer.scrollToIndex(next)
    setWantedIndex(next)
  }
  useListKeys(move)

  const table = (
    <>
      <div
        ref={scroller}
        role="table"
        aria-label="Runs"
        aria-rowcount={total + 1}
        aria-busy={runs.isStale}
        tabIndex={0}
        className={clsx(
          'card @container max-h-[max(24rem,calc(100dvh-8rem))] min-h-16 overflow-y-auto transition-opacity',
          runs.isStale && 'opacity-60',
        )}
      >
        <div
          role="row"
          aria-rowindex={1}
          className={clsx(GRID, 'sticky top-0 z-10 h-8 border-b bg-sunken text-xs font-medium text-muted')}
        >
          <SortHeader
            title="Item"
            direction={filter.order ? undefined : 'ascending'}
            onClick={() => change({ sort: undefined })}
          />
          {['Outcome', 'Input', 'Expected', 'Output'].map((title) => (
            <div key={title} role="columnheader" className={clsx(title !== 'Outcome' && '@max-xl:hidden')}>
              {title}
            </div>
          ))}
          <SortHeader
            title="Latency"
            direction={filter.order ? 'descending' : undefined}
            onClick={() => change({ sort: filter.order ? undefined : 'slowest' })}
          />
        </div>
        <div role="rowgroup" className="relative -mb-px" style={{ height: total * rowPx }}>
          <div ref={probe} aria-hidden className={clsx('absolute', ROW_HEIGHT)} />
          {rows.map(({ index }) => {
            const run = runs.rowAt(index)
            return (
              <Row
                key={index}
                index={index}
                top={index * rowPx}
                run={run}
                isOpen={run !== undefined && run.id === openId}
                showTrial={showTrial}
                change={change}
              />
            )
          })}
        </div>
      </div>
      <p className="flex flex-wrap justify-between gap-x-3 text-xs text-muted">
        <span>
          {/* It is counted at another moment than the figures above. */}
          {isRunning ? 'More runs appear as they finish' : runs.total !== undefined && pluralize(runs.total, 'run')}
          {(runs.total ?? 0) > total &&
            `. The table shows the first ${formatCount(total)}; filter or export for the rest.`}
        </span>
        <span>j and k step through the runs. Esc closes one.</span>
      </p>
    </>
  )
  return (
    <>
      {runs.error ? (
        <LoadError error={runs.error} retry={runs.retry} />
      ) : runs.total === 0 ? (
        <EmptyState icon={SearchX} title={finished === 0 ? 'No run has finished' : 'No run matches'}>
          {finished === 0 ? 'Runs appear here as their calls end.' : 'Clear a filter or the search to see more.'}
        </EmptyState>
      ) : (
        table
      )}
      <Suspense>
        {openId && (
          <RunPanel
            id={openId}
            place={{ index: openIndex, total: runs.total ?? 0, move }}
            close={() => change({ run: undefined })}
          />
        )}
      </Suspense>
    </>
  )
}
