import fc from 'fast-check'
import { expect, test } from 'vitest'
import { matchItems } from '../../src/evaluations/reuse/match-items.ts'

const anyItems = fc
  .array(fc.tuple(fc.constantFrom('a', 'b', 'c'), fc.nat(2)), { maxLength: 12 })
  .map((all) => all.map(([request, rest], index) => ({ sequence: index + 1, request, whole: request + rest })))

function countShared(offered, wanted, part) {
  const count = (items, value) => items.filter((item) => item[part] === value).length
  const values = [...new Set(wanted.map((item) => item[part]))]
  return values.reduce((sum: number, value) => sum + Math.min(count(offered, value), count(wanted, value)), 0)
}

test('as many items are matched as can be, wholly where they can be, and none twice', () => {
  fc.assert(
    fc.property(anyItems, anyItems, (offered, wanted) => {
      const matches = matchItems(offered, wanted)
      const pairs = wanted.flatMap((item, index) => (matches[index] ? [[offered[matches[index] - 1], item]] : []))
      expect(new Set(pairs.map(([was]) => was)).size).toBe(pairs.length)
      expect(pairs.filter(([was, is]) => was.request !== is.request)).toEqual([])
      expect(pairs.length).toBe(countShared(offered, wanted, 'request'))
      expect(pairs.filter(([was, is]) => was.whole === is.whole).length).toBe(countShared(offered, wanted, 'whole'))
    }),
    { seed: 1 },
  )
})
