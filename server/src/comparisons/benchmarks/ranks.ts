// Ranks that entries share when they cannot be told apart, and the frontier of quality against a price.

export interface Distinction {
  test: 'PAIRED' | 'UNPAIRED'
  differs: boolean
}

/**
 * Takes entries from best to worst. Each is tested against the best entry of the rank above it, and joins that rank
 * unless it is shown to differ. Testing against the neighbour would let a chain of small steps share one rank.
 * A best entry that was measured on few items differs from nobody, so the largest of the rank is tried too.
 */
export async function rankEntries<Entry>(
  sorted: Entry[],
  tell: (better: Entry, entry: Entry) => Promise<Distinction>,
  sizeOf: (entry: Entry) => number,
) {
  const ranked: { entry: Entry; rank: number; test: Distinction['test'] | null }[] = []
  let above: { best: Entry; largest: Entry; rank: number } | undefined
  for (const [index, entry] of sorted.entries()) {
    let distinction = above && (await tell(above.best, entry))
    if (above && !distinction?.differs && above.largest !== above.best) distinction = await tell(above.largest, entry)
    if (!above || distinction?.differs) above = { best: entry, largest: entry, rank: index + 1 }
    else if (sizeOf(entry) > sizeOf(above.largest)) above.largest = entry
    ranked.push({ entry, rank: above.rank, test: distinction?.test ?? null })
  }
  return ranked
}

export interface Point {
  quality: number | null
  price: number | null
}

/** Whether no other point is as good and as cheap, and better in one of the two. */
export function isOnFrontier({ quality, price }: Point, all: Point[]) {
  if (quality === null || price === null) return false
  return !all.some(
    (other) =>
      other.quality !== null &&
      other.price !== null &&
      other.quality >= quality &&
      other.price <= price &&
      (other.quality > quality || other.price < price),
  )
}
