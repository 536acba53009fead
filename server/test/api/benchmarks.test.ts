import { describe, expect, test } from 'vitest'
import { codeOf, useForge } from '../support/forge.ts'
import { barrier, echoItems, jsonl, mockAgent } from '../support/mock-agent.ts'

const forge = useForge()

const BOARD = `rankBy headline alsoDiffersIn entries { job { id } label rank unranked test value interval { low high }
  passRate costUsd latencyMs tokens isOnCostFrontier isOnLatencyFrontier }`
const CREATE = 'mutation ($input: CreateBenchmarkInput!) { createBenchmark(input: $input) { id } }'
const START = 'mutation ($input: StartBenchmarkInput!) { startBenchmark(input: $input) { id axis jobCount } }'
const UPDATE = `mutation ($id: ID!, $input: UpdateBenchmarkInput!) {
  updateBenchmark(id: $id, input: $input) { name description rankBy revision jobCount } }`

const inputOf = (api, jobs, fields = {}) => ({
  input: { project: api.project, name: 'Bake-off', axis: 'AGENT', jobIds: jobs.map(({ id }) => id), ...fields },
})
const create = async (api, jobs, fields?) => (await api.run(CREATE, inputOf(api, jobs, fields))).id
const boardOf = async (api, id, rankBy?) =>
  (
    await api.run(
      `query ($id: ID!, $rankBy: RankBy) { benchmark(id: $id) { leaderboard(rankBy: $rankBy) { ${BOARD} } } }`,
      { id, rankBy },
    )
  ).leaderboard
const places = ({ entries }) => entries.map(({ label, rank, test: kind }) => [label, rank, kind])

const numberOf = (input) => Number(input.split('-')[1])

/** A job of an agent that gets the first `wrong` items wrong. `more` adds to its reply, or writes another. */
async function contestant(
  api,
  name,
  { wrong = 0, more = (_n, _exchange) => ({}), items = echoItems(40), ...rest } = {},
) {
  const { url } = await mockAgent(async ({ input }, exchange) => ({
    output: numberOf(input) < wrong ? 'no' : input,
    ...(await more(numberOf(input), exchange)),
  }))
  return api.evaluate({ url, name, items, retries: 0, ...rest })
}

const spending =
  (cost, tokens = 10) =>
  () => ({ usage: { input_tokens: tokens, output_tokens: tokens, cost } })

describe('ranks', () => {
  test('entries that the paired test cannot tell apart share a rank', async () => {
    const team = await forge.tenant()
    const jobs = []
    for (const [name, wrong] of Object.entries({ poor: 20, best: 4, near: 9, behind: 10 }))
      jobs.push(await contestant(team, name, { wrong }))
    const board = await boardOf(team, await create(team, jobs))
    // Five items that all go one way give p = 0.0625, and six give 0.031.
    expect(places(board)).toEqual([
      ['best v1', 1, null],
      ['near v1', 1, 'PAIRED'],
      ['behind v1', 3, 'PAIRED'],
      ['poor v1', 4, 'PAIRED'],
    ])
    expect(board.entries[0]).toMatchObject({ value: 0.9, interval: jobs[1].summary.passRateInterval })
    expect(board.headline).toBe(
      'best v1 is highest ranked on pass rate, at 90%, but cannot be told apart from near v1.',
    )
    expect(board.alsoDiffersIn).toEqual([])
  })

  test('with other items or metrics the test is unpaired, and the difference is named', async () => {
    const team = await forge.tenant()
    const jobs = [
      await contestant(team, 'best', { wrong: 4 }),
      await contestant(team, 'metrics', { wrong: 10, metrics: [{ type: 'CONTAINS', value: 'item' }] }),
      await contestant(team, 'items', { wrong: 25, items: echoItems(50).slice(10) }),
    ]
    const board = await boardOf(team, await create(team, jobs))
    expect(board.entries.map(({ rank, test: kind }) => [rank, kind])).toEqual([
      [1, null],
      [1, 'UNPAIRED'],
      [3, 'UNPAIRED'],
    ])
    expect(board.alsoDiffersIn).toEqual(['PROFILE', 'DATASET'])
    expect(board.headline).toContain('The jobs also differ in profile and dataset')
  })

  test('a best entry that is mostly unscored says so, and does not tie the others with each other', async () => {
    const team = await forge.tenant()
    const jobs = [
      await contestant(team, 'lucky', {
        items: echoItems(40).map((item, i) => (i < 2 ? item : { input: item.input })),
        metrics: [{ type: 'EXACT_MATCH' }],
      }),
      await contestant(team, 'good', { wrong: 2 }),
      await contestant(team, 'poor', { wrong: 18 }),
    ]
    const { entries, headline } = await boardOf(team, await create(team, jobs))
    expect(entries.map(({ rank }) => rank)).toEqual([1, 1, 3])
    expect(headline).toContain('at 100% with 38 runs unscored')
  })

  test('the same items in another order are paired', async () => {
    const team = await forge.tenant()
    const jobs = [
      await contestant(team, 'a'),
      await contestant(team, 'b', { wrong: 6, items: echoItems(40).toReversed() }),
    ]
    const id = await create(team, jobs)
    for (const rankBy of ['PASS_RATE', 'SCORE'])
      expect((await boardOf(team, id, rankBy)).entries[1]).toMatchObject({ rank: 2, test: 'PAIRED' })
  })

  test('each measure has its own order, and the frontier holds what nothing beats in both', async () => {
    const team = await forge.tenant()
    const slowly = () => new Promise((resolve) => setTimeout(resolve, 600, spending(0.04, 5)()))
    const jobs = [
      await contestant(team, 'large', { more: slowly, concurrency: 40 }),
      await contestant(team, 'small', { wrong: 10, more: spending(0.01, 50), trials: 2, concurrency: 2 }),
      await contestant(team, 'waste', { wrong: 20, more: spending(0.02, 20), concurrency: 2 }),
    ]
    const id = await create(team, jobs, { rankBy: 'COST' })
    const ranked = async (rankBy?) =>
      (await boardOf(team, id, rankBy)).entries.map(({ label, rank, value }) => [
        label.slice(0, 5),
        rank,
        Number(value.toFixed(6)),
      ])
    expect(await ranked()).toEqual([
      ['small', 1, 0.01],
      ['waste', 2, 0.02],
      ['large', 3, 0.04],
    ])
    expect(await ranked('TOKENS')).toEqual([
      ['large', 1, 10],
      ['waste', 2, 40],
      ['small', 3, 100],
    ])
    expect(await ranked('SCORE')).toEqual([
      ['large', 1, 1],
      ['small', 2, 0.875],
      ['waste', 3, 0.75],
    ])
    expect((await ranked('LATENCY'))[2].slice(0, 2)).toEqual(['large', 3])
    const { entries } = await boardOf(team, id, 'PASS_RATE')
    expect(entries.map(({ isOnCostFrontier }) => isOnCostFrontier)).toEqual([true, true, false])
    expect(entries.slice(0, 2).map(({ isOnLatencyFrontier }) => isOnLatencyFrontier)).toEqual([true, true])
  })

  test('a cost that any run lacks is not ranked or plotted', async () => {
    const team = await forge.tenant()
    const seen = new Set()
    const once = (n) => (seen.has(n) ? {} : (seen.add(n), spending(0.001)()))
    const jobs = [
      await contestant(team, 'silent'),
      await contestant(team, 'patchy', { more: (n) => (n > 0 ? spending(0.001)() : {}) }),
      await contestant(team, 'one trial', { more: once, trials: 2 }),
      await contestant(team, 'free', { more: spending(0) }),
    ]
    const { entries } = await boardOf(team, await create(team, jobs), 'COST')
    expect(entries[0]).toMatchObject({ job: { id: jobs[3].id }, rank: 1, value: 0, isOnCostFrontier: true })
    const unranked = {
      rank: null,
      value: null,
      costUsd: null,
      isOnCostFrontier: false,
      unranked: 'Cost: not reported for every run.',
    }
    expect(entries.slice(1)).toMatchObject([unranked, unranked, unranked])
  })

  test('an entry that is cheaper on every shared item does not rank below one that errored on the dear items', async () => {
    const team = await forge.tenant()
    const dodging = (n, { response }) => (n < 10 ? void response.writeHead(400).end() : spending(0.02)())
    const jobs = [
      await contestant(team, 'dodger', { more: dodging }),
      await contestant(team, 'honest', { more: (n) => spending(n < 10 ? 1 : 0.01)() }),
    ]
    const id = await create(team, jobs)
    expect(places(await boardOf(team, id, 'COST'))).toEqual([
      ['dodger v1', 1, null],
      ['honest v1', 1, 'PAIRED'],
    ])
    expect((await boardOf(team, id, 'SCORE')).entries.map(({ value }) => value)).toEqual([1, 0.75])
  })

  test('a job that is running, cancelled, unscored or stopped early has a reason in place of a rank', async () => {
    const team = await forge.tenant()
    const items = echoItems(200)
    const good = await contestant(team, 'good', { items })
    const { open, opened } = barrier()
    const { url } = await mockAgent(() => opened.then(() => ({ output: 'no' })))
    const early = await team.start({
      url,
      name: 'early',
      items,
      concurrency: 2,
      gate: { baseline: good.id, failFast: true },
    })
    const cancelled = await team.start({ url, name: 'cancelled', items })
    await team.act('cancelEvaluation', cancelled.id)
    const scorer = await mockAgent(() => ({}))
    const unscored = await contestant(team, 'unscored', {
      items: echoItems(3),
      metrics: [{ type: 'CUSTOM', url: scorer.url }],
    })
    const id = await create(team, [good, early, cancelled, unscored])
    const reasons = async () => (await boardOf(team, id)).entries.map(({ rank, unranked }) => rank ?? unranked)
    expect(await reasons()).toEqual([1, 'It has not finished.', 'It was cancelled.', 'No run was scored.'])
    expect((await boardOf(team, id)).headline).toContain('Not ranked: 2 jobs. Still running: 1 job.')

    open()
    await team.ended(early.id)
    expect((await reasons())[1]).toBe('It stopped early.')
    expect((await boardOf(team, id)).entries[1]).toMatchObject({ passRate: null, isOnLatencyFrontier: false })
    await expect(create(team, [early])).rejects.toThrow('stopped early')
  })
})

describe('a matrix', () => {
  async function prepared() {
    const team = await forge.tenant()
    const agent = await mockAgent()
    const called = { url: agent.url, agent: { body: '{"input":"{{input}}","model":"{{model?}}"}' } }
    const first = await team.evaluate({ ...called, template: '{{input}}' })
    const second = await team.evaluate({ ...called, name: 'rival', template: 'Say {{input}}' })
    const input = {
      name: 'Matrix',
      agentVersionIds: [first.agentVersion.id],
      datasetVersionIds: [first.datasetVersion.id],
    }
    const totals = () =>
      team
        .run('query ($id: ID!) { project(id: $id) { evaluationJobs { totalCount } benchmarks { totalCount } } }', {
          id: team.project,
        })
        .then(({ evaluationJobs, benchmarks }) => [evaluationJobs.totalCount - 2, benchmarks.totalCount])
    const start = (more, api = team) => api.run(START, { input: { ...input, ...more } })
    return { team, agent, first, second, totals, start }
  }

  test('starts every combination once, and fills the benchmark', async () => {
    const { team, agent, first, second, start } = await prepared()
    const promptVersionIds = [second.promptVersion.id, first.promptVersion.id, first.promptVersion.id]
    const { id, ...started } = await start({ promptVersionIds, trials: 2 })
    expect(started).toEqual({ axis: 'PROMPT', jobCount: 2 })
    await expect.poll(async () => (await boardOf(team, id)).entries.map(({ value }) => value)).toEqual([1, 0])
    expect(agent.requests).toHaveLength(10 + 20)

    const wide = await start({ agentVersionIds: [first.agentVersion.id, second.agentVersion.id], models: ['s', 'm'] })
    const board = await boardOf(team, wide.id)
    expect([wide.axis, board.alsoDiffersIn]).toEqual(['AGENT', ['MODEL']])
    expect(board.entries.map(({ label }) => label).sort()).toEqual([
      'bot v1 · m',
      'bot v1 · s',
      'rival v1 · m',
      'rival v1 · s',
    ])
  })

  test('starts nothing if any of it is refused', async () => {
    const { team, agent, first, second, totals, start } = await prepared()
    const broken = await team.run(
      'mutation ($input: CreatePromptInput!) { createPrompt(input: $input) { activeVersion { id } } }',
      {
        input: { project: team.project, name: 'broken', version: { template: '{{missing}}' } },
      },
    )
    const foreign = await (await forge.tenant()).evaluate({ url: (await mockAgent()).url })
    const models = Array.from({ length: 26 }, (_, n) => `m${n}`)
    for (const [more, message] of [
      [{ promptVersionIds: [first.promptVersion.id, broken.activeVersion.id] }, 'missing'],
      [{ datasetVersionIds: [first.datasetVersion.id, foreign.datasetVersion.id] }, 'another project'],
      [{ agentVersionIds: [first.agentVersion.id, second.agentVersion.id], models }, 'That is 52 jobs'],
      [{ gate: { baseline: first.id, failFast: true } }, 'cannot fail fast'],
      [{ agentVersionIds: [] }, 'agentVersionIds'],
    ])
      await expect(start(more)).rejects.toThrow(message)
    await expect(start({}, await team.key('VIEWER'))).rejects.toMatchObject({ code: 'FORBIDDEN' })
    expect(await totals()).toEqual([0, 0])
    expect(agent.requests).toHaveLength(10)
  })

  test('a described one is started once by a key, though its first request used up the upload', async () => {
    const { team, agent, totals } = await prepared()
    const input = {
      project: team.project,
      agents: ['one', 'two'].map((name) => ({ name, version: { url: agent.url } })),
      dataset: { name: 'sent', version: { uploadId: (await team.upload('sent.jsonl', jsonl(echoItems(3)))).id } },
      idempotencyKey: 'nightly',
    }
    const start = (more = {}) =>
      team.run('mutation ($input: EvaluateMatrixInput!) { evaluateMatrix(input: $input) { id axis } }', {
        input: { ...input, ...more },
      })
    const first = await start()
    expect([first.axis, await start()]).toEqual(['AGENT', first])
    await expect(start({ trials: 2 })).rejects.toMatchObject({ code: 'CONFLICT' })
    expect(await totals()).toEqual([2, 1])
  })

  test('one key starts it once, however many requests race', async () => {
    const { totals, start } = await prepared()
    const request = { models: ['s', 'm'], idempotencyKey: 'nightly' }
    const started = await Promise.all([start(request), start(request), start(request)])
    expect(new Set(started.map(({ id }) => id)).size).toBe(1)
    await expect(start({ ...request, trials: 2 })).rejects.toMatchObject({ code: 'CONFLICT' })
    expect(await totals()).toEqual([2, 1])
  })

  test('may have 50 jobs, and then takes no more', async () => {
    const { team, first, start } = await prepared()
    const { id } = await start({ models: Array.from({ length: 50 }, (_, n) => `m${n}`) })
    await expect(team.run(UPDATE, { id, input: { revision: 1, addJobIds: [first.id] } })).rejects.toThrow('at most 50')
    await expect
      .poll(async () => (await boardOf(team, id)).headline, { interval: 500, timeout: 50_000 })
      .toMatch(/from 49 others\.$/)
  })
})

test('an edit needs a fresh revision, and only an admin deletes, which leaves the jobs', async () => {
  const team = await forge.tenant()
  const [a, b] = [await contestant(team, 'a'), await contestant(team, 'b')]
  const member = await team.key('MEMBER')
  const id = await create(member, [a, a], { description: 'Why' })
  const edit = (input) => member.run(UPDATE, { id, input })
  expect(await edit({ revision: 1, rankBy: 'COST', addJobIds: [a.id, b.id] })).toEqual({
    name: 'Bake-off',
    description: 'Why',
    rankBy: 'COST',
    revision: 2,
    jobCount: 2,
  })
  await expect(edit({ revision: 1, name: 'Stale' })).rejects.toMatchObject({ code: 'CONFLICT' })
  const emptied = await edit({ revision: 2, description: null, removeJobIds: [a.id, b.id] })
  expect(emptied).toMatchObject({ description: null, jobCount: 0 })
  expect((await boardOf(team, id)).headline).toBe('It has no job yet.')
  await expect(create(await forge.tenant(), [a])).rejects.toThrow('another project')

  await edit({ revision: 3, addJobIds: [a.id] })
  await expect(member.act('deleteBenchmark', id)).rejects.toMatchObject({ code: 'FORBIDDEN' })
  await team.act('deleteBenchmark', id)
  expect([await team.node(id), await team.node(a.id)]).toEqual([null, { id: a.id }])
})

test("a private agent's job leaves no trace in a colleague's leaderboard or report", async () => {
  const team = await forge.tenant()
  const [owner, colleague] = [await team.member('MEMBER'), await team.member('MEMBER')]
  const { url } = await mockAgent()
  const open = await team.evaluate({ url, name: 'open' })
  const secret = await owner.evaluate({ url, name: 'secret', items: echoItems(30) })
  await owner.act('updateAgent', secret.agent.id, 'input: { revision: 1, visibility: PRIVATE }')
  const id = await create(owner, [open, secret])
  expect((await boardOf(owner, id)).entries).toHaveLength(2)
  const board = await boardOf(colleague, id)
  expect([places(board), board.alsoDiffersIn]).toEqual([[['open v1', 1, null]], []])
  expect(await colleague.node(id, '... on Benchmark { jobCount }')).toEqual({ jobCount: 1 })
  for (const format of ['json', 'csv', 'html']) {
    const report = await (await colleague.fetch(`/exports/${id}?format=${format}`)).text()
    expect([report.includes('open v1'), report.includes('secret')]).toEqual([true, false])
  }
  expect(codeOf(await colleague.raw(CREATE, inputOf(colleague, [secret])))).toBe('NOT_FOUND')
  expect(codeOf(await colleague.raw(UPDATE, { id, input: { revision: 1, removeJobIds: [secret.id] } }))).toBe(
    'NOT_FOUND',
  )
})
