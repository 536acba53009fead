import { setTimeout as sleep } from 'node:timers/promises'
import { describe, expect, onTestFinished, test } from 'vitest'
import { workspace } from '../support/cli.ts'
import { BACKENDS, createInstall } from '../support/infrastructure.ts'
import { echo, echoItems, mockAgent, parseJsonl } from '../support/mock-agent.ts'

const ITEMS = 1200

describe.each(BACKENDS)('faults on %s', (backend) => {
  async function halfWay(start) {
    const install = await createInstall(backend)
    onTestFinished(() => install.redis?.stop())
    const space = workspace(install.env)
    const started = await start(space)
    const agent = await mockAgent((body) => sleep(40, echo(body)))
    const running = space.forge([
      'eval',
      space.describe({ url: agent.url, items: echoItems(ITEMS), timeoutMs: 5000 }),
      '--json',
    ])
    await expect.poll(() => agent.requests.length).toBeGreaterThan(ITEMS / 2)

    async function outcome() {
      const { id, status, summary } = (await running).json()
      const runs = parseJsonl((await space.forge(['export', id])).stdout)
      const isWhole = runs.length === ITEMS && runs.every((run, index) => run.output === `item-${index}`)
      return {
        status,
        passed: summary.passed,
        isWhole,
        peak: agent.peak,
        fewRepeated: agent.requests.length - ITEMS <= 48,
      }
    }
    return { ...space, started, agent, outcome }
  }
  const UNHARMED = { status: 'COMPLETED', passed: ITEMS, isWhole: true, peak: 16, fewRepeated: true }

  test('the server is killed, and the job and the command go on once it is back', async () => {
    const { serve, started, outcome } = await halfWay((space) => space.serve())
    started.child.kill('SIGKILL')
    await started.exited
    await serve({ port: started.port })
    expect(await outcome()).toEqual(UNHARMED)
  })

  test('a worker is frozen past its lease, and does no harm when it wakes', async () => {
    const { worker, started, agent, outcome } = await halfWay(
      async (space) => (await space.serve({ args: ['--no-worker'] }), space.worker()),
    )
    started.child.kill('SIGSTOP')
    await worker()
    const frozenAt = agent.requests.length
    await expect.poll(() => agent.requests.length).toBeGreaterThan(frozenAt + 200)
    started.child.kill('SIGCONT')
    expect(await outcome()).toEqual(UNHARMED)
  })
})

test('a server and a command both leave when Redis has died under their job', async () => {
  const { env, redis } = await createInstall('redis')
  const [served, alone] = [workspace(env), workspace(env)]
  const server = await served.serve()
  const agents = [await mockAgent((body) => sleep(100, echo(body))), await mockAgent((body) => sleep(100, echo(body)))]
  void served.forge(['eval', served.describe({ url: agents[0].url, items: echoItems(ITEMS) })])
  await expect.poll(() => agents[0].requests.length).toBeGreaterThan(0)
  const running = alone.forge(['eval', alone.describe({ url: agents[1].url, items: echoItems(160) })])
  await expect.poll(() => agents[1].requests.length).toBeGreaterThan(0)
  await redis.stop()
  server.child.kill('SIGTERM')
  expect([(await server.exited).code, (await running).code]).toEqual([0, 0])
})
