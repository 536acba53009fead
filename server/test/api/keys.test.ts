import { once } from 'node:events'
import net from 'node:net'
import { pipeline } from 'node:stream'
import { setTimeout as sleep } from 'node:timers/promises'
import { expect, onTestFinished, test } from 'vitest'
import { codeOf, useForge } from '../support/forge.ts'
import { freePort } from '../support/infrastructure.ts'
import { mockAgent, never } from '../support/mock-agent.ts'
import { uuidIn } from '../support/workshop.ts'

const forge = useForge()

const newKey = (api, project, role) =>
  api.raw(`mutation { createApiKey(input: { project: "${project}", role: ${role} }) { secret } }`)

test('a key works in either header, is stored only as a hash, and records its use', async () => {
  const team = await forge.tenant()
  const key = await team.key('MEMBER')
  const usedAt = async () => (await team.node(key.keyId, '... on ApiKey { lastUsedAt }')).lastUsedAt
  expect(await usedAt()).toBeNull()
  const reply = await forge.as().fetch('/graphql?query={viewer{id}}', { headers: { 'x-api-key': key.token } })
  expect((await reply.json()).data.viewer.id).toBe(key.keyId)
  expect(await usedAt()).toMatch(/^20/)
  expect(JSON.stringify(await forge.server.services.prisma.apiKey.findMany())).not.toContain(key.token.slice(6, -4))
  expect(codeOf(await forge.as(`${key.token}x`).raw('{ viewer { id } }'))).toBe('UNAUTHENTICATED')
})

test("a key's role is no higher than its maker's, and it reaches no sibling project", async () => {
  const team = await forge.tenant()
  const [member, admin] = [await team.key('MEMBER'), await team.key('ADMIN')]
  expect(codeOf(await newKey(member, team.project, 'VIEWER'))).toBe('FORBIDDEN')
  expect(codeOf(await newKey(admin, team.project, 'OWNER'))).toBe('FORBIDDEN')
  expect(codeOf(await newKey(admin, team.project, 'ADMIN'))).toBeUndefined()
  expect(await member.node(admin.keyId)).toBeNull()

  const sibling = await team.run(
    `mutation { createProject(input: { organizationId: "${team.organization}", name: "Sibling" }) { id } }`,
  )
  expect(await admin.node(sibling.id)).toBeNull()
  expect(
    (await admin.node(team.organization, '... on Organization { projects { nodes { id } } }')).projects.nodes,
  ).toEqual([{ id: team.project }])
  await expect(admin.act('deleteOrganization', team.organization)).rejects.toMatchObject({ code: 'FORBIDDEN' })
  await expect(admin.start({ url: 'http://127.0.0.1:1/', project: 'another' })).rejects.toThrow(/belongs to "support"/)
})

test('an expired key and the key of a deleted project stop working', async () => {
  const team = await forge.tenant()
  const [brief, lasting] = [
    await team.key('VIEWER', { expiresAt: new Date(Date.now() + 3_600_000) }),
    await team.key('VIEWER'),
  ]
  expect(codeOf(await brief.raw('{ viewer { id } }'))).toBeUndefined()
  await forge.server.services.pool.query(
    `UPDATE "ApiKey" SET "expiresAt" = "expiresAt" - interval '1 hour' WHERE id = $1`,
    [uuidIn(brief.keyId)],
  )
  await expect(brief.run('{ viewer { id } }')).rejects.toThrow(/expired/)
  await team.act('deleteProject', team.project)
  expect(codeOf(await lasting.raw('{ viewer { id } }'))).toBe('UNAUTHENTICATED')
})

test('revoking a key ends its open subscription', async () => {
  const team = await forge.tenant()
  const key = await team.key('VIEWER')
  const { id } = await team.start({ url: (await mockAgent(never)).url })
  const events = []
  for await (const event of key.subscribe('subscription ($id: ID!) { evaluationJob(id: $id) { status } }', { id })) {
    if (events.push(event) === 1) await team.act('revokeApiKey', key.keyId)
  }
  expect(events.at(-1).errors).toMatchObject([
    { message: expect.stringMatching(/revoked/), extensions: { code: 'UNAUTHENTICATED' } },
  ])
  await team.act('cancelEvaluation', id)
})

/** A way to the database that can be cut. */
async function relayTo(databaseUrl) {
  const url = new URL(databaseUrl)
  const port = Number(url.port)
  const sockets = new Set()
  const server = net.createServer((socket) => {
    sockets.add(socket)
    pipeline(socket, net.connect(port, '127.0.0.1'), socket, () => {})
  })
  url.port = String(await freePort())
  const mend = () => once(server.listen(Number(url.port), '127.0.0.1'), 'listening')
  const cut = () => void (server.close(), sockets.forEach((socket) => socket.destroy()))
  await mend()
  onTestFinished(cut)
  return { url: url.href, cut, mend }
}

test("a key's subscription rides out an outage of the database, and is checked again after it", async () => {
  const team = await forge.tenant()
  const [kept, revoked] = [await team.key('VIEWER'), await team.key('VIEWER')]
  const relay = await relayTo(forge.install.env.FORGE_DATABASE_URL)
  const api = await forge.sibling({ FORGE_DATABASE_URL: relay.url, FORGE_LOG_LEVEL: 'silent' })
  const { id } = await team.start({ url: (await mockAgent(never)).url })
  const streams = [kept, revoked].map(({ token }) =>
    api.as(token).subscribe('subscription ($id: ID!) { evaluationJob(id: $id) { status } }', { id }),
  )
  await Promise.all(streams.map((stream) => stream.next()))

  relay.cut()
  expect(codeOf(await api.as(kept.token).raw('{ viewer { id } }'))).toBe('UNAVAILABLE')
  // A subscription looks again each second.
  await sleep(1500)
  await team.act('revokeApiKey', revoked.keyId)
  await team.act('cancelEvaluation', id)
  await relay.mend()

  const endings = []
  for (const stream of streams) {
    let last
    for await (last of stream);
    endings.push(codeOf(last) ?? last.data.evaluationJob.status)
  }
  expect(endings).toEqual(['CANCELLED', 'UNAUTHENTICATED'])
})

test('deleting a project stops its jobs', async () => {
  const team = await forge.tenant()
  const agent = await mockAgent(never)
  const { id } = await team.start({ url: agent.url, timeoutMs: 500, retries: 10 })
  await expect.poll(() => agent.requests.length).toBeGreaterThanOrEqual(5)
  await team.act('deleteProject', team.project)
  const stored = () => forge.server.services.prisma.evaluationJob.findUnique({ where: { id: id.split(':')[1] } })
  await expect.poll(stored).toMatchObject({ status: 'FAILED', stopReason: 'The project was deleted.' })
})

test('a private agent and its jobs are for its owner and administrators', async () => {
  const team = await forge.tenant()
  const job = await team.evaluate({ url: (await mockAgent()).url, template: '{{input}}' })
  await team.act('promoteEvaluation', job.id)
  const [member, admin] = [await team.key('MEMBER'), await team.key('ADMIN')]
  const hide = (api) => api.act('updateAgent', job.agent.id, 'input: { revision: 1, visibility: PRIVATE }')
  await expect(hide(member)).rejects.toMatchObject({ code: 'FORBIDDEN' })
  await hide(team)

  const [{ id: run }] = await team.runs(job.id)
  for (const id of [job.id, run, job.agent.id, job.agentVersion.id])
    expect([await member.node(id), await admin.node(id)]).toEqual([null, { id }])
  const lists = await member.node(
    team.project,
    `... on Project { agents { totalCount } evaluationJobs { totalCount }
       datasets { nodes { activeVersion { evaluationJobs { totalCount } } } } prompts { nodes { pointerLog { nodes { job { id } } } } } }`,
  )
  expect(JSON.stringify(lists)).not.toMatch(/"totalCount":[1-9]|evaluation:/)
})
