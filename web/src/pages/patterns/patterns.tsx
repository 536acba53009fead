import { formatCount } from '@broks-forge/sdk/format'
import { SearchX } from 'lucide-react'
import { graphql, type ResultOf, type Schema } from '../../api/graphql.ts'
import { usePageQuery, useApiQuery } from '../../api/use-api-query.ts'
import { ADVICE_CATEGORIES } from '../../ui/diagnosis/advice.tsx'
import { FilterSelect, SearchBox } from '../../ui/controls/filters.tsx'
import { humanizeName } from '../../ui/display/format.ts'
import { QueryBoundary } from '../../ui/layout/query-boundary.tsx'
import { EmptyState, PageLayout } from '../../ui/layout/page.tsx'
import { SeverityLabel } from '../../ui/diagnosis/severity.tsx'
import { useListKeys } from '../../ui/hooks/use-list-keys.ts'
import { DataTable } from '../../ui/display/table.tsx'
import { Dash } from '../../ui/display/text.tsx'
import { useUrlState } from '../../ui/navigation/url-state.ts'
import { useProject } from '../../ui/navigation/workspace.ts'
import { PanelLink, PatternPanel } from './pattern-panel.tsx'

const PATTERNS = graphql(`
  query Patterns($type: PatternType, $category: Category, $tag: String, $search: String) {
    patterns(type: $type, category: $category, tag: $tag, search: $search, first: 500) {
      nodes {
        id
        title
        summary
        type
        category
        severity
      }
    }
    catalogue: patterns(first: 500) {
      nodes {
        tags
      }
    }
  }
`)

// Counting goes through every job of the project, so the list does not wait for it.
const COUNTS = graphql(
  'query PatternCounts($project: ID!) { patterns(first: 500) { nodes { id occurrenceCount(project: $project) } } }',
)

const TYPES: Schema<'PatternType'>[] = ['FAILURE_MODE', 'REGRESSION', 'RECOMMENDATION', 'OPTIMIZATION']

type Row = ResultOf<typeof PATTERNS>['patterns']['nodes'][number]

const named = (values: string[]) => Object.fromEntries(values.map((value) => [value, humanizeName(value)]))

function PatternTable({ patterns }: { patterns: Row[] }) {
  const [{ item }, change] = useUrlState()
  const { data, error } = useApiQuery(COUNTS, { project: useProject().id })
  const isCounting = !data && !error
  const counts = new Map(data?.patterns.nodes.map(({ id, occurrenceCount }) => [id, occurrenceCount]))
  const rows = patterns
    .map((pattern) => ({ ...pattern, occurrenceCount: counts.get(pattern.id) ?? null }))
    .toSorted((a, b) => (b.occurrenceCount ?? -1) - (a.occurrenceCount ?? -1) || a.title.localeCompare(b.title))
  useListKeys((step) => {
    const next = rows[rows.findIndex(({ id }) => id === item) + step]
    if (next) change({ item: next.id }, { replace: true })
  })
  return (
    <DataTable
      label="Patterns"
      rows={rows}
      keyOf={({ id }) => id}
      columns={[
        {
          title: 'Pattern',
          fit: 'text',
          cell: ({ id, title, summary }) => (
            <PanelLink id={id} data-open={id === item || undefined} className="row-link font-medium">
              {title} <span className="ml-1.5 font-normal text-muted max-xl:hidden">{summary}</span>
            </PanelLink>
          ),
        },
        { title: 'Type', optional: true, cell: ({ type }) => <span className="text-muted">{humanizeName(type)}</span> },
        { title: 'Category', cell: ({ category }) => humanizeName(category) },
        { title: 'Usual severity', cell: ({ severity }) => <SeverityLabel severity={severity} /> },
        {
          title: 'Jobs',
          fit: 'number',
          cell: ({ occurrenceCount: jobs }) =>
            isCounting ? (
              <span aria-busy className="text-muted">
                …
              </span>
            ) : jobs === null ? (
              <Dash meaning="Not counted" />
            ) : (
              <span className={jobs > 0 ? 'font-semibold' : 'text-muted'}>{formatCount(jobs)}</span>
            ),
        },
      ]}
    />
  )
}

export function PatternsPage() {
  const [{ by, kind, tag, q: search, item }, change] = useUrlState()
  const read = usePageQuery(PATTERNS, {
    type: TYPES.find((type) => type === by),
    category: ADVICE_CATEGORIES.find((category) => category === kind),
    tag,
    search,
  })
  const tags = [...new Set(read.data?.catalogue.nodes.flatMap((pattern) => pattern.tags) ?? (tag ? [tag] : []))].sort()
  return (
    <PageLayout
      title="Patterns"
      about="Known troubles and their remedies. The commonest in this project's jobs come first."
    >
      <div className="flex flex-wrap gap-2">
        <SearchBox label="Search patterns" />
        <FilterSelect name="by" label="Any type" options={named(TYPES)} />
        <FilterSelect name="kind" label="Any category" options={named(ADVICE_CATEGORIES)} />
        <FilterSelect name="tag" label="Any tag" options={named(tags)} />
      </div>
      <QueryBoundary read={read}>
        {({ patterns }) =>
          patterns.nodes.length > 0 ? (
            <PatternTable patterns={patterns.nodes} />
          ) : (
            <EmptyState icon={SearchX} title="No pattern matches">
              Use fewer words, or clear a filter.
            </EmptyState>
          )
        }
      </QueryBoundary>
      {item && <PatternPanel id={item} close={() => change({ item: undefined })} />}
    </PageLayout>
  )
}
