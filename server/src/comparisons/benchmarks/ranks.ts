// Ranks that entries share when they cannot be told apart, and the frontier of quality against a price.

export interface DifferenceTest {
  test: 'PAIRED' | 'UNPAIRED'
  differs: boolean
}

interface Rank<Entry> {
  best: Entry
  largest: Entry
  members: { entry: Entry; test: DifferenceTest['test'] | null }[]
}

/**
 * Takes entries from best to worst, and gives them in the order of their ranks. Each is tested against the leader, and
 * then against the best entry of the lowest rank so far, and joins the first that it is not shown to differ from.
 * Testing against the neighbour would let a chain of small steps share one rank.
 * A best entry that was measured on few items differs significantly from no other, so the largest of the rank is tried too.
 */
export async function rankEntries<Entry>(
  sorted: Entry[],
  tell: (better: Entry, entry: Entry) => Promise<DifferenceTest>,
  sizeOf: (entry: Entry) => number,
) {
  const ranks: Rank<Entry>[] = []
  async function place(entry: Entry) {
    let test: DifferenceTest['test'] | null = null
    for (const rank of ranks.filter((_, index) => index === 0 || index === ranks.length - 1)) {
      let distinction = await tell(rank.best, entry)
      if (!distinction.differs && rank.largest !== rank.best) distinction = await tell(rank.largest, entry)
      test = distinction.test
      if (distinction.differs) continue
      if (sizeOf(entry) > sizeOf(rank.largest)) rank.largest = entry
      return rank.members.push({ entry, test })
    }
    return ranks.push({ best: entry, largest: entry, members: [{ entry, test }] })
  }
  for (const entry of sorted) await place(entry)
  let above = 0
  return ranks.flatMap(({ members }) => {
    const rank = above + 1
    above += members.length
    return members.map((member) => ({ ...member, rank }))
  })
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
