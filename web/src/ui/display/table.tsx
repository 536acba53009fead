import clsx from 'clsx'
import { type ReactNode } from 'react'
import { Pager, type PagerProps } from '../controls/pager.tsx'

export interface TableColumn<Row> {
  title: string
  cell(row: Row): ReactNode
  /** `text` takes the spare width and is cut with an ellipsis. The others are as wide as their content. */
  fit?: 'text' | 'number' | 'actions'
  /** A `text` column that takes a quarter more than the others. */
  wide?: boolean
  /** Dropped at tablet width. */
  optional?: boolean
}

const getCellClass = ({ fit, optional }: Pick<TableColumn<never>, 'fit' | 'optional'>) =>
  clsx(
    'sm:@md:h-8 sm:@md:px-3 sm:@md:whitespace-nowrap',
    fit === 'number' || fit === 'actions' ? 'tabular-nums sm:@md:text-right' : 'text-left',
    fit === 'actions' && 'right-0 bg-inherit sm:@md:max-lg:sticky',
    optional && 'max-xl:hidden',
  )

const getWidthShare = ({ fit, wide }: Pick<TableColumn<never>, 'fit' | 'wide'>) =>
  fit !== 'text' ? 0 : wide ? 1.25 : 1

interface Props<Row> {
  label: string
  rows: Row[]
  columns: TableColumn<NoInfer<Row>>[]
  keyOf(row: Row): string | number
}

/** In little room each row is a block: its first cell, then the others, each after its column's title. */
export function DataTable<Row>({ label, rows, columns, keyOf }: Props<Row>) {
  const shares = columns.reduce((sum, column) => sum + getWidthShare(column), 0)
  return (
    <div className="@container w-full">
      <div className="card overflow-clip max-lg:overflow-x-auto @max-3xl:overflow-x-auto">
        <table aria-label={label} className="w-full border-separate border-spacing-0 stacked:block">
          <thead className="top-0 z-10 bg-sunken text-xs text-muted stacked:hidden lg:sticky">
            <tr className="bg-sunken">
              {columns.map((column) => (
                <th
                  key={column.title}
                  scope="col"
                  style={column.fit === 'text' ? { width: `${(100 * getWidthShare(column)) / shares}%` } : {}}
                  className={clsx(getCellClass(column), 'font-medium')}
                >
                  <span className={clsx(column.fit === 'actions' && 'sr-only')}>{column.title}</span>
                </th>
              ))}
            </tr>
          </thead>
          <tbody className="stacked:block stacked:divide-y">
            {rows.map((row) => (
              <tr
                key={keyOf(row)}
                className="relative scroll-my-10 flex-wrap items-baseline gap-x-4 gap-y-1 bg-raised px-3 py-2 stacked:flex has-data-open:bg-accent-soft has-[.row-link]:hover:bg-hover"
              >
                {columns.map((column, index) => (
                  <td
                    key={column.title}
                    data-title={index > 0 && column.fit !== 'actions' ? column.title : undefined}
                    className={clsx(
                      getCellClass(column),
                      'stacked-cell sm:@md:border-t',
                      column.fit === 'text' && 'overflow-clip text-ellipsis sm:@md:max-w-0 sm:@md:min-w-28',
                    )}
                  >
                    {column.cell(row)}
                  </td>
                ))}
              </tr>
            ))}
          </tbody>
        </table>
      </div>
    </div>
  )
}

type PagedProps<Row> = Pick<Props<Row>, 'label' | 'columns'> & PagerProps & { list: { nodes: Row[] } }

/** One page of a connection, with its pager. */
export const PagedTable = <Row extends { id: string }>({ label, columns, ...pager }: PagedProps<Row>) => (
  <>
    <DataTable label={label} rows={pager.list.nodes} columns={columns} keyOf={({ id }) => id} />
    <Pager {...pager} />
  </>
)
