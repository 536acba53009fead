import { agentVersionSchema, storedAgentSchema } from '@broks-forge/sdk/schema/agent'
import { gateSchema } from '@broks-forge/sdk/schema/job'
import { metricSchema } from '@broks-forge/sdk/schema/metric'
import { storedProfileSchema } from '@broks-forge/sdk/schema/stored-profile'
import { expect, test } from 'vitest'
import { parsePins } from '../../src/evaluations/jobs/pins.ts'
import { parseBaselineHeader } from '../../src/evaluations/pairing/sides.ts'
import { parseGateRules } from '../../src/evaluations/jobs/stored-gate.ts'
import { parseSummary } from '../../src/evaluations/summaries/summary.ts'
import { cellsOf, judgedJob } from '../support/judged-job.ts'

const agent = { protocol: 'JSON', url: 'erased:v1', headerNames: [] }
const pinsWith = (metric) => ({ agent, profile: { metrics: [{ label: 'Right', weight: 1, ...metric }] } })
const keysOf = ({ shape }, ...others) =>
  Object.keys(shape)
    .filter((key) => !others.includes(key))
    .sort()

test('what the input would refuse opens as it is, with no key added or dropped', () => {
  const pins = { ...pinsWith({ type: 'LENGTH', min: 9, max: -1.5, retired: true }), unknown: [1] }
  const before = JSON.stringify(pins)
  expect(parsePins({ pins })).toBe(pins)
  expect(JSON.stringify(pins)).toBe(before)
})

test("a baseline file's metric need not be one that this Forge has", () => {
  const named = { name: 'x', number: 1 }
  const pins = {
    agent: { ...named, label: null, settings: {} },
    dataset: { ...named, fingerprint: 'x', itemCount: 1 },
    profile: { metrics: [{ type: 'LATER', label: 'Later' }] },
    model: null,
    prompt: null,
    trials: 1,
  }
  expect(parseBaselineHeader({ header: { job: { id: 'x', completedAt: null }, pins } }).pins).toBe(pins)
})

const { summary } = judgedJob(1, 0, 0, 0, { cells: cellsOf(1, 0) })

test.each([
  [parsePins, { pins: pinsWith({ type: 'LATENCY' }) }, 'pins.profile.metrics[0].threshold is required'],
  [parsePins, { pins: null }, 'pins is required'],
  [parseGateRules, { gate: { minPassRate: '0.5' } }, 'gate.minPassRate must be a number'],
  [
    parseSummary,
    { summary: { ...summary, paired: { ...summary.paired, cells: {} } } },
    'summary.paired.cells must be a list',
  ],
])('a row that does not fit is named with its field, each time: %#', (parse, row, problem) => {
  const read = () => parse({ id: '17', ...row })
  expect(read).toThrow(`The stored EvaluationJob 17 is damaged: ${problem}.`)
  expect(read).toThrow(problem)
})

test('every option that can be given has a place in what is stored', () => {
  const byType = ({ options }, ...others) =>
    Object.fromEntries(options.map((option) => [option.shape.type.value, keysOf(option, ...others)]))
  expect(byType(storedProfileSchema.shape.metrics.element, 'headerNames', 'ifExpected')).toEqual(
    byType(metricSchema, 'headers'),
  )
  expect(keysOf(storedAgentSchema, 'headerNames')).toEqual(keysOf(agentVersionSchema, 'headers', 'auth', 'notes'))
  for (const rule of keysOf(gateSchema))
    expect(() => parseGateRules({ gate: { [rule]: null } })).toThrow(`gate.${rule}`)
})
