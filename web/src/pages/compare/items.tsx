import { count } from '@broks-forge/sdk/format'
import { Link } from '@tanstack/react-router'
import clsx from 'clsx'
import { SearchX, X } from 'lucide-react'
import { useEffect, useRef } from 'react'
import { graphql, type ResultOf } from '../../api/graphql.ts'
import { useRead } from '../../api/use-read.ts'
import { Chip } from '../../ui/chip.tsx'
import { FilterSelect } from '../../ui/filters.tsx'
import { OUTCOMES } from '../../ui/jobs/job-state.ts'
import { Loaded } from '../../ui/loaded.tsx'
import { Empty } from '../../ui/page.tsx'
import { Pager } from '../../ui/pager.tsx'
import { StateIcon, StateLabel } from '../../ui/state.tsx'
import { useStepKeys } from '../../ui/step-keys.ts'
import { Table } from '../../ui/table.tsx'
import { Dash } from '../../ui/text.tsx'
import { useUrlState } from '../../ui/url-state.ts'
import { isMoving, type Comparison } from './comparison.ts'
import { ITEM_KINDS, type ItemKind } from './item-kinds.ts'
import { ItemPanel } from './item-panel.tsx'

const SIDE = graphql(
  'fragment ListedSide on ItemResult { sequence input expected output error outcome passed failed unscored }',
)

const ITEMS = graphql(
  `
    query ComparedItems(
      $baseline: ID!
      $candidate: ID!
      $kinds: [ComparedItemKind!]
      $metric: String
      $slice: SliceInput
      $after: String
    ) {
      comparison(baseline: $baseline, candidate: $candidate) {
        items(first: 100, after: $after, kinds: $kinds, metric: $metric, slice: $slice) {
          totalCount
          pageInfo {
            hasNextPage
            endCursor
          }
          nodes {
            key
            kind
            baseline(maxLength: 160) {
              ...ListedSide
            }
            candidate(maxLength: 160) {
              ...ListedSide
            }
          }
        }
      }
    }
  `,
  [SIDE],
)

type List = ResultOf<typeof ITEMS>['comparison']['items']
type Item = List['nodes'][number]

function Said({ side }: { side: Item['baseline'] }) {
  if (!side?.outcome) return <Dash meaning="Not run" />
  const { tone, word } = OUTCOMES[side.outcome]
  const trials = side.passed + side.failed + side.unscored
  return (
    <>
      <StateIcon tone={tone} className="mr-1.5 -mt-0.5 inline size-3.5" />
      <span className="sr-only">{word}: </span>
      {trials > 1 && (
        <span className="mr-1.5 text-muted tabular-nums" title="Trials passed">
          {side.passed}/{trials}
        </span>
      )}
      <span className={clsx(side.error && 'text-warn')}>{side.error ?? side.output}</span>
    </>
  )
}

const linkOf = (key: string | undefined) =>
  document.querySelector<HTMLElement>(`[data-item="${CSS.escape(key ?? '')}"]`)

function ItemTable({ list }: { list: List }) {
  const [{ item: open }, change] = useUrlState()
  const keys = list.nodes.map(({ key }) => key)
  const last = useRef(open)
  useEffect(() => {
    if (open === undefined) linkOf(last.current)?.focus({ preventScroll: true })
    last.current = open
  }, [open])
  useStepKeys((step) => {
    const current = open ?? (document.activeElement as HTMLElement | null)?.dataset.item
    const next = keys[Math.max(0, keys.indexOf(current ?? '') + step)]
    if (next === undefined) return
    linkOf(next)?.closest('tr')?.scrollIntoView({ block: 'nearest' })
    if (open === undefined) linkOf(next)?.focus({ preventScroll: true })
    else change({ item: next }, { replace: true, samePage: true })
  })
  const shown = ({ baseline, candidate }: Item) => candidate ?? baseline
  return (
    <Table
      label="Items"
      rows={list.nodes}
      keyOf={({ key }) => key}
      columns={[
        {
          title: 'Item',
          fit: 'number',
          cell: (item) => (
            <Link
              to="."
              search={(before) => ({ ...before, item: item.key })}
              resetScroll={false}
              data-item={item.key}
              data-open={item.key === open || undefined}
              aria-label={`Open item ${shown(item)?.sequence}`}
              className="row-link text-muted outline-none focus:after:outline-2 focus:after:-outline-offset-2 focus:after:outline-accent"
            >
              {shown(item)?.sequence}
            </Link>
          ),
        },
        { title: 'Change', cell: ({ kind }) => <StateLabel {...ITEM_KINDS[kind]} /> },
        { title: 'Input', fit: 'text', cell: (item) => shown(item)?.input },
        {
          title: 'Expected',
          optional: true,
          cell: (item) => <div className="max-w-40 truncate text-muted">{shown(item)?.expected}</div>,
        },
        { title: 'Baseline', fit: 'text', cell: ({ baseline }) => <Said side={baseline} /> },
        { title: 'Candidate', fit: 'text', cell: ({ candidate }) => <Said side={candidate} /> },
      ]}
    />
  )
}

function Filters({ comparison }: { comparison: Comparison }) {
  const [{ kind, metric, column, value }, change] = useUrlState()
  const counts = { ...comparison, ...comparison.metrics.find(({ label }) => label === metric) }
  const kinds = Object.entries(ITEM_KINDS).filter(
    ([name, { key }], index) => (index < 2 && counts.verdict !== 'NOT_COMPARABLE') || counts[key] > 0 || name === kind,
  )
  const all = kinds.reduce((sum, [, { key }]) => sum + counts[key], 0)
  // The counts are of all the items, so beside a slice they would mislead.
  const counted = (n: number) => column === undefined && <span className="font-normal text-muted">{count(n)}</span>
  return (
    <div className="flex flex-wrap items-center gap-1">
      <Chip isOn={!kind} onClick={() => change({ kind: undefined })}>
        All items {counted(all)}
      </Chip>
      {kinds.map(([name, { tone, word, key }]) => (
        <Chip key={name} isOn={kind === name} onClick={() => change({ kind: kind === name ? undefined : name })}>
          <StateIcon tone={tone} className="size-3.5" /> {word} {counted(counts[key])}
        </Chip>
      ))}
      <div className="ml-auto flex gap-2">
        {column !== undefined && (
          <Chip isOn onClick={() => change({ column: undefined, value: undefined })}>
            <span className="max-w-56 truncate">
              {column} = {value}
            </span>{' '}
            <X className="size-3.5" />
          </Chip>
        )}
        {comparison.metrics.length > 1 && (
          <FilterSelect
            name="metric"
            label="By all metrics"
            options={Object.fromEntries(comparison.metrics.map(({ label }) => [label, `By ${label}`]))}
          />
        )}
      </div>
    </div>
  )
}

export function Items({ comparison }: { comparison: Comparison }) {
  const [{ kind, metric, column, value = '', after, item }, change] = useUrlState()
  const jobs = { baseline: comparison.baseline.id, candidate: comparison.candidate.id }
  const kinds = kind && Object.hasOwn(ITEM_KINDS, kind) ? [kind as ItemKind] : undefined
  const slice = column === undefined ? undefined : { column, value }
  const read = useRead(ITEMS, { ...jobs, kinds, metric, slice, after })
  const { reload } = read
  // While a job runs, the list follows the counts above it.
  const stamp = isMoving(comparison) ? comparison.notRun : -1
  const seen = useRef(stamp)
  useEffect(() => {
    if (seen.current !== stamp) reload()
    seen.current = stamp
  }, [stamp, reload])
  return (
    <section className="flex min-h-96 flex-col gap-2">
      <h2 className="sr-only">Items</h2>
      <Filters comparison={comparison} />
      <Loaded read={read}>
        {({ comparison: { items } }) =>
          items.totalCount === 0 ? (
            <Empty icon={SearchX} title="No item matches">
              Clear a filter to see more.
            </Empty>
          ) : (
            <>
              <ItemTable list={items} />
              <div className="flex items-center justify-between gap-3">
                <p className="text-xs text-muted">j and k move. Enter opens an item, and Esc closes it.</p>
                <Pager list={items} />
              </div>
            </>
          )
        }
      </Loaded>
      {item && <ItemPanel {...jobs} itemKey={item} close={() => change({ item: undefined }, { samePage: true })} />}
    </section>
  )
}
