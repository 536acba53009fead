import type { ReactNode } from 'react'
import { Button } from '../button.tsx'
import { itemColumns } from '../item-columns.tsx'
import { StateIcon, type Tone } from '../state.tsx'
import { Table } from '../table.tsx'
import type { Choices, Preview } from './use-preview.ts'

const ASKS: Record<string, string> = {
  input: 'Choose the column that holds the input.',
  expected: 'Choose the column that holds the expected value.',
  sheet: 'Several sheets hold data. Choose one.',
}

const Notice = ({ tone, action, children }: { tone: Tone; action?: ReactNode; children: ReactNode }) => (
  <div role="status" className="flex items-start gap-2 rounded-md bg-sunken px-3 py-2">
    <StateIcon tone={tone} className="mt-0.5" />
    <p className="min-w-0 flex-1 wrap-anywhere">{children}</p>
    {action}
  </div>
)

interface Props {
  preview: Preview
  choices: Choices
  choose(changed: Choices): void
}

/** What stops the import, or would make it mean less than it seems to. */
export function PreviewNotice({ preview: { problem, columns, inputColumn, expectedColumn }, choices, choose }: Props) {
  if (problem?.option === 'encoding' && !choices.encoding) {
    const action = (
      <Button small onClick={() => choose({ encoding: 'windows-1252' })}>
        Read it as windows-1252
      </Button>
    )
    return (
      <Notice tone="warn" action={action}>
        This file is not UTF-8. Excel on Windows usually saves CSV as windows-1252.
      </Notice>
    )
  }
  if (problem) {
    const ask = problem.option === 'sheet' || columns.length > 0 ? ASKS[problem.option ?? ''] : undefined
    return <Notice tone={ask ? 'warn' : 'bad'}>{ask ?? problem.message}</Notice>
  }
  const isOverlooked =
    expectedColumn === null && choices.expected === undefined && columns.some((name) => name !== inputColumn)
  return (
    isOverlooked && (
      <Notice tone="warn">
        No column was taken for the expected value. Choose one, or the default metrics pass any answer that is not
        empty.
      </Notice>
    )
  )
}

export function PreviewTable({ columns, items, ...mapping }: Preview) {
  const others = columns.filter((name) => name !== mapping.inputColumn && name !== mapping.expectedColumn)
  return (
    <Table<Preview['items'][number]>
      label="First items"
      rows={items}
      keyOf={({ sequence }) => sequence}
      columns={itemColumns(mapping, others)}
    />
  )
}
