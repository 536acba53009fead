import { expect, test } from 'vitest'
import { erase } from '../support/erasure.ts'
import { expectConsistent, useForge } from '../support/forge.ts'
import { echoItems, jsonl, mockAgent } from '../support/mock-agent.ts'
import { completion } from '../support/mock-provider.ts'
import { ALL, read, workshop } from '../support/workshop.ts'

const forge = useForge()

const JUDGE = { type: 'LLM_JUDGE', provider: 'judge', rubric: 'Is right' }
const REUSE = `derivation source { id } spentUsd reuse { jobId whyNone } gate { outcome reasons }
  summary { total passed errored unscored costUsd judgeCostUsd reusedAnswers reusedGrades }`

/** Each answer costs $1, and is unlike any other. */
async function setUp() {
  const team = await forge.tenant()
  const agent = await mockAgent(({ input }, { call, response }) =>
    input === 'down' ? response.writeHead(503).end() : { output: `${JSON.stringify(input)} #${call}`, cost_usd: 1 },
  )
  const judge = await mockAgent(({ messages }) => {
    const isPuzzled = messages.at(-1).content.includes('puzzling')
    return completion({ content: isPuzzled ? 'Hm.' : '{"reasoning":"r","score":1}' })
  })
  const providers = [
    { name: 'judge', type: 'OPENAI', url: `${judge.url}v1`, apiKey: 'key-0123456789', model: 'grader' },
  ]
  async function counting(start) {
    const before = [agent.requests.length, judge.requests.length]
    const { id } = await team.ended((await start()).id)
    const calls = [agent.requests.length - before[0], judge.requests.length - before[1]]
    return { id, calls, ...(await read(team, id, 'EvaluationJob', REUSE)) }
  }
  const run = (settings = {}) =>
    counting(() => team.start({ url: agent.url, providers, metrics: [JUDGE], retries: 0, ...settings }))
  const derive = (mutation, { id }, args = '') => counting(() => team.act(mutation, id, args))
  return { team, agent, judge, providers, run, derive }
}

test('an answer is reused where the request is the same, and a grade where all that it read is', async () => {
  const { run } = await setUp()
  const items = ['a', 'b', 'c'].map((input) => ({ input, expected: input, topic: 't', note: 'n' }))
  const editFirst = (change) => [{ ...items[0], ...change }, ...items.slice(1)]
  const base = {
    items,
    agent: { model: 'm', body: '{"input":"{{input}}","topic":"{{topic}}"}' },
    template: 'Q {{input}}',
  }
  const first = await run(base)
  const cases = {
    nothing: [{}, 0, 0],
    'the order, and items added and removed': [{ items: [items[2], { ...items[0], input: 'z' }, items[0]] }, 1, 1],
    'an expected value': [{ items: editFirst({ expected: 'x' }) }, 0, 1],
    'a column in the body': [{ items: editFirst({ topic: 'x' }) }, 1, 1],
    'a column that nothing reads': [{ items: editFirst({ note: 'x' }) }, 0, 0],
    "the judge's context": [{ items: editFirst({ context: 'x' }) }, 0, 1],
    'an item given twice': [{ items: [items[0], items[0]] }, 1, 1],
    'a second trial': [{ trials: 2 }, 3, 3],
    'the prompt': [{ template: 'R {{input}}' }, 3, 3],
    'the prompt, for one item': [{ template: 'Q {{input}}{{hint?}}', items: editFirst({ hint: 'h' }) }, 1, 1],
    'the model': [{ model: 'other' }, 3, 3],
    'the version': [{ agent: { ...base.agent, label: '2' } }, 3, 3],
    'a label, and a rule before it': [{ metrics: [{ type: 'NON_EMPTY' }, { ...JUDGE, label: 'Mine' }] }, 0, 0],
    'the same judge twice': [{ metrics: [JUDGE, { ...JUDGE, label: 'Again' }] }, 0, 3],
    'the rubric': [{ metrics: [{ ...JUDGE, rubric: 'Is kind' }] }, 0, 3],
    "the judge's model": [{ metrics: [{ ...JUDGE, model: 'larger' }] }, 0, 3],
  }
  for (const [changed, [settings, answers, grades]] of Object.entries(cases)) {
    const job = await run({ ...base, ...settings, reuse: first.id })
    expect([changed, job.calls, job.spentUsd]).toEqual([changed, [answers, grades], answers])
    expect(job.summary).toMatchObject({ passed: job.summary.total, reusedAnswers: job.summary.total - answers })
    expect(job.reuse.whyNone === null).toBe(job.summary.reusedAnswers > 0)
  }
})

test('errors and unscored results are made again, and a chain leads to the run that was made', async () => {
  const { team, run, derive } = await setUp()
  const items = ['a', 'down', 'puzzling'].map((input) => ({ input }))
  const first = await run({ items, reuse: 'last' })
  expect(first).toMatchObject({ derivation: null, calls: [3, 3], reuse: { jobId: null } })
  expect(first.reuse.whyNone).toContain('no earlier job')

  const regraded = await derive('rescoreEvaluation', first, 'regrade: true')
  expect(regraded).toMatchObject({ calls: [0, 3], summary: { reusedGrades: 0 } })
  const rescored = await derive('rescoreEvaluation', regraded)
  expect(rescored).toMatchObject({ calls: [0, 2], summary: { reusedAnswers: 0, reusedGrades: 1 } })
  const second = await run({ items: [{ input: 'new' }, ...items], reuse: rescored.id })
  expect(second).toMatchObject({ calls: [2, 3], source: { id: rescored.id }, derivation: 'REUSE', spentUsd: 1 })
  expect(second.summary).toMatchObject({ errored: 1, unscored: 1, reusedAnswers: 2, reusedGrades: 1, costUsd: 3 })
  const third = await run({ items: [items[0], { input: 'new' }], reuse: 'last' })
  expect(third).toMatchObject({ calls: [0, 0], reuse: { jobId: second.id }, spentUsd: 0 })

  const [[made], [added], copies] = await Promise.all(
    [first, second, third].map(({ id }) => expectConsistent(team, id)),
  )
  expect(copies).toMatchObject([
    { reusedFrom: made.id, output: made.output, latencyMs: made.latencyMs, results: [{ reused: true }] },
    { reusedFrom: added.id, output: added.output },
  ])
  expect(await read(team, copies[0].id, 'Run', 'reusedFrom results { reused }')).toEqual({
    reusedFrom: made.id,
    results: [{ reused: true }],
  })

  await erase(team, first.id)
  expect(JSON.stringify(await team.runs(third.id))).not.toContain('#')
  await expect(run({ reuse: first.id })).rejects.toThrow('cannot be reused')
  await expect(run({ reuse: 'latest' })).rejects.toThrow('reuse must be "last" or')
})

test('a conversation is reused while its turns are the same, and no answer once a header has another value', async () => {
  const { run } = await setUp()
  const talk = (last, checks = []) => ({ turns: [{ user: 'hi', checks }, { user: last }] })
  const toDataset = (items) => ({ format: 'JSONL', text: jsonl(items), turns: 'turns' })
  const agent = (value) => ({ body: '{"input":"{{run.messages}}"}', headers: [{ name: 'x-variant', value }] })
  await run({ agent: agent('the-first-variant'), dataset: toDataset([talk('a'), talk('b')]) })
  const dataset = toDataset([talk('a', [JUDGE]), talk('c')])
  const edited = await run({ agent: agent('the-first-variant'), dataset, reuse: 'last' })
  expect(edited).toMatchObject({ calls: [2, 2], summary: { reusedAnswers: 1, reusedGrades: 1 } })
  const other = await run({ agent: agent('the-second-variant'), dataset, reuse: 'last' })
  expect([other.calls, other.source, other.reuse.whyNone]).toEqual([[4, 3], null, expect.stringContaining('headers')])
})

test('reused answers are no spend, and still count against a ceiling', async () => {
  const { team, run } = await setUp()
  const metrics = [{ type: 'NON_EMPTY' }]
  await run({ metrics, items: echoItems(10) })
  const job = await run({ metrics, items: echoItems(11), reuse: 'last', maxCostUsd: 2, gate: { maxMeanCostUsd: 0.5 } })
  expect(job).toMatchObject({ spentUsd: 1, summary: { passed: 11, costUsd: 11 }, gate: { outcome: 'FAIL' } })
  await run({ metrics, items: echoItems(11), reuse: 'last' })
  const { analytics } = await team.run(
    'query ($project: ID!) { project(id: $project) { analytics { totals { jobs runs costUsd spentUsd } } } }',
    { project: team.project },
  )
  expect(analytics.totals).toEqual({ jobs: 3, runs: 11, costUsd: 11, spentUsd: 11 })
})

test('an answer is never compared with itself', async () => {
  const { team, run, derive } = await setUp()
  const settings = { metrics: [{ type: 'NON_EMPTY' }], items: echoItems(4) }
  const first = await run(settings)
  const gate = { baseline: first.id, minPassRate: 0.5 }
  const copy = await run({ ...settings, reuse: first.id, gate })
  expect(copy.gate.outcome).toBe('UNDECIDED')
  expect(copy.gate.reasons).toEqual(
    expect.arrayContaining([
      expect.stringContaining('Nothing was measured twice'),
      expect.stringContaining(`Reused from an earlier job (${first.id}): 4 of 4 answers`),
    ]),
  )
  const reordered = await run({ ...settings, items: echoItems(5).reverse(), reuse: copy.id })
  const [deeper, fresh] = [await run({ ...settings, trials: 2, reuse: first.id }), await run(settings)]
  const rescored = await derive('rescoreEvaluation', first)
  const compare = (baseline, candidate) =>
    team.run(
      `query ($a: ID!, $b: ID!) { comparison(baseline: $a, candidate: $b) {
        verdict compared reused notRun items(kinds: [REUSED]) { nodes { kind } } } }`,
      { a: baseline.id, b: candidate.id },
    )
  const shared = { verdict: 'NOT_COMPARABLE', compared: 0, reused: 4, notRun: 0, items: { nodes: { length: 4 } } }
  for (const [baseline, candidate] of [
    [first, copy],
    [copy, first],
    [copy, reordered],
    [rescored, reordered],
  ])
    expect(await compare(baseline, candidate)).toMatchObject(shared)
  for (const other of [deeper, fresh])
    expect(await compare(copy, other)).toMatchObject({ verdict: 'NO_CHANGE_DETECTED', compared: 4, reused: 0 })

  const file = await (await team.fetch(`/exports/${first.id}?format=json`)).text()
  const { id: baseline } = await team.upload('baseline.json', file)
  const gated = await run({ ...settings, reuse: copy.id, gate: { baseline } })
  expect(gated.gate.reasons[0]).toContain('Nothing was measured twice')
})

test('a reused answer is no fresh evidence in the record', async () => {
  const shop = await workshop(forge)
  const good = await shop.job()
  const stateOf = () => shop.read(good.agentVersion.id, 'AgentVersion', 'state evidence { totalCount }')
  await shop.job({ reuse: 'last', gate: { baseline: good.id } })
  expect(await stateOf()).toEqual({ state: 'HEALTHY', evidence: { totalCount: 1 } })

  shop.weather.wrong = ALL
  const bad = await shop.job()
  const badCopy = await shop.job({ reuse: 'last' })
  const goodCopy = await shop.job({ reuse: good.id })
  expect([badCopy.summary.failed, goodCopy.summary.passed]).toEqual([10, 10])
  expect(await stateOf()).toEqual({ state: 'FAILED', evidence: { totalCount: 2 } })

  const again = await shop.job()
  const precedentsOf = async ({ id }) =>
    (await shop.read(id, 'EvaluationJob', 'precedents { nodes { job { id } } }')).precedents.nodes.map(
      ({ job }) => job.id,
    )
  expect([await precedentsOf(badCopy), await precedentsOf(again)]).toEqual([[], [bad.id]])
  const [run] = await shop.runs(again.id)
  const { blame } = await shop.read(run.id, 'Run', 'blame { history { nodes { job { id } } } }')
  expect(blame.history.nodes.map(({ job }) => job.id).sort()).toEqual([good.id, bad.id, again.id])
})

test('a stopped job gives what it has, and a part takes only its own items', async () => {
  const { run, derive } = await setUp()
  const settings = { metrics: [{ type: 'NON_EMPTY' }], items: echoItems(6), concurrency: 1 }
  const stopped = await run({ ...settings, maxCostUsd: 2 })
  expect(stopped.summary.total).toBe(2)
  const part = await run({ ...settings, reuse: 'last', part: { limit: 3 } })
  expect(part).toMatchObject({ calls: [1, 0], summary: { total: 3, reusedAnswers: 2 } })
  const whole = await run({ ...settings, reuse: part.id, maxCostUsd: 1 })
  expect(whole).toMatchObject({ calls: [1, 0], source: { id: part.id }, summary: { reusedAnswers: 3 } })
  const resumed = await derive('resumeEvaluation', whole, 'maxCostUsd: 10')
  expect(resumed).toMatchObject({ calls: [2, 0], spentUsd: 3, summary: { passed: 6, reusedAnswers: 3 } })
})

test('`last` is the newest answers to all of the items, and failures that were picked out are no source', async () => {
  const shop = await workshop(forge)
  const findLast = async (settings = {}) =>
    (await shop.read((await shop.job({ ...settings, reuse: 'last' })).id, 'EvaluationJob', 'source { id }')).source.id
  const good = await shop.job()
  shop.weather.wrong = [0, 1, 2]
  const bad = await shop.job()
  for (const args of ['', 'regrade: true']) await shop.ended((await shop.act('rescoreEvaluation', good.id, args)).id)
  const failures = await shop.job({ part: { onlyFailed: bad.id }, reuse: bad.id })
  const part = await shop.job({ part: { limit: 2 } })
  expect([await findLast({ part: { limit: 3 } }), await findLast({ part: { limit: 2 } })]).toEqual([bad.id, part.id])
  expect(await findLast()).toBe(bad.id)
  await expect(shop.job({ reuse: failures.id })).rejects.toThrow('were picked because they failed')
})

test('old grades never hide newer ones, and edited metrics are a new measurement', async () => {
  const team = await forge.tenant()
  let score = 1
  const judge = await mockAgent(() => completion({ content: JSON.stringify({ reasoning: 'r', score }) }))
  const providers = [{ name: 'judge', type: 'OPENAI', url: `${judge.url}v1`, apiKey: 'key-0123456789', model: 'm' }]
  const { url } = await mockAgent(({ input }) => ({ output: input }))
  const run = async (settings = {}) =>
    team.ended((await team.start({ url, providers, metrics: [JUDGE], items: echoItems(10), ...settings })).id)
  const first = await run()
  const rescore = async (args = '') => team.ended((await team.act('rescoreEvaluation', first.id, args)).id)
  const withMetrics = (metrics) => `profile: { name: "edited", version: { metrics: [${metrics}] } }`
  const readState = async () => (await read(team, first.agentVersion.id, 'AgentVersion', 'state')).state

  score = 0
  const regraded = await rescore('regrade: true')
  const copies = {
    'a re-score': rescore,
    'a job that reuses': () => run({ reuse: first.id }),
    'one with an item more': () => run({ reuse: first.id, items: echoItems(11), gate: { minPassRate: 0.5 } }),
    'one with a rule more': () => run({ reuse: first.id, metrics: [JUDGE, { type: 'NON_EMPTY' }] }),
  }
  for (const [name, copy] of Object.entries(copies))
    expect([name, (await copy()).summary.passed, await readState()]).toEqual([name, 10, 'FAILED'])
  const last = await run({ reuse: 'last' })
  expect(await read(team, last.id, 'EvaluationJob', 'source { id }')).toEqual({ source: { id: regraded.id } })

  const byRule = await rescore(withMetrics('{ type: NON_EMPTY }'))
  expect(await readState()).toBe('HEALTHY')
  await rescore(withMetrics('{ type: CONTAINS, value: "absent" }'))
  await team.ended((await team.act('rescoreEvaluation', byRule.id)).id)
  expect(await readState()).toBe('FAILED')
})
