import type { Json } from '../platform/json.ts'

/** Where a record is, for messages. The number counts lines unless `unit` says otherwise. */
export interface Place {
  line: number
  unit?: 'row' | 'position' | undefined
}

export const placeOf = ({ line, unit }: Place) => `${unit ?? 'line'} ${line}`

/** One record of a file, whatever its format. A null value is a blank cell. */
export interface Row extends Place {
  cells: [name: string, value: Json][]
}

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
