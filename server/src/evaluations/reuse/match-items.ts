// Gives each item of a job the item of its source whose answers it takes.
import { hash } from 'node:crypto'
import type { Item } from '../../datasets/items/item.ts'

/** Small enough to hold for every item. */
export interface ItemHashes {
  sequence: number
  request: string
  /** Of the request and all else in the item. */
  whole: string
}

const digest = (text: string) => hash('sha256', text, 'base64').slice(0, 22)

export function hashItem(item: Item, requestKey: string): ItemHashes {
  const request = digest(requestKey)
  const { sequence, input, expected, columns } = item
  return { sequence, request, whole: digest(JSON.stringify([request, input, expected, columns])) }
}

/**
 * For each of `wanted`, the sequence of one of `offered` with the same request, or 0. None is given twice, which would make
 * up a trial. Items that are wholly the same are matched first, so that their grades can be kept too.
 */
export function matchItems(offered: ItemHashes[], wanted: ItemHashes[]) {
  const matches = wanted.map(() => 0)
  const taken = new Set<number>()
  for (const part of ['whole', 'request'] as const) {
    const free = new Map<string, number[]>()
    for (const item of offered.toReversed()) {
      if (taken.has(item.sequence)) continue
      const alike = free.get(item[part])
      if (alike) alike.push(item.sequence)
      else free.set(item[part], [item.sequence])
    }
    for (const [index, item] of wanted.entries()) {
      const match = matches[index] ? undefined : free.get(item[part])?.pop()
      if (match === undefined) continue
      matches[index] = match
      taken.add(match)
    }
  }
  return matches
}
