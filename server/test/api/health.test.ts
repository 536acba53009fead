import { describe, expect, onTestFinished, test } from 'vitest'
import { expireHealthChecks } from '../../src/agents/health/health.ts'
import { openStack } from '../../src/app/stack.ts'
import { newUuid } from '../../src/platform/ids.ts'
import { useForge } from '../support/forge.ts'
import { freePort } from '../support/infrastructure.ts'
import { mockAgent } from '../support/mock-agent.ts'
import { recordStatements } from '../support/statements.ts'

const DAY_MS = 86_400_000
const uuidIn = (id) => id.split(':')[1]

/** Answers the paths in `routes`, and any other with a 404. */
const serving = (routes) =>
  mockAgent((_body, { request, response }) => {
    const [status, body = ''] = routes[request.url] ?? [404]
    response.writeHead(status).end(body)
  })

const create = (team, version, details = {}) =>
  team.run('mutation ($input: CreateAgentInput!) { createAgent(input: $input) { id activeVersion { id } } }', {
    input: { project: team.project, name: newUuid(), version, ...details },
  })
const update = (team, id, input) =>
  team.run('mutation ($id: ID!, $input: UpdateAgentInput!) { updateAgent(id: $id, input: $input) { id } }', {
    id,
    input,
  })
const check = (team, id) =>
  team.run('mutation ($id: ID!) { checkAgentHealth(id: $id) { state probe httpStatus detail } }', { id })
const healthOf = (team, id) =>
  team.node(id, '... on Agent { health availability healthChecks { totalCount nodes { state createdBy { name } } } }')

describe('on demand', () => {
  const forge = useForge()

  test.each([
    ['HEALTHY', '/chat', {}, {}, { '/chat': [405] }],
    ['HEALTHY', '/chat', {}, {}, {}],
    ['HEALTHY', '/chat', {}, { framework: 'CREWAI' }, { '/chat': [501] }],
    ['DEGRADED', '/chat', {}, {}, { '/chat': [401] }],
    ['UNHEALTHY', '/chat', {}, {}, { '/chat': [502] }],
    ['HEALTHY', '/health', {}, { framework: 'CREWAI' }, { '/health': [200, 'ok'] }],
    ['DEGRADED', '/health', {}, { framework: 'CREWAI' }, { '/health': [200, '{"status":"degraded"}'] }],
    [
      'UNHEALTHY',
      '/actuator/health',
      {},
      { framework: 'SPRING_AI' },
      { '/actuator/health': [200, '{"status":"DOWN"}'] },
    ],
    ['HEALTHY', '/ok', { protocol: 'LANGGRAPH', path: 'runs/wait' }, {}, { '/ok': [200] }],
    ['HEALTHY', '/v1/models', { protocol: 'OPENAI_CHAT', path: 'v1/chat/completions' }, {}, { '/v1/models': [200] }],
    ['HEALTHY', '/.well-known/agent-card.json', { protocol: 'A2A' }, {}, { '/.well-known/agent-card.json': [200] }],
  ])('%s from %s, for %j %j serving %j', async (state, asked, { path = 'chat', ...version }, details, routes) => {
    const team = await forge.tenant()
    const server = await serving(routes)
    const { id } = await create(team, { url: server.url + path, ...version }, details)
    expect(await check(team, id)).toMatchObject({ state, probe: `GET ${new URL(asked, server.url)}` })
    expect(server.requests.map(({ raw }) => raw).join('')).toBe('')
  })

  test('a stated URL decides alone, gets secrets only on their origin, and passes the guard', async () => {
    const team = await forge.tenant()
    const [own, other] = [await serving({ '/live': [500, 'bad key the-secret'] }), await serving({})]
    const { id } = await create(team, { url: own.url, auth: { bearer: 'the-secret' } }, { healthUrl: `${own.url}live` })
    expect(await check(team, id)).toMatchObject({ state: 'UNHEALTHY', detail: 'HTTP 500. It said: bad key [secret]' })
    expect(own.requests).toMatchObject([{ headers: { authorization: 'Bearer the-secret' } }])

    const edit = { revision: 1, healthUrl: other.url }
    await expect(update(await team.key('MEMBER'), id, edit)).rejects.toMatchObject({ code: 'TARGET_BLOCKED' })
    await update(team, id, edit)
    expect(await check(team, id)).toMatchObject({ state: 'UNHEALTHY', httpStatus: 404 })
    expect(other.requests[0].headers.authorization).toBeUndefined()

    await forge.server.services.prisma.approvedTarget.deleteMany({ where: { origin: new URL(other.url).origin } })
    expect(await check(team, id)).toMatchObject({
      state: 'UNKNOWN',
      detail: expect.stringContaining('private address'),
    })
    expect([own.requests.length, other.requests.length]).toEqual([1, 1])
  })

  test('only a member of its project may check an agent', async () => {
    const team = await forge.tenant()
    const { id } = await create(team, { url: `http://127.0.0.1:${await freePort()}/` })
    await expect(check(await team.key('VIEWER'), id)).rejects.toMatchObject({ code: 'FORBIDDEN' })
    await expect(check(await (await forge.tenant()).key('ADMIN'), id)).rejects.toMatchObject({ code: 'NOT_FOUND' })
    expect(await check(await team.key('MEMBER'), id)).toMatchObject({
      state: 'UNHEALTHY',
      detail: expect.stringContaining('refused the connection'),
    })
  })

  test('availability counts 30 days, older checks are pruned, and the state is the active version’s', async () => {
    const { services } = forge.server
    const team = await forge.tenant()
    const { url } = await serving({})
    const { id, activeVersion } = await create(team, { url })
    expect(await healthOf(team, id)).toMatchObject({ health: 'UNKNOWN', availability: null })
    const earlier = [
      [31, 'UNHEALTHY'],
      [29, 'UNHEALTHY'],
      [3, 'DEGRADED'],
      [2, 'UNKNOWN'],
      [1, 'HEALTHY'],
    ]
    await services.prisma.healthCheck.createMany({
      data: earlier.map(([days, state]) => ({
        id: newUuid(),
        agentId: uuidIn(id),
        versionId: uuidIn(activeVersion.id),
        state,
        probe: 'GET',
        createdAt: new Date(Date.now() - days * DAY_MS),
      })),
    })
    await check(team, id)
    expect(await healthOf(team, id)).toMatchObject({
      health: 'HEALTHY',
      availability: 0.75,
      healthChecks: { totalCount: 6 },
    })
    await expireHealthChecks(services)
    const next = await team.run(
      `mutation { createAgentVersion(agentId: "${id}", input: { url: "${url}next" }) { id } }`,
    )
    await services.prisma.artifact.update({ where: { id: uuidIn(id) }, data: { activeVersionId: uuidIn(next.id) } })
    expect(await healthOf(team, id)).toMatchObject({
      health: 'UNKNOWN',
      availability: 0.75,
      healthChecks: { totalCount: 5 },
    })
  })

  test('the health of 8 agents takes as many statements as that of 2', async () => {
    async function statementsFor(count) {
      const team = await forge.tenant()
      const { url } = await serving({})
      for (let made = 0; made < count; made++) await check(team, (await create(team, { url })).id)
      const fields = 'health availability lastHealthCheck { createdAt version { number } }'
      const statements = await recordStatements(forge.server, async () => {
        const { agents } = await team.node(team.project, `... on Project { agents { nodes { ${fields} } } }`)
        expect(agents.nodes).toMatchObject(
          Array.from({ length: count }, () => ({ health: 'HEALTHY', availability: 1 })),
        )
      })
      return statements.length
    }
    const few = await statementsFor(2)
    expect(few).toBeGreaterThan(0)
    expect(await statementsFor(8)).toBe(few)
  })
})

describe.each(['postgres', 'redis'])('on a schedule, on %s', (backend) => {
  const forge = useForge({ backend, worker: 'none' })

  test('two workers check each agent that is due once, and a command’s stack checks none', async () => {
    const { prisma } = forge.server.services
    const open = async (worker) => {
      const stack = await openStack(forge.config, { worker, tuning: { healthTickMs: 100 } })
      onTestFinished(stack.close)
    }
    const team = await forge.tenant()
    const server = await serving({})
    const every = { healthIntervalMinutes: 5 }
    await open('own')
    const { id } = await create(team, { url: `${server.url}due` }, every)
    const late = await create(team, { url: `${server.url}late` })
    await create(team, { url: `${server.url}off` })
    await team.act('archiveArtifact', (await create(team, { url: `${server.url}archived` }, every)).id)
    expect(server.requests).toEqual([])

    const checks = (agentId) =>
      expect.poll(async () => (await healthOf(team, agentId)).healthChecks.totalCount, { timeout: 20_000 })
    await Promise.all([open('shared'), open('shared')])
    await checks(id).toBe(1)
    await update(team, late.id, { revision: 1, ...every })
    await checks(late.id).toBe(1)
    await prisma.healthCheck.updateMany({
      where: { agentId: uuidIn(id) },
      data: { createdAt: new Date(Date.now() - 301_000) },
    })
    await checks(id).toBe(2)
    expect(server.requests.map(({ url }) => url)).toEqual(['/due', '/late', '/due'])
    expect((await healthOf(team, id)).healthChecks.nodes[0]).toEqual({ state: 'HEALTHY', createdBy: null })
  })
})
