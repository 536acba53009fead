// Every item of a comparison with its texts whole, in pages of bounded size.
import { Prisma, type RunOutcome } from '../../../generated/prisma/client.ts'
import type { Comparison } from '../../comparisons/compare.ts'
import type { ItemResult } from '../../comparisons/item-results.ts'
import { listItems, type ComparedItem, type ItemKind } from '../../comparisons/items.ts'
import { inBatches } from '../../datasets/rows.ts'
import type { SideName, Sides } from '../../evaluations/pairing.ts'
import { runUuid } from '../../evaluations/runs.ts'
import type { Side } from '../../evaluations/sides.ts'
import { listScores } from '../../metrics/scores.ts'
import type { Context } from '../../platform/context.ts'
import { inBulk, tenantKey } from '../../platform/request-queues.ts'
import { uuidOf } from '../../platform/ids.ts'
import { groupBy } from '../../platform/loaders.ts'

const { sql, raw } = Prisma

/** The pairing is done again for each stretch, so they are long. Only the texts are read in batches. */
const STRETCH = 100_000
const BATCH = 1000
const PAGE_BYTES = 8_000_000

export interface ShownItem {
  kind: ItemKind
  baseline: ItemResult | null
  candidate: ItemResult | null
}

type Text = string | null
type TextRow = [sequence: number, bytes: number, input: Text, expected: Text]
type RunRow = [sequence: number, bytes: number, output: Text, error: Text, number, RunOutcome, number, scores: Text]

/** A row's size, and its two texts unless they are over `most` bytes. `octet_length` does not fetch a long value. */
function sized(texts: string[], most: number) {
  const bytes = texts.map((text) => `coalesce(octet_length(${text}), 0)`).join(' + ')
  return raw([bytes, ...texts.map((text) => `CASE WHEN ${bytes} <= ${most} THEN ${text} END`)].join())
}

async function bySequence<Row extends [number, ...unknown[]]>(ctx: Context, { text, values }: Prisma.Sql) {
  const { rows } = await inBulk(ctx, tenantKey(ctx), () => ctx.pool.query<Row>({ text, values, rowMode: 'array' }))
  return new Map(rows.map((row) => [row[0], row]))
}

/** Takes items of one kind. Of several trials it reads the one that shows the change, as the compare page does. */
async function read(ctx: Context, sides: Sides, items: ComparedItem[], withResults: boolean, most: number) {
  function among(which: SideName) {
    const wanted = items.map((item) => item[which]?.sequence ?? 0)
    const [first, last] = [Math.min(...wanted), Math.max(...wanted)]
    const isListed = sql`sequence = ANY (${`{${wanted.join()}}`}::int[])`
    // Where they lie close together, one pass over the index costs less than a search for each.
    return last - first < 4 * wanted.length
      ? sql`sequence BETWEEN ${first} AND ${last} AND (${isListed}) IS TRUE`
      : isListed
  }
  const textsOf = (which: SideName) =>
    bySequence<TextRow>(
      ctx,
      sql`SELECT sequence, ${sized(['input', 'expected'], most)} FROM (${sides[which].texts}) t WHERE ${among(which)}`,
    )
  function runsOf(which: SideName) {
    const wantsPass = (items[0]?.kind === 'IMPROVED') === (which === 'after')
    const all = sql`sequence, ${sized(['output', 'error'], most)}, trial, outcome, "latencyMs",
      ${raw(withResults ? 'scores::text' : 'NULL')} FROM (${sides[which].runs}) r WHERE ${among(which)}`
    const chosen = sql`SELECT DISTINCT ON (sequence) ${all}
      ORDER BY sequence, outcome = 'UNSCORED', (outcome = 'PASSED') <> ${wantsPass}, trial`
    return bySequence<RunRow>(ctx, sides[which].trials > 1 ? chosen : sql`SELECT ${all}`)
  }
  const texts = textsOf('after')
  const sameItems = sides.before.fingerprint === sides.after.fingerprint
  const [textsBefore, runsBefore, textsAfter, runsAfter] = await Promise.all([
    sameItems ? texts : textsOf('before'),
    runsOf('before'),
    texts,
    runsOf('after'),
  ])
  return { before: { texts: textsBefore, runs: runsBefore }, after: { texts: textsAfter, runs: runsAfter } }
}

type Read = Awaited<ReturnType<typeof read>>

function sideReader(side: Side, { texts, runs }: Read['before']) {
  const job = { id: uuidOf('evaluation', side.id) as string, trials: side.trials }
  // Most runs of a page have the same scores as some other.
  const parsed = new Map<Text, ItemResult['results']>([[null, []]])
  return (place: ComparedItem['before']): ItemResult | null => {
    if (!place) return null
    const { sequence, trials } = place
    const [text, run] = [texts.get(sequence), runs.get(sequence)]
    const stored = run?.[7] ?? null
    if (!parsed.has(stored)) parsed.set(stored, listScores(side.profile.metrics, JSON.parse(stored as string)))
    return {
      sequence,
      input: text?.[2] ?? null,
      expected: text?.[3] ?? null,
      output: run?.[2] ?? null,
      error: run?.[3] ?? null,
      outcome: run?.[5] ?? null,
      passed: trials.passed,
      failed: trials.failed,
      unscored: trials.unscored,
      latencyMs: run?.[6] ?? null,
      runId: run && stored ? `run:${runUuid(job, { sequence, trial: run[4] })}` : null,
      results: parsed.get(stored) ?? [],
    }
  }
}

function shown(sides: Sides, items: ComparedItem[], rows: Read): ShownItem[] {
  const [baseline, candidate] = [sideReader(sides.before, rows.before), sideReader(sides.after, rows.after)]
  return items.map(({ kind, before, after }) => ({ kind, baseline: baseline(before), candidate: candidate(after) }))
}

function bytesOf({ texts, runs }: Read['before'], place: ComparedItem['before']) {
  return place ? (texts.get(place.sequence)?.[1] ?? 0) + (runs.get(place.sequence)?.[1] ?? 0) : 0
}

async function* batchesOf(ctx: Context, comparison: Comparison) {
  const list = listItems(ctx, comparison, {})
  for (let skip = 0, total = await list.count(); skip < total; skip += STRETCH)
    for (const alike of groupBy(await list.load(STRETCH, skip), ({ kind }) => kind).values())
      yield* inBatches(alike, BATCH)
}

/** `results` and `runId` are filled only `withResults`. Reads the next batch while the one before is being sent. */
export async function* pagesOfItems(ctx: Context, comparison: Comparison, withResults: boolean) {
  const { sides } = comparison
  const most = PAGE_BYTES / BATCH
  /** A batch with a long item has only given its sizes, and is read again in parts. */
  async function* pagesOf(items: ComparedItem[], rows: Read): AsyncGenerator<ShownItem[], void, void> {
    const sizes = items.map(({ before, after }) => bytesOf(rows.before, before) + bytesOf(rows.after, after))
    if (sizes.every((size) => size <= most)) return yield shown(sides, items, rows)
    for (let [start, end, bytes] = [0, 1, 0]; end <= items.length; end++) {
      bytes += sizes[end - 1] ?? 0
      if (end < items.length && bytes + (sizes[end] ?? 0) <= PAGE_BYTES) continue
      const part = items.slice(start, end)
      yield shown(sides, part, await read(ctx, sides, part, withResults, 2 ** 31 - 1))
      start = end
      bytes = 0
    }
  }
  let earlier: { items: ComparedItem[]; reading: Promise<Read> } | undefined
  for await (const items of batchesOf(ctx, comparison)) {
    const reading = read(ctx, sides, items, withResults, most)
    reading.catch(() => {})
    if (earlier) yield* pagesOf(earlier.items, await earlier.reading)
    earlier = { items, reading }
  }
  if (earlier) yield* pagesOf(earlier.items, await earlier.reading)
}
