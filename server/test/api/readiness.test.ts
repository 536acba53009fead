import { Redis } from 'ioredis'
import { describe, expect, inject, test } from 'vitest'
import { openStack } from '../../src/app/stack.ts'
import { codeOf, useForge } from '../support/forge.ts'
import { sql } from '../support/infrastructure.ts'
import { echo, mockAgent } from '../support/mock-agent.ts'

const env = { FORGE_LOG_LEVEL: 'silent' }

async function causeAt({ url }) {
  const response = await fetch(`${url}/readyz`)
  const { status, cause } = await response.json()
  return `${response.status} ${cause ?? status}`
}

const expectCause = (server, cause) => expect.poll(() => causeAt(server)).toBe(cause)

describe('on PostgreSQL', () => {
  const forge = useForge({ env })
  const query = (text) => sql(forge.install.env.FORGE_DATABASE_URL, text)

  test('a full disk is named by every process, and the job goes on with the answers that it had', async () => {
    const [team, agent, api] = [await forge.tenant(), await mockAgent(echo), await forge.sibling()]
    expect(await causeAt(api.server)).toBe('200 ready')
    // PostgreSQL's own error for a file that cannot grow, which needs no right to mount a disk.
    await query(`CREATE FUNCTION no_room() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN RAISE disk_full; END';
      ${['Run', 'UploadChunk', 'Project'].map((table) => `CREATE TRIGGER no_room BEFORE INSERT ON "${table}" FOR EACH ROW EXECUTE FUNCTION no_room()`).join(';')}`)

    const upload = await team.fetch('/uploads?name=a.csv', { method: 'POST', body: 'input\na\n' })
    expect([upload.status, codeOf(await upload.json())]).toEqual([507, 'DISK_FULL'])
    const mutation = `mutation { createProject(input: { organizationId: "${team.organization}", name: "More" }) { id } }`
    expect((await team.raw(mutation)).errors).toMatchObject([
      { message: expect.stringMatching(/disk is full/), extensions: { code: 'DISK_FULL' } },
    ])
    const { id } = await team.start({ url: agent.url })
    await expect.poll(async () => (await api.as(api.server.token).job(id)).statusReason).toMatch(/disk is full/)
    await Promise.all([forge.server, api.server].map((server) => expectCause(server, '503 DISK_FULL')))

    await query('DROP FUNCTION no_room CASCADE')
    expect((await team.ended(id)).summary.passed).toBe(5)
    expect(agent.requests).toHaveLength(5)
    await expectCause(api.server, '200 ready')
  })

  test('a read-only database is named, still serves reads, and is written again once it can be', async () => {
    const [team, agent] = [await forge.tenant(), await mockAgent(echo)]
    const key = await team.key('MEMBER')
    const [{ name }] = await query('SELECT current_database() AS name')
    const admin = (text) => sql(inject('clusterUrl'), text)
    await admin(`ALTER DATABASE ${name} SET default_transaction_read_only = on`)
    await admin(`SELECT pg_terminate_backend(pid) FROM pg_stat_activity WHERE datname = '${name}'`)
    await expectCause(forge.server, '503 READ_ONLY')
    const reads = await Promise.all([1, 2, 3, 4].map(() => key.node(team.project)))
    expect(reads).toEqual(Array(4).fill({ id: team.project }))
    await expect(team.start({ url: agent.url })).rejects.toThrow(/read-only/)

    await admin(`ALTER DATABASE ${name} RESET default_transaction_read_only`)
    await expectCause(forge.server, '200 ready')
    const jobs = await Promise.all(['a', 'b', 'c'].map((bot) => team.evaluate({ url: agent.url, name: bot })))
    expect(jobs.map(({ summary }) => summary.passed)).toEqual([5, 5, 5])
  })
})

describe('on Redis, with no worker', () => {
  const forge = useForge({ backend: 'redis', worker: 'none', env })

  test('a queue that takes no entry and the lack of a worker are told apart, until one starts', async () => {
    const redis = new Redis(forge.install.redis.url)
    await redis.config('SET', 'maxmemory', '1')
    await expectCause(forge.server, '503 NO_QUEUE')
    await redis.config('SET', 'maxmemory', '0')
    redis.disconnect()
    await expectCause(forge.server, '503 NO_WORKER')
    expect((await (await forge.as().fetch('/readyz')).json()).message).toContain('`forge worker`')
    const worker = await openStack(forge.config, { worker: 'shared' })
    await expectCause(forge.server, '200 ready').finally(worker.close)
  })
})
