import { setTimeout as sleep } from 'node:timers/promises'
import { describe, expect, test } from 'vitest'
import { findCompose } from '../../scripts/test-programs.ts'
import { SETTING_NAMES } from '../../src/platform/config.ts'
import { composeConfig, composeServices, newSecrets } from '../support/compose.ts'
import { browserOf } from '../support/cookie-client.ts'
import { forgeFile, OPERATOR, until, useFleet } from '../support/fleet.ts'
import { apiClient, expectConsistent, inProject } from '../support/forge.ts'
import { barrier, echo, echoItems, jsonl, mockAgent } from '../support/mock-agent.ts'
import { otlpRequest, otlpSpan } from '../support/otlp.ts'

// `.ci/run` installs Compose. `npm test` does not, since Debian 12 has no package of it.
describe.runIf(findCompose())('the compose file', () => {
  test('gives the commands and settings that the other tests run, and as many workers as asked', async () => {
    const settings = { ...newSecrets(), FORGE_WORKERS: '3', FORGE_LOG_LEVEL: 'debug' }
    const { services } = await composeConfig(settings)
    expect(services).toMatchObject(composeServices(settings))
    expect(services.worker.deploy.replicas).toBe(3)
  })

  test('publishes the API alone, on loopback unless told otherwise', async () => {
    const published = ({ services }) =>
      Object.entries(services).flatMap(([name, { ports = [] }]) =>
        ports.map((port) => `${name} ${port.host_ip}:${port.published}`),
      )
    expect(published(await composeConfig(newSecrets()))).toEqual(['api 127.0.0.1:4000'])
    const moved = await composeConfig({ ...newSecrets(), FORGE_HOST: '0.0.0.0', FORGE_PORT: 8080 })
    expect(published(moved)).toEqual(['api 0.0.0.0:8080'])
    expect(moved.services.api.environment.FORGE_PUBLIC_URL).toBe('http://127.0.0.1:8080')
  })

  test.each(Object.keys(newSecrets()))('has no default for %s', async (name) => {
    await expect(composeConfig({ ...newSecrets(), [name]: '' })).rejects.toThrow(`${name} is missing a value`)
  })

  test('mounts the file of a private CA, if one is named', async () => {
    const { api, worker } = (await composeConfig({ ...newSecrets(), NODE_EXTRA_CA_CERTS: '/srv/ca.pem' })).services
    for (const { volumes, environment } of [api, worker])
      expect(volumes).toMatchObject([
        { source: '/srv/ca.pem', target: environment.NODE_EXTRA_CA_CERTS, read_only: true },
      ])
  })

  test("passes on every setting but a client's and those that the fleet fixes", async () => {
    const settings = Object.fromEntries(SETTING_NAMES.map((name) => [name, `my ${name}`]))
    const { api, worker } = (await composeConfig(settings)).services
    expect(worker.environment).toEqual(api.environment)
    expect(SETTING_NAMES.filter((name) => api.environment[name] !== settings[name]).sort()).toEqual([
      'FORGE_API_KEY',
      'FORGE_DATABASE_URL',
      'FORGE_DATA_DIR',
      'FORGE_REDIS_URL',
      'FORGE_TEMPORARY_ADDRESS',
      'FORGE_URL',
      'FORGE_WORKER_HEALTH_ADDRESS',
    ])
  })
})

describe('two APIs and three workers', { timeout: 120_000 }, () => {
  const fleet = useFleet({ apis: 2, workers: 3 })
  const onEach = (token) => fleet.apis.map(({ url }) => inProject(apiClient(url, token), fleet.team.project))

  test('share a large job under one ceiling, tell both APIs, and run a small job beside it', async () => {
    const ITEMS = 1000
    const [half, rest] = [barrier(), barrier()]
    const [first, second] = onEach(fleet.team.token)

    /** Workers race for a job's four lanes, and now and then one of the three gets none. */
    async function startOnAll(draws) {
      const agent = await mockAgent(async (body, { call }) => {
        await (call <= ITEMS / 2 ? half : rest).opened
        return sleep(5, echo(body))
      })
      const { id } = await first.start({ url: agent.url, items: echoItems(ITEMS) })
      await until(() => agent.inFlight === 16 && fleet.leases(id, 'took a lane').length >= 4)
      const holders = new Set(fleet.leases(id, 'took a lane').map(({ worker }) => worker))
      if (holders.size === 3 || draws === 1) return { id, agent }
      await first.act('cancelEvaluation', id)
      return startOnAll(draws - 1)
    }
    const { id, agent } = await startOnAll(20)
    half.open()

    const seen = [[], []]
    const watching = [first, second].map(async (api, index) => {
      const watch = 'subscription ($id: ID!) { evaluationJob(id: $id) { status progress { finished } } }'
      for await (const { data } of api.subscribe(watch, { id }))
        seen[index].push(`${data.evaluationJob.status} ${data.evaluationJob.progress.finished}`)
    })
    await until(() => seen.every((updates) => updates.includes(`RUNNING ${ITEMS / 2}`)))

    const small = await second.evaluate({ url: (await mockAgent()).url, name: 'small' })
    expect([small.summary.passed, (await first.job(id)).status]).toEqual([5, 'RUNNING'])

    rest.open()
    await Promise.all(watching)
    expect(seen.map((updates) => updates.at(-1))).toEqual([`COMPLETED ${ITEMS}`, `COMPLETED ${ITEMS}`])
    expect([agent.requests.length, agent.peak]).toEqual([ITEMS, 16])
    await expectConsistent(second, id)

    const runsBy = (...workers) =>
      fleet.leases(id, 'left a lane').reduce((sum, { worker, runs }) => sum + (workers.includes(worker) ? runs : 0), 0)
    await until(() => runsBy(...fleet.workers) === ITEMS)
    expect(fleet.workers.map((worker) => runsBy(worker))).not.toContain(0)
  })

  test('a sign-in made at one API is honoured, renewed and ended at the other', async () => {
    const [here, there] = fleet.apis.map((api) => browserOf(api))
    const { accessToken } = await here.signIn(OPERATOR)
    const [first, second] = onEach(accessToken)
    expect(await second.run('{ me { email } }')).toEqual({ email: OPERATOR })
    there.cookie = here.cookie
    expect((await there.refresh()).user.email).toBe(OPERATOR)
    await there.run('mutation { signOut }', {}, { authorization: `Bearer ${accessToken}` })
    await expect(first.run('{ me { email } }')).rejects.toMatchObject({ code: 'UNAUTHENTICATED' })
  })

  test('an upload and a trace that one API took are found at the other', async () => {
    const [first, second] = onEach(fleet.key)
    const upload = await first.upload('cases.jsonl', jsonl(echoItems(1)))
    const agent = await mockAgent(async (body, { request }) => {
      const spans = [otlpSpan(request.headers.traceparent.split('-')[1], 7)]
      const headers = { 'content-type': 'application/json' }
      await first.fetch('/v1/traces', { method: 'POST', headers, body: JSON.stringify(otlpRequest(spans)) })
      return echo(body)
    })
    const { id } = await second.evaluate({ url: agent.url, name: 'traced', dataset: { uploadId: upload.id } })
    const { runs } = await second.node(id, '... on EvaluationJob { runs { nodes { output spans { name } } } }')
    expect(runs.nodes).toEqual([{ output: 'item-0', spans: [{ name: 'step 7' }] }])
  })

  test("the demo runs on the workers, with its outage and its agent's traces", async () => {
    expect(await fleet.apis[0].exec('demo')).toContain(`Ran 9 jobs in the project "demo". Open ${fleet.apis[0].url}/`)
    const jobs = async () =>
      (
        await fleet.team.run(`{ project(id: "demo") { evaluationJobs(first: 7) { nodes {
          summary { errored } runs(first: 1) { nodes { spans { name } } } } } } }`)
      ).evaluationJobs.nodes
    expect((await jobs()).filter(({ summary }) => summary.errored > 0)).toHaveLength(1)
    await until(async () => (await jobs()).every(({ summary, runs }) => summary.errored || runs.nodes[0].spans.length))
  })

  test("an operator's command works in a worker's container too", async () => {
    expect(await fleet.workers[0].exec('reset-link', OPERATOR)).toMatch(/^http:\S+#\S+$/)
  })

  test("without Redis the image's health check fails, and a command that runs its own job still finishes", async () => {
    const checks = () => Promise.all([fleet.apis[0], fleet.workers[0]].map((each) => each.healthCheck()))
    const held = barrier()
    const agent = await mockAgent((body) => held.opened.then(() => echo(body)))
    const printed = fleet.workers[0].exec('eval', forgeFile({ url: agent.url, items: echoItems(5) }), '--json')
    expect(await checks()).toEqual([0, 0])
    await until(() => agent.inFlight === 5)
    await fleet.redis.stop()
    held.open()
    expect(await checks()).toEqual([1, 1])
    expect(JSON.parse(await printed).summary.passed).toBe(5)
  })

  test('every process leaves in order although Redis is down', async () => {
    const codes = fleet.all().map(({ process }) => (process.signal('SIGTERM'), process.exited))
    expect(await Promise.all(codes)).toEqual([0, 0, 0, 0, 0])
  })
})
