import { once } from 'node:events'
import http from 'node:http'
import { setTimeout as sleep } from 'node:timers/promises'
import { gzipSync } from 'node:zlib'
import { describe, expect, test, vi } from 'vitest'
import { numberOf } from '../support/builds.ts'
import { expectConsistent, useForge } from '../support/forge.ts'
import { freePort } from '../support/infrastructure.ts'
import { barrier, echo, echoItems, mockAgent } from '../support/mock-agent.ts'
import { uuidIn } from '../support/workshop.ts'

const forge = useForge({ tuning: { refillMs: 2000 } })

const callsFor = (agent, input) => agent.requests.filter(({ body }) => body.input === input).length
const status =
  (code, headers = {}) =>
  (_body, { response }) =>
    response.writeHead(code, headers).end()
const brokenOff = (_body, { response }) =>
  response
    .writeHead(200, { 'content-type': 'text/event-stream' })
    .end('data: {"choices":[{"delta":{"content":"item"}}]}\n\n')
const reset = (_body, { response }) => response.destroy()
const money = (team, { id }) =>
  team.node(id, '... on EvaluationJob { spentUsd summary { costUsd judgeCostUsd ungraded total } gate { reasons } }')

const PATIENT = { timeout: 30_000, interval: 100 }
const pauseOf = (team, id) =>
  vi.waitUntil(async () => /^Paused.*/.exec((await team.job(id)).statusReason)?.[0], PATIENT)

/** Most of these tests only wait, so they wait together. */
const setUp = async ({ onTestFinished }) => ({
  team: await forge.tenant(),
  agentThat: (answer?) => mockAgent(answer, onTestFinished),
  onTestFinished,
})

describe('an outage', () => {
  test.concurrent.for([
    ['resets every call', reset, 16, 200],
    ['answers 503', status(503), 16, 100],
    ['answers 500', status(500), 16, 100],
    ['answers 500 to one call at a time', status(500), 1, 60],
    ['answers 404', status(404), 16, 100],
    ['breaks off its streams', brokenOff, 16, 100],
    ['resets its last calls', reset, 16, 46],
  ])('in which the agent %s pauses the job, and costs no item', async ([_how, fail, concurrency, items], context) => {
    const { team, agentThat } = await setUp(context)
    let isDown = true
    const answered = []
    const agent = await agentThat((body, exchange) => {
      if (exchange.call > 40 && isDown) return fail(body, exchange)
      answered.push(body.input)
      return echo(body)
    })
    const { id } = await team.start({ url: agent.url, items: echoItems(items), concurrency })
    expect(await pauseOf(team, id)).toMatch(/^Paused .*127\.0\.0\.1.* stopped answering/)
    const before = agent.requests.length
    await sleep(2000)
    expect(agent.requests.length - before).toBeLessThan(concurrency + 6)
    isDown = false
    expect(await team.ended(id)).toMatchObject({ statusReason: null, summary: { passed: items } })
    expect([answered.length, agent.peak <= concurrency]).toEqual([items, true])
    await expectConsistent(team, id)
  })

  test.concurrent('gives every retry back', async (context) => {
    const { team, agentThat } = await setUp(context)
    let isDown = true
    const triesSince = new Map()
    const agent = await agentThat((body, exchange) => {
      if (exchange.call <= 5) return echo(body)
      if (isDown) return reset(body, exchange)
      triesSince.set(body.input, (triesSince.get(body.input) ?? 0) + 1)
      return body.input === 'item-6' && triesSince.get(body.input) <= 2 ? status(500)(body, exchange) : echo(body)
    })
    const { id } = await team.start({ url: agent.url, items: echoItems(40), retries: 2, concurrency: 4 })
    expect(await pauseOf(team, id)).toMatch(/^Paused/)
    isDown = false
    expect((await team.ended(id)).summary.passed).toBe(40)
  })

  test.concurrent('of a server that stops listening is waited out, even by the last item', async (context) => {
    const { team, onTestFinished } = await setUp(context)
    let calls = 0
    const server = http.createServer((request, response) => {
      if (++calls === 2) server.close()
      request.resume()
      response.setHeader('connection', 'close').end('fine')
    })
    onTestFinished(() => void server.close())
    const port = await freePort()
    await once(server.listen(port, '127.0.0.1'), 'listening')
    const settings = { items: echoItems(3), metrics: [{ type: 'NON_EMPTY' }], concurrency: 1, retries: 1 }
    const { id } = await team.start({ url: `http://127.0.0.1:${port}`, ...settings })
    expect(await pauseOf(team, id)).toMatch(/^Paused .* refused the connection/)
    await sleep(1500)
    server.listen(port, '127.0.0.1')
    expect((await team.ended(id)).summary.passed).toBe(3)
  })

  test.concurrent('of a scorer leaves no run unscored, and asks the agent nothing twice', async (context) => {
    const { team, agentThat } = await setUp(context)
    let isDown = true
    const agent = await agentThat()
    const scorer = await agentThat((body, exchange) =>
      exchange.call > 5 && isDown ? reset(body, exchange) : { score: 1 },
    )
    const { id } = await team.start({
      url: agent.url,
      items: echoItems(60),
      metrics: [{ type: 'CUSTOM', url: scorer.url }],
    })
    expect(await pauseOf(team, id)).toMatch(new URL(scorer.url).origin)
    isDown = false
    expect([(await team.ended(id)).summary.passed, agent.requests.length]).toEqual([60, 60])
  })

  test.concurrent.for([20, 57])('that item %i causes, behind a gateway, costs no other item', async (bad, context) => {
    const { team, agentThat } = await setUp(context)
    let crashedAt = -Infinity
    // The calls around the bad one are all in flight at its first crash, in whatever order the lanes send them.
    const [wave, first] = [barrier(), bad - 9]
    const agent = await agentThat(async (body, exchange) => {
      if (numberOf(body.input) >= first) await wave.opened
      const began = performance.now()
      if (numberOf(body.input) === bad && began > crashedAt + 600) crashedAt = began
      await sleep(began > crashedAt + 600 ? 150 : 0)
      return began > crashedAt + 600 ? echo(body) : status(502)(body, exchange)
    })
    const { id } = await team.start({ url: agent.url, items: echoItems(60) })
    const inWave = Math.min(16, 60 - first)
    await vi.waitUntil(async () => (await team.job(id)).progress.passed === first && agent.inFlight === inWave, PATIENT)
    wave.open()
    expect((await team.ended(id)).summary).toMatchObject({ passed: 59, errored: 1 })
  })

  test.concurrent('is not waited out without retries', async (context) => {
    const { team, agentThat } = await setUp(context)
    const agent = await agentThat((body, exchange) => (exchange.call > 10 ? reset(body, exchange) : echo(body)))
    const job = await team.evaluate({ url: agent.url, items: echoItems(50), retries: 0 })
    expect([job.summary.errored, agent.requests.length]).toEqual([40, 50])
  })

  test.concurrent.for([
    ['scattered', (n) => n % 10 === 3, 16, 10],
    ['scattered, one call at a time', (n) => n % 50 === 3, 1, 2],
    ['side by side', (n) => n >= 20 && n < 50, 16, 30],
    ['last', (n) => n >= 97, 16, 3],
    ['last, one call at a time', (n) => n >= 98, 1, 2],
  ])('is not what bad items are taken for: %s', async ([_where, isBad, concurrency, bad], context) => {
    const { team, agentThat } = await setUp(context)
    const agent = await agentThat((body, exchange) =>
      (isBad(numberOf(body.input)) ? status(500) : echo)(body, exchange),
    )
    const job = await team.evaluate({ url: agent.url, items: echoItems(100), concurrency, retries: 2 })
    expect(job.summary).toMatchObject({ passed: 100 - bad, errored: bad })
    expect(agent.requests.filter(({ body }) => !isBad(numberOf(body.input)))).toHaveLength(100 - bad)
  })
})

describe('an item that is always refused', () => {
  const told = { 'retry-after-ms': '200' }
  test.concurrent.for([
    ['with a wait', told, 16, 200, ['item-3']],
    ['with none', {}, 16, 200, ['item-3']],
    ['in a job of one round', told, 16, 8, ['item-3']],
    ['one call at a time', told, 1, 12, ['item-3']],
    ['one call at a time, with no wait', {}, 1, 12, ['item-3']],
    ['side by side, in every slot', told, 2, 30, ['item-3', 'item-4', 'item-5']],
    ['beside another', told, 4, 200, ['item-3', 'item-5']],
  ])('errors alone: %s', async ([_how, headers, concurrency, items, refused], context) => {
    const { team, agentThat } = await setUp(context)
    const agent = await agentThat((body, exchange) =>
      refused.includes(body.input) ? status(429, headers)(body, exchange) : sleep(20, echo(body)),
    )
    const job = await team.evaluate({ url: agent.url, items: echoItems(items), concurrency, retries: 2 })
    const errored = (await team.runs(job.id)).filter(({ outcome }) => outcome === 'ERRORED')
    expect(errored.map(({ input }) => input)).toEqual(refused)
    expect(errored[0]).toMatchObject({ httpStatus: 429, error: expect.stringContaining('alone is refused') })
  })

  test.concurrent('gets its last attempt by itself', async (context) => {
    const { team, agentThat } = await setUp(context)
    let [answered, busy] = [0, 0]
    const agent = await agentThat(async (body, exchange) => {
      const isLarge = /item-[1-4]$/.test(body.input)
      if (isLarge && (answered < 56 || busy > 0)) return status(429)(body, exchange)
      busy += Number(isLarge)
      await sleep(isLarge ? 200 : 40)
      busy -= Number(isLarge)
      answered++
      return echo(body)
    })
    const job = await team.evaluate({ url: agent.url, items: echoItems(60), concurrency: 4, retries: 0 })
    expect(job.summary.passed).toBe(60)
  })

  test.concurrent('gets more attempts while a bucket that names no wait may be filling', async (context) => {
    const { team, agentThat } = await setUp(context)
    let lastAnswerAt = 0
    const agent = await agentThat((body, exchange) => {
      if (body.input === 'item-3' && performance.now() - lastAnswerAt < 1500) return status(429)(body, exchange)
      lastAnswerAt = performance.now()
      return echo(body)
    })
    const job = await team.evaluate({ url: agent.url, items: echoItems(30), concurrency: 2, retries: 0 })
    expect(job.summary.passed).toBe(30)
  })

  test.concurrent('is not what a limit on calls at once makes of one', async (context) => {
    const { team, agentThat } = await setUp(context)
    let busy = 0
    const agent = await agentThat(async (body, exchange) => {
      if (busy === 3) return status(429)(body, exchange)
      busy++
      await sleep(30)
      busy--
      return echo(body)
    })
    const job = await team.evaluate({ url: agent.url, items: echoItems(150), concurrency: 4, retries: 0 })
    expect(job.summary.passed).toBe(150)
  })
})

describe('money', () => {
  const paid = (cost) => (body) => sleep(20, { ...echo(body), usage: { cost } })
  const judged = (judge, prices?) => ({
    providers: [{ name: 'judge', type: 'CUSTOM', url: `${judge.url}v1`, model: 'grader', prices }],
    metrics: [{ type: 'EXACT_MATCH' }, { type: 'LLM_JUDGE', provider: 'judge' }],
  })
  const grade = () => ({
    choices: [{ index: 0, message: { role: 'assistant', content: '{"score":1}' }, finish_reason: 'stop' }],
    usage: { prompt_tokens: 1000, completion_tokens: 0 },
  })

  test.concurrent("answers outlast the judge's quota, count at once, and are graded on resume", async (context) => {
    const { team, agentThat } = await setUp(context)
    const all = barrier()
    const agent = await agentThat(async (body) => {
      if (agent.requests.length === 64) all.open()
      await all.opened
      return { ...echo(body), usage: { cost: 0.05 } }
    })
    const judge = await agentThat((body, exchange) => (exchange.call > 20 ? status(402)(body, exchange) : grade()))
    const settings = {
      url: agent.url,
      items: echoItems(64),
      concurrency: 64,
      ...judged(judge, { input: 10, output: 0 }),
    }
    const job = await team.evaluate(settings)
    expect(job.stopCause).toBe('QUOTA')
    expect(await money(team, job)).toMatchObject({
      spentUsd: 3.4,
      summary: { total: 20, ungraded: 44, costUsd: 3.2, judgeCostUsd: 0.2 },
      gate: { reasons: expect.arrayContaining([expect.stringContaining('not graded yet: 44')]) },
    })

    judge.answer = grade
    await team.act('resumeEvaluation', job.id)
    expect([(await team.ended(job.id)).summary.passed, agent.requests.length]).toEqual([64, 64])
    const summary = { ungraded: 0, costUsd: 3.2, judgeCostUsd: 0.64 }
    expect(await money(team, job)).toMatchObject({ spentUsd: 3.84, summary })
    await expectConsistent(team, job.id)
  })

  test.concurrent('they outlast a cancel too, with the grades that they had', async (context) => {
    const { team, agentThat } = await setUp(context)
    const hold = barrier()
    const [agent, first] = [await agentThat(paid(1)), await agentThat(() => ({ score: 1 }))]
    const second = await agentThat(async () => (await hold.opened, { score: 1 }))
    const metrics = [first, second].map(({ url }) => ({ type: 'CUSTOM', url }))
    const job = await team.start({ url: agent.url, metrics })
    await vi.waitUntil(() => second.requests.length === 5, PATIENT)
    const where = { jobId: uuidIn(job.id), run: { contains: '"passed":true' } }
    await vi.waitUntil(async () => (await forge.server.services.prisma.ungradedRun.count({ where })) === 5, PATIENT)
    await team.act('cancelEvaluation', job.id)
    expect(await money(team, job)).toMatchObject({ spentUsd: 5, summary: { ungraded: 5, costUsd: 5 } })
    await vi.waitUntil(() => second.inFlight === 0, PATIENT)
    hold.open()
    await team.act('resumeEvaluation', job.id)
    expect((await team.ended(job.id)).summary).toMatchObject({ passed: 5, costUsd: 5 })
    expect([agent.requests.length, first.requests.length]).toEqual([5, 5])
  })

  test.concurrent('a failed attempt that states a cost is counted', async (context) => {
    const { team, agentThat } = await setUp(context)
    const agent = await agentThat((body, { response, call }) =>
      call === 1 ? response.writeHead(500).end('{"usage":{"cost":2}}') : paid(1)(body),
    )
    expect(await money(team, await team.evaluate({ url: agent.url }))).toMatchObject({
      spentUsd: 7,
      summary: { costUsd: 5 },
    })
  })

  test.concurrent('a budget holds at any concurrency, also one that a resume adds', async (context) => {
    const { team, agentThat } = await setUp(context)
    const agent = await agentThat(paid(0.1))
    const settings = { url: agent.url, items: echoItems(400), concurrency: 64 }
    const job = await team.evaluate({ ...settings, maxCostUsd: 1 })
    expect([job.stopCause, job.summary.costUsd, agent.requests.length]).toEqual(['COST_LIMIT', 1, 10])

    agent.answer = status(402)
    const stopped = await team.evaluate(settings)
    agent.answer = paid(0.1)
    await team.act('resumeEvaluation', stopped.id, 'maxCostUsd: 2')
    expect((await team.ended(stopped.id)).summary.costUsd).toBe(2)
    await team.act('resumeEvaluation', stopped.id, 'maxCostUsd: 1000')
    expect([(await team.ended(stopped.id)).summary.passed, agent.peak]).toEqual([400, expect.toSatisfy((n) => n <= 64)])
    await expectConsistent(team, stopped.id)
  })

  test.concurrent('a stop loses no cost of a run that it cuts short', async (context) => {
    const { team, agentThat } = await setUp(context)
    const agent = await agentThat((body, { response }) =>
      numberOf(body.input) % 2 ? response.writeHead(500).end('{"usage":{"cost":0.125}}') : paid(0.125)(body),
    )
    const job = await team.evaluate({ url: agent.url, items: echoItems(100), maxCostUsd: 1 })
    expect([job.stopCause, (await money(team, job)).spentUsd]).toEqual(['COST_LIMIT', agent.requests.length / 8])
  })

  test.concurrent.for([
    ['a single reply', undefined],
    ['a conversation', { body: '{"input":"{{input}}","id":"{{run.session}}"}' }],
  ])('a budget holds where every attempt at %s is paid for and fails', async ([_what, settings], context) => {
    const { team, agentThat } = await setUp(context)
    const agent = await agentThat((_body, { response }) => response.writeHead(500).end('{"usage":{"cost":0.125}}'))
    const job = await team.evaluate({
      url: agent.url,
      agent: settings,
      items: echoItems(100),
      retries: 5,
      maxCostUsd: 0.75,
    })
    expect([job.stopCause, (await money(team, job)).spentUsd, agent.requests.length]).toEqual(['COST_LIMIT', 0.75, 6])
  })

  test.concurrent('a budget that no cost is known for stops the job', async (context) => {
    const { team, agentThat } = await setUp(context)
    const agent = await agentThat()
    const job = await team.evaluate({ url: agent.url, items: echoItems(200), concurrency: 64, maxCostUsd: 1 })
    expect([job.stopCause, agent.requests.length]).toEqual(['COST_UNKNOWN', 4])
    expect(job.statusReason).toMatch(
      /`maxCostUsd`\) of \$1\.00 cannot be kept: .* no call to the agent had a known cost/,
    )
  })

  test.concurrent('a budget says which calls it covers', async (context) => {
    const { team, agentThat } = await setUp(context)
    const [agent, judge] = [await agentThat(), await agentThat(grade)]
    const settings = { url: agent.url, items: echoItems(20), maxCostUsd: 5 }
    const ofJudge = await team.evaluate({ ...settings, ...judged(judge, { input: 1, output: 0 }) })
    expect(ofJudge.gate.reasons).toContain(
      'The cost limit (`maxCostUsd`) covers only the calls to the model grader of "judge". It leaves out the calls to the agent, which reported no cost.',
    )
    agent.answer = (body) => (numberOf(body.input) % 2 ? paid(1)(body) : echo(body))
    expect((await team.evaluate(settings)).statusReason).toMatch(/reached .* It leaves out some calls to the agent/)
  })
})

describe('large replies', () => {
  const output = 'x'.repeat(1_500_000)
  const body = JSON.stringify({ output })
  test.each([
    ['on a connection that then closes', { connection: 'close' }, body],
    ['packed', { 'content-encoding': 'gzip' }, gzipSync(body)],
  ])('more than the memory for them takes, %s, are each read once', async (_how, headers, sent) => {
    const team = await forge.tenant()
    const all = barrier()
    const agent = await mockAgent(async (_body, { response, call }) => {
      if (call === 32) all.open()
      await all.opened
      response.writeHead(200, { 'content-type': 'application/json', ...headers }).end(sent)
    })
    const metrics = [{ type: 'LENGTH', min: output.length, max: output.length }]
    const job = await team.evaluate({ url: agent.url, items: echoItems(32), concurrency: 32, metrics })
    expect([job.summary.passed, agent.requests.length]).toEqual([32, 32])
    expect((await team.ended((await team.act('rescoreEvaluation', job.id)).id)).summary.passed).toBe(32)
  })
})

describe('a pause in Forge', () => {
  const watchful = useForge({ tuning: { minPauseMs: 400 } })

  /** The agent shares Forge's process, so it can hold it. */
  const freezingAt =
    (frozenCall) =>
    (body, { call }) => {
      if (call === frozenCall) Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 1200)
      return { ...echo(body), usage: { cost: 1 } }
    }

  test('is no latency of the agent, and no timeout', async () => {
    const [team, agent] = [await watchful.tenant(), await mockAgent(freezingAt(2))]
    const job = await team.evaluate({ url: agent.url, concurrency: 1, retries: 0, timeoutMs: 1000 })
    expect([job.gate.outcome, agent.requests.length, (await team.runs(job.id))[1].latencyMs]).toEqual(['PASS', 5, null])
    expect(job.summary.latencyMs.max).toBeLessThan(1000)
    expect(job.gate.reasons).toContainEqual(expect.stringContaining('Forge was held up during'))
    const { runs } = await team.node(job.id, '... on EvaluationJob { runs(order: SLOWEST) { nodes { latencyMs } } }')
    expect(runs.nodes.map(({ latencyMs }) => latencyMs === null).at(-1)).toBe(true)
  })

  test('makes the call again if the job is judged by its latency', async () => {
    const [team, agent] = [await watchful.tenant(), await mockAgent(freezingAt(2))]
    const job = await team.evaluate({ url: agent.url, concurrency: 1, gate: { maxP95LatencyMs: 1000 } })
    expect([job.gate.outcome, callsFor(agent, 'item-1') > 1]).toEqual(['PASS', true])
    expect(await money(team, job)).toMatchObject({ spentUsd: agent.requests.length, summary: { costUsd: 5 } })
  })
})

describe('grading that could run away', () => {
  const node = (properties) => ({ type: 'object', properties })
  const child = { $ref: '#' }
  const nested = (depth) => (depth === 0 ? { kind: 'none' } : { kind: 'second', a: nested(depth - 1) })
  const answer = ({ input }) => ({ output: JSON.stringify(input === 'item-0' ? nested(40) : { kind: 'first' }) })

  test('is stopped and unscored, while the other metrics and runs are graded', async () => {
    const [team, agent] = [await forge.tenant(), await mockAgent(answer)]
    const schema = { anyOf: ['first', 'second'].map((kind) => node({ a: child, kind: { const: kind } })) }
    const job = await team.evaluate({
      url: agent.url,
      metrics: [{ type: 'JSON_VALID', schema }, { type: 'NON_EMPTY' }],
    })
    expect(job.summary).toMatchObject({ passed: 4, unscored: 1 })
    expect((await team.runs(job.id))[0].results).toMatchObject([
      { passed: null, detail: expect.stringContaining('over its limit of 1 s') },
      { passed: true },
    ])
  })

  test("keeps the order of a schema's keys, and of a model's parameters", async () => {
    const [team, agent] = [await forge.tenant(), await mockAgent(answer)]
    const schema = { anyOf: ['first', 'second'].map((kind) => node({ kind: { const: kind }, a: child })) }
    const parameters = { format: node({ reasoning: {}, score: {} }) }
    const metrics = [{ type: 'JSON_VALID', schema }]
    const job = await team.evaluate({
      url: agent.url,
      agent: { parameters, body: '{"input": "{{input}}", "p": "{{parameters}}"}' },
      metrics,
    })
    expect(job.summary).toMatchObject({ passed: 4, failed: 1 })
    const { metrics: shown } = await team.node(job.id, '... on EvaluationJob { metrics { options } }')
    expect(JSON.stringify(shown[0].options.schema)).toBe(JSON.stringify(schema))
    expect(agent.requests[0].raw).toContain('"reasoning":{},"score":{}')
  })
})
