// Each backend has one fleet, which goes through every fault in turn and must be whole after each.
import { setTimeout as sleep } from 'node:timers/promises'
import { pino } from 'pino'
import { describe, expect, test } from 'vitest'
import { LEASE_MS } from '../../src/evaluations/executor/lanes/lane-store.ts'
import { lockJob } from '../../src/evaluations/jobs/end-job.ts'
import { createPool, createPrisma } from '../../src/platform/database/database.ts'
import { probeDatabase } from '../../src/platform/database/probe-database.ts'
import { isOutage } from '../../src/platform/database/outage.ts'
import { until, useFleet } from '../support/fleet.ts'
import { codeOf, expectConsistent, lastOf } from '../support/forge.ts'
import { sql } from '../support/infrastructure.ts'
import { barrier, echo, echoItems, jsonl, mockAgent, never } from '../support/mock-agent.ts'

const ITEMS = 600
const WATCH = 'subscription ($id: ID!) { evaluationJob(id: $id) { status } }'
const ERROR_LEVEL = 50

/** Declares the tests that both backends get. */
function commonFaults(backend) {
  const fleet = useFleet({ backend, apis: 1, workers: 2 })

  const statuses = (route) => Promise.all(fleet.all().map((each) => each.status(route)))
  const allSay = (status) => until(async () => (await statuses('/readyz')).every((said) => said === status))

  /** The client's own `ended` polls through `expect`, which loses track of tests that run at once. */
  const ended = ({ id }) => until(() => fleet.team.job(id).then((job) => job.status.endsWith('ED') && job))

  /** Resolves with calls flowing. The last item is held until `finish`, so the job cannot end before its fault. */
  async function midJob({ onTestFinished }) {
    const [flowing, ending] = [barrier(), barrier()]
    let started
    const agent = await mockAgent(async (body, { call }) => {
      await started
      if (call === 100) flowing.open()
      if (body.input === `item-${ITEMS - 1}`) await ending.opened
      return sleep(30, echo(body))
    }, onTestFinished)
    started = fleet.evalCommand({ url: agent.url, items: echoItems(ITEMS) })
    const { id, command } = await started
    const uuid = id.split(':')[1]
    await flowing.opened

    async function finish() {
      ending.open()
      expect(await command.exited, command.stderr).toBe(0)
      expect(JSON.parse(command.stdout)).toMatchObject({
        status: 'COMPLETED',
        summary: { total: ITEMS, passed: ITEMS },
      })
      const runs = await expectConsistent(fleet.team, id)
      expect(runs.map(({ output }) => output)).toEqual(echoItems(ITEMS).map(({ input }) => input))

      const next = await ended(
        await fleet.team.start({ url: (await mockAgent(echo, onTestFinished)).url, name: 'next' }),
      )
      expect(next.summary.passed).toBe(5)
      await allSay(200)
      expect(fleet.all().flatMap(({ process }) => process.logs().filter(({ level }) => level >= ERROR_LEVEL))).toEqual(
        [],
      )
    }
    return {
      id,
      uuid,
      agent,
      finish,
      repeats: () => agent.requests.length - ITEMS,
      lanes: () =>
        sql(fleet.postgres.url, 'SELECT *, "leaseUntil" > now() AS "isHeld" FROM "Lane" WHERE "jobId" = $1', [uuid]),
      /** A lease that is under way. */
      lease: () => until(() => fleet.leases(id, 'took a lane').at(-1)),
    }
  }

  const claimedIn = (lanes) => lanes.flatMap(({ claimed }) => claimed).length

  test.sequential('a worker is killed, and only what it had claimed is called again', async (context) => {
    const job = await midJob(context)
    const { worker } = await job.lease()
    worker.process.signal('SIGKILL')
    await worker.process.exited
    const claimed = claimedIn(await job.lanes())
    await Promise.all([job.finish(), worker.start()])
    expect(job.repeats()).toBeLessThanOrEqual(claimed)
    expect(job.agent.peak).toBeLessThanOrEqual(16)
  })

  test.sequential('a worker is killed in the middle of conversations, and each is graded once, whole', async (context) => {
    const [threads, halfWay, killed] = [new Map(), barrier(), barrier()]
    const agent = await mockAgent(async ({ thread, input }, { call }) => {
      threads.set(thread, `${threads.get(thread) ?? ''}${input}`)
      if (call >= 50 && input === 'b') await (halfWay.open(), killed.opened)
      return { output: threads.get(thread) }
    }, context.onTestFinished)
    const items = echoItems(40).map(({ input }) => ({
      turns: [input, 'b', 'c'].map((user) => ({ user })),
      expected: `${input}bc`,
    }))
    const { id } = await fleet.team.start({
      url: agent.url,
      name: 'chat',
      agent: { body: '{"thread":"{{run.session}}","input":"{{input}}"}' },
      datasetName: 'talks',
      dataset: { format: 'JSONL', turns: 'turns', text: jsonl(items) },
    })
    await halfWay.opened
    const { worker } = await until(() => fleet.leases(id, 'took a lane').at(-1))
    worker.process.signal('SIGKILL')
    await worker.process.exited
    killed.open()
    const [job] = await Promise.all([ended({ id }), worker.start()])
    expect(job.summary).toMatchObject({ total: 40, passed: 40 })
    expect((await expectConsistent(fleet.team, id)).map(({ output }) => output)).toEqual(
      items.map(({ expected }) => expected),
    )
    expect(threads.size).toBeGreaterThan(40)
  })

  test.sequential('a worker is frozen past its lease, and does no harm when it wakes', async (context) => {
    const job = await midJob(context)
    const { worker, lane, epoch } = await job.lease()
    worker.process.signal('SIGSTOP')
    context.onTestFinished(() => void worker.process.signal('SIGCONT'))
    await until(async () => (await job.lanes()).find(({ number }) => number === lane).epoch > epoch)
    worker.process.signal('SIGCONT')
    await until(() => fleet.leases(job.id, 'left a lane').some((left) => left.lane === lane && left.epoch === epoch))
    await job.finish()
    expect(job.repeats()).toBeLessThan(ITEMS / 4)
  })

  test.sequential('PostgreSQL is down for longer than a lease, and no call is made again', async (context) => {
    const job = await midJob(context)
    const watching = fleet.team.subscribe(WATCH, { id: job.id })
    await watching.next()
    // One backend gets a crash and the other an orderly stop, which fails connections in another way.
    await (backend === 'redis' ? fleet.postgres.crash() : fleet.postgres.stop())
    const leasesOver = sleep(LEASE_MS)

    await allSay(503)
    expect(await statuses('/healthz')).toEqual([200, 200, 200])
    expect(codeOf(await fleet.team.raw('{ projects { totalCount } }'))).toBe('UNAVAILABLE')

    await leasesOver
    await fleet.postgres.start()
    const [last] = await Promise.all([lastOf(watching), job.finish()])
    expect(last.data.evaluationJob.status).toBe('COMPLETED')
    expect([job.repeats(), job.agent.peak <= 16]).toEqual([0, true])
  })

  test.sequential('everything gets SIGTERM and is started again, and no finished call is lost', async (context) => {
    const job = await midJob(context)
    const codes = fleet.all().map(({ process }) => (process.signal('SIGTERM'), process.exited))
    expect(await Promise.all(codes)).toEqual([0, 0, 0])
    expect((await job.lanes()).filter(({ isHeld }) => isHeld)).toEqual([])
    await Promise.all([fleet.postgres.stop(), fleet.redis?.stop()])
    await Promise.all([fleet.postgres.start(), fleet.redis?.start()])
    await Promise.all(fleet.all().map((each) => each.start()))
    await job.finish()
    // Only the held item can outlast the time that calls in flight are given.
    expect(job.repeats()).toBeLessThanOrEqual(1)
  })

  test.sequential('the API is killed, and the job does not notice', async (context) => {
    const job = await midJob(context)
    const [api] = fleet.apis
    api.process.signal('SIGKILL')
    await api.process.exited
    await api.start()
    await job.finish()
    expect(job.repeats()).toBe(0)
  })

  return { fleet, midJob, allSay, ended }
}

describe.concurrent('faults with the queue in Redis', { timeout: 120_000 }, () => {
  const { fleet, midJob, allSay, ended } = commonFaults('redis')

  test.sequential('Redis comes back empty, and jobs, subscriptions and health checks go on', async (context) => {
    const job = await midJob(context)
    const watching = lastOf(fleet.team.subscribe(WATCH, { id: job.id }))
    await fleet.redis.stop()
    await allSay(503)
    const other = await mockAgent((body) => echo(body ?? {}), context.onTestFinished)
    const waiting = await fleet.team.start({ url: other.url, name: 'waiting' })
    const watched = await fleet.team.run('mutation ($input: CreateAgentInput!) { createAgent(input: $input) { id } }', {
      input: {
        project: fleet.team.project,
        name: 'watched',
        version: { url: other.url },
        healthIntervalMinutes: 60,
      },
    })

    await fleet.redis.start()
    await job.finish()
    expect([job.repeats(), job.agent.peak <= 16]).toEqual([0, true])
    expect((await watching).data.evaluationJob.status).toBe('COMPLETED')
    expect((await ended(waiting)).summary.passed).toBe(5)
    await until(async () => (await fleet.team.node(watched.id, '... on Agent { health }')).health === 'HEALTHY')
  })
})

describe.concurrent('faults with the queue in PostgreSQL', { timeout: 120_000 }, () => {
  const { fleet, midJob } = commonFaults('postgres')

  // The queue has no part in these two, so one backend is enough.
  test("a process that freezes while it has the job's row locked holds up nobody", async (context) => {
    const job = await midJob(context)
    const pool = createPool(await probeDatabase(fleet.postgres.url), pino({ level: 'silent' }), {})
    context.onTestFinished(() => pool.end())
    const frozen = createPrisma(pool).$transaction(
      async (db) => {
        await lockJob(db, job.uuid)
        await job.finish()
      },
      { maxWait: 60_000, timeout: 120_000 },
    )
    await expect(frozen).rejects.toSatisfy(isOutage)
  })

  test('an agent that hangs, drips bytes or never ends its reply costs those runs alone', async (context) => {
    function drip(response, type, text) {
      response.writeHead(200, { 'content-type': type })
      const timer = setInterval(() => response.write(text), 20)
      response.on('close', () => clearInterval(timer))
    }
    const misdeeds = {
      'item-3': never,
      'item-4': (response) => drip(response, 'application/json', ' '),
      'item-5': (response) => drip(response, 'text/event-stream', 'data: {"delta":"more"}\n\n'),
      'item-6': (response) =>
        response.writeHead(200, { 'content-type': 'application/json' }).write('{"output":"item-6"}'),
    }
    const agent = await mockAgent(
      (body, { response }) => misdeeds[body.input]?.(response) ?? echo(body),
      context.onTestFinished,
    )
    const { id, command } = await fleet.evalCommand({
      url: agent.url,
      items: echoItems(40),
      timeoutMs: 2000,
      retries: 1,
    })
    await command.exited
    expect((await fleet.team.job(id)).summary).toMatchObject({
      passed: 36,
      errors: [{ errorClass: 'TIMEOUT', count: 4 }],
    })
    const runs = await expectConsistent(fleet.team, id)
    expect(runs.filter(({ outcome }) => outcome === 'ERRORED').map(({ input }) => input)).toEqual(Object.keys(misdeeds))
    await until(() => agent.inFlight === 0)
  })
})
