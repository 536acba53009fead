// Ranks that entries share when they cannot be told apart, and the frontier of quality against a price.

export interface Distinction {
  test: 'PAIRED' | 'UNPAIRED'
  differs: boolean
}

/**
 * Takes entries from best to worst. Each is tested against the best entry of the rank above it, and joins that rank
 * unless it is shown to differ. Testing against the neighbour would let a chain of small steps share one rank.
 */
export async function rankEntries<Entry>(sorted: Entry[], tell: (leader: Entry, entry: Entry) => Promise<Distinction>) {
  const ranked: { entry: Entry; rank: number; test: Distinction['test'] | null }[] = []
  let leader: { entry: Entry; rank: number } | undefined
  for (const [index, entry] of sorted.entries()) {
    const distinction = leader && (await tell(leader.entry, entry))
    if (!leader || distinction?.differs) leader = { entry, rank: index + 1 }
    ranked.push({ entry, rank: leader.rank, test: distinction?.test ?? null })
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
