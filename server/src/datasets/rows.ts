import type { Json } from '@broks-forge/sdk/json'

/** Where a record is, for messages. The number counts lines unless `unit` says otherwise. */
export interface Place {
  line: number
  unit?: 'row' | 'position' | undefined
  /** The keys and indexes that lead to a nested item, in its line or else in the whole file. */
  path?: (string | number)[]
}

function stepText(step: string | number | null) {
  if (step === null) return '[*]'
  if (typeof step === 'number') return `[${step}]`
  return /^[a-z_]\w*$/i.test(step) ? `.${step}` : `['${step.replace(/['\\]/g, '\\$&')}']`
}

/** As a JSONPath. Null stands for every entry of a list. */
export const pathText = (steps: (string | number | null)[]) => `$${steps.map(stepText).join('')}`

export function placeOf({ line, unit, path }: Place) {
  if (!path) return `${unit ?? 'line'} ${line}`
  return unit ? pathText(path) : `${pathText(path)} of line ${line}`
}

/** One record of a file, whatever its format. A null value is a blank cell. */
export interface Row extends Place {
  cells: [name: string, value: Json][]
  /** Whether its workbook hides it. */
  isHidden?: boolean | undefined
  /** The row that its columns' names were taken from, unless `header` said that they are there. */
  assumedHeader?: Place | undefined
}

/** Put this before any advice that assumes a header: following that advice would lose a first row that is an item. */
export const unlessHeaderless = (header: Place) =>
  `If ${placeOf(header)} is an item and not a header, set \`header: false\`.`

/** Readers give rows a batch at a time, since an `await` for each row would cost more than parsing it. */
export type Rows = AsyncIterable<Row[]>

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
