import { count } from '@broks-forge/sdk/format'
import { Link } from '@tanstack/react-router'
import { SearchX } from 'lucide-react'
import { graphql, type ResultOf, type Schema } from '../../api/graphql.ts'
import { usePageRead, useRead } from '../../api/use-read.ts'
import { CATEGORIES } from '../../ui/advice.tsx'
import { FilterSelect, SearchBox } from '../../ui/filters.tsx'
import { words } from '../../ui/format.ts'
import { Loaded } from '../../ui/loaded.tsx'
import { Empty, Page } from '../../ui/page.tsx'
import { SeverityLabel } from '../../ui/severity.tsx'
import { useStepKeys } from '../../ui/step-keys.ts'
import { Table } from '../../ui/table.tsx'
import { Dash } from '../../ui/text.tsx'
import { useUrlState } from '../../ui/url-state.ts'
import { useProject } from '../../ui/workspace.ts'
import { PatternPanel } from './pattern-panel.tsx'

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

const named = (values: string[]) => Object.fromEntries(values.map((value) => [value, words(value)]))

function PatternTable({ patterns }: { patterns: Row[] }) {
  const [{ item }, change] = useUrlState()
  const { data, error } = useRead(COUNTS, { project: useProject().id })
  const isCounting = !data && !error
  const counts = new Map(data?.patterns.nodes.map(({ id, occurrenceCount }) => [id, occurrenceCount]))
  const rows = patterns
    .map((pattern) => ({ ...pattern, occurrenceCount: counts.get(pattern.id) ?? null }))
    .toSorted((a, b) => (b.occurrenceCount ?? -1) - (a.occurrenceCount ?? -1) || a.title.localeCompare(b.title))
  useStepKeys((step) => {
    const next = rows[rows.findIndex(({ id }) => id === item) + step]
    if (next) change({ item: next.id }, { replace: true })
  })
  return (
    <Table
      label="Patterns"
      rows={rows}
      keyOf={({ id }) => id}
      columns={[
        {
          title: 'Pattern',
          fit: 'text',
          cell: ({ id, title, summary }) => (
            <Link
              to="."
              search={(before) => ({ ...before, item: id, after: undefined })}
              resetScroll={false}
              data-open={id === item || undefined}
              className="row-link font-medium"
            >
              {title} <span className="ml-1.5 font-normal text-muted max-xl:hidden">{summary}</span>
            </Link>
          ),
        },
        { title: 'Type', optional: true, cell: ({ type }) => <span className="text-muted">{words(type)}</span> },
        { title: 'Category', cell: ({ category }) => words(category) },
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
              <span className={jobs > 0 ? 'font-semibold' : 'text-muted'}>{count(jobs)}</span>
            ),
        },
      ]}
    />
  )
}

export function PatternsPage() {
  const [{ by, kind, tag, q: search, item }, change] = useUrlState()
  const read = usePageRead(PATTERNS, {
    type: TYPES.find((type) => type === by),
    category: CATEGORIES.find((category) => category === kind),
    tag,
    search,
  })
  const tags = [...new Set(read.data?.catalogue.nodes.flatMap((pattern) => pattern.tags) ?? (tag ? [tag] : []))].sort()
  return (
    <Page title="Patterns" about="Known troubles and their remedies. The commonest in this project's jobs come first.">
      <div className="flex flex-wrap gap-2">
        <SearchBox label="Search patterns" />
        <FilterSelect name="by" label="Any type" options={named(TYPES)} />
        <FilterSelect name="kind" label="Any category" options={named(CATEGORIES)} />
        <FilterSelect name="tag" label="Any tag" options={named(tags)} />
      </div>
      <Loaded read={read}>
        {({ patterns }) =>
          patterns.nodes.length > 0 ? (
            <PatternTable patterns={patterns.nodes} />
          ) : (
            <Empty icon={SearchX} title="No pattern matches">
              Use fewer words, or clear a filter.
            </Empty>
          )
        }
      </Loaded>
      {item && <PatternPanel id={item} close={() => change({ item: undefined })} />}
    </Page>
  )
}
