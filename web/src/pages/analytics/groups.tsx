import { formatCount, formatDollars, formatDuration } from '@broks-forge/sdk/format'
import clsx from 'clsx'
import { graphql, type FragmentOf } from '../../api/graphql.ts'
import { RateText } from '../../ui/jobs/bars.tsx'
import { OpenLink } from '../../ui/navigation/links.tsx'
import { Section } from '../../ui/layout/page.tsx'
import { Pager, type Paged } from '../../ui/controls/pager.tsx'
import { Tag } from '../../ui/display/status.tsx'
import { DataTable, type TableColumn } from '../../ui/display/table.tsx'
import { Dash } from '../../ui/display/text.tsx'
import { useUrlState } from '../../ui/navigation/url-state.ts'
import { compact, FIGURES, formatCoverage, sumTokens, type Figures } from './figures.ts'

export const GROUP = graphql(
  `
    fragment Group on AnalyticsGroup {
      key
      name
      isDeleted
      totals {
        ...Figures
      }
    }
  `,
  [FIGURES],
)

type Group = FragmentOf<typeof GROUP>

const GROUPINGS = { AGENT: 'Agent', MODEL: 'Model', PROVIDER: 'Provider' }

type Grouping = keyof typeof GROUPINGS

const ALL = Object.keys(GROUPINGS) as Grouping[]

export const parseGrouping = (by: string | undefined) =>
  ALL.find((grouping) => grouping.toLowerCase() === by) ?? 'AGENT'

function Name({ group: { key, name, isDeleted }, by }: { group: Group; by: Grouping }) {
  if (key === null) return <span className="text-muted">No {by.toLowerCase()}</span>
  if (by === 'MODEL') return <span className="font-medium">{name}</span>
  return (
    <>
      <OpenLink id={key} className="row-link font-medium">
        {name}
      </OpenLink>{' '}
      {isDeleted && <Tag>Deleted</Tag>}
    </>
  )
}

type Figure = (totals: Figures) => [value: number | null, runs: number]

/** A column that says how many runs its figure covers when some answered runs are missing from it. */
const buildFigureColumn = (title: string, format: (value: number) => string, read: Figure): TableColumn<Group> => ({
  title,
  fit: 'number',
  cell({ totals }) {
    const [value, runs] = read(totals)
    if (value === null) return <Dash />
    return (
      <span title={`Over ${formatCoverage(runs, totals)}`}>
        {runs < totals.runs - totals.errored && (
          <span className="mr-2 text-xs text-muted">{formatCount(runs)} runs:</span>
        )}
        {format(value)}
      </span>
    )
  },
})

const LATENCY = buildFigureColumn('Mean latency', formatDuration, (all) => [all.meanLatencyMs, all.runsWithLatency])
const TOKENS = buildFigureColumn('Tokens', compact, (all) => [sumTokens(all), all.runsWithTokens])
const COST = buildFigureColumn('Agent cost', formatDollars, (all) => [all.costUsd, all.runsWithCost])

export function GroupsTable({ groups, by }: { groups: Paged & { nodes: Group[] }; by: Grouping }) {
  const [, change] = useUrlState()
  const title = `By ${by.toLowerCase()}`
  return (
    <Section
      title={title}
      aside={
        <div role="group" aria-label="Group by" className="flex gap-0.5 rounded-md bg-hover p-0.5">
          {ALL.map((grouping) => (
            <button
              key={grouping}
              type="button"
              aria-pressed={grouping === by}
              className={clsx(
                'h-7 rounded border px-2.5 font-medium',
                grouping === by ? 'border-edge bg-raised' : 'border-transparent text-muted hover:text-ink',
              )}
              onClick={() => change({ by: grouping.toLowerCase() })}
            >
              {GROUPINGS[grouping]}
            </button>
          ))}
        </div>
      }
    >
      <DataTable
        label={title}
        rows={groups.nodes}
        keyOf={({ key }) => key ?? ''}
        columns={[
          { title: GROUPINGS[by], fit: 'text', cell: (group) => <Name group={group} by={by} /> },
          { title: 'Pass rate', cell: ({ totals }) => <RateText {...totals} /> },
          { title: 'Jobs', fit: 'number', optional: true, cell: ({ totals }) => formatCount(totals.jobs) },
          { title: 'Runs', fit: 'number', cell: ({ totals }) => formatCount(totals.runs) },
          { ...LATENCY, optional: true },
          { ...TOKENS, optional: true },
          COST,
          {
            title: 'Judge cost',
            fit: 'number',
            optional: true,
            cell: ({ totals }) => (totals.judgeCostUsd === null ? <Dash /> : formatDollars(totals.judgeCostUsd)),
          },
        ]}
      />
      <Pager list={groups} />
    </Section>
  )
}
