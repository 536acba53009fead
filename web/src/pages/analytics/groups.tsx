import { count, dollars, duration } from '@broks-forge/sdk/format'
import clsx from 'clsx'
import { graphql, type FragmentOf } from '../../api/graphql.ts'
import { RateText } from '../../ui/jobs/bars.tsx'
import { OpenLink } from '../../ui/links.tsx'
import { Section } from '../../ui/page.tsx'
import { Pager, type Paged } from '../../ui/pager.tsx'
import { Tag } from '../../ui/state.tsx'
import { Table } from '../../ui/table.tsx'
import { Dash } from '../../ui/text.tsx'
import { useUrlState } from '../../ui/url-state.ts'
import { compact, coverage, FIGURES, tokensOf } from './figures.ts'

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

export const groupingOf = (by: string | undefined) => ALL.find((grouping) => grouping.toLowerCase() === by) ?? 'AGENT'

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

/** Says how many runs a figure covers when some answered runs are missing from it. */
function covering(value: number | null, format: (value: number) => string, runs: number, { totals }: Group) {
  if (value === null) return <Dash />
  return (
    <span title={`Over ${coverage(runs, totals)}`}>
      {runs < totals.runs - totals.errored && <span className="mr-2 text-xs text-muted">{count(runs)} runs:</span>}
      {format(value)}
    </span>
  )
}

export function Groups({ groups, by }: { groups: Paged & { nodes: Group[] }; by: Grouping }) {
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
      <Table
        label={title}
        rows={groups.nodes}
        keyOf={({ key }) => key ?? ''}
        columns={[
          { title: GROUPINGS[by], fit: 'text', cell: (group) => <Name group={group} by={by} /> },
          { title: 'Pass rate', cell: ({ totals }) => <RateText {...totals} /> },
          { title: 'Jobs', fit: 'number', optional: true, cell: ({ totals }) => count(totals.jobs) },
          { title: 'Runs', fit: 'number', cell: ({ totals }) => count(totals.runs) },
          {
            title: 'Mean latency',
            fit: 'number',
            optional: true,
            cell: (group) => covering(group.totals.meanLatencyMs, duration, group.totals.runsWithLatency, group),
          },
          {
            title: 'Tokens',
            fit: 'number',
            optional: true,
            cell: (group) => covering(tokensOf(group.totals), compact, group.totals.runsWithTokens, group),
          },
          {
            title: 'Agent cost',
            fit: 'number',
            cell: (group) => covering(group.totals.costUsd, dollars, group.totals.runsWithCost, group),
          },
          {
            title: 'Judge cost',
            fit: 'number',
            optional: true,
            cell: ({ totals }) => (totals.judgeCostUsd === null ? <Dash /> : dollars(totals.judgeCostUsd)),
          },
        ]}
      />
      <Pager list={groups} />
    </Section>
  )
}
