import { pluralize } from '@broks-forge/sdk/format'
import type { ReactNode } from 'react'
import { Button } from '../../controls/button.tsx'
import { buildItemColumns } from '../../artifacts/item-columns.tsx'
import { StatusIcon, type Tone } from '../../display/status.tsx'
import { DataTable } from '../../display/table.tsx'
import {
  hasConversations,
  isTabularFormat,
  listOtherColumns,
  type ImportChoices,
  type ImportPreviewData,
} from './use-preview.ts'

const OPTION_PROMPTS: Record<string, string> = {
  input: 'Choose the column that holds the input.',
  expected: 'Choose the column that holds the expected value.',
  sheet: 'Several sheets hold data. Choose one.',
  header: 'The first row looks like an item, not like the names of columns. Say which it is.',
}

const Notice = ({ tone, action, children }: { tone: Tone; action?: ReactNode; children: ReactNode }) => (
  <div role="status" className="flex items-start gap-2 rounded-md bg-sunken px-3 py-2">
    <StatusIcon tone={tone} className="mt-0.5" />
    <p className="min-w-0 flex-1 wrap-anywhere">{children}</p>
    {action}
  </div>
)

interface Props {
  preview: ImportPreviewData
  choices: ImportChoices
  choose(changed: ImportChoices): void
}

/** What stops the import, or would make it mean less than it seems to. */
export function PreviewNotice({ preview, choices, choose }: Props) {
  const { problem, format, columns, expectedColumn, checksColumn, hiddenRows } = preview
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
    const option = problem.option ?? ''
    const ask = option === 'sheet' || option === 'header' || columns.length > 0 ? OPTION_PROMPTS[option] : undefined
    const mayBeItem = ask && option === 'input' && isTabularFormat(format) && choices.header === undefined
    return (
      <Notice tone={ask ? 'warn' : 'bad'}>
        {ask ?? problem.message}
        {mayBeItem && ' If the first row is an item and not the names of columns, say that first.'}
      </Notice>
    )
  }
  const isOverlooked =
    (expectedColumn ?? checksColumn) === null && choices.expected === undefined && listOtherColumns(preview).length > 0
  return (
    <>
      {isOverlooked && (
        <Notice tone="warn">
          No column was taken for the expected value. Choose one, or the default metrics have nothing to compare an
          answer with.
        </Notice>
      )}
      {hiddenRows > 0 && (
        <Notice tone="warn">
          The sheet has {pluralize(hiddenRows, 'hidden row')}, which will be imported too. To leave a row out, delete
          it.
        </Notice>
      )}
    </>
  )
}

export function PreviewTable(preview: ImportPreviewData) {
  const mapping = { ...preview, hasConversations: hasConversations(preview) }
  return (
    <DataTable<ImportPreviewData['items'][number]>
      label="First items"
      rows={preview.items}
      keyOf={({ sequence }) => sequence}
      columns={buildItemColumns(mapping, listOtherColumns(preview))}
    />
  )
}
