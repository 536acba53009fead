import { setTimeout as sleep } from 'node:timers/promises'
import { describe, expect, onTestFinished, test } from 'vitest'
import { openStack } from '../../src/app/stack.ts'
import { syncLane, releaseLane, takeLane } from '../../src/evaluations/executor/lanes/lane-store.ts'
import { openQueue } from '../../src/platform/concurrency/queue.ts'
import { probeDatabase } from '../../src/platform/database/probe-database.ts'
import { expectConsistent, useForge } from '../support/forge.ts'
import { BACKENDS } from '../support/infrastructure.ts'
import { barrier, echo, echoItems, mockAgent } from '../support/mock-agent.ts'

describe.each(BACKENDS)('workers on %s', (backend) => {
  const forge = useForge({ backend, worker: 'none' })

  async function startWorker(tuning = {}) {
    const stack = await openStack(forge.config, { worker: 'shared', tuning })
    onTestFinished(stack.close)
    return stack
  }

  test('a job says that it waits for a worker, and is queued again if the queue has lost it', async () => {
    const team = await forge.tenant()
    const { id } = await team.start({ url: (await mockAgent()).url })
    await expect.poll(async () => (await team.job(id)).statusReason).toMatch(/Waiting for a worker/)
    expect((await team.job(id)).status).toBe('PENDING')
    const queue = openQueue(
      { ...forge.config, database: await probeDatabase(forge.config.databaseUrl) },
      'lanes',
      forge.server.services.log,
    )
    await expect.poll(() => queue.waiting().catch(() => 0)).toBe(1)
    await queue.erase()
    await queue.close()
    await startWorker()
    expect((await team.ended(id)).summary.passed).toBe(5)
  })

  test('two workers share one job under one ceiling', async () => {
    const team = await forge.tenant()
    await Promise.all([startWorker({ maxLanes: 2 }), startWorker({ maxLanes: 2 })])
    // Each worker can hold only half of the job's lanes, so the barrier opens only if both take part.
    const full = barrier()
    const agent = await mockAgent(async (body) => (agent.inFlight === 16 && full.open(), await full.opened, echo(body)))
    const job = await team.evaluate({ url: agent.url, items: echoItems(2000) })
    expect([job.summary.passed, agent.requests.length, agent.peak]).toEqual([2000, 2000, 16])
    await expectConsistent(team, job.id)
  })

  test('a large job gives way to a small one on a full worker', async () => {
    const team = await forge.tenant()
    await startWorker({ maxLanes: 1 })
    const agent = await mockAgent((body) => sleep(100, echo(body)))
    const large = await team.start({ url: agent.url, items: echoItems(3000), concurrency: 2 })
    expect((await team.evaluate({ url: agent.url, name: 'small', items: echoItems(2) })).status).toBe('COMPLETED')
    const { progress } = await team.job(large.id)
    await expect.poll(async () => (await team.job(large.id)).progress.finished).toBeGreaterThan(progress.finished)
    await team.act('cancelEvaluation', large.id)
  })

  test('a worker that shuts down finishes its calls and hands the job on, repeating none', async () => {
    const team = await forge.tenant()
    const first = await startWorker()
    const agent = await mockAgent((body) => sleep(20, echo(body)))
    const { id } = await team.start({ url: agent.url, items: echoItems(1000) })
    await expect.poll(() => agent.requests.length).toBeGreaterThan(100)
    await first.close()
    expect((await team.job(id)).progress).toMatchObject({ finished: agent.requests.length, running: 0 })
    await startWorker()
    expect([(await team.ended(id)).summary.passed, agent.requests.length]).toEqual([1000, 1000])
  })

  test('a job that makes no progress stops with the reason', async () => {
    const team = await forge.tenant()
    await startWorker({ stallMs: 1000 })
    const agent = await mockAgent((_body, { response }) => response.writeHead(429).end())
    const job = await team.evaluate({ url: agent.url, retries: 0, timeoutMs: 500 })
    expect(job).toMatchObject({ status: 'FAILED', stopCause: 'NO_PROGRESS', summary: { total: 0 } })
    expect(job.statusReason).toMatch(/429/)
  })

  test('an agent or a scorer that stays down stops the job, and a short outage does not', async () => {
    const team = await forge.tenant()
    await startWorker({ stallMs: 1000 })
    const downWhen =
      (isDown) =>
      async (body, { response, call }) =>
        isDown(call) ? sleep(10).then(() => response.writeHead(500).end()) : echo(body)
    const agent = await mockAgent(downWhen(() => true))
    const large = { url: agent.url, items: echoItems(1000), retries: 0, timeoutMs: 500, concurrency: 4 }
    const stopped = { status: 'FAILED', stopCause: 'CALLS_FAILED' }

    const dead = await team.evaluate(large)
    expect(dead).toMatchObject({ ...stopped, statusReason: 'No call succeeded. HTTP 500.' })
    expect(dead.summary.total).toBeLessThan(300)

    const before = agent.requests.length
    agent.answer = downWhen((call) => call > before + 10)
    await team.act('resumeEvaluation', dead.id)
    const died = await team.ended(dead.id)
    expect(died).toMatchObject({ ...stopped, statusReason: expect.stringMatching(/succeeded for .*errors\. HTTP 500/) })
    expect(died.summary.passed).toBe(10)

    const brief = await mockAgent(downWhen((call) => call > 10 && call <= 40))
    const items = echoItems(50)
    // The limit on a stall grows with the timeout, so this outage is short on any machine.
    expect(await team.evaluate({ ...large, url: brief.url, items, timeoutMs: 60_000 })).toMatchObject({
      status: 'COMPLETED',
    })

    expect(
      await team.evaluate({ ...large, url: brief.url, metrics: [{ type: 'CUSTOM', url: agent.url }] }),
    ).toMatchObject({
      ...stopped,
      statusReason: expect.stringMatching(/^The scorer .* HTTP 500/),
    })
  })

  test('an outage that outlasts a stall stops the job with no item blamed, and a resume finishes it', async () => {
    const team = await forge.tenant()
    await startWorker({ stallMs: 2500 })
    const agent = await mockAgent((body, { response, call }) => (call > 10 ? response.destroy() : echo(body)))
    const job = await team.evaluate({ url: agent.url, items: echoItems(50), retries: 1, timeoutMs: 800 })
    expect(job).toMatchObject({ stopCause: 'CALLS_FAILED', summary: { passed: 10, errored: 0 } })
    expect(job.statusReason).toMatch(/has stopped answering.* closed the connection.* resume the job/)
    const { rootCause } = await team.node(job.id, '... on EvaluationJob { rootCause { headline } }')
    expect(rootCause.headline).toMatch(/no progress|stopped answering/)
    agent.answer = echo
    await team.act('resumeEvaluation', job.id)
    expect((await team.ended(job.id)).summary.passed).toBe(50)
  })

  test('a repeated write changes nothing, and an earlier holder is shut out', async () => {
    const team = await forge.tenant()
    const { id } = await team.start({ url: (await mockAgent()).url })
    const pool = forge.server.services.executorPool
    const ticket = { jobId: id.split(':')[1], number: 0, epoch: 0 }
    const lease = await takeLane(pool, ticket)
    expect(await takeLane(pool, { ...ticket, epoch: lease.epoch })).toBeUndefined()

    const report = (want, ...positions) => ({
      want,
      running: 0,
      paidUsd: positions.length,
      pauseMs: 0,
      stop: undefined,
      finished: positions.map((position) => ({
        position,
        json: JSON.stringify({
          sequence: position + 1,
          trial: 1,
          outcome: 'PASSED',
          attempts: 1,
          latencyMs: 1,
          scores: {},
        }),
      })),
    })
    expect(await syncLane(pool, lease, report(3))).toMatchObject({ claimed: [0, 1, 2], unclaimed: 2 })
    expect(await syncLane(pool, lease, report(0, 1))).toMatchObject({ claimed: [0, 2], passed: 1, spentUsd: 1 })
    expect(await syncLane(pool, lease, report(0, 1))).toMatchObject({ claimed: [0, 2], passed: 1, spentUsd: 1 })

    await releaseLane(pool, lease)
    const next = await takeLane(pool, { ...ticket, epoch: lease.epoch })
    expect(await syncLane(pool, lease, report(2, 0))).toBeUndefined()
    expect(await syncLane(pool, next, report(0))).toMatchObject({ claimed: [0, 2], passed: 1, unclaimed: 2 })
    await team.act('cancelEvaluation', id)
    expect(await syncLane(pool, next, report(0, 0))).toBeUndefined()
    await expectConsistent(team, id)
  })
})
