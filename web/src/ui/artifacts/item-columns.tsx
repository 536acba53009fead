import clsx from 'clsx'
import type { TableColumn } from '../display/table.tsx'

interface Item {
  input: string | null
  expected: string | null
  columns: { name: string; value: string }[]
}

interface Mapping {
  inputColumn: string | null
  expectedColumn: string | null
}

const OTHERS_SHOWN = 2

const formatColumnTitle = (part: string, column: string | null) =>
  column === null || column.toLowerCase() === part.toLowerCase() ? part : `${part} (${column})`

/** The columns of a table of items, stored or previewed. Each title names the file's column. */
export function buildItemColumns({ inputColumn, expectedColumn }: Mapping, others: string[]): TableColumn<Item>[] {
  const input: TableColumn<Item> = {
    title: formatColumnTitle('Input', inputColumn),
    fit: 'text',
    wide: true,
    cell: (item) => item.input,
  }
  const expected: TableColumn<Item> = {
    title: formatColumnTitle('Expected', expectedColumn),
    fit: 'text',
    cell: (item) => item.expected,
  }
  const other = (name: string): TableColumn<Item> => ({
    title: name,
    // With no input, these are all that tells one item from another.
    ...(inputColumn === null ? { fit: 'text' } : { optional: true }),
    cell: ({ columns }) => (
      <div className={clsx('truncate', inputColumn !== null && 'max-w-28 text-muted')}>
        {columns.find((cell) => cell.name === name)?.value}
      </div>
    ),
  })
  return [...(inputColumn === null ? [] : [input]), expected, ...others.slice(0, OTHERS_SHOWN).map(other)]
}
