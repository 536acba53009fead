import { expect, test } from 'vitest'
import { codeOf, useForge } from '../support/forge.ts'
import { echo, echoItems, mockAgent, never } from '../support/mock-agent.ts'
import { mockProvider } from '../support/mock-provider.ts'
import { recordStatements } from '../support/statements.ts'

const forge = useForge()

const FIGURES = `jobs activeJobs runs passed failed errored unscored passRate passRateInterval { low high }
  meanLatencyMs runsWithLatency inputTokens outputTokens runsWithTokens costUsd runsWithCost judgeCostUsd spentUsd`

const query = (api, fields, args = 'days: 2') =>
  `{ project(id: "${api.project}") { analytics(${args}) { ${fields} } } }`
const read = async (api, fields, args?) => (await api.run(query(api, fields, args))).analytics
const totals = async (api, args?) => (await read(api, `totals { ${FIGURES} }`, args)).totals
const groups = async (api, by) =>
  (await read(api, `groups(by: ${by}) { nodes { key name isDeleted totals { jobs runs } } }`)).groups.nodes

const move = ({ id }, data) => forge.server.services.prisma.evaluationJob.update({ where: { id: id.slice(11) }, data })

const usage = { input_tokens: 10, output_tokens: 2, cost: 0.25 }
const paid = ({ input }) => ({ output: input, usage })
const refuse = (response) => void response.writeHead(400).end('{}')

/** Each verdict costs $0.015. */
async function judging() {
  const { url } = await mockProvider({ chat: () => '{"score":1}' })
  const prices = { input: 1000, output: 1000 }
  return {
    providers: [{ name: 'judge', type: 'OPENAI', url, apiKey: 'key-0123456789', model: 'grader', prices }],
    metrics: [{ type: 'LLM_JUDGE', provider: 'judge', rubric: 'Is right' }],
  }
}

test('a project with no job has all its days, and measures nothing', async () => {
  const team = await forge.tenant()
  const { days, ...rest } = await read(
    team,
    `from to timeZone days { date ${FIGURES} } groups(by: MODEL) { totalCount }`,
    'from: "2024-02-28", to: "2024-03-01"',
  )
  expect(rest).toEqual({ from: '2024-02-28', to: '2024-03-01', timeZone: 'UTC', groups: { totalCount: 0 } })
  const nothing = await totals(team)
  expect(nothing).toMatchObject({ jobs: 0, runs: 0, passRate: null, passRateInterval: null, meanLatencyMs: null })
  expect(nothing).toMatchObject({ inputTokens: null, costUsd: null, judgeCostUsd: null, spentUsd: null })
  expect(days).toEqual(['2024-02-28', '2024-02-29', '2024-03-01'].map((date) => ({ date, ...nothing })))
})

test('errors count against the rate, unscored runs do not, and sums say what they cover', async () => {
  const team = await forge.tenant()
  const { url } = await mockAgent((body, { response }) =>
    body.input === 'broken' ? refuse(response) : body.input === 'paid' ? paid(body) : echo(body),
  )
  const items = [
    { input: 'paid', expected: 'paid' },
    { input: 'wrong', expected: 'right' },
    { input: 'broken', expected: 'broken' },
    { input: 'open' },
  ]
  await team.evaluate({ url, items: echoItems(7) })
  expect(await totals(team)).toMatchObject({ runs: 7, inputTokens: null, costUsd: null, spentUsd: null })
  await team.evaluate({ url, items, metrics: [{ type: 'EXACT_MATCH' }] })
  expect(await totals(team)).toMatchObject({
    jobs: 2,
    runs: 11,
    passed: 8,
    failed: 1,
    errored: 1,
    unscored: 1,
    passRate: 0.8,
    runsWithLatency: 10,
    inputTokens: 10,
    outputTokens: 2,
    runsWithTokens: 1,
    costUsd: 0.25,
    runsWithCost: 1,
    spentUsd: 0.25,
  })
})

test('latency is the mean over calls, and repeating a job does not narrow the interval', async () => {
  const team = await forge.tenant()
  const agent = await mockAgent()
  const quick = await team.evaluate({ url: agent.url, trials: 4 })
  agent.answer = (body) => new Promise((resolve) => setTimeout(resolve, 150, echo(body)))
  const slow = await team.evaluate({ url: agent.url })
  const runs = [...(await team.runs(quick.id)), ...(await team.runs(slow.id))]
  const { meanLatencyMs, passRateInterval } = await totals(team)
  expect(meanLatencyMs).toBeCloseTo(runs.reduce((sum, run) => sum + run.latencyMs, 0) / 25, 0)
  expect(passRateInterval.low).toBeCloseTo(slow.summary.passRateInterval.low, 9)
})

test("a job's day is that of its completion, in the zone asked for", async () => {
  const [team, { url }] = [await forge.tenant(), await mockAgent()]
  for (const completedAt of ['2026-03-28T22:59:59.999Z', '2026-03-28T23:00:00Z', '2026-03-29T22:00:00Z'])
    await move(await team.evaluate({ url }), { completedAt, createdAt: '2026-03-27T12:00:00Z' })
  async function jobsByDay(args) {
    const found = await read(team, 'totals { jobs } days { jobs } groups(by: AGENT) { nodes { days { jobs } } }', args)
    expect(found.groups.nodes).toEqual([{ days: found.days }])
    return [found.totals.jobs, found.days.map(({ jobs }) => jobs)]
  }
  expect(await jobsByDay('from: "2026-03-27", days: 4')).toEqual([3, [0, 2, 1, 0]])
  expect(await jobsByDay('from: "2026-03-27", days: 4, timeZone: "Europe/Berlin"')).toEqual([3, [0, 1, 1, 1]])
  expect(await jobsByDay('to: "2026-03-29", days: 1, timeZone: "Europe/Berlin"')).toEqual([1, [1]])
})

test('a running job adds what it has spent, and its runs once it is cancelled; a failed one counts too', async () => {
  const team = await forge.tenant()
  const agent = await mockAgent((body, { call }) => (call > 2 ? never() : paid(body)))
  const job = await team.start({ url: agent.url, concurrency: 1 })
  await expect
    .poll(() => totals(team))
    .toMatchObject({ jobs: 1, activeJobs: 1, runs: 0, passRate: null, costUsd: null, spentUsd: 0.5 })
  await team.act('cancelEvaluation', job.id)
  expect(await totals(team)).toMatchObject({ activeJobs: 0, runs: 2, passRate: 1, costUsd: 0.5, spentUsd: 0.5 })
  agent.answer = (_body, { response }) => refuse(response)
  expect((await team.evaluate({ url: agent.url, items: echoItems(2) })).status).toBe('FAILED')
  expect(await totals(team)).toMatchObject({ jobs: 2, runs: 4, passRate: 0.5, runsWithLatency: 2 })
})

test('a re-score adds only what its judges cost', async () => {
  const [team, { url }] = [await forge.tenant(), await mockAgent(paid)]
  const job = await team.evaluate({ url, ...(await judging()), items: echoItems(4) })
  const before = await totals(team)
  expect(before).toMatchObject({ runs: 4, costUsd: 1, judgeCostUsd: 0.06, spentUsd: 1.06 })
  await team.ended((await team.act('rescoreEvaluation', job.id)).id)
  expect(await totals(team)).toEqual({ ...before, jobs: 2 })
  await team.ended((await team.act('rescoreEvaluation', job.id, 'regrade: true')).id)
  expect(await totals(team)).toEqual({ ...before, jobs: 3, judgeCostUsd: 0.12, spentUsd: 1.12 })
})

test('a retry adds only the calls that it made, even when its source is outside the window', async () => {
  const team = await forge.tenant()
  const failing = new Set(['item-0', 'item-1', 'item-2'])
  const agent = await mockAgent((body, { response }) => (failing.has(body.input) ? refuse(response) : paid(body)))
  const job = await team.evaluate({ url: agent.url, ...(await judging()) })
  for (const input of ['item-0', 'item-1']) failing.delete(input)
  await team.ended((await team.act('retryErrors', job.id)).id)
  expect(await totals(team)).toMatchObject({ runs: agent.requests.length, inputTokens: 40, costUsd: 1, spentUsd: 1.06 })
  await move(job, { completedAt: '2020-01-01T00:00:00Z' })
  expect(await totals(team)).toMatchObject({
    jobs: 1,
    runs: 3,
    passed: 2,
    errored: 1,
    meanLatencyMs: null,
    inputTokens: 20,
    outputTokens: 4,
    runsWithTokens: 2,
    costUsd: 0.5,
    runsWithCost: 2,
    judgeCostUsd: 0.03,
    spentUsd: 0.53,
  })
})

test('an error that was paid for and its retry both cost money', async () => {
  const team = await forge.tenant()
  const agent = await mockAgent((body, { call }) => (call === 1 ? { usage } : paid(body)))
  const job = await team.evaluate({ url: agent.url, agent: { output: '$.output' }, items: echoItems(3) })
  expect(job.summary).toMatchObject({ errored: 1, runsWithCost: 3 })
  await team.ended((await team.act('retryErrors', job.id)).id)
  expect(await totals(team)).toMatchObject({ runs: 4, costUsd: 1, runsWithCost: 4, inputTokens: 30, runsWithTokens: 3 })
})

test('a cancelled retry adds what it paid, and none of its copies', async () => {
  const team = await forge.tenant()
  const agent = await mockAgent((body, { response }) => (body.input > 'item-2' ? refuse(response) : paid(body)))
  const job = await team.evaluate({ url: agent.url, concurrency: 1 })
  const before = await totals(team)
  agent.answer = (body) => (body.input === 'item-4' ? never() : paid(body))
  const retry = await team.act('retryErrors', job.id)
  await expect.poll(async () => (await team.job(retry.id)).progress.finished).toBe(4)
  await team.act('cancelEvaluation', retry.id)
  expect(await totals(team)).toEqual({ ...before, jobs: 2, spentUsd: 1 })
})

test('jobs are grouped by agent, model and provider, in pages, with a group for those that have none', async () => {
  const [team, { url }, model] = [await forge.tenant(), await mockAgent(), await mockProvider()]
  const providers = [{ name: 'Main', type: 'OPENAI', url: model.url, apiKey: 'key-0123456789', model: 'small' }]
  const backed = { name: 'Backed', agent: { provider: 'main' }, providers }
  const small = await team.evaluate({ ...backed, items: echoItems(2) })
  await team.evaluate({ ...backed, model: 'large', items: echoItems(4) })
  const plain = await team.evaluate({ url, ...(await judging()), items: echoItems(3) })
  await team.run(`mutation { deleteArtifact(id: "${plain.agent.id}") { id } }`)

  const none = { key: null, name: null, isDeleted: false, totals: { jobs: 1, runs: 3 } }
  expect(await groups(team, 'AGENT')).toEqual([
    { key: small.agent.id, name: 'Backed', isDeleted: false, totals: { jobs: 2, runs: 6 } },
    { ...none, key: plain.agent.id, name: 'bot', isDeleted: true },
  ])
  expect(await groups(team, 'MODEL')).toMatchObject([{ key: 'large', name: 'large' }, none, { name: 'small' }])
  expect(await groups(team, 'PROVIDER')).toMatchObject([
    { key: expect.stringMatching(/^provider:/), name: 'Main', totals: { runs: 6 } },
    none,
  ])

  const page = async (args) =>
    (await read(team, `groups(by: MODEL, ${args}) { totalCount pageInfo { hasNextPage endCursor } nodes { name } }`))
      .groups
  const first = await page('first: 2')
  expect(first).toMatchObject({ totalCount: 3, pageInfo: { hasNextPage: true }, nodes: { length: 2 } })
  expect(await page(`after: "${first.pageInfo.endCursor}"`)).toMatchObject({
    pageInfo: { hasNextPage: false },
    nodes: [{ name: 'small' }],
  })
})

test("a private agent's jobs are in nobody else's totals, days or groups, nor are another project's", async () => {
  const [team, stranger, { url }] = [await forge.tenant(), await forge.tenant(), await mockAgent(paid)]
  const [owner, colleague] = [await team.member('MEMBER'), await team.member('MEMBER')]
  const everything = `totals { ${FIGURES} } days { ${FIGURES} } ${['AGENT', 'MODEL', 'PROVIDER']
    .map((by) => `${by}: groups(by: ${by}) { totalCount nodes { key totals { runs } days { runs } } }`)
    .join(' ')}`
  await team.evaluate({ url })
  const before = await read(colleague, everything)
  await stranger.evaluate({ url })
  const secret = await owner.evaluate({ url, name: 'secret', agent: { model: 'unreleased' } })
  await owner.act('updateAgent', secret.agent.id, 'input: { revision: 1, visibility: PRIVATE }')
  await owner.ended((await owner.act('rescoreEvaluation', secret.id)).id)
  for (const api of [colleague, await team.key('MEMBER')]) expect(await read(api, everything)).toEqual(before)
  for (const api of [owner, team]) expect(await totals(api)).toMatchObject({ jobs: 3, runs: 10 })
})

test('totals, days and groups take one statement, which reads no run', async () => {
  const [team, { url }] = [await forge.tenant(), await mockAgent()]
  for (const name of ['a', 'b', 'c']) await team.evaluate({ url, name })
  const sent = await recordStatements(forge.server, () =>
    read(team, 'totals { runs } days { runs } groups(by: MODEL) { totalCount nodes { name totals { runs } } }'),
  )
  const statements = sent.filter((text) => /width_bucket/.test(text))
  expect(statements).toEqual([expect.not.stringContaining('"Run"')])
})

test.each([
  ['days: 367', 'days'],
  ['from: "2000-01-01"', 'from'],
  ['to: "yesterday"', 'to'],
  ['timeZone: "Nowhere\\u0000"', 'timeZone'],
])('%s is refused', async (args, path) => {
  const team = await forge.tenant()
  const reply = await team.raw(query(team, 'from', args))
  expect([codeOf(reply), reply.errors[0].extensions.fields[0].path]).toEqual(['BAD_INPUT', path])
})
