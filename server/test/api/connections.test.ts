// How Forge reaches PostgreSQL and Redis: options in the URL, TLS, poolers and clusters.
import fs from 'node:fs'
import path from 'node:path'
import { Redis } from 'ioredis'
import { afterAll, beforeAll, describe, expect, onTestFinished, test, vi } from 'vitest'
import { backUp } from '../../src/app/backup/back-up.ts'
import { restore } from '../../src/app/backup/restore.ts'
import { loadConnectionNames } from '../../src/app/key-rotation.ts'
import { startServer } from '../../src/app/server.ts'
import { CONNECTION_PREFIX } from '../../src/app/stack.ts'
import { readConfig } from '../../src/platform/config.ts'
import { probeDatabase } from '../../src/platform/database/probe-database.ts'
import { createAuthority } from '../support/certificates.ts'
import { startPgBouncer, startTlsPostgres } from '../support/database-servers.ts'
import { apiClient, inProject } from '../support/forge.ts'
import { createDatabase, createInstall, freePort, scratchFolder, sql, startRedis } from '../support/infrastructure.ts'
import { echoItems, mockAgent } from '../support/mock-agent.ts'

let env
beforeAll(async () => void ({ env } = await createInstall('postgres', { migrated: true })))

const configOf = (url, others = {}) => readConfig({ ...env, FORGE_DATABASE_URL: url, ...others })

async function serve(url, others = {}) {
  const server = await startServer(configOf(url, others), { port: 0, host: '127.0.0.1', worker: 'shared' })
  server.accept()
  onTestFinished(server.close)
  return server
}

const ALL_PASSED = { progress: { passed: 40 } }

async function evaluateOn(server, project = 'support') {
  const api = inProject(apiClient(server.url, server.token), project)
  const job = await api.evaluate({ url: (await mockAgent()).url, items: echoItems(40) })
  return api.node(job.id, '... on EvaluationJob { createdAt progress { passed } }')
}

async function expectBackupMoves(from, to) {
  const [file, { signal }] = [path.join(scratchFolder(), 'backup.tar.gz'), new AbortController()]
  await backUp(configOf(from), file, { signal })
  await restore(configOf(to), file, { signal })
  const client = new (await probeDatabase(to)).Client()
  await client.connect()
  onTestFinished(() => client.end())
  expect((await client.query('SELECT FROM "Run"')).rowCount).toBeGreaterThanOrEqual(40)
}

describe('options in the URL', () => {
  const withOptions = (options, rest = '') =>
    `${env.FORGE_DATABASE_URL.split('?')[0]}?options=${encodeURIComponent(options)}${rest}`

  test('are applied, except where Forge depends on the setting', async () => {
    const options = String.raw`-c statement_timeout=45s -c search_path=public -c timezone=Asia/Tokyo -c DateStyle=German -c default_transaction_isolation=repeatable\ read`
    const server = await serve(withOptions(options, '&application_name=mine&schema=public'))
    const { createdAt, ...job } = await evaluateOn(server)
    expect(job).toEqual(ALL_PASSED)
    expect(Math.abs(Date.parse(createdAt) - Date.now())).toBeLessThan(600_000)
    const { rows } = await server.services.pool.query(`SELECT current_setting('statement_timeout') AS timeout,
      current_setting('transaction_isolation') AS isolation, current_setting('application_name') AS name`)
    expect(rows).toEqual([
      { timeout: '45s', isolation: 'read committed', name: expect.stringContaining(CONNECTION_PREFIX) },
    ])
  })

  test.each([
    ['-c search_path=forge', '', /sets search_path/],
    ['-c jit=off', '&schema=forge', /has schema, which must be one of public/],
    ['-c default_transaction_read_only=on', '', /is read-only/],
    ['-c nonsense=1', '', /unrecognized configuration parameter "nonsense"/],
  ])('%s%s is refused at start', (options, rest, message) =>
    expect(serve(withOptions(options, rest))).rejects.toThrow(message),
  )
})

describe('PgBouncer', () => {
  const POOLS = {
    session: 'pool_mode=session',
    tight: 'pool_mode=session pool_size=8',
    tiny: 'pool_mode=session pool_size=3',
    transaction: 'pool_mode=transaction',
    statement: 'pool_mode=statement',
  }
  async function bouncer(settings?, url = env.FORGE_DATABASE_URL) {
    const started = await startPgBouncer(url, POOLS, settings)
    onTestFinished(started.stop)
    return started
  }

  test('in session mode migrates, runs jobs, carries notices, backs up and restores', async () => {
    const [{ urlOf }, other] = [await bouncer('', await createDatabase()), await bouncer('', await createDatabase())]
    const server = await serve(urlOf('session'))
    expect(await evaluateOn(server)).toMatchObject(ALL_PASSED)
    const { events } = server.services
    await new Promise((resolve) => (events.listen('topic', resolve), events.publish('topic')))
    expect(await loadConnectionNames(server.services)).toContainEqual(expect.stringContaining(CONNECTION_PREFIX))
    await expectBackupMoves(urlOf('session'), other.urlOf('session'))
  })

  test('with fewer sessions than Forge would take, every job still ends', async () => {
    const server = await serve((await bouncer()).urlOf('tight'))
    const jobs = await Promise.all(['a', 'b', 'c'].map((project) => evaluateOn(server, project)))
    expect(jobs).toMatchObject(Array(3).fill(ALL_PASSED))
  })

  test.each(['server_round_robin = 0', 'server_round_robin = 1'])(
    'in other modes is refused, with %s',
    async (order) => {
      const { urlOf } = await bouncer(order)
      for (const name of ['transaction', 'statement']) {
        await expect(serve(urlOf(name))).rejects.toThrow(/in transaction or statement mode.*pool_mode = session/)
        await Promise.all([1, 2, 3].map(() => sql(urlOf(name), 'SELECT pg_sleep(0.05)')))
        await expect(probeDatabase(urlOf(name))).rejects.toThrow(/in transaction or statement mode/)
      }
    },
  )

  test('with too small a pool, or with options, is refused', async () => {
    const { urlOf } = await bouncer()
    await expect(probeDatabase(urlOf('tiny'), 500)).rejects.toThrow(/fewer than 8 connections.*pool_size/)
    await expect(serve(`${urlOf('session')}?options=--work_mem%3D8MB`)).rejects.toThrow(/passes no options on/)
  })
})

describe('TLS', () => {
  let postgres, authority, files
  beforeAll(async () => {
    authority = createAuthority()
    const { certFile, keyFile } = authority.issue('forge')
    authority.openssl('pkey', '-in', keyFile, '-aes256', '-passout', 'pass:a+b', '-out', `${keyFile}.locked`)
    files = { CA: authority.file, OTHER: createAuthority('Other').file, CERT: certFile, KEY: keyFile }
    postgres = await startTlsPostgres(authority, [
      'host either all all scram-sha-256',
      'hostnossl plain all all scram-sha-256',
      'hostssl certified all all cert',
      'hostssl trusting all all trust',
      'hostssl postgres,restored all all scram-sha-256',
    ])
    for (const name of ['either', 'plain', 'certified', 'trusting', 'restored'])
      await sql(postgres.urlOf('sslmode=no-verify'), `CREATE DATABASE ${name} TEMPLATE template0`)
  })
  afterAll(() => postgres.stop())

  async function outcomeOf(url) {
    const client = new (await probeDatabase(url)).Client()
    await client.connect()
    const { rows } = await client.query('SELECT ssl FROM pg_stat_ssl WHERE pid = pg_backend_pid()')
    await client.end()
    return rows[0].ssl ? 'encrypted' : 'plain'
  }

  test.each([
    ['', 'either', 'localhost', /^encrypted/],
    ['', 'plain', 'localhost', /^plain/],
    ['sslmode=disable', 'either', 'localhost', /^plain/],
    ['sslmode=disable', 'postgres', 'localhost', /no pg_hba.conf entry/],
    ['sslmode=allow', 'either', 'localhost', /^plain/],
    ['sslmode=allow', 'postgres', 'localhost', /^encrypted/],
    ['sslmode=prefer&sslrootcert=OTHER', 'either', 'localhost', /^plain/],
    ['sslmode=require', 'postgres', '127.0.0.1', /^encrypted/],
    ['ssl=true', 'postgres', '127.0.0.1', /^encrypted/],
    ['sslmode=require', 'plain', 'localhost', /no pg_hba.conf entry/],
    ['sslmode=require&sslrootcert=CA', 'postgres', '127.0.0.1', /^encrypted/],
    ['sslmode=require&sslrootcert=OTHER', 'postgres', 'localhost', /does not trust.*sslrootcert names does not hold/],
    ['sslmode=verify-ca&sslrootcert=CA', 'postgres', '127.0.0.1', /^encrypted/],
    ['sslmode=verify-ca', 'postgres', 'localhost', /does not trust.*sslrootcert/],
    ['sslmode=verify-full&sslrootcert=CA', 'postgres', 'localhost', /^encrypted/],
    ['sslmode=verify-full&sslrootcert=CA', 'postgres', '127.0.0.1', /for another name/],
    ['sslmode=verify-full', 'postgres', 'localhost', /does not trust.*sslrootcert/],
    ['sslrootcert=system', 'either', 'localhost', /does not trust/],
    ['sslrootcert=system&sslmode=require', 'either', 'localhost', /needs sslmode=verify-full/],
    ['sslmode=require&sslcert=CERT&sslkey=KEY', 'certified', 'localhost', /^encrypted/],
    ['sslmode=require&sslcert=CERT&sslkey=KEY.locked&sslpassword=a+b', 'certified', 'localhost', /^encrypted/],
    ['sslmode=require', 'certified', 'localhost', /requires a valid client certificate/],
    ['sslmode=require&channel_binding=require', 'postgres', 'localhost', /^encrypted/],
    ['sslmode=require&channel_binding=require', 'trusting', 'localhost', /channel_binding is required/],
    ['sslmode=disable&channel_binding=require', 'either', 'localhost', /channel_binding is required/],
    ['sslmode=require&sslrootcert=CA.gone', 'either', 'localhost', /sslrootcert, which cannot be read/],
    ['sslmode=requir', 'either', 'localhost', /sslmode, which must be one of/],
    ['sslmod=verify-full', 'either', 'localhost', /did you mean "sslmode"/],
    ['', 'either', 'localhost:1,localhost', /several hosts/],
  ])('?%s to %s at %s', async (query, database, host, outcome) => {
    const filled = query.replace(/CA|OTHER|CERT|KEY/g, (name) => encodeURIComponent(files[name]))
    expect(await outcomeOf(postgres.urlOf(filled, { host, database })).catch(String)).toMatch(outcome)
  })

  test("libpq's variables and usual files fill in what the URL leaves out", async () => {
    const home = scratchFolder()
    vi.stubEnv('HOME', home)
    vi.stubEnv('PGSSLMODE', 'verify-full')
    await expect(outcomeOf(postgres.urlOf())).rejects.toThrow(/does not trust/)
    expect(await outcomeOf(postgres.urlOf('sslmode=require'))).toBe('encrypted')
    fs.cpSync(authority.file, path.join(home, '.postgresql', 'root.crt'))
    expect(await outcomeOf(postgres.urlOf())).toBe('encrypted')
  })

  test('a server without TLS is refused by require, and under prefer its own complaint is shown', async () => {
    const url = new URL(env.FORGE_DATABASE_URL.split('?')[0])
    await expect(outcomeOf(`${url}?sslmode=require`)).rejects.toThrow(/does not support SSL/)
    url.password = 'wrong'
    await expect(outcomeOf(url.href)).rejects.toThrow(/password authentication failed/)
  })

  test('with require and a private CA, jobs, backup and restore work on a server that takes only TLS', async () => {
    expect(await evaluateOn(await serve(postgres.urlOf('sslmode=require')))).toMatchObject(ALL_PASSED)
    await expectBackupMoves(
      postgres.urlOf('sslmode=require'),
      postgres.urlOf('sslmode=require', { database: 'restored' }),
    )
  })
})

test('Redis in cluster mode is refused at start, whether its cluster is up or not', async () => {
  const redis = await startRedis(undefined, ['--cluster-enabled', 'yes', '--cluster-port', String(await freePort())])
  onTestFinished(redis.stop)
  const expectRefused = (url) =>
    expect(serve(env.FORGE_DATABASE_URL, { FORGE_REDIS_URL: url })).rejects.toThrow(/^Redis is in cluster mode/)
  await expectRefused(redis.url)
  const client = new Redis(redis.url)
  onTestFinished(() => client.disconnect())
  await client.call('CLUSTER', 'ADDSLOTSRANGE', 0, 16_383)
  await expect.poll(() => client.call('CLUSTER', 'INFO'), { interval: 200 }).toContain('cluster_state:ok')
  await expectRefused(redis.url)
  await expectRefused(`${redis.url}/1`)
})
