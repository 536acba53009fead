import { Link } from '@tanstack/react-router'
import { SearchX } from 'lucide-react'
import { graphql, type ResultOf, type Schema } from '../../api/graphql.ts'
import { usePageRead } from '../../api/use-read.ts'
import { CATEGORIES } from '../../ui/advice.tsx'
import { count, words } from '../../ui/format.ts'
import { Empty, Loaded, Page } from '../../ui/page.tsx'
import { SeverityLabel } from '../../ui/severity.tsx'
import { useStepKeys } from '../../ui/step-keys.ts'
import { SearchBox, Table } from '../../ui/table.tsx'
import { Dash } from '../../ui/text.tsx'
import { useUrlState } from '../../ui/url-state.ts'
import { useProject } from '../../ui/workspace.ts'
import { PatternPanel } from './pattern-panel.tsx'

const PATTERNS = graphql(`
  query Patterns($project: ID!, $type: PatternType, $category: Category, $tag: String, $search: String) {
    patterns(type: $type, category: $category, tag: $tag, search: $search, first: 500) {
      nodes {
        id
        title
        summary
        type
        category
        severity
        occurrenceCount(project: $project)
      }
    }
    catalogue: patterns(first: 500) {
      nodes {
        tags
      }
    }
  }
`)

const TYPES: Schema<'PatternType'>[] = ['FAILURE_MODE', 'REGRESSION', 'RECOMMENDATION', 'OPTIMIZATION']

type Row = ResultOf<typeof PATTERNS>['patterns']['nodes'][number]

function Filter({ name, label, options }: { name: 'by' | 'kind' | 'value'; label: string; options: string[] }) {
  const [state, change] = useUrlState()
  return (
    <select
      aria-label={label}
      className="control w-auto"
      value={state[name] ?? ''}
      onChange={({ target }) => change({ [name]: target.value || undefined })}
    >
      <option value="">Any {label.toLowerCase()}</option>
      {options.map((option) => (
        <option key={option} value={option}>
          {words(option)}
        </option>
      ))}
    </select>
  )
}

function PatternTable({ patterns }: { patterns: Row[] }) {
  const [{ item }, change] = useUrlState()
  const rows = patterns.toSorted(
    (a, b) => (b.occurrenceCount ?? -1) - (a.occurrenceCount ?? -1) || a.title.localeCompare(b.title),
  )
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
            jobs === null ? (
              <Dash meaning="Not counted" />
            ) : (
              <span className={jobs > 0 ? 'font-semibold' : 'text-muted'}>{count(jobs)}</span>
            ),
        },
      ]}
    />
  )
}

export function Patterns() {
  const [{ by, kind, value: tag, q: search, item }, change] = useUrlState()
  const read = usePageRead(PATTERNS, {
    project: useProject().id,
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
        <Filter name="by" label="Type" options={TYPES} />
        <Filter name="kind" label="Category" options={CATEGORIES} />
        <Filter name="value" label="Tag" options={tags} />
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
