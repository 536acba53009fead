import clsx from 'clsx'
import { FileSpreadsheet, FileUp } from 'lucide-react'
import { use, useState } from 'react'
import { upload } from '../../api/files.ts'
import type { Schema } from '../../api/graphql.ts'
import { count } from '../format.ts'
import { Checkbox, Columns, More, TextField } from './fields.tsx'
import { ProblemContext } from './form.tsx'
import type { Values } from './values.ts'

export const readDatasetFields = async (values: Values): Promise<Schema<'DatasetVersionInput'>> => ({
  uploadId: await upload(values.file('file')),
  input: values.flag('noInput') ? null : values.text('input'),
  expected: values.text('expected'),
  encoding: values.text('encoding'),
  notes: values.text('notes'),
})

/** "refund-cases.csv.gz" names the dataset "refund-cases". */
export const nameOfFile = (file: File) => file.name.replace(/\.\w+(\.gz)?$/i, '')

export function DatasetFields() {
  const [file, setFile] = useState<File>()
  const [isOver, setOver] = useState(false)
  const needsMapping = use(ProblemContext)?.fields?.some(({ path }) => /^(input|expected|encoding)$/.test(path))
  const Icon = file ? FileSpreadsheet : FileUp
  return (
    <>
      <div
        className={clsx(
          'relative flex flex-col items-center gap-1 rounded-lg border border-dashed px-4 py-6 text-center hover:bg-hover has-focus-visible:outline-2 has-focus-visible:outline-accent',
          isOver ? 'border-accent bg-accent-soft' : 'border-edge',
        )}
      >
        <Icon className={clsx('mb-1 size-5', file ? 'text-accent' : 'text-muted')} />
        <span className="font-medium wrap-anywhere">{file ? file.name : 'Drop a file here, or choose one'}</span>
        <span className="text-xs text-muted">
          {file
            ? `${count(Math.ceil(file.size / 1000))} KB`
            : 'CSV, TSV, JSON or JSON Lines, with a column such as "input" or "question"'}
        </span>
        <input
          type="file"
          name="file"
          aria-label="Dataset file"
          required
          className="absolute inset-0 cursor-pointer opacity-0"
          onChange={(event) => setFile(event.target.files?.[0])}
          onDragEnter={() => setOver(true)}
          onDragLeave={() => setOver(false)}
          onDrop={() => setOver(false)}
        />
      </div>
      <More title="Columns and encoding" open={needsMapping || undefined}>
        <Columns>
          <TextField name="input" label="Input column" placeholder="Found by name" />
          <TextField name="expected" label="Expected column" placeholder="Found by name" />
          <TextField name="encoding" label="Encoding" placeholder="utf-8" />
        </Columns>
        <Checkbox name="noInput" label="There is no input column: the columns only feed a prompt or a body" />
      </More>
    </>
  )
}
