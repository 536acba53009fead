import fc from 'fast-check'
import { describe, expect, test } from 'vitest'
import { findEntryDifferences } from '../../src/comparisons/benchmarks/differences.ts'
import { isOnFrontier, rankEntries } from '../../src/comparisons/benchmarks/ranks.ts'

describe('ranks', () => {
  const ranksOf = async (values, gap) =>
    (
      await rankEntries(
        values,
        async (a, b) => ({ test: 'PAIRED', differs: a - b > gap }),
        () => 1,
      )
    ).map(({ rank }) => rank)

  test('a shared rank uses up the places below it', async () => {
    expect(await ranksOf([90, 89, 70, 69, 68, 10], 5)).toEqual([1, 1, 3, 3, 3, 6])
    expect(await ranksOf([], 5)).toEqual([])
  })

  test('a chain of small steps does not share one rank', async () => {
    expect(await ranksOf([90, 86, 82, 78, 74], 5)).toEqual([1, 1, 3, 3, 5])
  })

  test('a best entry with too few items to differ from any does not pull the rest into its rank', async () => {
    const sorted = [100, 95, 93, 35].map((value, index) => ({ value, items: index === 0 ? 2 : 100 }))
    const tell = async (a, b) => ({ test: 'PAIRED', differs: a.items > 2 && a.value - b.value > 5 })
    expect((await rankEntries(sorted, tell, ({ items }) => items)).map(({ rank }) => rank)).toEqual([1, 1, 1, 4])
  })

  test('an entry is near the best of its rank, and the best of a rank is far from that of the rank above', () =>
    fc.assert(
      fc.asyncProperty(fc.array(fc.nat(100)), fc.nat(30), async (values, gap) => {
        const sorted = values.toSorted((a, b) => b - a)
        const ranks = await ranksOf(sorted, gap)
        for (const [index, rank] of ranks.entries()) {
          expect([index + 1, ranks[index - 1]]).toContain(rank)
          expect(sorted[rank - 1] - sorted[index]).toBeLessThanOrEqual(gap)
          expect(rank === index + 1).toBe(index === 0 || sorted[ranks[index - 1] - 1] - sorted[index] > gap)
        }
      }),
    ))
})

describe('the frontier', () => {
  test('equal points are both on it, and an unmeasured one neither is on it nor pushes another off', () => {
    const all = [
      [0.9, 2],
      [0.9, 2],
      [0.9, 3],
      [0.5, 0],
      [1, null],
      [null, 0],
    ].map(([quality, price]) => ({ quality, price }))
    expect(all.map((point) => isOnFrontier(point, all))).toEqual([true, true, false, true, false, false])
  })

  test('it is what a sweep from the cheapest finds', () =>
    fc.assert(
      fc.property(fc.array(fc.record({ quality: fc.nat(6), price: fc.nat(6) })), (all) => {
        const sorted = all.toSorted((a, b) => a.price - b.price || b.quality - a.quality)
        let best = { quality: -1, price: -1 }
        for (const point of sorted) {
          if (point.quality > best.quality) best = point
          expect(isOnFrontier(point, all)).toBe(point.quality === best.quality && point.price === best.price)
        }
      }),
    ))
})

describe('differences', () => {
  const setup = ({
    name = 'bot',
    number = 1,
    settings = {},
    model = null,
    template = null,
    items = 'a',
    trials = 1,
  }) => ({
    agent: { name, number, label: null, settings: { url: `http://${name}/${number}`, ...settings } },
    model,
    prompt: template && { name: template, number: 1, template },
    dataset: { name: items, number: 1, fingerprint: items, itemCount: 5 },
    profile: { metrics: [{ type: 'EXACT_MATCH', label: 'Exact' }] },
    trials,
  })
  const hosted = (name, settings = {}) => ({ name, model: name, settings: { provider: name, ...settings } })

  test.each([
    ['AGENT', [{ model: 'a' }, { name: 'rival', model: 'b' }], [], ['bot v1', 'rival v1']],
    ['VERSION', [{}, { number: 2 }], [], ['bot v1', 'bot v2']],
    ['VERSION', [{}, { name: 'rival' }], ['AGENT'], ['bot v1', 'rival v1']],
    ['VERSION', [{}, {}, { number: 2 }], [], ['bot v1 · job 1', 'bot v1 · job 2', 'bot v2']],
    ['AGENT', [{ model: 'a' }, { model: 'b' }], ['MODEL'], ['bot v1 · a', 'bot v1 · b']],
    ['MODEL', [hosted('a'), hosted('b')], [], ['a', 'b']],
    ['MODEL', [hosted('a'), hosted('b', { temperature: 1 })], ['AGENT'], ['a · a v1', 'b · b v1']],
    ['PROMPT', [{}, { template: 'terse', trials: 3 }], ['TRIALS'], ['no prompt · trials: 1', 'terse v1 · trials: 3']],
    ['DATASET', [{}, { items: 'b' }], [], ['a v1', 'b v1']],
    ['AGENT', [], [], []],
  ])('%s of %j also differs in %j', (axis, given, alsoDiffersIn, labels) => {
    expect(findEntryDifferences(axis, given.map(setup))).toEqual({ alsoDiffersIn, labels })
  })

  test('no two labels are alike, and what else differs does not depend on the order', () => {
    const some = fc.record({
      name: fc.constantFrom('bot', 'rival'),
      number: fc.constantFrom(1, 2),
      model: fc.constantFrom(null, 'a'),
      template: fc.constantFrom(null, 'terse'),
      items: fc.constantFrom('a', 'b'),
    })
    const axes = fc.constantFrom('AGENT', 'VERSION', 'PROMPT', 'MODEL', 'DATASET', 'PROFILE')
    fc.assert(
      fc.property(axes, fc.array(some.map(setup)), (axis, setups) => {
        const { labels, alsoDiffersIn } = findEntryDifferences(axis, setups)
        expect(new Set(labels).size).toBe(setups.length)
        expect(findEntryDifferences(axis, setups.toReversed()).alsoDiffersIn.toSorted()).toEqual(
          alsoDiffersIn.toSorted(),
        )
      }),
    )
  })
})
