import { setImmediate as nextTurn } from 'node:timers/promises'
import { expect, test } from 'vitest'
import { readWithinCost } from '../../src/platform/graphql/query-cost.ts'

/** Resolves nested lists as GraphQL would. `sizes` gives each level's page size from the place of its parent. */
function operation(sizes, type = 'query', variableValues = {}) {
  const counts = { pages: 0, objects: 0 }
  async function list(level, prev, place) {
    const path = { prev, key: 'nodes' }
    const rows = await readWithinCost({ path, variableValues, operation: { operation: type } }, async () => {
      counts.pages++
      await nextTurn()
      return Array.from({ length: sizes[level](place) })
    })
    counts.objects += rows.length
    if (level + 1 < sizes.length) await Promise.all(rows.map((_, key) => list(level + 1, { prev: path, key }, key)))
  }
  return { counts, done: list(0, undefined, 0) }
}

const full = (...sizes) => sizes.map((size) => () => size)

test.each([[[50, 50, 50, 50]], [[50, 50, 9, 50]], [[50, 50, 35, 1]], [[500, 500, 0]], [[20, 20, 20, 20, 20]]])(
  'lists of %j are refused after a small part of them',
  async (sizes) => {
    const { counts, done } = operation(full(...sizes))
    await expect(done).rejects.toMatchObject({ code: 'TOO_LARGE' })
    expect(counts.pages).toBeLessThan(2500)
    expect(counts.objects).toBeLessThan(3000)
  },
)

test('a large query within the limit gets every object', async () => {
  const { counts, done } = operation(full(50, 30, 3, 100))
  await done
  expect(counts.objects).toBe(50 + 1500 + 4500 + 450_000)
})

test('a full list at the start is not taken for all of them', async () => {
  const { counts, done } = operation([() => 400, (place) => (place === 0 ? 500 : 3), (place) => (place < 3 ? 0 : 500)])
  await done
  expect(counts.objects).toBe(400 + 500 + 399 * 3 + 497 * 500)
})

test("an operation's fields count together, and a subscription's events each by itself", async () => {
  const twice = async (type, variables = {}) => {
    await operation(full(3, 400, 450), type, variables).done
    return operation(full(3, 400, 450), type, variables).done
  }
  await expect(twice('query')).rejects.toMatchObject({ code: 'TOO_LARGE' })
  await expect(twice('subscription')).resolves.toBeUndefined()
})
