import { profileVersionSchema } from '@broks-forge/sdk/schema/metric'
import fc from 'fast-check'
import { expect, test } from 'vitest'
import { summarizeConversation } from '../../src/agents/transcript.ts'
import { classifyToolFault } from '../../src/metrics/tool-calls/faults.ts'
import { metricOf, sampleOf, score } from '../support/samples.ts'

const call = (name, given = null) => ({ name, arguments: given })
/** `a b+c` is a call, and then two that were made together. */
const parseCalls = (text) =>
  text
    .split(' ')
    .filter(Boolean)
    .flatMap((step) => step.split('+').map((name, place) => ({ ...call(name), ...(place && { withPrevious: true }) })))
const toCalls = (steps) => steps.flatMap((step) => step.map((each, place) => ({ ...each, withPrevious: place > 0 })))

function grade(options, ...turns) {
  const samples = turns.map((toolCalls) => sampleOf({ toolCalls }))
  const conversation = { turns: samples.map(({ transcript }) => transcript), ending: 'SCRIPT_ENDED' }
  return score('TOOL_CALL_MATCH', options, {
    ...samples[0],
    ...(turns.length > 1 && { transcript: summarizeConversation(conversation) }),
  })
}

const permute = (list) =>
  list.length === 0 ? [[]] : list.flatMap((first, at) => permute(list.toSpliced(at, 1)).map((rest) => [first, ...rest]))

const listOrders = (steps) =>
  steps.reduce((orders, step) => orders.flatMap((order) => permute(step).map((each) => [...order, ...each])), [[]])

const embeds = (short, long, fits) =>
  short.length === 0 ||
  long.some((each, at) => fits(short[0], each) && embeds(short.slice(1), long.slice(at + 1), fits))

/** Tries every order and every pairing. */
function passesByBruteForce(steps, expected, { mode, ordered, argumentMatch }) {
  const fits = (made, wanted) =>
    made.name === wanted.name &&
    (argumentMatch === 'IGNORE' ||
      Object.keys({ ...wanted.arguments, ...(argumentMatch === 'EXACT' && made.arguments) }).every(
        (key) => made.arguments[key] === wanted.arguments[key],
      ))
  return listOrders(ordered || mode === 'EXACT' ? steps : [steps.flat()]).some(
    (calls) =>
      (mode === 'SUBSET' || embeds(expected, calls, (wanted, made) => fits(made, wanted))) &&
      (mode === 'SUPERSET' || embeds(calls, expected, fits)),
  )
}

const bit = fc.constantFrom(0, 1)
const anyCall = fc.record({
  name: fc.constantFrom('a', 'a', 'b'),
  arguments: fc.record({ x: bit, y: bit }, { requiredKeys: [], noNullPrototype: true }),
})
const anySteps = fc.array(fc.array(anyCall, { minLength: 1, maxLength: 2 }), { maxLength: 3 })
const anyOptions = fc
  .record({
    mode: fc.constantFrom('EXACT', 'UNORDERED', 'SUPERSET', 'SUBSET'),
    ordered: fc.boolean(),
    argumentMatch: fc.constantFrom('SUBSET', 'SUBSET', 'EXACT', 'IGNORE'),
  })
  .filter(({ mode, ordered }) => !(ordered && mode === 'UNORDERED'))

/** Expectations that are near the calls: some of them, in any order, and some with fewer arguments. */
const anyCase = anySteps.chain((steps) =>
  fc.tuple(
    fc.constant(steps),
    fc
      .tuple(
        fc.shuffledSubarray(steps.flat(), { minLength: Math.max(0, steps.flat().length - 1) }),
        fc.nat(63),
        fc.array(anyCall, { maxLength: 1 }),
      )
      .map(([some, loose, more]) => [
        ...some.map((each, at) => ((loose >> at) & 1 ? call(each.name, {}) : each)),
        ...more,
      ]),
  ),
)

test('every mode agrees with trying every order and pairing', () =>
  fc.assert(
    fc.asyncProperty(anyCase, anyOptions, async ([steps, tools], options) => {
      const { passed } = await grade({ ...options, tools }, toCalls(steps))
      expect(passed).toBe(passesByBruteForce(steps, tools, options))
    }),
    { numRuns: 1500 },
  ))

test('what some turns settle holds whatever the unknown turn did', () =>
  fc.assert(
    fc.asyncProperty(
      anyCase,
      anyOptions,
      fc.constantFrom({}, { forbidden: ['b'] }, { maxCalls: 2 }, { before: [['a', 'b']] }),
      fc.nat(2),
      async ([steps, tools], options, rule, hidden) => {
        const turns = [0, 1, 2].map((turn) => toCalls(steps.slice(turn, turn + 1)))
        for (const metric of [
          { ...options, tools, ...rule },
          { tools, ordered: options.ordered },
        ]) {
          const partly = await grade(metric, ...turns.with(hidden, null))
          expect([null, (await grade(metric, ...turns)).passed]).toContain(partly.passed)
        }
      },
    ),
    { numRuns: 500 },
  ))

test.each([
  [{ forbidden: ['x'] }, ['a b'], true],
  [{ forbidden: ['x'], only: ['a'] }, ['a x'], false],
  [{ forbidden: ['x'] }, [null, 'x'], false],
  [{ forbidden: ['x'] }, [null, 'a'], null],
  [{ maxCalls: 1, only: ['a'] }, ['a b b'], true],
  [{ maxCalls: 1, only: ['a'] }, ['a', null, 'a'], false],
  [{ maxCalls: 0 }, [''], true],
  [{ before: [['a', 'b']] }, ['a', 'b b'], true],
  [{ before: [['a', 'b']] }, ['c'], true],
  [{ before: [['a', 'b']] }, ['b a b'], false],
  [{ before: [['a', 'b']] }, ['a+b'], false],
  [{ before: [['a', 'b']] }, ['a', null], true],
  [{ before: [['a', 'b']] }, [null, 'b'], null],
  [{ tools: ['b', 'a'], mode: 'EXACT' }, ['a+b'], true],
  [{ tools: ['b', 'a'], ordered: true }, ['a+b'], false],
  [{ tools: ['b', 'a'], mode: 'EXACT', only: ['a', 'b'] }, ['a c+b'], false],
  [{ tools: ['a', 'c'], mode: 'EXACT', only: ['a'] }, ['b a'], true],
  [{ tools: [], mode: 'SUPERSET' }, ['a'], true],
  [{ tools: [], mode: 'SUPERSET' }, [null], null],
  [{ tools: ['a'] }, [null, 'a'], true],
  [{ tools: ['a'] }, [null, 'b'], null],
  [{ tools: ['a'], mode: 'EXACT' }, [null, 'b'], false],
])('%j of the turns %j is %s', async (options, turns, passed) => {
  expect((await grade(options, ...turns.map((turn) => (turn === null ? null : parseCalls(turn))))).passed).toBe(passed)
})

test('a profile may not have a SUPERSET of no tools, unless another rule can fail', () => {
  const parse = (rest) =>
    profileVersionSchema.safeParse({ metrics: [{ type: 'TOOL_CALL_MATCH', mode: 'SUPERSET', tools: [], ...rest }] })
  expect([parse({}).error?.message, parse({ maxCalls: 0 }).success]).toEqual([
    expect.stringMatching(/can never fail/),
    true,
  ])
})

test('a failure shows expected beside actual, and says what kind it is', async () => {
  const calls = [call('find', { id: 1 }), { ...call('refund', { amount: 30 }), result: 'done', withPrevious: true }]
  const { detail } = await grade({ tools: ['find', call('refund', { amount: 20 })] }, calls)
  expect(detail.split('\n')).toEqual([
    '"refund" was not called with the expected arguments: $.amount differs.',
    'Expected: find, refund({"amount":20})',
    'Called: find({"id":1}) + refund({"amount":30})',
  ])
  const kinds = []
  for (const options of [{ tools: ['pay'] }, { tools: ['find', 'find'] }, { forbidden: ['find'] }, { tools: [] }])
    kinds.push(classifyToolFault((await grade(options, calls)).detail))
  expect([classifyToolFault(detail), ...kinds]).toEqual(['WRONG', 'MISSING', 'MISSING', 'FORBIDDEN', 'WRONG'])
})

test('options that are off leave a metric as it was stored before', () => {
  const stored = JSON.stringify(metricOf('TOOL_CALL_MATCH', { tools: ['a'], argumentMatch: 'SUBSET' }))
  expect(JSON.parse(stored)).toEqual({
    type: 'TOOL_CALL_MATCH',
    label: 'TOOL_CALL_MATCH',
    weight: 1,
    tools: ['a'],
    ordered: false,
  })
})

test.each([
  [{ forbidden: ['a'], mode: 'EXACT' }, /or a column for its rules on calls/],
  [{ only: ['a'] }, /or else forbidden tools/],
  [{ mode: 'EXACT', tools: ['a', { name: 'b' }], only: ['A'] }, /not among its expected calls/],
  [{ tools: ['a'], mode: 'UNORDERED', ordered: true }, /either in the expected order/],
  [{ before: [['a']] }, /must be two tools/],
  [{ before: [['a', 'a']] }, /two different tools/],
])('%j is refused', (options, message) => expect(() => metricOf('TOOL_CALL_MATCH', options)).toThrow(message))
