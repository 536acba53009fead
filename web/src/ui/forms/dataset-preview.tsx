// The start of a file or a pasted text, as the server would import it.
import { useEffect, useState } from 'react'
import { client, problemOf } from '../../api/client.ts'
import { upload } from '../../api/files.ts'
import { graphql, type Schema } from '../../api/graphql.ts'
import { StateIcon } from '../state.tsx'
import { Table } from '../table.tsx'

const PREVIEW = graphql(`
  query DatasetPreview($input: DatasetVersionInput!, $datasetId: ID) {
    datasetPreview(input: $input, datasetId: $datasetId) {
      sheets
      columns
      inputColumn
      expectedColumn
      problem {
        message
        option
      }
      items {
        sequence
        input(maxLength: 200)
        expected(maxLength: 200)
        columns {
          name
          value(maxLength: 100)
        }
      }
    }
  }
`)

/** The server keeps an upload for an hour. */
const UPLOAD_GOOD_MS = 50 * 60_000
const TYPING_MS = 250

const uploads = new WeakMap<File, { id: Promise<string>; at: number }>()

/** Every preview of a file, and then its import, use one upload. */
export function uploadOnce(file: File) {
  const known = uploads.get(file)
  if (known && Date.now() - known.at < UPLOAD_GOOD_MS) return known.id
  const id = upload(file)
  uploads.set(file, { id, at: Date.now() })
  id.catch(() => uploads.delete(file))
  return id
}

export type Choices = Pick<Schema<'DatasetVersionInput'>, 'input' | 'expected' | 'sheet' | 'encoding' | 'format'>

async function readPreview(source: File | string, choices: Choices, datasetId: string | undefined) {
  const content = typeof source === 'string' ? { text: source } : { uploadId: await uploadOnce(source) }
  const variables = { input: { ...content, ...choices }, datasetId }
  const { data, error } = await client.query(PREVIEW, variables, { requestPolicy: 'network-only' })
  if (!data) throw error
  return data.datasetPreview
}

type Preview = Awaited<ReturnType<typeof readPreview>>

const NOTHING = { sheets: [], columns: [], inputColumn: null, expectedColumn: null, items: [] }

/** Not `useRead`, which would ask again after the import, when the upload is gone. */
export function usePreview(source: File | string | undefined, choices: Choices, datasetId: string | undefined) {
  const [answer, setAnswer] = useState<{ source: File | string; choices: Choices; preview: Preview }>()
  useEffect(() => {
    if (!source) return
    let isWanted = true
    const read = () =>
      readPreview(source, choices, datasetId)
        .catch((error): Preview => ({ ...NOTHING, problem: { message: problemOf(error).message, option: null } }))
        .then((preview) => isWanted && setAnswer({ source, choices, preview }))
    const timer = setTimeout(read, typeof source === 'string' ? TYPING_MS : 0)
    return () => {
      isWanted = false
      clearTimeout(timer)
    }
  }, [source, choices, datasetId])
  const isOfSource = answer?.source === source || (typeof source === 'string' && typeof answer?.source === 'string')
  return {
    preview: source && isOfSource ? answer?.preview : undefined,
    isBusy: Boolean(source) && (answer?.source !== source || answer?.choices !== choices),
  }
}

const ASKS: Record<string, string> = {
  input: 'Choose the column that holds the input.',
  expected: 'Choose the column that holds the expected value.',
  sheet: 'Several sheets hold data. Choose one.',
}

const COLUMNS_SHOWN = 2

export function PreviewTable({ preview }: { preview: Preview }) {
  const { problem, columns, inputColumn, expectedColumn, items } = preview
  if (problem) {
    const ask = problem.option === 'sheet' || columns.length > 0 ? ASKS[problem.option ?? ''] : undefined
    return (
      <p role="status" className="flex items-start gap-2 rounded-md bg-sunken px-3 py-2 wrap-anywhere">
        <StateIcon tone={ask ? 'warn' : 'bad'} className="mt-0.5" />
        {ask ?? problem.message}
      </p>
    )
  }
  type Row = Preview['items'][number]
  const shown = (title: string, cell: (row: Row) => string | null | undefined) => ({
    title,
    cell,
    fit: 'text' as const,
  })
  return (
    <Table<Row>
      label="First items"
      rows={items}
      keyOf={({ sequence }) => sequence}
      columns={[
        ...(inputColumn === null ? [] : [shown(`Input (${inputColumn})`, (row) => row.input)]),
        ...(expectedColumn === null ? [] : [shown(`Expected (${expectedColumn})`, (row) => row.expected)]),
        ...columns
          .filter((name) => name !== inputColumn && name !== expectedColumn)
          .slice(0, COLUMNS_SHOWN)
          .map((name) => shown(name, (row) => row.columns.find((cell) => cell.name === name)?.value)),
      ]}
    />
  )
}
