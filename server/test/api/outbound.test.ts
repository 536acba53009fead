// The guard and secrets, against servers on loopback. The address rules themselves are tested as a pure function.
import { setTimeout as sleep } from 'node:timers/promises'
import { expect, onTestFinished, test } from 'vitest'
import { parseAllowedTarget } from '../../src/platform/network/address-rules.ts'
import { createOutboundClient, replyText } from '../../src/platform/network/outbound.ts'
import { OutboundClients } from '../../src/platform/network/outbound-clients.ts'
import { useForge } from '../support/forge.ts'
import { echo, echoItems, mockAgent } from '../support/mock-agent.ts'

const forge = useForge()

const SECRET = 'sk-live-0123456789abcdefghij'
const headers = [{ name: 'Authorization', value: `Bearer ${SECRET}` }]

function send(url, ...allowed) {
  const client = createOutboundClient(() => allowed.map(parseAllowedTarget), undefined)
  onTestFinished(client.close)
  return client.send({ url: new URL(url), headers: {}, body: '{}', timeoutMs: 5000 })
}

test.each(['127.0.0.1', 'localhost', '2130706433', '[::ffff:127.0.0.1]'])(
  'the client reaches %s only once it is allowed',
  async (host) => {
    const agent = await mockAgent()
    const url = agent.url.replace('127.0.0.1', host)
    await expect(send(url)).rejects.toMatchObject({ code: 'TARGET_BLOCKED' })
    await expect(send(url, 'http://127.0.0.1:1')).rejects.toMatchObject({ code: 'TARGET_BLOCKED' })
    expect(agent.requests).toEqual([])
    expect((await send(agent.url, '127.0.0.0/8')).status).toBe(200)
  },
)

test('a name that was approved is called', async () => {
  const url = (await mockAgent()).url.replace('127.0.0.1', 'localhost')
  expect((await send(url, url)).status).toBe(200)
})

test('a connection passes only to the same tenant, while it is allowed the same targets', async () => {
  const agent = await mockAgent((_body, { request, response }) => response.end(String(request.socket.remotePort)))
  const clients = new OutboundClients(undefined)
  onTestFinished(() => clients.closeIdle(0))
  const loopback = [parseAllowedTarget('127.0.0.0/8')]
  async function findPort(tenant, allowed) {
    const client = clients.borrow({ tenant, connections: 1, allowed })
    const request = { url: new URL(agent.url), headers: {}, body: '{}', timeoutMs: 5000 }
    return replyText(await client.send(request).finally(client.release))
  }
  const port = await findPort('one', () => loopback)
  expect(await findPort('one', () => loopback)).toBe(port)
  expect(await findPort('other', () => loopback)).not.toBe(port)
  await expect(findPort('one', () => [])).rejects.toMatchObject({ code: 'TARGET_BLOCKED' })

  // Approved after its client was taken, and revoked before the next job.
  const lists = [[]]
  await findPort('late', () => lists.pop() ?? loopback)
  await expect(findPort('late', () => [])).rejects.toMatchObject({ code: 'TARGET_BLOCKED' })
})

test('a redirect is followed within its origin and never out of it', async () => {
  const elsewhere = await mockAgent()
  const agent = await mockAgent((body, { request, response }) => {
    const location = { '/moved': '/final', '/away': elsewhere.url, '/loop': '/loop' }[request.url]
    return location ? response.writeHead(307, { location }).end() : echo(body)
  })
  const statusOf = async (path) => (await send(agent.url + path, '127.0.0.0/8')).status
  expect([await statusOf('moved'), await statusOf('away'), await statusOf('loop')]).toEqual([200, 307, 307])
  expect(elsewhere.requests).toEqual([])
})

test('a key calls a private origin only while it is approved for its own organization', async () => {
  const [team, other] = [await forge.tenant(), await forge.tenant()]
  const member = await team.key('ADMIN')
  const agent = await mockAgent()
  const origin = new URL(agent.url).origin
  const blocked = { code: 'TARGET_BLOCKED', origin }
  const change = (verb, tenant) =>
    forge.owner.run(`mutation { ${verb}(organizationId: "${tenant.organization}", origin: "${agent.url}") { origin } }`)

  await change('approveTarget', other)
  await expect(member.start({ url: agent.url })).rejects.toMatchObject(blocked)
  await change('approveTarget', team)
  const job = await member.evaluate({ url: agent.url })
  const scorer = await mockAgent()
  await expect(member.start({ url: agent.url, metrics: [{ type: 'CUSTOM', url: scorer.url }] })).rejects.toMatchObject({
    code: 'TARGET_BLOCKED',
  })
  await change('revokeTarget', team)
  await expect(
    member.run(
      `mutation { startEvaluation(input: { agentVersionId: "${job.agentVersion.id}", datasetVersionId: "${job.datasetVersion.id}" }) { id } }`,
    ),
  ).rejects.toMatchObject(blocked)
  expect([agent.requests.length, scorer.requests.length]).toEqual([5, 0])
})

test('a running job stops when its origin is revoked, and goes on once it is approved again', async () => {
  const team = await forge.tenant()
  const agent = await mockAgent((body) => sleep(20, echo(body)))
  const change = (verb) =>
    team.run(`mutation { ${verb}(organizationId: "${team.organization}", origin: "${agent.url}") { origin } }`)
  const { id } = await team.start({ url: agent.url, items: echoItems(2000), concurrency: 1 })
  await expect.poll(() => agent.requests.length).toBeGreaterThan(0)
  await change('revokeTarget')
  expect(await team.ended(id)).toMatchObject({
    status: 'FAILED',
    stopCause: 'CANNOT_RUN',
    statusReason: expect.stringContaining('is a private address'),
    summary: { errored: 0 },
  })
  await change('approveTarget')
  agent.answer = echo
  await team.act('resumeEvaluation', id)
  expect((await team.ended(id)).summary.passed).toBe(2000)
})

test('a secret is in no table, reply or export, even when the agent echoes it', async () => {
  const team = await forge.tenant()
  const replies = {
    output: (token) => ({
      output: `you sent ${token}`,
      reasoning: token,
      tool_calls: [{ name: token, args: { [token]: token } }],
    }),
    error: (token, response) => response.writeHead(400).end(`${'x'.repeat(280)}${token}`),
    unreadable: (token) => ({ [`${'k'.repeat(40)}${token}`]: token }),
  }
  const agent = await mockAgent(({ input }, { request, response }) =>
    replies[input](request.headers.authorization.slice(7), response),
  )
  const scorer = await mockAgent(({ output }) => ({ score: 1, detail: output }))
  const items = Object.keys(replies).map((input) => ({ input }))
  const job = await team.evaluate({
    url: agent.url,
    agent: { headers },
    items,
    metrics: [{ type: 'CUSTOM', url: scorer.url }],
  })
  expect(agent.requests[0].headers.authorization).toBe(`Bearer ${SECRET}`)
  const runs = await team.runs(job.id)
  expect(runs[0].output).toBe('you sent [secret]')

  const { pool } = forge.server.services
  const tables = (await pool.query(`SELECT tablename FROM pg_tables WHERE schemaname = 'public'`)).rows
  const stored = await Promise.all(
    tables.map(async ({ tablename }) => (await pool.query(`SELECT t::text FROM "${tablename}" t`)).rows),
  )
  const version = await team.node(job.agentVersion.id, '... on AgentVersion { headers { name hint } }')
  expect(version.headers).toEqual([{ name: 'authorization', hint: '…' }])
  expect(JSON.stringify([stored, runs, job, scorer.requests])).not.toContain(SECRET.slice(0, 12))
})

test('a secret does not follow its agent to another origin', async () => {
  const team = await forge.tenant()
  const [first, second] = [await mockAgent(), await mockAgent()]
  const kept = { headers: [{ name: 'Authorization' }] }
  await team.evaluate({ url: first.url, agent: { headers } })
  await expect(team.start({ url: second.url, agent: kept })).rejects.toThrow(/none is stored for/)
  await team.evaluate({ url: second.url })
  await team.evaluate({ url: `${first.url}v2`, agent: kept })
  expect([first, second].map(({ requests }) => requests.at(-1).headers.authorization)).toEqual([
    `Bearer ${SECRET}`,
    undefined,
  ])
})

test('a malformed request is not echoed, since it may hold a secret', async () => {
  const team = await forge.tenant()
  for (const agent of [
    { headers, nonsense: 1 },
    { headers: { Authorization: `Bearer ${SECRET}; x` } },
    { headers: SECRET },
  ]) {
    const error = await team.start({ url: 'http://127.0.0.1:1/', agent }).catch((refusal) => refusal)
    expect([error.code, error.message.includes(SECRET), error.message]).toEqual([
      'BAD_INPUT',
      false,
      expect.stringContaining('input.agent.version'),
    ])
  }
})
