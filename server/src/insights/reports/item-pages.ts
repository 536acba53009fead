// Every item of a comparison with its texts whole, in pages of bounded size.
import { setImmediate } from 'node:timers/promises'
import type { Comparison } from '../../comparisons/compare.ts'
import type { ItemResult } from '../../comparisons/items/item-results.ts'
import { createComparedItemList, type ComparedItem, type ItemKind } from '../../comparisons/items/items.ts'
import { inBatches } from '../../datasets/formats/rows.ts'
import type { SideName, Sides } from '../../evaluations/pairing/pairing.ts'
import { loadItemTexts, loadShownRuns } from '../../evaluations/reads/shown-trials.ts'
import { toSideRunPlace } from '../../evaluations/reads/transcripts.ts'
import { loadTurnExcerpt } from '../../evaluations/reads/turn-excerpts.ts'
import { findSideRunId, type Side } from '../../evaluations/pairing/sides.ts'
import { memoizeByScores } from '../../evaluations/runs/run-pages.ts'
import { listScores } from '../../metrics/scores.ts'
import type { Context } from '../../platform/context.ts'
import { groupBy } from '../../platform/graphql/loaders.ts'

/** The pairing is done again for each stretch of items, so they are long. Only the texts are read in batches. */
const STRETCH = 100_000
const BATCH = 1000
const PAGE_BYTES = 8_000_000

export interface ShownItem {
  kind: ItemKind
  baseline: ItemResult | null
  candidate: ItemResult | null
}

/** Takes items of one kind. Of several trials it reads the one that shows the change, as the compare page does. */
async function read(ctx: Context, sides: Sides, items: ComparedItem[], withResults: boolean, maxBytes: number) {
  const sequences = (which: SideName) => items.map((item) => item[which]?.sequence ?? 0)
  const loadTexts = (which: SideName) => loadItemTexts(ctx, sides[which], sequences(which), maxBytes)
  function loadRuns(which: SideName) {
    const wantsPass = (items[0]?.kind === 'IMPROVED') === (which === 'after')
    return loadShownRuns(ctx, sides[which], sequences(which), { wantsPass, withScores: withResults, maxBytes })
  }
  const texts = loadTexts('after')
  const sameItems = sides.before.fingerprint === sides.after.fingerprint
  const [textsBefore, runsBefore, textsAfter, runsAfter] = await Promise.all([
    sameItems ? texts : loadTexts('before'),
    loadRuns('before'),
    texts,
    loadRuns('after'),
  ])
  return { before: { texts: textsBefore, runs: runsBefore }, after: { texts: textsAfter, runs: runsAfter } }
}

type Read = Awaited<ReturnType<typeof read>>

function sideReader(side: Side, { texts, runs }: Read['before']) {
  const listResults = memoizeByScores((scores) => listScores(side.profile, scores))
  return (place: ComparedItem['before']): ItemResult | null => {
    if (!place) return null
    const { sequence, trials } = place
    const [text, run] = [texts.get(sequence), runs.get(sequence)]
    const stored = run?.scores ?? null
    return {
      sequence,
      input: text?.input ?? null,
      expected: text?.expected ?? null,
      output: run?.output ?? null,
      error: run?.error ?? null,
      outcome: run?.outcome ?? null,
      passed: trials.passed,
      failed: trials.failed,
      unscored: trials.unscored,
      latencyMs: run?.latencyMs ?? null,
      runId: run && stored ? findSideRunId(side, run) : null,
      results: listResults(stored),
    }
  }
}

async function shown(ctx: Context, sides: Sides, items: ComparedItem[], rows: Read): Promise<ShownItem[]> {
  const [baseline, candidate] = [sideReader(sides.before, rows.before), sideReader(sides.after, rows.after)]
  const page = items.map(({ kind, before, after }) => ({
    kind,
    baseline: baseline(before),
    candidate: candidate(after),
  }))
  const findRun = (which: SideName, result: ItemResult | null) => result && rows[which].runs.get(result.sequence)
  async function addExcerpt(which: SideName, result: ItemResult | null, wanted?: number) {
    const run = findRun(which, result)
    if (!result || !run?.hasTranscript) return
    const place = toSideRunPlace(sides[which], run.sequence, run.trial)
    result.excerpt = (await loadTurnExcerpt(ctx, { ...place, wanted })) ?? undefined
  }
  const talks = page.filter(
    (item) => findRun('after', item.candidate)?.hasTranscript || findRun('before', item.baseline)?.hasTranscript,
  )
  await Promise.all(talks.map((item) => addExcerpt('after', item.candidate)))
  await Promise.all(talks.map((item) => addExcerpt('before', item.baseline, item.candidate?.excerpt?.number)))
  return page
}

function countBytes({ texts, runs }: Read['before'], place: ComparedItem['before']) {
  return place ? (texts.get(place.sequence)?.bytes ?? 0) + (runs.get(place.sequence)?.bytes ?? 0) : 0
}

async function* batchesOf(ctx: Context, comparison: Comparison) {
  const list = createComparedItemList(ctx, comparison, {})
  for (let skip = 0, total = await list.count(); skip < total; skip += STRETCH)
    for (const alike of groupBy(await list.load(STRETCH, skip), ({ kind }) => kind).values())
      yield* inBatches(alike, BATCH)
}

/** `results` and `runId` are filled only `withResults`. Reads the next batch while the one before is being sent. */
export async function* pagesOfItems(ctx: Context, comparison: Comparison, withResults: boolean) {
  const { sides } = comparison
  const maxBytes = PAGE_BYTES / BATCH
  /** A batch with a long item has only given its sizes, and is read again in parts. */
  async function* pagesOf(items: ComparedItem[], rows: Read): AsyncGenerator<ShownItem[], void, void> {
    const sizes = items.map(({ before, after }) => countBytes(rows.before, before) + countBytes(rows.after, after))
    if (sizes.every((size) => size <= maxBytes)) return yield shown(ctx, sides, items, rows)
    for (let [start, end, bytes] = [0, 1, 0]; end <= items.length; end++) {
      bytes += sizes[end - 1] ?? 0
      if (end < items.length && bytes + (sizes[end] ?? 0) <= PAGE_BYTES) continue
      const part = items.slice(start, end)
      yield shown(ctx, sides, part, await read(ctx, sides, part, withResults, 2 ** 31 - 1))
      start = end
      bytes = 0
    }
  }
  let earlier: { items: ComparedItem[]; reading: Promise<Read> } | undefined
  for await (const items of batchesOf(ctx, comparison)) {
    const reading = read(ctx, sides, items, withResults, maxBytes)
    reading.catch(() => {})
    // The pool sends a query on a later tick, which would otherwise come only after the earlier batch is written.
    await setImmediate()
    if (earlier) yield* pagesOf(earlier.items, await earlier.reading)
    earlier = { items, reading }
  }
  if (earlier) yield* pagesOf(earlier.items, await earlier.reading)
}
