import { describe, expect, test } from 'vitest'
import { answering, builds, compare, comparisonOf, numberOf, range } from '../support/builds.ts'
import { COLUMNS, useForge } from '../support/forge.ts'
import { echo, echoItems, mockAgent, never } from '../support/mock-agent.ts'
import { mockProvider, refuse } from '../support/mock-provider.ts'

const forge = useForge()

const listed = async (team, before, after, args = 'first: 100') =>
  (
    await compare(team, before, after, `items(${args}) { nodes { kind baseline { sequence } candidate { sequence } } }`)
  ).items.nodes.map(
    ({ kind, baseline, candidate }) => `${kind} ${baseline?.sequence ?? ''}>${candidate?.sequence ?? ''}`,
  )

test("a drop fails the gate, and the job's comparison is that of any two jobs", async () => {
  const { team, run } = await builds(forge)
  const before = await run({ wrong: [0, 1] })
  const after = await run({ wrong: range(1, 8), broken: [8, 9], gate: { baseline: before.id } })
  const comparison = await comparisonOf(team, after)
  expect(comparison).toMatchObject({
    verdict: 'REGRESSED',
    compared: 20,
    regressed: 8,
    improved: 1,
    unchanged: 11,
    baselineRate: 0.9,
    candidateRate: 0.55,
    delta: -0.35,
    pValue: expect.closeTo(0.0390625, 9),
    deltaInterval: { low: expect.closeTo(-0.582, 3), high: expect.closeTo(-0.054, 3) },
    changedPins: [],
    metrics: [
      { label: 'NON_EMPTY', regressed: 2, verdict: 'INCONCLUSIVE' },
      { label: 'EXACT_MATCH', regressed: 8, verdict: 'REGRESSED' },
    ],
  })
  expect(after.gate).toEqual({ outcome: 'FAIL', reasons: [comparison.headline, COLUMNS] })
  expect(await compare(team, before, after)).toEqual(comparison)
  expect(await compare(team, after, before)).toMatchObject({ verdict: 'IMPROVED', delta: 0.35, improved: 8 })
  expect(await comparisonOf(team, before)).toBeNull()
})

test("a metric's label is any text", async () => {
  const labels = ['__proto__', 'constructor', `it's "a", {b} \\ $1 ?`, 'NULL', '0', 'é 😀']
  const metrics = labels.map((label) => ({ type: 'EXACT_MATCH', label }))
  const { team, run } = await builds(forge)
  const before = await run({ wrong: [0], metrics })
  const after = await run({ wrong: range(1, 8), metrics, gate: { baseline: before.id } })
  expect((await comparisonOf(team, after)).metrics).toMatchObject(
    labels.map((label) => ({ label, regressed: 7, improved: 1 })),
  )
  const fields = `summary { metrics { label passed } }
    runs(failedMetric: "__proto__", first: 1) { totalCount nodes { results { metric source passed } } }`
  expect(await team.node(after.id, `... on EvaluationJob { ${fields} }`)).toEqual({
    summary: { metrics: labels.map((label) => ({ label, passed: 13 })) },
    runs: { totalCount: 7, nodes: [{ results: labels.map((metric) => ({ metric, source: 'RULE', passed: false })) }] },
  })
})

test('a graded metric is also compared by its mean, item by item', async () => {
  const { team, run } = await builds(forge)
  const items = range(0, 9).map((n) => ({ input: `${n}`, expected: 'one two three' }))
  const metrics = [{ type: 'TOKEN_F1', threshold: 0.4 }, { type: 'NON_EMPTY' }]
  const before = await run({ items, metrics, answer: () => ({ output: 'one two three' }) })
  const answer = ({ input }, { response }) =>
    input === '8' ? response.writeHead(500).end() : { output: input < 4 ? 'one' : 'one two' }
  const after = await run({ items, metrics, answer, gate: { baseline: before.id } })
  const fields = 'metrics { meanScore { compared baselineMean candidateMean delta deltaInterval { low high } } }'
  // The differences are four of -0.5 and four of -0.2, and t is 2.3646 at 7 degrees of freedom.
  const [low, high] = [-0.4841, -0.2159].map((end) => expect.closeTo(end, 4))
  const [candidateMean, delta] = [0.65, -0.35].map((value) => expect.closeTo(value, 6))
  expect((await comparisonOf(team, after, fields)).metrics).toEqual([
    { meanScore: { compared: 8, baselineMean: 1, candidateMean, delta, deltaInterval: { low, high } } },
    { meanScore: null },
  ])
})

describe('items of two dataset versions', () => {
  const item = (input, more = {}) => ({ input, expected: input, ...more })

  test.each([
    [
      'are known by their input, in any order',
      [item('a1'), item('b2'), item('c3'), item('d4')],
      [item('e5'), item('c3', { expected: 'x' }), item('b2'), item('a1')],
      ['REGRESSED 1>4', 'UNCHANGED 2>3', 'EXPECTED_CHANGED 3>2', 'ADDED >1', 'REMOVED 4>'],
    ],
    [
      'are known by their id, and set apart if their input was reworded',
      [item('a1', { id: 'x' }), item('b2', { id: 'y' })],
      [item('b2', { id: 'z' }), { id: 'x', input: 'A1', expected: 'a1' }],
      ['EDITED 1>2', 'ADDED >1', 'REMOVED 2>'],
    ],
    [
      'that share an input are told apart by their other columns, then by order',
      [item('a1', { lang: 'en' }), item('a1', { lang: 'de' }), item('b2', { lang: 'en' }), item('b2', { lang: 'en' })],
      [item('b2', { lang: 'fr' }), item('a1', { lang: 'de' }), item('a1', { lang: 'en' })],
      ['REGRESSED 2>2', 'REGRESSED 1>3', 'UNCHANGED 3>1', 'REMOVED 4>'],
    ],
  ])('%s', async (_name, was, is, expected) => {
    const { team, run } = await builds(forge)
    const [before, after] = [await run({ items: was }), await run({ items: is, wrong: [1] })]
    expect(await listed(team, before, after)).toEqual(expected)
    const count = (kind) => expected.filter((line) => line.startsWith(kind)).length
    expect(await compare(team, before, after)).toMatchObject({
      compared: count('REGRESSED') + count('UNCHANGED'),
      added: count('ADDED'),
      removed: count('REMOVED'),
      expectedChanged: count('EXPECTED_CHANGED'),
      changedPins: [{ pin: 'DATASET', before: 'cases v1', after: 'cases v2' }],
    })
  })

  test('that share none are not comparable', async () => {
    const { team, run } = await builds(forge)
    const before = await run({ items: [item('a')] })
    const after = await run({ items: [item('b')], gate: { baseline: before.id } })
    expect(after.gate).toEqual({ outcome: 'UNDECIDED', reasons: [expect.stringMatching(/share no item/), COLUMNS] })
    expect(await comparisonOf(team, after)).toMatchObject({ verdict: 'NOT_COMPARABLE', delta: null, pValue: null })
  })
})

test('trials are averaged for each item, and the one shown tells of the change', async () => {
  const { team, run } = await builds(forge)
  function passing(counts) {
    const left = [...counts]
    return ({ input }) => ({ output: left[numberOf(input)]-- > 0 ? input : 'no' })
  }
  const items = echoItems(5)
  const before = await run({ items, trials: 2, answer: passing([2, 2, 1, 1, 0]) })
  const after = await run({ items, trials: 4, answer: passing([3, 0, 1, 4, 0]) })
  expect(await compare(team, before, after)).toMatchObject({
    compared: 5,
    baselineRate: 0.6,
    candidateRate: 0.4,
    flaky: 1,
    changedPins: [{ pin: 'TRIALS', before: '2', after: '4' }],
  })
  expect(await listed(team, before, after)).toEqual([
    'REGRESSED 2>2',
    'REGRESSED 1>1',
    'IMPROVED 4>4',
    'FLAKY 3>3',
    'UNCHANGED 5>5',
  ])
  const { item } = await compare(team, before, after, 'item(key: "1") { candidate { passed failed output runId } }')
  expect(item.candidate).toMatchObject({ passed: 3, failed: 1, output: 'no' })
  expect(await team.node(item.candidate.runId, '... on Run { sequence output }')).toEqual({ sequence: 1, output: 'no' })
})

test('the items can be paged, filtered and opened, and the regressions are traced to their slice', async () => {
  const { team, run } = await builds(forge)
  const items = echoItems(60).map((item, i) => ({ ...item, topic: i < 10 ? 'refunds' : 'other', half: i % 2 }))
  const before = await run({ items, wrong: [59] })
  const after = await run({ items, wrong: range(0, 8), broken: [30] })
  const ask = (fields) => compare(team, before, after, fields)
  expect((await compare(team, before, after)).slices.nodes).toEqual([
    { column: 'topic', value: 'refunds', compared: 10, regressed: 8 },
  ])

  const keys = []
  for (let cursor = null, more = true; more;) {
    const { items: page } = await ask(
      `items(first: 25, after: ${JSON.stringify(cursor)}) { totalCount nodes { key } pageInfo { endCursor hasNextPage } }`,
    )
    expect(page.totalCount).toBe(60)
    keys.push(...page.nodes.map(({ key }) => Number(key)))
    ;({ endCursor: cursor, hasNextPage: more } = page.pageInfo)
  }
  expect(keys).toEqual([...range(1, 9), 31, 60, ...range(9, 31), ...range(32, 60)])

  const counts = await ask(`
    changed: items(kinds: [REGRESSED, IMPROVED]) { totalCount }
    none: items(kinds: [FLAKY]) { totalCount }
    sliced: items(kinds: [UNCHANGED], slice: { column: "topic", value: "refunds" }) { totalCount }
    numeric: items(kinds: [REGRESSED], slice: { column: "half", value: "0" }) { totalCount }
    unknown: items(slice: { column: "nothing", value: "" }) { totalCount }`)
  expect(Object.values(counts).map(({ totalCount }) => totalCount)).toEqual([10, 0, 2, 5, 0])
  expect(await listed(team, before, after, 'kinds: [REGRESSED], metric: "NON_EMPTY"')).toEqual(['REGRESSED 31>31'])
  await expect(listed(team, before, after, 'metric: "tone"')).rejects.toThrow(
    /are "NON_EMPTY" and "EXACT_MATCH"|"NON_EMPTY", "EXACT_MATCH"/,
  )

  expect(
    await ask(`item(key: "1") { baseline { output } candidate(maxLength: 5) { output results { metric passed } } }
      gone: item(key: "61") { key } odd: item(key: "1 or 1") { key }
      outputDiff(key: "1") { kind text } errored: outputDiff(key: "31") { text }`),
  ).toEqual({
    item: {
      baseline: { output: 'item-0' },
      candidate: {
        output: expect.stringMatching(/^not.*…$/),
        results: [
          { metric: 'NON_EMPTY', passed: true },
          { metric: 'EXACT_MATCH', passed: false },
        ],
      },
    },
    gone: null,
    odd: null,
    outputDiff: [
      { kind: 'ADDED', text: 'not ' },
      { kind: expect.any(String), text: 'item-0' },
    ],
    errored: null,
  })
})

test('other metrics are not comparable, but those that both jobs have are still shown', async () => {
  const { team, run } = await builds(forge)
  const before = await run({ label: 'a', metrics: [{ type: 'NON_EMPTY' }, { type: 'EXACT_MATCH' }] })
  const metrics = [{ type: 'EXACT_MATCH', label: 'exact' }]
  const after = await run({ label: 'b', metrics, wrong: range(0, 6), template: '{{input}}', model: 'large' })
  const comparison = await compare(team, before, after)
  expect(comparison).toMatchObject({
    verdict: 'NOT_COMPARABLE',
    gate: { outcome: 'UNDECIDED' },
    metrics: [{ label: 'exact', verdict: 'REGRESSED', regressed: 6 }],
  })
  expect(comparison.changedPins.map(({ pin, before: was, after: is }) => [pin, was, is])).toEqual([
    ['AGENT', 'bot v1 (a)', 'bot v2 (b)'],
    ['MODEL', null, 'large'],
    ['PROMPT', null, 'wording v1'],
    ['PROFILE', 'NON_EMPTY, EXACT_MATCH', 'exact'],
  ])
})

test("a judge's outage leaves the gate undecided until a re-score, and another judge model is not comparable", async () => {
  const { team, run } = await builds(forge)
  let isDown = false
  const judge = await mockProvider({
    chat: (body, { response }) =>
      isDown && /item-1\d/.test(body.messages.at(-1).content) ? refuse(response, 500, 'Down') : '{"score":1}',
  })
  const judged = (model) => ({
    providers: [{ name: 'judge', type: 'CUSTOM', url: judge.url, model }],
    metrics: [{ type: 'LLM_JUDGE', provider: 'judge' }],
  })
  const before = await run(judged('small'))
  isDown = true
  const after = await run({ ...judged('small'), gate: { baseline: before.id } })
  expect(await comparisonOf(team, after)).toMatchObject({ verdict: 'INCOMPLETE', unscored: 10, compared: 10 })
  expect(after.gate.outcome).toBe('UNDECIDED')
  isDown = false
  expect((await team.ended((await team.act('rescoreEvaluation', after.id)).id)).gate.outcome).toBe('PASS')
  const other = await run({ ...judged('large'), gate: { baseline: before.id } })
  expect(other.gate).toEqual({
    outcome: 'UNDECIDED',
    reasons: [expect.stringMatching(/different judge models/), COLUMNS],
  })
})

test('a job that is running or was cancelled is incomplete', async () => {
  const { team, run, start } = await builds(forge)
  const before = await run()
  const answer = (body) => (numberOf(body.input) < 10 ? { output: 'no' } : never())
  const after = await start({ answer, gate: { baseline: before.id } })
  await expect.poll(() => comparisonOf(team, after)).toMatchObject({ verdict: 'INCOMPLETE', regressed: 10, notRun: 10 })
  await team.act('cancelEvaluation', after.id)
  expect((await team.job(after.id)).gate.outcome).toBe('UNDECIDED')
  expect((await compare(team, after, before)).headline).toMatch(/The baseline was cancelled/)
})

test('items that neither job ran are counted as not run', async () => {
  const { team, start } = await builds(forge)
  const [before, after] = [await start({ answer: never }), await start({ answer: never })]
  for (const { id } of [before, after]) await team.act('cancelEvaluation', id)
  expect(await compare(team, before, after, 'verdict notRun')).toEqual({ verdict: 'INCOMPLETE', notRun: 20 })
})

test('tokens and cost are compared item by item, and fail only a gate that names them', async () => {
  const { team, run } = await builds(forge)
  const before = await run({ usage: { prompt_tokens: 90, completion_tokens: 10, cost: 0.01 } })
  const usage = { prompt_tokens: 90, completion_tokens: 30, cost: 0.011 }
  const after = await run({ usage, gate: { baseline: before.id, costTolerance: 0.1 } })
  expect(after.gate.outcome).toBe('PASS')
  expect((await comparisonOf(team, after)).measures).toMatchObject([
    { measure: 'LATENCY', compared: 20, isGated: false },
    { measure: 'COST', candidateMean: expect.closeTo(0.011, 9), breached: false, isGated: true },
    { measure: 'TOKENS', baselineMean: 100, candidateMean: 120, breached: true, isGated: false },
  ])
  const gateWith = async (rules, job = after) =>
    (await compare(team, before, job, 'gate { outcome reasons }', rules)).gate
  expect((await gateWith({ tokensTolerance: 0.19 })).reasons[0]).toMatch(/^Tokens went from 100 to 120 .* beyond/)
  expect((await gateWith({ tokensTolerance: 0.2 })).outcome).toBe('PASS')
  expect((await gateWith({ costTolerance: 0.05 })).outcome).toBe('FAIL')
  expect((await gateWith({ costTolerance: 9 }, await run())).outcome).toBe('UNDECIDED')
})

test('a passing gate still lists what regressed, and maxRegressed fails it', async () => {
  const { team, run } = await builds(forge)
  const before = await run({ wrong: [0] })
  const after = await run({ wrong: [1], gate: { baseline: before.id } })
  expect([after.gate.outcome, await listed(team, before, after, 'kinds: [REGRESSED]')]).toEqual([
    'PASS',
    ['REGRESSED 2>2'],
  ])
  expect((await run({ wrong: [1], gate: { baseline: before.id, maxRegressed: 0 } })).gate).toMatchObject({
    outcome: 'FAIL',
    reasons: ['1 item went from passing to failing, more than the 0 allowed.', expect.any(String), COLUMNS],
  })
})

test('a query of outcomes alone gets what the whole comparison gives', async () => {
  const { team, run } = await builds(forge)
  const items = echoItems(130)
  const scorer = await mockAgent(() => ({ score: 1 }))
  const graded = { items: echoItems(12), metrics: [{ type: 'CUSTOM', url: scorer.url }], datasetName: 'graded' }
  const [good, lenient] = [await run({ items, wrong: [0, 1], label: 'good' }), await run(graded)]
  scorer.answer = () => ({ score: 0 })
  const flaky = (body, exchange) =>
    answering({ wrong: exchange.call % 2 ? [3, 4, 5] : [3], broken: [6] })(body, exchange)
  const pairs = [
    [good, await run({ items, wrong: range(1, 110) }), 'REGRESSED'],
    [good, await run({ items, answer: flaky, trials: 2, concurrency: 1 }), 'NO_CHANGE_DETECTED'],
    [
      good,
      await run({ items: [{ input: 'item-200' }, ...items.slice(1, 9).toReversed()], wrong: [2, 3] }),
      'INCONCLUSIVE',
    ],
    [good, await run({ items, wrong: [2], part: { limit: 4 } }), 'NO_CHANGE_DETECTED'],
    [lenient, await run(graded), 'NOT_COMPARABLE'],
  ]
  const listItems = (args) => `items(${args}) { totalCount pageInfo { hasNextPage } nodes { key kind
    baseline { sequence passed failed } candidate { sequence passed failed } } }`
  const second = Buffer.from('98').toString('base64url')
  const fields = `verdict compared regressed improved incomparable flaky unchanged unscored
    a: ${listItems('first: 3')} b: ${listItems('kinds: [IMPROVED, FLAKY]')} c: ${listItems(`first: 5, after: "${second}"`)}
    d: ${listItems('kinds: [UNCHANGED], first: 3')}`
  for (const [before, after, verdict] of pairs) {
    const { headline, ...whole } = await compare(team, before, after, `headline ${fields}`)
    expect(whole.verdict, headline).toBe(verdict)
    expect(await compare(team, before, after, fields)).toEqual(whole)
  }
  const throughFragment = await compare(
    team,
    good,
    pairs[0][1],
    'regressed ... on Comparison { metrics { regressed } }',
  )
  expect(throughFragment).toEqual({ regressed: 108, metrics: [{ regressed: 0 }, { regressed: 108 }] })
})

test('floors and ceilings are each a check', async () => {
  const { team, run } = await builds(forge)
  const metricFloors = [
    { metric: 'Non empty', minPassRate: 1 },
    { metric: 'EXACT_MATCH', minPassRate: 0.96 },
  ]
  const gate = { minPassRate: 0.95, metricFloors, maxP95LatencyMs: 1e6, maxMeanTokens: 14, maxMeanCostUsd: 1 }
  const { id } = await run({ wrong: [0], usage: { prompt_tokens: 10, completion_tokens: 5 }, gate })
  const job = await team.node(id, '... on EvaluationJob { gate { checks { name outcome } } }')
  expect(job.gate.checks.map(({ name, outcome }) => `${outcome} ${name}`)).toEqual([
    'FAIL Pass rate of EXACT_MATCH',
    'FAIL Tokens ceiling',
    'UNDECIDED Cost ceiling',
    'PASS Pass rate',
    'PASS Pass rate of NON_EMPTY',
    'PASS Latency ceiling',
  ])
})

test('mustPass wants every trial of each marked item', async () => {
  const { run } = await builds(forge)
  const marks = ['yes', true, 1, 'x', 'No', false, 0, '', null, ' FALSE ', '\t', 'no\r\n', undefined]
  const items = echoItems(marks.length).map((item, i) => ({ ...item, Critical: marks[i] }))
  const gate = { minPassRate: 0, mustPass: 'critical' }
  expect((await run({ items, gate, wrong: range(4, marks.length) })).gate).toMatchObject({
    outcome: 'PASS',
    reasons: [expect.any(String), 'All of the 4 items marked in "Critical" passed.', COLUMNS],
  })
  const answer = (body, exchange) =>
    exchange.call === marks.length + 1 ? {} : answering({ broken: [3] })(body, exchange)
  expect((await run({ items, gate, answer, trials: 2, concurrency: 1 })).gate.reasons[0]).toBe(
    '2 of the 4 items marked in "Critical" did not pass: items 1, 4.',
  )
})

test.each([
  [{ mustPass: 'vital' }, /need a column "vital".*"topic"/],
  [{ mustPass: 'topic' }, /marks no item/],
  [{ metricFloors: [{ metric: 'tone', minPassRate: 1 }] }, /names "tone", but the metrics are/],
  [{ failFast: true }, /needs a baseline/],
  [{ baseline: 'main' }, /must be "active"/],
  [{ margin: 5 }, /margin/],
])('the gate %j is refused before any call', async (gate, message) => {
  const { start, agent } = await builds(forge)
  const starting = start({ items: [{ input: 'a', topic: 'no' }], gate })
  await expect(starting).rejects.toMatchObject({ code: 'BAD_INPUT', message: expect.stringMatching(message) })
  expect(agent.requests).toEqual([])
})

test('a job from before there were comparisons is judged, compared and re-scored', async () => {
  const { team, run } = await builds(forge)
  const old = await run({ wrong: [0] })
  await forge.server.services.prisma.$executeRaw`
    UPDATE "EvaluationJob" SET gate = '{}', summary = summary - 'paired' - 'mustPass' WHERE id = ${old.id.split(':')[1]}::uuid`
  const failed = { outcome: 'FAIL', reasons: [expect.stringMatching(/^1 of 20 runs did not pass/), COLUMNS] }
  expect([(await team.job(old.id)).gate, await comparisonOf(team, old)]).toEqual([failed, null])
  expect((await team.ended((await team.act('rescoreEvaluation', old.id)).id)).gate).toEqual(failed)
  expect((await run({ answer: echo, gate: { baseline: old.id } })).gate.outcome).toBe('PASS')
})
