import { badInput } from '@broks-forge/sdk/errors'

export interface DatasetFile {
  name: string
  size: number
  /** Whether it was made from a request's `items`, one to a line. */
  isInline?: boolean
  /** Can be called again, to read from the start. */
  bytes(): AsyncIterable<Uint8Array> | Iterable<Uint8Array>
  slice(start: number, end: number): Promise<Buffer>
}

export const fileInMemory = (name: string, content: Buffer): DatasetFile => ({
  name,
  size: content.length,
  bytes: () => [content],
  slice: async (start, end) => content.subarray(start, end),
})

export const OLD_WORKBOOK_MESSAGE =
  'Forge cannot read an old Excel workbook (.xls), or one that has a password. Save it as .xlsx with no password, or as CSV.'

const SIGNATURES = [
  {
    kind: 'XLSX',
    start: '504b0304',
    is: 'an Excel workbook or another zip archive',
    fix: 'End its name in .xlsx, or unzip it',
  },
  { kind: 'PARQUET', start: '5041523115', is: 'Parquet', fix: 'End its name in .parquet' },
  { kind: 'GZIP', start: '1f8b', is: 'compressed with gzip', fix: 'Unpack it, or end the name of a text file in .gz' },
  { kind: 'PDF', start: '255044462d', is: 'a PDF', fix: 'Save the table as CSV' },
] as const

/** Refuses a file whose first bytes show that it is not what its name or `format` says. */
export function requireFileKind(head: Uint8Array, kind: 'TEXT' | 'XLSX' | 'PARQUET' | 'GZIP') {
  const hex = Buffer.from(head.subarray(0, 8)).toString('hex')
  if (hex === '') throw badInput('The file is empty.')
  if (hex.startsWith('d0cf11e0')) throw badInput(OLD_WORKBOOK_MESSAGE, 'format')
  const found = SIGNATURES.find(({ start }) => hex.startsWith(start))
  if ((found?.kind ?? 'TEXT') === kind || (kind === 'PARQUET' && hex.startsWith('50415231'))) return
  const claimed = { TEXT: 'text', XLSX: 'an Excel workbook', PARQUET: 'Parquet', GZIP: 'gzip' }[kind]
  const truth = found ? `It is ${found.is}. ${found.fix}` : 'If it is text, end its name in .csv, .json or .jsonl'
  throw badInput(`The file is not ${claimed}. ${truth}.`, 'format')
}
