import type { Json } from '@broks-forge/sdk/json'

/** Where a record is, for messages. The number counts lines unless `unit` says otherwise. */
export interface RecordLocation {
  line: number
  unit?: 'row' | 'position' | undefined
  /** The keys and indexes that lead to a nested item, in its line or else in the whole file. */
  path?: (string | number)[]
}

function formatPathStep(step: string | number | null) {
  if (step === null) return '[*]'
  if (typeof step === 'number') return `[${step}]`
  return /^[a-z_]\w*$/i.test(step) ? `.${step}` : `['${step.replace(/['\\]/g, '\\$&')}']`
}

/** As a JSONPath. Null stands for every entry of a list. */
export const formatJsonPath = (steps: (string | number | null)[]) => `$${steps.map(formatPathStep).join('')}`

export function formatRecordLocation({ line, unit, path }: RecordLocation) {
  if (!path) return `${unit ?? 'line'} ${line}`
  return unit ? formatJsonPath(path) : `${formatJsonPath(path)} of line ${line}`
}

/** One record of a file, whatever its format. A null value is a blank cell. */
export interface FileRow extends RecordLocation {
  cells: [name: string, value: Json][]
  /** Whether its workbook hides it. */
  isHidden?: boolean | undefined
  /** The row that its columns' names were taken from, unless `header` said that they are there. */
  assumedHeader?: RecordLocation | undefined
}

/** Put this before any advice that assumes a header: following that advice would lose a first row that is an item. */
export const headerlessHint = (header: RecordLocation) =>
  `If ${formatRecordLocation(header)} is an item and not a header, say so (\`header: false\`).`

/** Readers give rows a batch at a time, since an `await` for each row would cost more than parsing it. */
export type RowBatches = AsyncIterable<FileRow[]>

export function* inBatches<T>(all: readonly T[], size = 1000) {
  for (let at = 0; at < all.length; at += size) yield all.slice(at, at + size)
}

export function countLineBreaks(text: string) {
  let breaks = 0
  for (let at = text.indexOf('\n'); at >= 0; at = text.indexOf('\n', at + 1)) breaks++
  return breaks
}

/** Reads at least `length` characters ahead, and gives them with an iterable of what follows. */
export async function lookAhead(text: AsyncIterable<string>, length: number) {
  const iterator = text[Symbol.asyncIterator]()
  let head = ''
  while (head.length < length) {
    const next = await iterator.next()
    if (next.done) break
    head += next.value
  }
  return { head, rest: { [Symbol.asyncIterator]: () => iterator } }
}

export async function* prepend(head: string, rest: AsyncIterable<string>) {
  yield head
  yield* rest
}
