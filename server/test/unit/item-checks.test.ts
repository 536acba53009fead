import { parseJson } from '@broks-forge/sdk/json'
import fc from 'fast-check'
import { expect, test } from 'vitest'
import { metricFloorCheck } from '../../src/comparisons/gate/floors.ts'
import { ChecksCollector, parseChecks } from '../../src/metrics/item-checks.ts'

const parse = (text) => parseChecks({ checks: [parseJson(text)], turns: null })[0]

test.each([
  ['{"type":"NUMERIC_MATCH","value":1.10,"tolerance":0.5}', { value: '1.10', tolerance: 0.5 }],
  ['{"type":"CONTAINS","value":[12345678901234567890,true]}', { value: ['12345678901234567890', 'true'] }],
  ['{"type":"JSON_MATCH","value":{"id":12345678901234567890}}', { value: '{"id":12345678901234567890}' }],
  ['{"type":"JSON_MATCH","value":[1,2]}', { value: '[1,2]' }],
  [
    '{"type":"TOOL_CALL_MATCH","tools":[{"name":"pay","arguments":{"id":12345678901234567890}}]}',
    { tools: [{ name: 'pay', arguments: '{"id":12345678901234567890}' }] },
  ],
  ['{"type":"CONTAINS","value":"$${HOME} at https://example.com"}', { value: '${HOME} at https://example.com' }],
])('%s is read as forge.yaml would read it', (text, options) => {
  expect(parse(text).metric).toMatchObject(options)
})

test.each([
  ['"refund"', /must be a metric/],
  ['{"type":"CONTAINS","valu":"a"}', /did you mean "value"/],
  ['{"type":"LENGTH","max":"many"}', /`max` must be a number/],
  ['{"type":"REGEX_MATCH","pattern":"("}', /cannot run: its pattern/],
  ['{"type":"CUSTOM","url":"http://127.0.0.1:1"}', /is CUSTOM.*`use: LABEL`/],
  ['{"type":"NON_EMPTY","headers":{}}', /URL or headers.*`use: LABEL`/],
  ['{"type":"CONTAINS","value":"${KEY}"}', /holds \$\{KEY\}.*`use: LABEL`/],
  ['{"type":"LLM_JUDGE","provider":"p","parameters":{"api_key":"abcdef123456"}}', /holds a secret/],
  ['{"type":"TOOL_CALL_MATCH","mode":"SUPERSET","tools":[]}', /can never fail/],
  ['{"type":"NON_EMPTY","when":{"a":"b"}}', /has `when`/],
  ['{"use":"policy","weight":2}', /other keys beside `use`/],
])('%s is refused, with its turn and place', (text, message) => {
  const turns = [{ checks: [] }, { checks: [{ type: 'NON_EMPTY' }, parseJson(text)] }]
  expect(() => new ChecksCollector().add(parseChecks({ checks: [], turns }), () => 'a')).toThrow(
    new RegExp(`^Check 2 of turn 2 .*${message.source}`),
  )
})

test("an item's checks never share a key", () => {
  const check = fc.constantFrom({ type: 'NON_EMPTY' }, { type: 'JSON_VALID' })
  const list = fc.array(check).map((checks) => [...checks, { type: 'NON_EMPTY', label: 'NON_EMPTY check 2' }])
  fc.assert(
    fc.property(list, fc.array(list), (checks, turns) => {
      const keys = parseChecks({ checks, turns: turns.map((own) => ({ checks: own })) }).map(({ key }) => key)
      expect(new Set(keys).size).toBe([checks, ...turns].flat().length)
    }),
  )
})

function collect(items, values = {}) {
  const collector = new ChecksCollector()
  for (const checks of items) collector.add(parseChecks({ checks, turns: null }), (name) => values[name])
  return collector.finish()
}

test('a dataset records its keys, judges and variables once', () => {
  const judge = { type: 'LLM_JUDGE', label: 'tone', provider: 'p', rubric: 'As for {{city}}' }
  expect(
    collect([[judge], [], [judge, { use: 'policy' }], [{ type: 'NON_EMPTY', label: 'tone' }]], { city: 'a' }),
  ).toEqual({
    items: 3,
    keys: [
      { label: 'tone', types: ['LLM_JUDGE', 'NON_EMPTY'], provider: 'p' },
      { label: 'policy', use: 'policy', types: [] },
    ],
    judges: [{ label: 'tone', type: 'LLM_JUDGE', provider: 'p' }],
    variables: ['city'],
  })
})

test.each([
  [[[{ type: 'EXACT_MATCH' }]], /needs an expected value/],
  [[[{ type: 'CONTAINS', value: '{{city}}' }]], /needs "city"/],
  [[[{ use: 'a' }], [{ type: 'NON_EMPTY', label: 'a' }]], /counted under "a", as a `use` is/],
  [Array.from({ length: 201 }, (_, n) => [{ type: 'NON_EMPTY', label: `n${n}` }]), /limit of 200 labels/],
])('a dataset is refused: %#', (items, message) => {
  expect(() => collect(items)).toThrow(message)
})

test('even a floor of 0 is not met by a metric that applied to no run', () => {
  expect(metricFloorCheck({ label: 'tone', passed: 0, failed: 0, errored: 0, unscored: 0 }, 0)).toMatchObject({
    outcome: 'UNDECIDED',
    reason: 'tone applied to no run, so its floor is not met.',
  })
})
