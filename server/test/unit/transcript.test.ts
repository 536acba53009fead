import { parseJson } from '@broks-forge/sdk/json'
import fc from 'fast-check'
import { expect, test } from 'vitest'
import { summarizeConversation } from '../../src/agents/transcript.ts'
import { readTranscript, toTranscriptColumns, wasRedacted } from '../../src/evaluations/runs/stored-transcript.ts'
import { createGrader } from '../../src/metrics/grade.ts'
import { createRedactor } from '../../src/platform/secrets/redact.ts'
import { metricOf, sampleOf } from '../support/samples.ts'

const { item, transcript: reply } = sampleOf({ output: 'a' })
const redact = createRedactor([['x-api-key', 'hunter-2']])
const readBack = (transcript) =>
  readTranscript({ latencyMs: transcript.latencyMs, ...toTranscriptColumns(redact, transcript) }, item)

test('a single reply needs no transcript column', () => {
  expect(toTranscriptColumns(redact, reply).transcript).toBeUndefined()
})

test('a transcript is read as it was stored, and unknown stays apart from none', () => {
  const value = fc.oneof(
    fc.string(),
    fc.constantFrom(null, parseJson('1.50'), [], { a: [true] }, parseJson('12345678901234567890')),
  )
  const call = fc.record(
    { name: fc.string(), arguments: value, result: value },
    { requiredKeys: ['name', 'arguments'] },
  )
  const parts = {
    output: fc.string(),
    toolCalls: fc.option(fc.array(call, { maxLength: 3 })),
    documents: fc.option(fc.array(fc.record({ id: fc.string(), text: fc.option(fc.string()) }), { maxLength: 3 })),
    extracted: fc.option(fc.dictionary(fc.constantFrom('state', 'total'), value)),
  }
  const turn = fc.record({ ...parts, input: value, costUsd: fc.option(fc.constant(0)) })
  const turns = fc.array(turn.map((own) => ({ ...reply, ...own })))
  fc.assert(
    fc.property(fc.record(parts), turns, (own, all) => {
      expect(readBack({ ...reply, ...own })).toEqual({ ...reply, ...own })
      const conversation = { turns: all, ending: 'MAX_TURNS' }
      expect(readBack(summarizeConversation(conversation)).conversation).toEqual(conversation)
    }),
  )
})

test.each([
  { documents: [{ id: 'a', text: 'hunter-2' }] },
  { extracted: { state: { key: 'hunter-2' } } },
  { conversation: { ending: 'MAX_TURNS', turns: [{ ...reply, toolCalls: [{ name: 'a', result: 'hunter-2' }] }] } },
])('no secret is stored from %j', (part) => {
  const columns = toTranscriptColumns(redact, { ...reply, ...part })
  expect([JSON.stringify(columns).includes('hunter'), wasRedacted(columns)]).toEqual([false, true])
})

test('grading needs no job, sends no secret, and keeps the scores that it is given', async () => {
  const metrics = [
    metricOf('CONTAINS', { label: '__proto__', value: 'hunter-2' }),
    metricOf('CUSTOM', { label: 'constructor', url: 'https://scorer.example/' }),
  ]
  const sent = []
  async function post(_endpoint, body) {
    sent.push(body.output)
    return '{"score": 0, "detail": "It holds hunter-2."}'
  }
  const [grade, sample] = [createGrader({ metrics }, redact), { ...sampleOf({ output: 'hunter-2' }), post }]
  const { outcome, scores } = await grade(sample)
  expect([outcome, Object.entries(scores)]).toEqual([
    'FAILED',
    [
      ['__proto__', { passed: true, score: 1 }],
      ['constructor', { passed: false, score: 0, detail: 'It holds [secret].' }],
    ],
  ])
  await grade(sample, scores)
  expect(sent).toEqual(['[secret]'])
})
