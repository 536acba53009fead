import fc from 'fast-check'
import { expect, test } from 'vitest'
import { GraphBuilder, toJobNodes, createGraphNode } from '../../src/record/graph/graph-builder.ts'
import { modelId, parseModelId } from '../../src/record/graph/models.ts'

const OWNER = 'provider:01a2cf6d-f54b-7133-a6b9-882000000000'

function batchOf(agent, count, key = agent) {
  const jobs = Array.from({ length: Math.min(count, 3) }, (_, at) => `evaluation:${key}-${at}`)
  return { key: jobs[0], count, jobs, agent: `agent:${agent}`, uses: ['dataset:d'] }
}

function drawingOf(centre) {
  const drawing = new GraphBuilder()
  drawing.add(createGraphNode(centre))
  drawing.distance++
  return drawing
}

const sum = (numbers) => numbers.reduce((a, b) => a + b, 0)
const membersOf = (nodes) => sum(nodes.map(({ crowd }) => crowd?.count ?? 1))

test.each([
  [[3], [undefined, undefined, undefined]],
  [
    [1, 1],
    [undefined, undefined],
  ],
  [[4], [4]],
  [[2, 2], [4]],
])("an agent's batches of %j jobs fold to the crowds %j", (counts, crowds) => {
  const batches = counts.map((count, at) => batchOf('a', count, at))
  expect(toJobNodes(batches, 'dataset:d').map(({ crowd }) => crowd?.count)).toEqual(crowds)
})

test('every neighbour is drawn or counted, in a bounded number of nodes', () => {
  fc.assert(
    fc.property(fc.integer({ min: 1, max: 20 }), fc.integer({ min: 1, max: 8 }), fc.nat(3), (count, most, unlisted) => {
      const drawing = drawingOf('project:p')
      const edges = Array.from({ length: count }, (_, at) => ({
        from: 'project:p',
        to: `agent:${at}`,
        kind: 'CONTAINS',
        count: 1,
      }))
      drawing.addNeighbours('project:p', edges, most, unlisted)
      const { nodes, edges: drawn } = drawing.finish()
      expect(membersOf(nodes.slice(1))).toBe(count + unlisted)
      expect(sum(drawn.map((edge) => edge.count))).toBe(count + unlisted)
      expect(nodes.length - 1).toBeLessThanOrEqual(most + 1)
    }),
  )
})

test('every evaluation is drawn or counted once, however often it is reached', () => {
  fc.assert(
    fc.property(
      fc.array(fc.tuple(fc.nat(6), fc.integer({ min: 1, max: 5 }))),
      fc.integer({ min: 1, max: 4 }),
      (rows, most) => {
        const batches = rows.map(([agent, count], at) => batchOf(agent, count, at))
        const drawing = drawingOf('dataset:d')
        for (const via of ['dataset:d', 'agent:0', 'dataset:d']) drawing.addJobs(via, batches, most)
        const { nodes, edges } = drawing.finish()
        const total = sum(rows.map(([, count]) => count))
        expect(membersOf(nodes.slice(1))).toBe(total)
        expect(sum(edges.map(({ count }) => count))).toBe(total)
        expect(edges.filter(({ to }) => to !== 'dataset:d')).toEqual([])
      },
    ),
  )
})

test("any model's name survives its id", () => {
  const name = fc.oneof(fc.string({ minLength: 1, unit: 'grapheme' }), fc.constantFrom('llama3:8b', 'a+b c', 'x/y&z=%'))
  fc.assert(
    fc.property(name, (text) => {
      const model = { ownerId: OWNER, name: text }
      expect(parseModelId(modelId(model))).toEqual(model)
    }),
  )
})

test.each([
  'model:',
  `model:${OWNER}`,
  `model:${OWNER}:`,
  `model:${OWNER}:a:b`,
  `model:${OWNER}:%`,
  `model:${OWNER}:%00`,
  `model:${OWNER}:%61`,
  `model:${OWNER}:\ud800`,
  'model:agent:x:y',
])('%j is no model', (id) => expect(parseModelId(id)).toBeNull())
