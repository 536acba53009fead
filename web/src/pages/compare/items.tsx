import { formatCount } from '@broks-forge/sdk/format'
import { pickShownTexts } from '@broks-forge/sdk/turn-wording'
import { Link } from '@tanstack/react-router'
import clsx from 'clsx'
import { SearchX, X } from 'lucide-react'
import { useEffect, useRef } from 'react'
import { client } from '../../api/client.ts'
import { graphql, type ResultOf } from '../../api/graphql.ts'
import { useApiQuery } from '../../api/use-api-query.ts'
import { Chip } from '../../ui/controls/chip.tsx'
import { FilterSelect } from '../../ui/controls/filters.tsx'
import { summarizeMessage } from '../../ui/display/message.tsx'
import { OUTCOME_LABELS } from '../../ui/jobs/job-state.ts'
import { QueryBoundary } from '../../ui/layout/query-boundary.tsx'
import { EmptyState } from '../../ui/layout/page.tsx'
import { Pager } from '../../ui/controls/pager.tsx'
import { StatusIcon, StatusLabel } from '../../ui/display/status.tsx'
import { DataTable } from '../../ui/display/table.tsx'
import { Dash } from '../../ui/display/text.tsx'
import { useUrlState } from '../../ui/navigation/url-state.ts'
import { hasActiveJob, type ComparisonData } from './comparison.ts'
import { ITEM_KINDS, type ItemChangeKind } from './item-kinds.ts'
import { ItemPanel } from './item-panel.tsx'
import { useItemSteps } from './use-item-steps.ts'
import { formatMetricLabel } from '../../api/metric-names.ts'

const SIDE = graphql(
  'fragment ListedSide on ItemResult { sequence input expected output error outcome passed failed unscored excerpt { number turnCount input output tools } }',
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
          offset
          previousCursor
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

function OutputCell({ side }: { side: Item['baseline'] }) {
  if (!side?.outcome) return <Dash meaning="Not run" />
  const { tone, word } = OUTCOME_LABELS[side.outcome]
  const trials = side.passed + side.failed + side.unscored
  return (
    <>
      <StatusIcon tone={tone} className="mr-1.5 -mt-0.5 inline size-3.5" />
      <span className="sr-only">{word}: </span>
      {trials > 1 && (
        <span className="mr-1.5 text-muted tabular-nums" title="Trials passed">
          {side.passed}/{trials}
        </span>
      )}
      <span className={clsx(side.error && 'text-warn')}>{side.error ?? pickShownTexts(side).output}</span>
    </>
  )
}

function ItemTable({ list }: { list: List }) {
  const [{ item: open }] = useUrlState()
  const shown = ({ baseline, candidate }: Item) => candidate ?? baseline
  return (
    <DataTable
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
        { title: 'Change', cell: ({ kind }) => <StatusLabel {...ITEM_KINDS[kind]} /> },
        { title: 'Input', fit: 'text', cell: (item) => summarizeMessage(pickShownTexts(shown(item) ?? {}).input) },
        {
          title: 'Expected',
          optional: true,
          cell: (item) => <div className="max-w-40 truncate text-muted">{shown(item)?.expected}</div>,
        },
        { title: 'Baseline', fit: 'text', cell: ({ baseline }) => <OutputCell side={baseline} /> },
        { title: 'Candidate', fit: 'text', cell: ({ candidate }) => <OutputCell side={candidate} /> },
      ]}
    />
  )
}

function Filters({ comparison }: { comparison: ComparisonData }) {
  const [{ kind, metric, column, value }, change] = useUrlState()
  const counts = { ...comparison, ...comparison.metrics.find(({ label }) => label === metric) }
  const kinds = Object.entries(ITEM_KINDS).filter(
    ([name, { key }], index) =>
      (index < 2 && counts.verdict !== 'NOT_COMPARABLE') || Boolean(counts[key]) || name === kind,
  )
  const all = kinds.reduce((sum, [, { key }]) => sum + (counts[key] ?? 0), 0)
  // The counts are of all the items, so beside a slice they would mislead.
  const counted = (n: number | null) =>
    column === undefined &&
    n !== null &&
    counts.regressed !== null && <span className="font-normal text-muted">{formatCount(n)}</span>
  return (
    <div className="flex flex-wrap items-center gap-1">
      <Chip isOn={!kind} onClick={() => change({ kind: undefined })}>
        All items {counted(all)}
      </Chip>
      {kinds.map(([name, { tone, word, key }]) => (
        <Chip key={name} isOn={kind === name} onClick={() => change({ kind: kind === name ? undefined : name })}>
          <StatusIcon tone={tone} className="size-3.5" /> {word} {counted(counts[key])}
        </Chip>
      ))}
      <div className="flex max-w-full flex-wrap gap-2 sm:ml-auto">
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
            options={comparison.metrics.map(({ label }) => [label, `By ${formatMetricLabel(label)}`])}
          />
        )}
      </div>
    </div>
  )
}

const describeRange = ({ offset, nodes, totalCount, pageInfo }: List) =>
  `Items ${formatCount(offset + 1)} to ${formatCount(offset + nodes.length)} of ${formatCount(totalCount)}${pageInfo.hasNextPage ? '' : ', the end of the list'}.`

export function ComparedItems({ comparison }: { comparison: ComparisonData }) {
  const [{ kind, metric, column, value = '', after, item }, change] = useUrlState()
  const jobs = { baseline: comparison.baseline.id, candidate: comparison.candidate.id }
  const kinds = kind && Object.hasOwn(ITEM_KINDS, kind) ? [kind as ItemChangeKind] : undefined
  const slice = column === undefined ? undefined : { column, value }
  const read = useApiQuery(ITEMS, { ...jobs, kinds, metric, slice, after })
  const place = useItemSteps(read.data?.comparison.items, async (cursor) => {
    const { data, error } = await client.query(
      ITEMS,
      { ...jobs, kinds, metric, slice, after: cursor },
      { requestPolicy: 'network-only' },
    )
    if (!data) throw error
    return data.comparison.items
  })
  const { reload } = read
  // While a job runs, the list follows the counts above it.
  const stamp = hasActiveJob(comparison) ? comparison.notRun : -1
  const seen = useRef(stamp)
  useEffect(() => {
    if (seen.current !== stamp) reload()
    seen.current = stamp
  }, [stamp, reload])
  return (
    <section className="flex min-h-96 flex-col gap-2">
      <h2 className="sr-only">Items</h2>
      <Filters comparison={comparison} />
      <QueryBoundary read={read}>
        {({ comparison: { items } }) =>
          items.totalCount === 0 ? (
            <EmptyState icon={SearchX} title="No item matches">
              Clear a filter to see more.
            </EmptyState>
          ) : (
            <>
              <ItemTable list={items} />
              <div className="flex flex-wrap items-center justify-between gap-3">
                <p className="text-xs text-muted">
                  {describeRange(items)} j and k move. Enter opens an item, and Esc closes it.
                </p>
                <Pager list={items} />
              </div>
            </>
          )
        }
      </QueryBoundary>
      {item && (
        <ItemPanel
          {...jobs}
          itemKey={item}
          place={place}
          close={() => change({ item: undefined }, { samePage: true })}
        />
      )}
    </section>
  )
}
