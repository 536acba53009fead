import clsx from 'clsx'
import { ChevronRight, Search } from 'lucide-react'
import { useEffect, useRef, useState, type ReactNode } from 'react'
import { Button } from './button.tsx'
import { count } from './format.ts'
import { useUrlState, type UrlState } from './url-state.ts'

export interface Column<Row> {
  title: string
  cell(row: Row): ReactNode
  /** `text` takes the spare width and is cut with an ellipsis. The others are as wide as their content. */
  fit?: 'text' | 'number' | 'actions'
  /** Dropped at tablet width. */
  optional?: boolean
}

const classOf = ({ fit, optional }: Pick<Column<never>, 'fit' | 'optional'>) =>
  clsx(
    'h-8 px-3 whitespace-nowrap',
    fit === 'number' || fit === 'actions' ? 'text-right tabular-nums' : 'text-left',
    optional && 'max-xl:hidden',
  )

export function Table<Row>({
  label,
  rows,
  columns,
  keyOf,
}: {
  label: string
  rows: Row[]
  columns: Column<Row>[]
  keyOf(row: Row): string | number
}) {
  const texts = columns.filter(({ fit }) => fit === 'text').length
  return (
    <div className="card overflow-clip max-lg:overflow-x-auto">
      <table aria-label={label} className="w-full border-separate border-spacing-0">
        <thead className="top-0 z-10 bg-sunken text-xs text-muted lg:sticky">
          <tr>
            {columns.map((column) => (
              <th
                key={column.title}
                scope="col"
                style={column.fit === 'text' ? { width: `${100 / texts}%` } : {}}
                className={clsx(classOf(column), 'font-medium')}
              >
                <span className={clsx(column.fit === 'actions' && 'sr-only')}>{column.title}</span>
              </th>
            ))}
          </tr>
        </thead>
        <tbody>
          {rows.map((row) => (
            <tr
              key={keyOf(row)}
              className="relative scroll-my-10 has-data-open:bg-accent-soft has-[.row-link]:hover:bg-hover"
            >
              {columns.map((column) => (
                <td
                  key={column.title}
                  className={clsx(classOf(column), 'border-t', column.fit === 'text' && 'max-w-0 min-w-28 truncate')}
                >
                  {column.cell(row)}
                </td>
              ))}
            </tr>
          ))}
        </tbody>
      </table>
    </div>
  )
}

export interface Paged {
  totalCount: number
  pageInfo: { hasNextPage: boolean; endCursor: string | null }
}

/** `onPage` is for a list whose cursor is not the one in the address. */
export function Pager({
  list,
  after,
  onPage,
}: {
  list: Paged
  after?: string | undefined
  onPage?(after: string | undefined): void
}) {
  const [state, change] = useUrlState()
  const go = onPage ?? ((cursor: string | undefined) => change({ after: cursor }))
  const isFirst = (onPage ? after : state.after) === undefined
  if (isFirst && !list.pageInfo.hasNextPage) return null
  return (
    <div className="flex items-center justify-end gap-2 text-muted">
      {count(list.totalCount)} in all
      <Button disabled={isFirst} onClick={() => go(undefined)}>
        First page
      </Button>
      <Button disabled={!list.pageInfo.hasNextPage} onClick={() => go(list.pageInfo.endCursor ?? undefined)}>
        Next <ChevronRight />
      </Button>
    </div>
  )
}

const TYPING_MS = 250

/** Writes its text to the address once the typing pauses. */
export function SearchBox({
  label,
  name = 'q',
  className = 'w-56',
}: {
  label: string
  name?: keyof UrlState
  className?: string
}) {
  const [{ [name]: q = '' }, change] = useUrlState()
  const [typed, setTyped] = useState<string>()
  const timer = useRef(0)
  useEffect(() => () => clearTimeout(timer.current), [])
  function type(text: string) {
    setTyped(text)
    clearTimeout(timer.current)
    timer.current = setTimeout(() => change({ [name]: text || undefined }, { replace: true }), TYPING_MS)
  }
  return (
    <div className={clsx('relative', className)}>
      <Search className="pointer-events-none absolute top-2 left-2 text-muted" />
      <input
        type="search"
        aria-label={label}
        placeholder={label}
        className="control pl-8"
        value={typed ?? q}
        onChange={(event) => type(event.target.value)}
        onBlur={() => typed === q && setTyped(undefined)}
      />
    </div>
  )
}

export function FilterSelect({
  name,
  label,
  options,
}: {
  name: keyof UrlState
  label: string
  options: Record<string, string>
}) {
  const [state, change] = useUrlState()
  return (
    <select
      aria-label={label}
      className="control w-auto max-w-56"
      value={state[name] ?? ''}
      onChange={(event) => change({ [name]: event.target.value || undefined })}
    >
      <option value="">{label}</option>
      {Object.entries(options).map(([value, text]) => (
        <option key={value} value={value}>
          {text}
        </option>
      ))}
    </select>
  )
}
