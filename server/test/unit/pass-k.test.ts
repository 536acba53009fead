import fc from 'fast-check'
import { expect, test } from 'vitest'
import { computePassAtK, computePassHatK } from '../../src/statistics/pass-k.ts'

const subsets = (list) => list.reduce((all, entry) => all.flatMap((subset) => [subset, [...subset, entry]]), [[]])

test('pass^k and pass@k are the shares of the sets of k trials in which all pass, and in which one does', () => {
  const items = fc
    .integer({ min: 1, max: 6 })
    .chain((trials) => fc.array(fc.array(fc.boolean(), { minLength: trials, maxLength: trials }), { minLength: 1 }))
  fc.assert(
    fc.property(items, (outcomes) => {
      const groups = outcomes.map((trials) => ({ passes: trials.filter(Boolean).length, items: 1 }))
      const shares = (holds) =>
        outcomes[0].map((_, index) => {
          const drawn = outcomes.flatMap(subsets).filter(({ length }) => length === index + 1)
          return expect.closeTo(drawn.filter(holds).length / drawn.length, 10)
        })
      expect(computePassHatK(groups, outcomes[0].length)).toEqual(shares((set) => set.every(Boolean)))
      expect(computePassAtK(groups, outcomes[0].length)).toEqual(shares((set) => set.some(Boolean)))
    }),
  )
})

test('with no item they are unknown', () => {
  expect([computePassHatK([], 3), computePassAtK([], 3)]).toEqual([null, null])
})
