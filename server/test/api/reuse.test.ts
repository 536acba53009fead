import { expect, test } from 'vitest'
import { erase } from '../support/erasure.ts'
import { expectConsistent, useForge } from '../support/forge.ts'
import { echoItems, jsonl, mockAgent } from '../support/mock-agent.ts'
import { completion } from '../support/mock-provider.ts'
import { read } from '../support/workshop.ts'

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

  const rescored = await derive('rescoreEvaluation', first)
  expect(rescored).toMatchObject({ calls: [0, 2], summary: { reusedAnswers: 0, reusedGrades: 1 } })
  expect(await derive('rescoreEvaluation', first, 'regrade: true')).toMatchObject({
    calls: [0, 3],
    summary: { reusedGrades: 0 },
  })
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
  const { analytics } = await team.run(
    'query ($project: ID!) { project(id: $project) { analytics { totals { jobs runs costUsd spentUsd } } } }',
    { project: team.project },
  )
  expect(analytics.totals).toEqual({ jobs: 2, runs: 11, costUsd: 11, spentUsd: 11 })
})
