import fc from 'fast-check'
import { expect, test } from 'vitest'
import { readDocuments } from '../../src/agents/documents.ts'
import { parseRelevance } from '../../src/metrics/retrieval/relevance.ts'
import { sampleOf, score } from '../support/samples.ts'

const grade = (options, retrieved, relevant) =>
  score(
    'RETRIEVAL',
    { column: 'relevant', ...options },
    sampleOf({ documents: retrieved && readDocuments(retrieved) }, { relevant }),
  )

const GRADES = { a: 3, b: 1, c: 2, x: 0, y: -1 }
const IDEAL = 3 + 2 / Math.log2(3) + 1 / 2

test.each([
  ['RECALL', undefined, 'x b y a', 2 / 3],
  ['RECALL', 2, 'x b y a', 1 / 3],
  ['RECALL', undefined, 'a a a', 1 / 3],
  ['PRECISION', undefined, 'x b y a', 1 / 2],
  ['PRECISION', 10, 'x b y a', 2 / 10],
  ['PRECISION', undefined, '', 0],
  ['MRR', undefined, 'x x y a', 1 / 3],
  ['MRR', 2, 'x y a', 0],
  ['NDCG', undefined, 'y b a', (1 / Math.log2(3) + 3 / 2) / IDEAL],
  ['NDCG', undefined, 'a', 3 / IDEAL],
  ['NDCG', 1, 'c a', 2 / 3],
  ['NDCG', 100, 'a c b', 1],
])('%s at %s of "%s"', async (measure, k, ids, wanted) => {
  expect((await grade({ measure, k }, ids.split(' ').filter(Boolean), GRADES)).score).toBeCloseTo(wanted, 12)
})

test('by default, the best ranking passes and one with nothing relevant fails', () =>
  fc.assert(
    fc.asyncProperty(
      fc.constantFrom('RECALL', 'PRECISION', 'MRR', 'NDCG'),
      fc.option(fc.integer({ min: 1, max: 30 }), { nil: undefined }),
      fc.array(fc.integer({ min: 1, max: 4 }), { minLength: 1, maxLength: 20 }),
      async (measure, k, grades) => {
        const relevant = grades.map((each, id) => ({ id, grade: each }))
        const best = relevant.toSorted((a, b) => b.grade - a.grade).map(({ id }) => String(id))
        expect((await grade({ measure, k }, best, relevant)).passed).toBe(true)
        expect(await grade({ measure, k }, ['other'], relevant)).toMatchObject({ passed: false, score: 0 })
      },
    ),
  ))

test.each([
  ['unknown documents', null, ['a'], null],
  ['a document with no id', [{ text: 'a' }], ['a'], null],
  ['no judgments', ['a'], [], null],
  ['no relevant judgment', ['a'], { a: 0 }, 0],
])('%s neither passes nor fails', async (_name, retrieved, relevant, wanted) => {
  expect(await grade({}, retrieved, relevant)).toMatchObject({ passed: null, score: wanted })
})

test('a failure shows the relevant ids beside the retrieved', async () => {
  expect((await grade({ k: 2, threshold: 1 }, [7, 'x', 'b'], '7, b')).detail).toMatch(
    /^Recall at 2 is 0\.50?, under 1.*\nRelevant: "7", "b"\nRetrieved: "7", "x"$/,
  )
})

test.each([
  ['a, b', { a: 1, b: 1 }],
  [7, { 7: 1 }],
  ['[7, "b"]', { 7: 1, b: 1 }],
  ["['a', 'b']", { a: 1, b: 1 }],
  ["{'a': 2}", { a: 2 }],
  ['[12345678901234567891]', { '12345678901234567891': 1 }],
  [[{ doc_id: 'a', relevance: '2' }], { a: 2 }],
])('the cell %j', (cell, wanted) => expect(Object.fromEntries(parseRelevance(cell))).toEqual(wanted))

test.each([
  ['[oops', /not valid JSON/],
  [{ a: 'high' }, /grade is not a number/],
  [{ a: null }, /grade is not a number/],
  [[['a', 2]], /neither an id/],
  [[null], /neither an id/],
  [['a', { id: 'a', grade: 2 }], /two grades/],
])('the cell %j is refused', (cell, message) => expect(parseRelevance(cell)).toMatch(message))
