import { expect, test } from 'vitest'
import { continueErasures } from '../../src/erasure/steps.ts'
import { expireTexts } from '../../src/erasure/retention.ts'
import { wilsonInterval } from '../../src/statistics/wilson.ts'
import { builds, exportOf, range } from '../support/builds.ts'
import { useForge } from '../support/forge.ts'
import { echoItems } from '../support/mock-agent.ts'
import { uuidIn } from '../support/workshop.ts'

const forge = useForge()

const HOSTILE = '<b>=1|@all</b>'
const TOPICS = ['safety', ' safety', ['safety', 'abuse', 'abuse'], 'safety', HOSTILE, null, '', true, 'TRUE', 'billing']

/** The last has no expected value, so it is unscored. */
const items = echoItems(TOPICS.length).map(({ input, expected }, n) => ({
  input,
  expected: n === 9 ? undefined : expected,
  topic: TOPICS[n],
  level: n % 2,
}))

const floor = (where, minPassRate) => ({ where, minPassRate })

const readJob = (team, { id }, fields) => team.node(id, `... on EvaluationJob { ${fields} }`)

const readChecks = async (team, job) =>
  (await readJob(team, job, 'gate { checks { name outcome reason } }')).gate.checks

async function readSlices(team, job, columns = '', page = '') {
  const fields = 'value items notRun passed failed errored unscored passRate passRateInterval { low high }'
  const values = `values ${page} { totalCount pageInfo { endCursor } nodes { ${fields} } }`
  return (await readJob(team, job, `summary { slices ${columns} { column ${values} } }`)).summary.slices
}

test("a job's summary and reports give the pass rate by any column", async () => {
  const { team, run } = await builds(forge)
  const job = await run({ items, wrong: [1, 4], broken: [5], trials: 2, slices: ['topic'] })
  const [{ column, values }] = await readSlices(team, job)
  expect([column, values.totalCount]).toEqual(['topic', 6])
  expect(
    values.nodes.map((each) => [each.value, each.items, each.passed, each.failed, each.errored, each.unscored]),
  ).toEqual([
    [HOSTILE, 1, 0, 2, 0, 0],
    ['billing', 1, 0, 0, 0, 2],
    [null, 2, 2, 0, 2, 0],
    ['safety', 4, 6, 2, 0, 0],
    ['true', 2, 4, 0, 0, 0],
    ['abuse', 1, 2, 0, 0, 0],
  ])
  expect(values.nodes[1]).toMatchObject({ passRate: null, passRateInterval: null })
  // Of 4 items, and not of 8 runs.
  expect(values.nodes[3]).toMatchObject({ passRate: 0.75, passRateInterval: wilsonInterval(0.75, 4) })

  const [byLevel, byInput] = await readSlices(team, job, '(columns: ["LEVEL", "input"])', '(first: 1)')
  expect([byLevel.values.nodes[0].value, byInput.values.totalCount]).toEqual(['1', 10])
  const [next] = await readSlices(team, job, '(columns: ["level"])', `(after: "${byLevel.values.pageInfo.endCursor}")`)
  expect(next.values).toMatchObject({ totalCount: 2, nodes: [{ value: '0', passRate: 0.8 }] })
  await expect(readSlices(team, job, '(columns: ["kind"])')).rejects.toThrow('columns names the column "kind"')

  const markdown = await exportOf(team, job, 'markdown')
  expect(markdown).toContain('#### Pass rate by topic')
  expect(markdown).toContain('| &lt;b&gt;=1\\|@\u200ball&lt;/b&gt; | 1 item | 0% (95% interval 0% to')
  expect(markdown).toContain('| billing | 1 item | not measured, 2 unscored |\n| (blank) | 2 items | 50% ')
  expect(await exportOf(team, job, 'html')).toContain('<td>&lt;b&gt;=1|@all&lt;/b&gt;</td><td>1 item</td>')
  expect(JSON.parse(await exportOf(team, job, 'json&slice=level&slice=topic')).job.summary.slices).toMatchObject([
    { column: 'level', totalCount: 2 },
    { column: 'topic', totalCount: 6, values: values.nodes },
  ])
  expect(await exportOf(team, job, 'html&slice=kind')).toContain('slice names the column')
  expect(await exportOf(team, job, 'csv&slice=topic')).toContain('Only the formats json, html and markdown')

  const retried = await team.ended((await team.act('retryErrors', job.id)).id)
  const rescored = await team.ended((await team.act('rescoreEvaluation', job.id, 'slices: ["level"]')).id)
  expect([await readJob(team, retried, 'slices'), await readJob(team, rescored, 'slices')]).toEqual([
    { slices: ['topic'] },
    { slices: ['level'] },
  ])
})

test('values are grouped as they are matched, also once the texts have expired', async () => {
  const { team, run } = await builds(forge)
  const levels = ['1', '1.0', 2, '2.0', [3, '3.00'], '1.1', '1.10']
  const levelled = echoItems(7).map((item, n) => ({ ...item, level: levels[n] }))
  const job = await run({
    items: levelled,
    wrong: [1],
    slices: ['level'],
    gate: { sliceFloors: [floor({ LEVEL: 1 }, 1)] },
  })
  const read = async () => [
    (await readChecks(team, job))[0].reason,
    ...(await readSlices(team, job))[0].values.nodes.map(
      ({ value, passed, items }) => `${value}: ${passed} of ${items}`,
    ),
  ]
  const expected = [
    expect.stringContaining('is 50% (1 of 2)'),
    '1: 1 of 2',
    '2: 2 of 2',
    '1.1: 1 of 1',
    '1.10: 1 of 1',
    '3: 1 of 1',
  ]
  expect(await read()).toEqual(expected)

  // A release's baseline never expires, so a later job takes that place.
  await team.act('promoteEvaluation', (await run({ items: levelled, label: 'next' })).id)
  const { services } = forge.server
  await services.db.evaluationJob.update({ where: { id: uuidIn(job.id) }, data: { completedAt: new Date(0) } })
  await services.db.project.update({ where: { id: uuidIn(team.project) }, data: { retentionDays: 1 } })
  await expireTexts(services)
  await continueErasures(services, new AbortController().signal)
  expect((await team.runs(job.id))[0].output).toBe('[expired]')
  expect(await read()).toEqual(expected)
  expect(await exportOf(team, job, 'markdown')).toContain('| 1 | 2 items | 50% ')
})

test('a column with many values, or long ones, is cut short and says so', async () => {
  const { team, run } = await builds(forge)
  const noted = echoItems(30).map((item, n) => ({ ...item, note: `${'x'.repeat(n === 29 ? 5000 : 1)}${n}` }))
  const job = await run({ items: noted, wrong: [29], slices: ['note'] })
  const [{ values }] = await readSlices(team, job)
  expect(values.nodes[0]).toMatchObject({ value: `${'x'.repeat(200)}…`, passRate: 0 })
  expect(await exportOf(team, job, 'markdown')).toContain('These are the 20 lowest of 30 values. 10 are left out.')
})

test('each slice floor is a check by its name, which outlives the texts', async () => {
  const { team, run } = await builds(forge)
  const sliceFloors = [
    floor({ topic: 'safety' }, 0.98),
    floor({ topic: [HOSTILE, 'abuse'], level: 0 }, 0.5),
    floor({ topic: 'billing' }, 0.5),
    floor({ topic: null }, 1),
  ]
  const job = await run({ items, wrong: [1, 4], gate: { sliceFloors } })
  const checks = await readChecks(team, job)
  expect(checks.map(({ outcome, reason }) => `${outcome} ${reason}`)).toEqual([
    'FAIL The pass rate where topic = safety is 75% (3 of 4), under the floor of 98%.',
    'UNDECIDED 0 of 1 scored where topic = billing. The 1 unscored run could tip the result.',
    `PASS The pass rate where level = 0, topic = ${HOSTILE} or abuse is 50% (1 of 2), which meets the floor of 50%.`,
    'PASS The pass rate where topic = (blank) is 100% (2 of 2), which meets the floor of 100%.',
  ])
  expect(await readJob(team, job, 'state gate { sliceFloors { where minPassRate } }')).toEqual({
    state: 'FAILED',
    gate: { sliceFloors },
  })
  const junit = await exportOf(team, job, 'junit')
  expect(junit).toContain('name="Pass rate where topic = safety" time="0"><failure')
  expect(junit).not.toContain(HOSTILE)

  await team.run(`mutation { erase(id: "${job.datasetVersion.dataset.id}") }`)
  const erased = await readChecks(team, job)
  expect(erased.map(({ outcome }) => outcome)).toEqual(checks.map(({ outcome }) => outcome))
  expect(erased[0].reason).toBe('The pass rate where [erased] = [erased] is 75% (3 of 4), under the floor of 98%.')
})

test('a slice floor stands in for the rule that every run must pass', async () => {
  const { run } = await builds(forge)
  const gate = { sliceFloors: [floor({ topic: 'safety' }, 1)] }
  expect((await run({ items, wrong: range(4, 6), gate })).gate.outcome).toBe('PASS')
})

test('a part meets no floor of a slice that it ran only in part', async () => {
  const { team, run } = await builds(forge)
  const gate = {
    sliceFloors: [floor({ topic: 'safety' }, 0.1), floor({ topic: true }, 0), floor({ input: 'item-0' }, 1)],
  }
  const job = await run({ items, gate, slices: ['topic'], part: { limit: 2 } })
  expect([job.gate.outcome, ...job.gate.reasons.slice(0, 3)]).toEqual([
    'UNDECIDED',
    expect.stringContaining('The job ran only 2 of the 4 items where topic = safety, so their floor cannot be judged.'),
    'The job ran none of the 2 items where topic = true, so their floor is not met.',
    'The pass rate where input = item-0 is 100% (1 of 1), which meets the floor of 100%.',
  ])
  expect(await exportOf(team, job, 'markdown')).toMatch(
    /safety \| 2 of 4 items run \| 100% .*\n.*0 of 2 items run \| not measured/,
  )
})

test('an unknown column, or a slice with no item, is refused before any call', async () => {
  const { start, agent } = await builds(forge)
  const withFloor = (where) => ({ gate: { sliceFloors: [floor({ level: 1 }, 1), floor(where, 1)] } })
  for (const [settings, message] of [
    [
      { slices: ['kind'] },
      'slices names the column "kind", but the dataset\'s columns are "input", "expected", "topic"',
    ],
    [{ slices: ['topic', 'topic'] }, 'must not name a column twice'],
    [withFloor({ kind: 'a' }), 'gate.sliceFloors[1].where names the column "kind"'],
    [withFloor({}), 'must name a column'],
    [withFloor({ topic: 'abuse', level: 1 }), 'matches no item: none has topic = abuse, level = 1.'],
    [
      withFloor({ topic: ['billing', 'safty'] }),
      'gate.sliceFloors[1].where lists a value that matches no item: none has topic = safty. The values of "topic" are "safety", ',
    ],
    [withFloor({ topic: ['True', null, 'abuse'], level: ['0.0', 1, 2] }), 'none has level = 2. The values of "level"'],
    [
      withFloor({ topic: 'Safety' }),
      'gate.sliceFloors[1].where matches no item: none has topic = Safety. The values of "topic" are "safety", ',
    ],
  ])
    await expect(start({ items, ...settings })).rejects.toMatchObject({
      code: 'BAD_INPUT',
      message: expect.stringContaining(message),
    })
  expect(agent.requests).toEqual([])
})
