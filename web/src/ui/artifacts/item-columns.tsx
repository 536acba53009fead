import clsx from 'clsx'
import { summarizeMessage } from '../display/message.tsx'
import type { TableColumn } from '../display/table.tsx'

interface Item {
  input: string | null
  expected: string | null
  columns: { name: string; value: string }[]
}

interface Mapping {
  inputColumn: string | null
  expectedColumn: string | null
  hasConversations: boolean
}

const OTHERS_SHOWN = 2

const formatColumnTitle = (part: string, column: string | null) =>
  column === null || column.toLowerCase() === part.toLowerCase() ? part : `${part} (${column})`

/** The columns of a table of items, stored or previewed. Each title names the file's column. */
export function buildItemColumns(
  { inputColumn, expectedColumn, hasConversations }: Mapping,
  others: string[],
): TableColumn<Item>[] {
  const hasInput = inputColumn !== null || hasConversations
  const input: TableColumn<Item> = {
    title: hasConversations && inputColumn === null ? 'Conversation' : formatColumnTitle('Input', inputColumn),
    fit: 'text',
    wide: true,
    cell: (item) => summarizeMessage(item.input),
  }
  const expected: TableColumn<Item> = {
    title: formatColumnTitle('Expected', expectedColumn),
    fit: 'text',
    cell: (item) => item.expected,
  }
  const other = (name: string): TableColumn<Item> => ({
    title: name,
    // With no input, these are all that tells one item from another.
    ...(hasInput ? { optional: true } : { fit: 'text' }),
    cell: ({ columns }) => (
      <div className={clsx('truncate', hasInput && 'max-w-28 text-muted')}>
        {columns.find((cell) => cell.name === name)?.value}
      </div>
    ),
  })
  return [...(hasInput ? [input] : []), expected, ...others.slice(0, OTHERS_SHOWN).map(other)]
}
