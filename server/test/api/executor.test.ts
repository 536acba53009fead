import { setTimeout as sleep } from 'node:timers/promises'
import { describe, expect, test } from 'vitest'
import { expectConsistent, useForge } from '../support/forge.ts'
import { BACKENDS, freePort } from '../support/infrastructure.ts'
import { barrier, echo, echoItems, mockAgent, never } from '../support/mock-agent.ts'

const status =
  (code, headers = {}, body = '') =>
  (_body, { response }) =>
    response.writeHead(code, headers).end(body)

describe.each(BACKENDS)('the executor on %s', (backend) => {
  const forge = useForge({ backend })

  test('calls each item once, and fills but never passes its concurrency', async () => {
    const team = await forge.tenant()
    const full = barrier()
    const agent = await mockAgent(async (body) => {
      if (agent.inFlight === 22) full.open()
      await full.opened
      return echo(body)
    })
    const job = await team.evaluate({ url: agent.url, items: echoItems(1500), concurrency: 22 })
    expect(job).toMatchObject({
      status: 'COMPLETED',
      statusReason: null,
      gate: { outcome: 'PASS' },
      summary: { passed: 1500 },
    })
    expect([agent.requests.length, agent.peak]).toEqual([1500, 22])
    const runs = await expectConsistent(team, job.id)
    expect(runs.map((run) => run.output)).toEqual(echoItems(1500).map((item) => item.input))
  })

  test('makes a call for each trial, and takes the item as the unit', async () => {
    const team = await forge.tenant()
    const seen = new Map()
    const agent = await mockAgent(({ input }) => {
      seen.set(input, (seen.get(input) ?? 0) + 1)
      return {
        output:
          input === 'item-0' && seen.get(input) === 2 ? 'wrong' : input === 'item-1' ? `no ${seen.get(input)}` : input,
      }
    })
    const job = await team.evaluate({ url: agent.url, items: echoItems(4), trials: 3 })
    expect(job.summary).toMatchObject({
      total: 12,
      passed: 8,
      trials: { passedEveryTrial: 2, passedEveryTrialRate: 0.5, flakyItems: 1 },
    })
    // Wilson's interval for 2/3 at n = 4, not at n = 12.
    expect(job.summary.passRateInterval).toEqual({ low: expect.closeTo(0.2451, 3), high: expect.closeTo(0.9249, 3) })
    const runs = await expectConsistent(team, job.id)
    expect(
      runs
        .slice(3, 6)
        .map((run) => run.output)
        .sort(),
    ).toEqual(['no 1', 'no 2', 'no 3'])
    const { runs: flaky } = await team.node(
      job.id,
      '... on EvaluationJob { runs(flaky: true) { nodes { sequence trial } } }',
    )
    expect(flaky.nodes).toEqual([1, 2, 3].map((trial) => ({ sequence: 1, trial })))
  })

  test('a slow item holds up no other, and a small job does not wait for it', async () => {
    const team = await forge.tenant()
    const slow = barrier()
    const agent = await mockAgent(async (body) => (body.input === 'item-0' && (await slow.opened), echo(body)))
    const large = await team.start({ url: agent.url, items: echoItems(600), concurrency: 8 })
    await expect.poll(async () => (await team.job(large.id)).progress).toMatchObject({ finished: 599, running: 1 })
    expect((await team.evaluate({ url: (await mockAgent()).url, name: 'other' })).status).toBe('COMPLETED')
    expect(await team.job(large.id)).toMatchObject({
      status: 'RUNNING',
      summary: { total: 599 },
      gate: { outcome: 'UNDECIDED' },
    })
    slow.open()
    expect((await team.ended(large.id)).summary.passed).toBe(600)
  })

  test('retries what may pass, and no more often than asked', async () => {
    const team = await forge.tenant()
    const tries = new Map()
    const agent = await mockAgent((body, exchange) => {
      const nth = tries.set(body.input, (tries.get(body.input) ?? 0) + 1).get(body.input)
      if (body.input === 'broken') return status(500, {}, 'boom')(body, exchange)
      if (body.input === 'bad') return status(400, {}, 'no such field')(body, exchange)
      if (body.input === 'hang') return never()
      if (body.input === 'never again') return status(503, { 'x-should-retry': 'false' })(body, exchange)
      if (nth > 1) return echo(body)
      if (body.input === 'again') return status(400, { 'x-should-retry': 'true' })(body, exchange)
      return body.input === 'reset' ? exchange.response.destroy() : status(Number(body.input))(body, exchange)
    })
    const items = ['503', '408', 'reset', 'broken', 'bad', 'hang', 'again', 'never again', '409', '502'].map(
      (input) => ({ input, expected: input }),
    )
    const job = await team.evaluate({ url: agent.url, items, retries: 2, timeoutMs: 700 })
    expect((await team.runs(job.id)).map((run) => [run.outcome, run.attempts, run.errorClass, run.httpStatus])).toEqual(
      [
        ['PASSED', 2, null, 200],
        ['PASSED', 2, null, 200],
        ['PASSED', 2, null, 200],
        ['ERRORED', 3, 'SERVER_ERROR', 500],
        ['ERRORED', 1, 'OTHER_HTTP', 400],
        ['ERRORED', 3, 'TIMEOUT', null],
        ['PASSED', 2, null, 200],
        ['ERRORED', 1, 'SERVER_ERROR', 503],
        ['ERRORED', 1, 'OTHER_HTTP', 409],
        ['PASSED', 2, null, 200],
      ],
    )
    expect(job).toMatchObject({
      status: 'COMPLETED',
      summary: { passRate: 0.5, errored: 5 },
      gate: { outcome: 'FAIL' },
    })
  })

  test('a 429 pauses the whole job for as long as it says, and uses no retry', async () => {
    const team = await forge.tenant()
    let refusedAt
    const agent = await mockAgent((body, exchange) => {
      if (exchange.call !== 3) return echo(body)
      refusedAt = performance.now()
      return status(429, { 'retry-after': '2' })(body, exchange)
    })
    const { id } = await team.start({ url: agent.url, items: echoItems(6), retries: 0, concurrency: 1 })
    await expect.poll(async () => (await team.job(id)).statusReason).toMatch(/^Rate-limited until 20/)
    expect((await team.ended(id)).summary).toMatchObject({ passed: 6, errored: 0 })
    expect(agent.requests).toHaveLength(7)
    expect(agent.requests[3].at - refusedAt).toBeGreaterThanOrEqual(1995)
  })

  test('slows to the rate that the agent accepts', async () => {
    const team = await forge.tenant()
    const accepted = new Map()
    const agent = await mockAgent((body, exchange) => {
      const second = Math.floor(performance.now() / 1000)
      accepted.set(second, (accepted.get(second) ?? 0) + 1)
      return accepted.get(second) > 100 ? status(429, { 'retry-after': '1' })(body, exchange) : echo(body)
    })
    const job = await team.evaluate({ url: agent.url, items: echoItems(500), retries: 0 })
    expect(job.summary.passed).toBe(500)
    expect(agent.requests.length - 500).toBeLessThan(100)
  })

  test.each([
    ['TOLD_TO_WAIT', status(429, { 'retry-after': '86400' }), /asked Forge to wait 86400 seconds/],
    ['QUOTA', status(429, {}, '{"error":{"code":"insufficient_quota"}}'), /quota at .* is spent/],
    ['QUOTA', status(429, { 'x-should-retry': 'false' }), /quota at .* is spent/],
    ['QUOTA', status(402), /quota at .* is spent/],
  ])('stops at once for %s, blames no item, and resumes', async (stopCause, refuse, reason) => {
    const team = await forge.tenant()
    const agent = await mockAgent((body, exchange) => (exchange.call > 30 ? refuse : echo)(body, exchange))
    const job = await team.evaluate({ url: agent.url, items: echoItems(400) })
    expect(job).toMatchObject({
      status: 'FAILED',
      stopCause,
      summary: { passed: 30, errored: 0 },
      gate: { outcome: 'UNDECIDED' },
    })
    expect(job.statusReason).toMatch(reason)
    expect(agent.requests.length).toBeLessThanOrEqual(30 + 16)

    agent.answer = echo
    const before = agent.requests.length
    await team.act('resumeEvaluation', job.id)
    expect(await team.ended(job.id)).toMatchObject({ status: 'COMPLETED', stopCause: null, summary: { passed: 400 } })
    expect(agent.requests.length - before).toBe(370)
    await expectConsistent(team, job.id)
  })

  test('stops when the first calls all fail alike, and runs them again once the key is replaced', async () => {
    const team = await forge.tenant()
    const agent = await mockAgent((body, exchange) =>
      (exchange.request.headers.authorization === 'Bearer right-key' ? echo : status(401))(body, exchange),
    )
    const headers = [{ name: 'Authorization', value: 'Bearer wrong-key' }]
    const job = await team.evaluate({ url: agent.url, agent: { headers }, items: echoItems(2000) })
    expect(job).toMatchObject({ status: 'FAILED', stopCause: 'CALLS_FAILED' })
    expect(job.statusReason).toMatch(/first 20 calls all failed.*401.*Check the key/)
    expect(agent.requests.length).toBeLessThan(200)

    await team.act(
      'replaceSecretHeaders',
      job.agent.id,
      `url: "${agent.url}" headers: [{ name: "authorization", value: "Bearer right-key" }]`,
    )
    await team.act('resumeEvaluation', job.id)
    expect((await team.ended(job.id)).summary).toMatchObject({ passed: 2000, errored: 0 })
    await expectConsistent(team, job.id)
  })

  test('does not stop because errors come back sooner than answers', async () => {
    const team = await forge.tenant()
    const agent = await mockAgent(async (body, exchange) => {
      if (body.input !== 'item-3') return status(404)(body, exchange)
      await expect.poll(() => agent.requests.length).toBe(80)
      return echo(body)
    })
    const job = await team.evaluate({ url: agent.url, items: echoItems(80) })
    expect(job).toMatchObject({ status: 'COMPLETED', summary: { passed: 1, errored: 79, passRate: 1 / 80 } })
  })

  test('an agent that is not there fails the job with what to do', async () => {
    const team = await forge.tenant()
    const job = await team.evaluate({ url: `http://127.0.0.1:${await freePort()}/`, items: echoItems(500), retries: 0 })
    expect(job).toMatchObject({ status: 'FAILED', summary: { errors: [{ errorClass: 'NETWORK' }] } })
    expect(job.statusReason).toMatch(/refused the connection\. Start the service, or correct its URL/)
    expect(job.summary.total).toBeLessThan(500)
  })

  test('a job in which every call errors is FAILED, even if its only metric is a "does not contain"', async () => {
    const team = await forge.tenant()
    const metrics = [{ type: 'CONTAINS', value: 'X', negate: true }]
    const job = await team.evaluate({
      url: (await mockAgent(status(500))).url,
      items: echoItems(30),
      metrics,
      retries: 0,
    })
    expect(job).toMatchObject({
      status: 'FAILED',
      summary: { errored: 30, passRate: 0, latencyMs: null },
      gate: { outcome: 'UNDECIDED' },
    })
    expect(job.statusReason).toBe('No call succeeded. HTTP 500.')
  })

  test('stops at maxCostUsd, keeps every paid call, and resumes only with a higher limit', async () => {
    const team = await forge.tenant()
    const agent = await mockAgent((body) => ({ ...echo(body), usage: { cost: 0.1 } }))
    const job = await team.evaluate({ url: agent.url, items: echoItems(100), concurrency: 4, maxCostUsd: 3 })
    expect(job).toMatchObject({ status: 'FAILED', stopCause: 'COST_LIMIT', summary: { total: agent.requests.length } })
    expect(job.summary.total).toBeGreaterThanOrEqual(30)
    expect(job.summary.total).toBeLessThanOrEqual(33)
    await expect(team.act('resumeEvaluation', job.id)).rejects.toThrow(/`maxCostUsd`\) above/)
    await team.act('resumeEvaluation', job.id, 'maxCostUsd: 10')
    expect(await team.ended(job.id)).toMatchObject({ status: 'COMPLETED', summary: { passed: 100, costUsd: 10 } })
    expect(agent.requests).toHaveLength(100)
  })

  test('cancel aborts the calls in flight and stands, and resume makes only the rest', async () => {
    const team = await forge.tenant()
    const agent = await mockAgent((body, { call }) => (call <= 100 ? echo(body) : never()))
    const { id } = await team.start({ url: agent.url, items: echoItems(400) })
    await expect.poll(async () => [(await team.job(id)).progress.finished, agent.inFlight]).toEqual([100, 16])
    await team.act('cancelEvaluation', id)
    await expect.poll(() => agent.inFlight).toBe(0)
    await sleep(500)
    expect(await team.job(id)).toMatchObject({
      status: 'CANCELLED',
      summary: { total: 100 },
      gate: { outcome: 'UNDECIDED' },
    })
    expect(agent.requests).toHaveLength(116)

    agent.answer = echo
    await team.act('resumeEvaluation', id)
    expect((await team.ended(id)).summary.passed).toBe(400)
    expect(agent.requests).toHaveLength(416)
    const readTimes = () => team.run(`{ evaluationJob(id: "${id}") { startedAt completedAt durationMs } }`)
    const { startedAt, completedAt, durationMs } = await readTimes()
    expect(durationMs).toBeGreaterThan(0)
    expect(Date.parse(completedAt) - Date.parse(startedAt) - durationMs).toBeGreaterThanOrEqual(500)
    // As a job that was resumed before stops were timed.
    await forge.server.services.db.evaluationJob.update({ where: { id: id.split(':')[1] }, data: { stoppedMs: null } })
    expect((await readTimes()).durationMs).toBeNull()
    await team.act('cancelEvaluation', id)
    expect((await team.job(id)).status).toBe('COMPLETED')
    await expect(team.act('resumeEvaluation', id)).rejects.toMatchObject({ code: 'CONFLICT' })
  })

  test('cancelling and resuming in quick turns loses and doubles nothing', async () => {
    const team = await forge.tenant()
    const agent = await mockAgent((body) => sleep(10, echo(body)))
    const { id } = await team.start({ url: agent.url, items: echoItems(2500), concurrency: 16 })
    for (let round = 0; round < 6; round++) {
      await sleep(round * 15)
      await team.act('cancelEvaluation', id)
      await team.act('resumeEvaluation', id)
    }
    expect((await team.ended(id)).summary.passed).toBe(2500)
    await expectConsistent(team, id)
  })

  test('tells subscribers of progress until the job ends', async () => {
    const team = await forge.tenant()
    const half = barrier()
    const agent = await mockAgent(async (body, { call }) => (call > 10 && (await half.opened), echo(body)))
    const { id } = await team.start({ url: agent.url, items: echoItems(20) })
    const seen = []
    for await (const { data } of team.subscribe(
      'subscription ($id: ID!) { evaluationJob(id: $id) { status progress { finished } } }',
      { id },
    )) {
      seen.push([data.evaluationJob.status, data.evaluationJob.progress.finished])
      if (data.evaluationJob.progress.finished === 10) half.open()
    }
    expect(seen).toContainEqual(['RUNNING', 10])
    expect(seen.at(-1)).toEqual(['COMPLETED', 20])
  })
})
