import fs from 'node:fs'
import path from 'node:path'
import { setTimeout as sleep } from 'node:timers/promises'
import { expect, test } from 'vitest'
import { findRunningCluster } from '../../src/app/embedded/postgres.ts'
import { usedWorkspace, workspace } from '../support/cli.ts'
import { createInstall, scratchFolder } from '../support/infrastructure.ts'
import { echo, echoItems, mockAgent, never } from '../support/mock-agent.ts'

test('commands started at once on an empty folder all finish, and the last stops the cluster', async () => {
  const { forge, describe, dataDir } = workspace({
    PGHOST: 'nowhere',
    PGSSLMODE: 'require',
    DATABASE_URL: 'postgresql://nowhere/x',
  })
  const file = describe({ url: (await mockAgent((body) => sleep(50, echo(body)))).url, items: echoItems(100) })
  const results = await Promise.all([
    forge(['eval', file]),
    forge(['eval', file]),
    forge(['query', '{ viewer { name } }']),
  ])
  expect(results.map(({ code, stderr }) => [code, stderr.replace(/^Started .*\n/, '')])).toEqual(Array(3).fill([0, '']))
  expect(findRunningCluster(dataDir)).toBeUndefined()
})

test("a killed command's cluster is adopted, and its job waits for a real server", async () => {
  const { forge, describe, dataDir, serve, query } = usedWorkspace()
  const agent = await mockAgent(never)
  const killed = forge(['eval', describe({ url: agent.url })])
  await expect.poll(() => agent.requests.length).toBe(5)
  killed.child.kill('SIGKILL')
  await killed
  expect(findRunningCluster(dataDir)).toBeDefined()
  agent.answer = echo

  // This job lasts longer than the dead command's lease, so its temporary worker had the chance to take the other.
  const other = await mockAgent((body) => sleep(8000, echo(body)))
  expect((await forge(['eval', describe({ url: other.url }, 'other.yaml')])).code).toBe(0)
  expect([agent.requests.length, findRunningCluster(dataDir)]).toEqual([5, undefined])

  await serve()
  const statuses = async () =>
    (await query('{ project(slug: "support") { evaluationJobs { nodes { status } } } }')).data.project.evaluationJobs
      .nodes
  await expect.poll(statuses).toEqual([{ status: 'COMPLETED' }, { status: 'COMPLETED' }])
})

test('a query that starts a job with no server stays to run it', async () => {
  const { forge, describe, query } = usedWorkspace()
  const agent = await mockAgent()
  const { agentVersion, datasetVersion } = (await forge(['eval', describe({ url: agent.url }), '--json'])).json()
  await query(
    `mutation { startEvaluation(input: { agentVersionId: "${agentVersion.id}", datasetVersionId: "${datasetVersion.id}" }) { id } }`,
  )
  expect(agent.requests).toHaveLength(10)
})

test('a server rides out the death of its cluster, and stops it at SIGTERM', async () => {
  const { forge, describe, dataDir, serve } = workspace()
  const server = await serve()
  expect(await forge(['serve', '--port', String(server.port)])).toMatchObject({
    code: 2,
    stderr: `error: Port ${server.port} is in use. Stop what is using it, or choose another with --port.\n`,
  })
  const agent = await mockAgent((body) => sleep(20, echo(body)))
  const running = forge(['eval', describe({ url: agent.url, items: echoItems(1500) }), '--json'])
  await expect.poll(() => agent.requests.length).toBeGreaterThan(300)
  // PostgreSQL's immediate shutdown, which is a crash as far as its data goes.
  process.kill(findRunningCluster(dataDir).pid, 'SIGQUIT')
  expect((await running).json().summary).toMatchObject({ total: 1500, passed: 1500 })
  expect(agent.requests).toHaveLength(1500)

  server.child.kill('SIGTERM')
  expect([(await server.exited).code, findRunningCluster(dataDir)]).toEqual([0, undefined])
})

test('a command that cannot listen leaves no cluster running', async () => {
  const { forge, dataDir } = usedWorkspace()
  const taken = new URL((await mockAgent()).url).host
  const result = await forge(['query', '{ viewer { id } }'], { FORGE_TEMPORARY_ADDRESS: taken })
  expect(result).toMatchObject({ code: 2, stderr: expect.stringContaining('is in use') })
  expect(findRunningCluster(dataDir)).toBeUndefined()
})

test('bytecode is kept between runs, replaced when damaged, and not kept where others can write', async () => {
  const home = scratchFolder()
  const { forge } = workspace({ HOME: home, XDG_CACHE_HOME: home, NODE_DISABLE_COMPILE_CACHE: '' })
  const run = async () => expect(await forge(['--version'])).toMatchObject({ code: 0, stderr: '' })
  await run()
  const file = path.join(
    home,
    fs.readdirSync(home, { recursive: true }).find((name) => /forge-\w+\.js$/.test(name)),
  )
  fs.utimesSync(file, 0, 0)
  await run()
  expect(fs.statSync(file).mtimeMs).toBe(0)

  const damaged = fs.readFileSync(file).fill(7, 100)
  fs.writeFileSync(file, damaged)
  await run()
  expect(fs.readFileSync(file).equals(damaged)).toBe(false)

  fs.rmSync(file)
  fs.chmodSync(path.dirname(file), 0o777)
  await run()
  expect(fs.existsSync(file)).toBe(false)
})

test('a cluster of another major version is left untouched', async () => {
  const { forge, dataDir } = usedWorkspace()
  const file = path.join(dataDir, 'postgres', 'PG_VERSION')
  fs.writeFileSync(file, '99\n')
  expect(await forge(['query', '{ viewer { id } }'])).toMatchObject({
    code: 2,
    stderr: expect.stringContaining('Install PostgreSQL 99'),
  })
  expect(fs.readFileSync(file, 'utf8')).toBe('99\n')
})

test('a database or Redis that is not there is named, without its password', async () => {
  const { env } = await createInstall('postgres', { migrated: true })
  const { forge } = workspace(env)
  const noDatabase = await forge(['worker'], { FORGE_DATABASE_URL: 'postgresql://me:hunter2@127.0.0.1:1/x' })
  const noRedis = await forge(['worker'], { FORGE_REDIS_URL: 'redis://:hunter2@127.0.0.1:1' })
  expect([noDatabase, noRedis]).toMatchObject([
    { code: 2, stderr: expect.stringMatching(/^error: Cannot connect to PostgreSQL.*FORGE_DATABASE_URL\.\n$/) },
    { code: 2, stderr: expect.stringMatching(/^error: Cannot reach Redis.*FORGE_REDIS_URL\.\n$/) },
  ])
  expect(noDatabase.stderr + noRedis.stderr).not.toContain('hunter2')
})
