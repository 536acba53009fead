import { spawnSync } from 'node:child_process'
import { randomBytes } from 'node:crypto'
import fs from 'node:fs'
import path from 'node:path'
import { gunzipSync, gzipSync } from 'node:zlib'
import pg from 'pg'
import { pino } from 'pino'
import { expect, onTestFinished, test } from 'vitest'
import { backUp } from '../../src/app/backup/back-up.ts'
import { restore } from '../../src/app/backup/restore.ts'
import { joinCluster } from '../../src/app/embedded/cluster.ts'
import { startServer } from '../../src/app/server.ts'
import { readConfig } from '../../src/platform/config.ts'
import { applyMigrations, listMigrations, lockLedger, readMigrationSql } from '../../src/platform/database/migrate.ts'
import { packageFile } from '../../src/platform/package-root.ts'
import { openProviderSecrets } from '../../src/providers/secrets.ts'
import { loadVersionSecrets } from '../../src/versions/secrets.ts'
import { usedWorkspace, workspace } from '../support/cli.ts'
import { browserOf } from '../support/cookie-client.ts'
import { apiClient, expectConsistent, tokenIn, useForge } from '../support/forge.ts'
import { createInstall, scratchFolder, sql } from '../support/infrastructure.ts'
import { echo, echoItems, mockAgent, never } from '../support/mock-agent.ts'
import { mockProvider } from '../support/mock-provider.ts'

const forge = useForge()

const PROGRAM = packageFile('server', 'dist', 'forge.js')
const FIXTURE = packageFile('server', 'test', 'fixtures', 'backup-v1.tar.gz')
const [HEADER, PROVIDER_KEY] = ['the-header-secret-0123456789', 'the-provider-key-0123456789']
const AWKWARD = ['nul\0here', '🧪 é 中文', 'tab\there', 'back\\slash \\N \\t', 'a\n\\.\nb\r\n', '\\N', '"quoted", {x}']

const signal = new AbortController().signal
const newFile = (name = 'backup.tar.gz') => path.join(scratchFolder(), name)
const backUpTo = (env, file, options = {}) => backUp(readConfig(env), file, { signal, ...options })
const restoreTo = (env, file, options = {}) => restore(readConfig(env), file, { signal, ...options })
const withKeyOf = (env, source) => ({ ...env, FORGE_PREVIOUS_ENCRYPTION_KEYS: source.FORGE_ENCRYPTION_KEY })

function fileOf(bytes) {
  const file = newFile()
  fs.writeFileSync(file, bytes)
  return file
}

/** Every row of every table as PostgreSQL prints it, but for what sealing a secret again changes. */
async function contentsOf(url) {
  const tables = await sql(url, `SELECT tablename FROM pg_tables WHERE schemaname = 'public' AND tablename !~ '^_'`)
  const reads = tables.map(
    ({ tablename }) => `SELECT '${tablename}' AS name,
      ARRAY(SELECT (to_jsonb(t) - 'ciphertext' - 'keyVersion')::text COLLATE "C" FROM "${tablename}" t ORDER BY 1) AS rows`,
  )
  if (reads.length === 0) return {}
  return Object.fromEntries((await sql(url, reads.join(' UNION ALL '))).map(({ name, rows }) => [name, rows]))
}

const structureOf = (url) =>
  sql(
    url,
    `SELECT conname || pg_get_constraintdef(oid) AS part FROM pg_constraint WHERE connamespace = 'public'::regnamespace
     UNION SELECT indexdef FROM pg_indexes WHERE schemaname = 'public'
     UNION SELECT migration_name || checksum FROM _prisma_migrations ORDER BY 1`,
  )

async function serve(env, worker = 'shared') {
  const server = await startServer(readConfig(env), { port: 0, host: '127.0.0.1', worker, tuning: { drainMs: 0 } })
  server.accept()
  let closing
  const close = () => (closing ??= server.close())
  onTestFinished(close)
  return { ...server, close, owner: apiClient(server.url, server.token) }
}

/** A database whose owner is no superuser, with limits and formats as a host may set them. */
async function hostedInstall() {
  const { env } = await createInstall()
  const url = new URL(env.FORGE_DATABASE_URL)
  const name = url.pathname.slice(1)
  await sql(
    env.FORGE_DATABASE_URL,
    `CREATE ROLE ${name} LOGIN PASSWORD 'plain'; ALTER DATABASE ${name} OWNER TO ${name};
     ALTER ROLE ${name} SET extra_float_digits = -10`,
  )
  Object.assign(url, { username: name, password: 'plain' })
  return { env: { ...env, FORGE_DATABASE_URL: url.href }, url: env.FORGE_DATABASE_URL }
}

/** Keeps a data folder's cluster up for the test, and gives its URL. */
async function clusterOf({ dataDir }) {
  const cluster = await joinCluster(dataDir, pino({ level: 'silent' }))
  onTestFinished(cluster.leave)
  return cluster.databaseUrl
}

/** An agent with a secret header, and a judge with a key. */
async function guardedMocks() {
  const agent = await mockAgent()
  const judge = await mockProvider({ key: PROVIDER_KEY, chat: () => '{"reasoning":"Fine","score":0.7000000000000001}' })
  const described = {
    url: agent.url,
    agent: { headers: { 'X-Token': HEADER } },
    providers: [{ name: 'judge', type: 'CUSTOM', url: judge.url, apiKey: PROVIDER_KEY, model: 'mock-model' }],
    metrics: [{ type: 'LLM_JUDGE', provider: 'judge', rubric: 'Right' }],
  }
  /** Runs a job's versions again from what is stored, and says which secrets arrived. */
  async function secretsSent(api, jobId) {
    agent.requests.length = judge.requests.length = 0
    const { agentVersion, datasetVersion, profileVersion } = await api.job(jobId)
    const input = {
      agentVersionId: agentVersion.id,
      datasetVersionId: datasetVersion.id,
      profileVersionId: profileVersion.id,
      spanWaitMs: 0,
    }
    const { id } = await api.run('mutation ($input: StartEvaluationInput!) { startEvaluation(input: $input) { id } }', {
      input,
    })
    await api.ended(id)
    const sent = [...agent.requests, ...judge.requests].map(
      ({ headers }) => headers['x-token'] ?? headers.authorization,
    )
    return [...new Set(sent)]
  }
  return { described, secretsSent }
}
const SECRETS = [HEADER, `Bearer ${PROVIDER_KEY}`]

test('an install moves between data folders and an own database with every row, secret, key and password', async () => {
  const { described, secretsSent } = await guardedMocks()
  const [first, second, third] = [usedWorkspace(), workspace(), usedWorkspace()]
  const [firstUrl, thirdUrl] = await Promise.all([clusterOf(first), clusterOf(third)])
  const server = await first.serve()
  const items = AWKWARD.map((input) => ({ input }))
  const file = first.describe({ ...described, items })
  fs.appendFileSync(path.join(first.folder, `${file}.jsonl`), '{"input":{"n":123456789012345678901234567890.10}}\n')
  const job = (await first.forge(['eval', file, '--json'])).json()
  const apiKey = (await first.forge(['key', 'create', '--project', 'support'])).stdout.trim()
  await browserOf(server).setUp({ token: tokenIn(server.output.stderr), email: 'owner@example.com' })
  // These bytes fill more than one part of the archive.
  await apiClient(server.url, apiKey).upload('bytes.csv', randomBytes(1_500_000))
  const exported = await (await apiClient(server.url, apiKey).fetch(`/exports/${job.id}`)).text()
  expect(exported).toMatch(/nul␀here[^]*🧪[^]*123456789012345678901234567890\.10/)

  const name = (await first.forge(['backup'])).stdout.trim()
  expect(name).toMatch(/^forge-\d{4}-\d\d-\d\dT\d{6}Z\.tar\.gz$/)
  const backup = path.join(first.folder, name)
  expect([backup, `${backup}.key`].map((each) => fs.statSync(each).mode & 0o777)).toEqual([0o600, 0o600])
  const folderSecrets = Object.values(JSON.parse(fs.readFileSync(path.join(first.dataDir, 'secrets.json'), 'utf8')))
  const plain = gunzipSync(fs.readFileSync(backup))
  expect([HEADER, PROVIDER_KEY, apiKey, ...folderSecrets].filter((secret) => plain.includes(secret))).toEqual([])
  expect(plain.includes('tables/UploadChunk/000002')).toBe(true)
  const [contents, structure] = [await contentsOf(firstUrl), await structureOf(firstUrl)]

  const own = await hostedInstall()
  expect(await second.forge(['restore', backup])).toMatchObject({ code: 0, stderr: expect.stringMatching(/^Restored/) })
  await restoreTo(own.env, backup)
  const pipe = (args, env, input?) => spawnSync(process.execPath, [PROGRAM, ...args], { env, input, maxBuffer: 1e8 })
  const thirdEnv = { PATH: process.env.PATH, FORGE_DATA_DIR: third.dataDir }
  const piped = pipe(
    ['restore', '-'],
    { ...thirdEnv, FORGE_ENCRYPTION_KEY: own.env.FORGE_ENCRYPTION_KEY },
    pipe(['backup', '-'], own.env).stdout,
  )
  expect(String(piped.stderr)).toMatch(/^Restored/)

  for (const [env, url] of [
    [{ FORGE_DATA_DIR: second.dataDir }, await clusterOf(second)],
    [own.env, own.url],
    [thirdEnv, thirdUrl],
  ]) {
    expect([await contentsOf(url), await structureOf(url)]).toEqual([contents, structure])
    expect(await sql(url, `SELECT reltuples FROM pg_class WHERE relname = 'Run'`)).toEqual([{ reltuples: 8 }])
    const restored = await serve({ ...env, FORGE_LOG_LEVEL: 'error' })
    expect(await secretsSent(restored.owner, job.id)).toEqual(SECRETS)
    expect(await (await apiClient(restored.url, apiKey).fetch(`/exports/${job.id}`)).text()).toBe(exported)
    expect((await browserOf(restored).signIn('owner@example.com')).user.isPlatformAdmin).toBe(true)
    await restored.close()
  }
})

test('a job that was running comes back cancelled, and resuming it makes only the calls that are left', async () => {
  const team = await forge.tenant()
  const agent = await mockAgent((body, { call }) => (call <= 6 ? echo(body) : never()))
  const { id } = await team.start({ url: agent.url, items: echoItems(20), concurrency: 2 })
  await expect.poll(async () => [(await team.job(id)).progress.finished, agent.requests.length]).toEqual([6, 8])
  const [file, { env }] = [newFile(), await createInstall()]
  await backUpTo(forge.install.env, file)
  expect((await team.job(id)).status).toBe('RUNNING')
  await team.act('cancelEvaluation', id)

  expect((await restoreTo(withKeyOf(env, forge.install.env), file)).cancelledJobs).toEqual([id])
  const { owner } = await serve(env)
  expect(await owner.job(id)).toMatchObject({ status: 'CANCELLED', statusReason: expect.stringContaining('backup') })
  expect([(await expectConsistent(owner, id)).length, agent.requests.length]).toEqual([6, 8])
  agent.answer = echo
  await owner.act('resumeEvaluation', id)
  expect([(await owner.ended(id)).summary.passed, agent.requests.length]).toEqual([20, 22])
})

test('a backup is one snapshot, though runs are written all the while', async () => {
  const team = await forge.tenant()
  const { id } = await team.start({ url: (await mockAgent()).url, items: echoItems(500), trials: 100, concurrency: 4 })
  await expect.poll(async () => (await team.job(id)).progress.finished).toBeGreaterThan(0)
  const [file, { env }] = [newFile(), await createInstall()]
  await backUpTo(forge.install.env, file)
  await team.act('cancelEvaluation', id)
  expect((await restoreTo(withKeyOf(env, forge.install.env), file)).cancelledJobs).toEqual([id])
  expect(await expectConsistent((await serve(env, 'none')).owner, id)).not.toEqual([])
})

test('without the key a restore is refused, or on request leaves the secrets to be entered again', async () => {
  const [team, { described, secretsSent }] = [await forge.tenant(), await guardedMocks()]
  const job = await team.evaluate({
    ...described,
    agent: { headers: [{ name: 'X-Token', value: HEADER }] },
    items: echoItems(1),
  })
  const [file, { env }] = [newFile(), await createInstall()]
  const otherKey = { FORGE_ENCRYPTION_KEY: env.FORGE_ENCRYPTION_KEY }
  expect(await backUpTo({ ...forge.install.env, ...otherKey }, file)).toMatchObject({ secrets: 2, withoutKey: 2 })
  expect(fs.readdirSync(path.dirname(file))).toEqual(['backup.tar.gz'])

  const dataDir = newFile('data')
  const wrongKey = fileOf(randomBytes(32).toString('base64'))
  await expect(restoreTo({ FORGE_DATA_DIR: dataDir }, file)).rejects.toThrow(/key to 2 secrets .* --allow-missing-key/)
  await expect(restoreTo(env, file, { keyFile: wrongKey })).rejects.toThrow(/key to 2 secrets/)
  await expect(restoreTo(env, file, { keyFile: file })).rejects.toThrow(/is not a key file/)
  await expect(restoreTo(env, file, { keyFile: `${file}.gone` })).rejects.toThrow(/Cannot read the key file/)
  expect([fs.existsSync(dataDir), await contentsOf(env.FORGE_DATABASE_URL)]).toEqual([false, {}])

  expect(await workspace(env).forge(['restore', file, '--allow-missing-key'])).toMatchObject({
    code: 0,
    stderr: expect.stringContaining('The key to 2 secrets is missing'),
  })
  const { owner, url, token } = await serve(env)
  expect(await secretsSent(owner, job.id)).toEqual([])
  const again = workspace({ FORGE_URL: url, FORGE_API_KEY: token })
  await again.forge(['eval', again.describe({ ...described, project: team.project, items: echoItems(1) })])
  expect(await secretsSent(owner, job.id)).toEqual(SECRETS)
})

test('a restore takes a database that Forge has only been started on, and no other', async () => {
  const { env } = await createInstall()
  const url = env.FORGE_DATABASE_URL
  async function expectRefusal(words) {
    const before = await contentsOf(url)
    await expect(restoreTo(env, FIXTURE)).rejects.toThrow(words)
    expect(await contentsOf(url)).toEqual(before)
  }
  await sql(url, 'CREATE TABLE invoices (id int)')
  await expectRefusal(/tables that are not Forge's \("invoices"\)/)
  await sql(url, 'DROP TABLE invoices')
  const server = await serve(env, 'none')
  await expectRefusal(/in use by a running Forge/)
  await server.close()
  await sql(url, `UPDATE "User" SET "passwordHash" = 'x'`)
  await expectRefusal(/already has data/)
  await sql(url, 'UPDATE "User" SET "passwordHash" = NULL; CREATE VIEW people AS SELECT name FROM "User"')
  await expectRefusal(/restore failed: cannot drop/)
  await sql(url, 'DROP VIEW people')
  await expect(restoreTo(env, FIXTURE)).resolves.toMatchObject({ withoutKey: 0 })
  await expectRefusal(/already has data/)
})

test('a file that is cut short, corrupt, newer or of another kind is named as such, and changes nothing', async () => {
  const { env } = await createInstall()
  await (await serve(env, 'none')).close()
  const before = await contentsOf(env.FORGE_DATABASE_URL)
  const whole = fs.readFileSync(FIXTURE)
  const edited = (from, to) => gzipSync(Buffer.from(gunzipSync(whole).toString('latin1').replace(from, to), 'latin1'))
  // The filler puts the end of the file, and so its checksum, beyond the loading of the last table.
  const long = gzipSync(Buffer.concat([gunzipSync(whole), Buffer.alloc(4_000_000)]), { level: 0 })
  const spoiled = (from, to) => Buffer.from(long.toString('latin1').replace(from, to), 'latin1')
  for (const [bytes, words] of [
    [whole.subarray(0, 100), /cut short/],
    [whole.subarray(0, whole.length >> 1), /cut short/],
    [long.subarray(0, -1), /cut short/],
    [spoiled('Machine owner', 'Machine loner'), /damaged: incorrect data check/],
    [spoiled('\tPASSED\t', '\tPASTED\t'), /damaged: incorrect data check/],
    [edited('\tPASSED\t', '\tPASTED\t'), /restore failed: invalid input value/],
    [edited('"rows": 0', '"rows": 1'), /damaged: \w+ has 0 rows in place of 1/],
    [edited('"name": "Lane"', '"name": "Lone"'), /lacks the table Lane/],
    [edited('"passwordHash"', '"passwordHush"'), /restore failed: column "passwordHush"/],
    [edited('"formatVersion": 1', '"formatVersion": 2'), /from a newer Forge/],
    [edited('_patterns"', '_tomorrow"'), /from a newer Forge/],
    [edited('broks-forge-backup', 'some-other-program'), /not a file that `forge backup` made/],
    [gzipSync('-- PostgreSQL database dump\n'.repeat(100)), /not a file that `forge backup` made/],
    ['input,expected\n', /not a file that `forge backup` made/],
  ]) {
    await expect(restoreTo(env, fileOf(bytes), { keyFile: `${FIXTURE}.key` })).rejects.toThrow(words)
  }
  await expect(restoreTo(env, newFile())).rejects.toThrow(/Cannot read .*ENOENT/)
  expect(await contentsOf(env.FORGE_DATABASE_URL)).toEqual(before)
})

test('a backup never overwrites, makes no install, and leaves no file when it is interrupted', async () => {
  const { env } = forge.install
  const [file, taken, dataDir] = [newFile(), fileOf('mine'), newFile('data')]
  await expect(backUpTo(env, taken)).rejects.toThrow(/never overwrites/)
  await expect(backUpTo(env, file, { keyFile: taken })).rejects.toThrow(/never overwrites/)
  await expect(backUpTo(env, path.join(file, 'below'))).rejects.toThrow(/no such folder/)
  await expect(backUpTo({ FORGE_DATA_DIR: dataDir }, '-')).rejects.toThrow(/needs --key-file/)
  await expect(backUpTo({ FORGE_DATA_DIR: dataDir }, file)).rejects.toThrow(/nothing to back up/)
  await expect(backUpTo((await createInstall()).env, file)).rejects.toThrow(/nothing to back up/)

  // The signal comes as soon as the backup's draft exists.
  const stopping = new AbortController()
  const watcher = fs.watch(path.dirname(file), (_event, name) => name.startsWith('backup') && stopping.abort())
  onTestFinished(() => watcher.close())
  const keyFile = path.join(path.dirname(file), 'key')
  await expect(backUpTo(env, file, { keyFile, signal: stopping.signal })).rejects.toThrow(/interrupted/)
  expect(fs.readdirSync(path.dirname(file))).toEqual([])
  expect([fs.readFileSync(taken, 'utf8'), fs.existsSync(dataDir)]).toEqual(['mine', false])
})

test('an older database is backed up as it is, and its rows go through the later migrations in the restore', async () => {
  const [old, { env }, file] = [(await createInstall()).env, await createInstall(), newFile()]
  const client = new pg.Client(old.FORGE_DATABASE_URL)
  await client.connect()
  onTestFinished(() => client.end())
  await lockLedger(client)
  await applyMigrations(client, listMigrations().slice(0, 1))
  const id = '00000000-0000-7000-8000-000000000000'
  await client.query(`
    INSERT INTO "User" (id, name, "isMachineOwner", "updatedAt") VALUES ('${id}', 'x', true, now());
    INSERT INTO "Organization" (id, name, slug, "createdBy", "updatedAt", "updatedBy") VALUES ('${id}', 'x', 'x', 'x', now(), 'x');
    INSERT INTO "Project" (id, "organizationId", name, slug, "createdBy", "updatedAt", "updatedBy")
      VALUES ('${id}', '${id}', 'x', 'x', 'x', now(), 'x');
    INSERT INTO "ApiKey" (id, "projectId", name, role, sha256, hint, "createdBy") VALUES ('${id}', '${id}', 'x', 'MEMBER', 'x', 'x', 'x');
    CREATE TABLE "Notes" AS SELECT 'by the operator' AS note`)
  await backUpTo(old, file)
  expect((await client.query('SELECT FROM _prisma_migrations')).rowCount).toBe(1)

  await (await serve(env, 'none')).close()
  expect(await restoreTo(env, file)).toMatchObject({ rows: 4, skippedTables: ['Notes'] })
  expect(await sql(env.FORGE_DATABASE_URL, 'SELECT "makerId" FROM "ApiKey"')).toEqual([{ makerId: id }])
  expect(await structureOf(env.FORGE_DATABASE_URL)).toEqual(await structureOf(forge.install.env.FORGE_DATABASE_URL))
})

test('a backup in format 1 opens, with its runs and secrets', async () => {
  const { env } = await createInstall()
  await restoreTo(env, FIXTURE)
  const { owner, services } = await serve(env, 'none')
  const { evaluationJobs } = await owner.run('{ project(slug: "support") { evaluationJobs { nodes { id } } } }')
  const runs = await expectConsistent(owner, evaluationJobs.nodes[0].id)
  expect(runs.map(({ output, outcome }) => [output, outcome])).toEqual([
    ['🧪\ttab', 'PASSED'],
    ['back\\slash\nline', 'FAILED'],
  ])
  const [header, provider] = [await services.db.secret.findFirst(), await services.db.provider.findFirst()]
  const version = { id: header.versionId, artifactId: header.artifactId }
  expect(await loadVersionSecrets(services, version)).toMatchObject([{ name: 'x-token', value: HEADER }])
  expect(await openProviderSecrets(services, { ...provider, headerNames: [] })).toMatchObject({ apiKey: PROVIDER_KEY })
})

// A restore sets no sequence. And before PostgreSQL 17, a value added to an enum cannot be used in the same transaction.
test('no migration does what a restore cannot follow', () => {
  const cannot = /\b(SEQUENCE |(BIG|SMALL)?SERIAL\b|AS IDENTITY|ADD VALUE)/
  expect(listMigrations().filter((name) => cannot.test(readMigrationSql(name)))).toEqual([])
})
