import { expect, test } from 'vitest'
import { compileJsonPath } from '../../src/platform/json-path.ts'

const nested = (depth) => (depth === 0 ? 'deep' : { next: nested(depth - 1) })

test.each([
  [`$${'..*'.repeat(12)}.none`],
  [`$${'[*,*,*]'.repeat(30)}.none`],
  [`$..[?${'@..[?'.repeat(10)}@.none${']'.repeat(11)}`],
])('%s is stopped before it holds the server', (path) => {
  expect(() => compileJsonPath(path, 'output')(nested(40))).toThrow(/reads the same values too often/)
})

test('a search and a filter read a long document whole', () => {
  const steps = Array.from({ length: 5000 }, (_, index) => ({ kind: index % 2 ? 'tool' : 'text', say: { text: 'a' } }))
  expect(compileJsonPath('$..text', 'output')({ steps })).toHaveLength(5000)
  expect(compileJsonPath('$.steps[?@.kind == $.wanted].say', 'output')({ steps, wanted: 'tool' }).at(-1)).toEqual([
    'steps',
    4999,
    'say',
  ])
})
