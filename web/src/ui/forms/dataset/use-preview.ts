// The start of a file or a pasted text, as the server would import it.
import { useEffect, useState } from 'react'
import { client, toApiError } from '../../../api/client.ts'
import { uploadFile } from '../../../api/files.ts'
import { graphql, type Schema } from '../../../api/graphql.ts'

const PREVIEW = graphql(`
  query DatasetPreview($input: DatasetVersionInput!, $datasetId: ID) {
    datasetPreview(input: $input, datasetId: $datasetId) {
      format
      sheets
      hiddenRows
      columns
      inputColumn
      expectedColumn
      turnsColumn
      goalColumn
      checksColumn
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
const UPLOAD_REUSE_MS = 50 * 60_000
const TYPING_MS = 250

const uploads = new WeakMap<File, { id: Promise<string>; at: number }>()

/** Every preview of a file, and then its import, use one upload. */
export function uploadOnce(file: File) {
  const known = uploads.get(file)
  if (known && Date.now() - known.at < UPLOAD_REUSE_MS) return known.id
  const id = uploadFile(file)
  uploads.set(file, { id, at: Date.now() })
  id.catch(() => uploads.delete(file))
  return id
}

export type ImportChoices = Pick<
  Schema<'DatasetVersionInput'>,
  'input' | 'expected' | 'turns' | 'goal' | 'checks' | 'sheet' | 'header' | 'records' | 'encoding' | 'format'
>

async function readPreview(source: File | string, choices: ImportChoices, datasetId: string | undefined) {
  const content = typeof source === 'string' ? { text: source } : { uploadId: await uploadOnce(source) }
  const variables = { input: { ...content, ...choices }, datasetId }
  const { data, error } = await client.query(PREVIEW, variables, { requestPolicy: 'network-only' })
  if (!data) throw error
  return data.datasetPreview
}

export type ImportPreviewData = Awaited<ReturnType<typeof readPreview>>

export const isTabularFormat = (format: ImportPreviewData['format']) =>
  format === 'CSV' || format === 'TSV' || format === 'XLSX'

export const hasConversations = ({ turnsColumn, goalColumn }: ImportPreviewData) => (turnsColumn ?? goalColumn) !== null

/** Those that are not mapped to anything. */
export function listOtherColumns({ columns, ...preview }: ImportPreviewData) {
  const mapped = [
    preview.inputColumn,
    preview.expectedColumn,
    preview.turnsColumn,
    preview.goalColumn,
    preview.checksColumn,
  ]
  return columns.filter((name) => !mapped.includes(name))
}

const EMPTY_PREVIEW = {
  format: null,
  sheets: [],
  hiddenRows: 0,
  columns: [],
  inputColumn: null,
  expectedColumn: null,
  turnsColumn: null,
  goalColumn: null,
  checksColumn: null,
  items: [],
}

/** Not `useRead`, which would ask again after the import, when the upload is gone. */
export function usePreview(source: File | string | undefined, choices: ImportChoices, datasetId: string | undefined) {
  const [answer, setAnswer] = useState<{ source: File | string; choices: ImportChoices; preview: ImportPreviewData }>()
  useEffect(() => {
    if (!source) return
    let isWanted = true
    const read = () =>
      readPreview(source, choices, datasetId)
        .catch((error): ImportPreviewData => ({
          ...EMPTY_PREVIEW,
          problem: { message: toApiError(error).message, option: null },
        }))
        .then((preview) => isWanted && setAnswer({ source, choices, preview }))
    const timer = setTimeout(read, typeof source === 'string' || choices.records ? TYPING_MS : 0)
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
