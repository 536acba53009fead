import { formatBytes } from '@broks-forge/sdk/format'
import { useParams } from '@tanstack/react-router'
import clsx from 'clsx'
import { ClipboardPaste, FileSpreadsheet, FileUp } from 'lucide-react'
import { use, useState } from 'react'
import type { Schema } from '../../../api/graphql.ts'
import { Button } from '../../controls/button.tsx'
import { AttachmentField, readAttachmentField } from './attachment-field.tsx'
import { PreviewNotice, PreviewTable } from './dataset-preview.tsx'
import { FieldColumns, Disclosure, Select, TextArea, TextField } from '../fields.tsx'
import { FormErrorContext } from '../form.tsx'
import { hasConversations, isTabularFormat, uploadOnce, usePreview, type ImportChoices } from './use-preview.ts'
import type { FormValues } from '../values.ts'

/** In the lists of columns. A column's own value starts with `=`, so no name can be taken for this. */
const NONE = 'none'
const toOptionValue = (name: string | null | undefined) => (name === null ? NONE : name ? `=${name}` : '')
const parseOptionValue = (value: string) => (value === NONE ? null : value.slice(1) || undefined)

const ROLES = ['turns', 'goal', 'checks'] as const
const ROLE_LABELS = { turns: 'Turns column', goal: 'Goal column', checks: 'Checks column' }

const HEADERS: Record<string, boolean> = { names: true, item: false }

export const readDatasetFields = async (values: FormValues): Promise<Schema<'DatasetVersionInput'>> => ({
  ...(values.flag('pasted')
    ? { text: values.raw('pasted'), format: values.text('format') as ImportChoices['format'] }
    : { uploadId: await uploadOnce(values.file('file')) }),
  attachments: await readAttachmentField(values),
  input: parseOptionValue(values.raw('input')),
  expected: parseOptionValue(values.raw('expected')),
  turns: parseOptionValue(values.raw('turns')),
  goal: parseOptionValue(values.raw('goal')),
  checks: parseOptionValue(values.raw('checks')),
  sheet: values.raw('sheet') || undefined,
  header: HEADERS[values.raw('header')],
  records: values.text('records'),
  encoding: values.text('encoding'),
  notes: values.text('notes'),
})

/** "refund-cases.csv.gz" names the dataset "refund-cases". Pasted text has no file. */
export const suggestDatasetName = (file: File | null) => file?.name.replace(/\.\w+(\.gz)?$/i, '') ?? 'Pasted items'

const FORMATS = { CSV: 'CSV', TSV: 'Cells from a spreadsheet', JSON: 'JSON', JSONL: 'JSON Lines', YAML: 'YAML' }

const YAML_START = /^(\s*#.*\n)*\s*(- |---\s|items:\s)/

const detectPastedFormat = (text: string) =>
  YAML_START.test(text)
    ? 'YAML'
    : /^\s*\[/.test(text)
      ? 'JSON'
      : /^\s*\{/.test(text)
        ? 'JSONL'
        : /^.*\t/.test(text)
          ? 'TSV'
          : 'CSV'

function DropZone({ file, choose }: { file: File | undefined; choose(file: File | undefined): void }) {
  const [isOver, setOver] = useState(false)
  const Icon = file ? FileSpreadsheet : FileUp
  return (
    <div
      className={clsx(
        'relative flex flex-col items-center gap-1 rounded-lg border border-dashed px-4 py-6 text-center hover:bg-hover has-focus-visible:outline-2 has-focus-visible:outline-accent',
        isOver ? 'border-accent bg-accent-soft' : 'border-edge',
      )}
    >
      <Icon className={clsx('mb-1 size-5', file ? 'text-accent' : 'text-muted')} />
      <span className="font-medium wrap-anywhere">{file ? file.name : 'Drop a file here, or choose one'}</span>
      <span className="text-xs text-muted">
        {file ? formatBytes(file.size) : 'CSV, TSV, Excel, JSON, JSON Lines, YAML or Parquet'}
      </span>
      <input
        type="file"
        name="file"
        aria-label="Dataset file"
        required
        className="absolute inset-0 cursor-pointer opacity-0"
        onChange={(event) => choose(event.target.files?.[0])}
        onDragEnter={() => setOver(true)}
        onDragLeave={() => setOver(false)}
        onDrop={() => setOver(false)}
      />
    </div>
  )
}

export function DatasetFields() {
  const [source, setSource] = useState<File | string>()
  const [choices, setChoices] = useState<ImportChoices>({})
  const choose = (changed: ImportChoices) => setChoices({ ...choices, ...changed })
  // On a dataset's page the form makes a version of it, which may keep its mapping.
  const { id } = useParams({ strict: false })
  const { preview, isBusy } = usePreview(source, choices, id?.startsWith('dataset:') ? id : undefined)
  const refused = use(FormErrorContext)?.fields?.[0]?.path
  const isPasted = typeof source === 'string'

  function replace(next: File | string | undefined) {
    setSource(next)
    const isEdit =
      isPasted && typeof next === 'string' && next !== '' && detectPastedFormat(next) === detectPastedFormat(source)
    if (isEdit) return
    setChoices(typeof next === 'string' ? { format: detectPastedFormat(next) } : {})
  }
  // The columns change with these, so those that were chosen no longer hold.
  const reshape = (changed: ImportChoices) =>
    setChoices({
      format: choices.format,
      sheet: choices.sheet,
      header: choices.header,
      records: choices.records,
      encoding: choices.encoding,
      ...changed,
    })
  const asksFor = (option: string) => [preview?.problem?.option, refused].includes(option)
  const isHeaderInDoubt = choices.header === undefined && preview?.problem?.option === 'header'
  function columnList(part: 'input' | 'expected', label: string, none: string) {
    const columns = [...new Set([...(preview?.columns ?? []), ...(choices[part] ? [choices[part]] : [])])]
    const found = preview?.[`${part}Column`]
    // What is shown is what is imported, but a column that the preview has not met may still be found by name.
    const isKnownAbsent = part === 'input' && preview?.problem === null && !hasConversations(preview)
    const value = choices[part] !== undefined ? choices[part] : (found ?? (isKnownAbsent ? null : undefined))
    return (
      <Select
        name={part}
        label={label}
        value={toOptionValue(value)}
        onChange={(event) => choose({ [part]: parseOptionValue(event.target.value) })}
        options={[['', 'Found by name'], ...columns.map((name) => [toOptionValue(name), name] as const), [NONE, none]]}
      />
    )
  }
  function roleList(role: (typeof ROLES)[number]) {
    const value = choices[role] !== undefined ? choices[role] : (preview?.[`${role}Column`] ?? undefined)
    const columns = [...new Set([...(preview?.columns ?? []), ...(value ? [value] : [])])]
    return (
      <Select
        key={role}
        name={role}
        label={ROLE_LABELS[role]}
        value={toOptionValue(value)}
        onChange={(event) => choose({ [role]: parseOptionValue(event.target.value) })}
        // Until one is chosen, a column that the preview has not met may still be found by name.
        options={[
          [value === undefined ? '' : NONE, 'None'],
          ...columns.map((name) => [toOptionValue(name), name] as const),
        ]}
      />
    )
  }
  const mayHaveRoles = ROLES.some(
    (role) =>
      choices[role] !== undefined || preview?.[`${role}Column`] || preview?.columns.includes(role) || asksFor(role),
  )

  return (
    <div className="flex flex-col gap-4" aria-busy={isBusy}>
      <div className="flex flex-col gap-1">
        {isPasted ? (
          <TextArea
            name="pasted"
            label="Pasted items"
            required
            mono
            autoFocus
            rows={6}
            wrap="off"
            placeholder={'input,expected\nWhat is 2 plus 2?,4'}
            onChange={(event) => replace(event.target.value)}
          />
        ) : (
          <DropZone file={source} choose={replace} />
        )}
        <div className="flex items-center justify-between">
          <Button
            look="quiet"
            small
            icon={isPasted ? FileUp : ClipboardPaste}
            onClick={() => replace(isPasted ? undefined : '')}
          >
            {isPasted ? 'Choose a file instead' : 'Paste instead'}
          </Button>
          {isBusy && <span className="text-xs text-muted">Reading…</span>}
        </div>
      </div>
      {source && (
        <FieldColumns>
          {isPasted && (
            <Select
              name="format"
              label="Format"
              value={choices.format ?? undefined}
              onChange={(event) => setChoices({ format: event.target.value as ImportChoices['format'] })}
              options={Object.entries(FORMATS)}
            />
          )}
          {preview && preview.sheets.length > 1 && (
            <Select
              name="sheet"
              label="Sheet"
              required
              value={choices.sheet ?? ''}
              onChange={(event) => setChoices({ sheet: event.target.value || undefined })}
              options={[['', 'Choose…'], ...preview.sheets.map((name) => [name, name] as const)]}
            />
          )}
          {preview && isTabularFormat(preview.format) && preview.problem?.option !== 'sheet' && (
            <Select
              name="header"
              label="First row"
              required
              value={choices.header === false ? 'item' : isHeaderInDoubt ? '' : 'names'}
              onChange={(event) => reshape({ header: HEADERS[event.target.value] })}
              options={[
                ...(isHeaderInDoubt ? [['', 'Choose…'] as const] : []),
                ['names', 'Column names'],
                ['item', 'An item'],
              ]}
            />
          )}
          {preview && preview.columns.length > 0 && (
            <>
              {columnList('input', 'Input column', 'None: the columns feed a template')}
              {columnList('expected', 'Expected column', 'None')}
            </>
          )}
        </FieldColumns>
      )}
      {preview && preview.columns.length > 0 && (
        <Disclosure title="Conversations and checks" open={mayHaveRoles || undefined}>
          <FieldColumns>{ROLES.map(roleList)}</FieldColumns>
        </Disclosure>
      )}
      {preview && <PreviewNotice preview={preview} choices={choices} choose={choose} />}
      {preview && !preview.problem && <PreviewTable {...preview} />}
      {(preview?.format === 'JSON' || preview?.format === 'JSONL' || choices.records) && (
        <Disclosure title="Nested items" open={asksFor('records') || Boolean(choices.records) || undefined}>
          <TextField
            name="records"
            label="Path to the items"
            mono
            hint="A JSONPath, such as $.results[*].questions[*]. The plain fields of the objects around an item become its columns too."
            onChange={(event) => reshape({ records: event.target.value.trimStart() || undefined })}
            value={choices.records ?? ''}
          />
        </Disclosure>
      )}
      {source && <AttachmentField />}
      {source && !isPasted && (
        <Disclosure title="Encoding" open={asksFor('encoding') || Boolean(choices.encoding) || undefined}>
          <TextField
            name="encoding"
            label="Encoding"
            placeholder="utf-8"
            hint="Excel on Windows saves CSV as windows-1252, and Unicode Text as utf-16le."
            value={choices.encoding ?? ''}
            onChange={(event) => choose({ encoding: event.target.value.trim() || undefined })}
          />
        </Disclosure>
      )}
    </div>
  )
}
