// The fixtures are a backup and an export by 0.4.0. Its agent has two versions that differ only in a key, and a job that
// was under way. The agent, a scorer and a judge all quoted their keys. Every key starts with "hunter".
import fs from 'node:fs'
import pg from 'pg'
import { expect, onTestFinished, test } from 'vitest'
import { openArchive } from '../../src/app/backup/archive.ts'
import { restore } from '../../src/app/backup/restore.ts'
import { copyIn, tableNames, quoteIdentifiers, withoutConstraints } from '../../src/app/backup/tables.ts'
import { startServer } from '../../src/app/server.ts'
import { readConfig } from '../../src/platform/config.ts'
import { applyMigrations, lockLedger } from '../../src/platform/database/migrate.ts'
import { packageFile } from '../../src/platform/package-root.ts'
import { compare, comparisonOf } from '../support/builds.ts'
import { apiClient, expectConsistent, inProject } from '../support/forge.ts'
import { createInstall, sql } from '../support/infrastructure.ts'
import { jsonl, mockAgent } from '../support/mock-agent.ts'
import { completion } from '../support/mock-provider.ts'
import { tablesHolding } from '../support/stored-text.ts'

const FIXTURE = packageFile('server', 'test', 'fixtures', 'keys-in-0.4.0')
const BACKUP = `${FIXTURE}.tar.gz`
/** The secrets in the backup are tied to this origin. */
const PORT = 28431
const ORIGIN = `http://127.0.0.1:${PORT}`
const KEY_OR_HASH = String.raw`hunter|\[secret:`

const signal = new AbortController().signal

/** The database as 0.4.0 left it. */
async function oldInstall() {
  const { env } = await createInstall()
  const client = new pg.Client(env.FORGE_DATABASE_URL)
  await client.connect()
  const { manifest, rowsOf, verify } = await openArchive(BACKUP, fs.createReadStream(BACKUP), signal)
  await client.query('BEGIN')
  await lockLedger(client)
  await applyMigrations(client, manifest.migrations)
  await withoutConstraints(client, tableNames(manifest.tables), async () => {
    await client.query(`TRUNCATE ${quoteIdentifiers(tableNames(manifest.tables))}`)
    for (const table of manifest.tables) await copyIn(client, table, rowsOf(table.name))
  })
  await verify()
  await client.query('UPDATE "Lane" SET "leaseUntil" = NULL; COMMIT')
  await client.end()
  return { ...env, FORGE_ENCRYPTION_KEY: fs.readFileSync(`${BACKUP}.key`, 'utf8').trim() }
}

async function serve(env, worker = 'shared') {
  const server = await startServer(readConfig(env), { port: 0, host: '127.0.0.1', worker, tuning: { drainMs: 0 } })
  server.accept()
  onTestFinished(() => server.close())
  return inProject(apiClient(server.url, server.token), 'support')
}

async function farSide() {
  const replies = {
    '/chat': (body) => ({ output: body.q }),
    '/score': () => ({ score: 1 }),
    '/v1/chat/completions': () => completion('{"score":1,"reason":"ok"}'),
    '/health': () => ({}),
  }
  const server = await mockAgent((body, { request }) => replies[request.url.split('?')[0]](body), onTestFinished, PORT)
  /** The keys in the requests since it was last called. */
  return () => [...new Set(JSON.stringify(server.requests.splice(0)).match(/hunter[\w-]+/g))].sort()
}

const keysOf = (version) =>
  [
    'body-1',
    'header-0123456789',
    'judge-1',
    'judge-parameter',
    'parameter',
    'provider-key',
    'scorer-1',
    'scorer-header',
  ]
    .concat(`url-${version}`)
    .map((name) => `hunter-${name}`)

async function jobsOf(team) {
  const { evaluationJobs } = await team.run('{ project(slug: "support") { evaluationJobs { nodes { id } } } }')
  return Promise.all(evaluationJobs.nodes.reverse().map(({ id }) => team.job(id)))
}

const FINDINGS = 'verdict changedPins { pin }'
const UNCHANGED = { verdict: 'NO_CHANGE_DETECTED', changedPins: [] }

test('a database of 0.4.0 has its keys sealed at the start, even after a start that died, and they still work', async () => {
  const [env, keysSent] = [await oldInstall(), await farSide()]
  const url = env.FORGE_DATABASE_URL
  const before = await tablesHolding(url, KEY_OR_HASH)
  expect(before).toEqual([
    'Artifact',
    'EvaluationJob',
    'HealthCheck',
    'ImportedBaseline',
    'ImportedRun',
    'Provider',
    'Run',
    'Span',
    'Version',
  ])
  await sql(url, `ALTER TABLE "ImportedRun" ADD CONSTRAINT dies CHECK (false) NOT VALID`)
  await expect(serve(env, 'none')).rejects.toThrow(/dies/)
  expect(await tablesHolding(url, KEY_OR_HASH)).toEqual(before)
  await sql(url, `ALTER TABLE "ImportedRun" DROP CONSTRAINT dies`)

  const [team] = await Promise.all([serve(env), serve(env, 'none')])
  expect(await tablesHolding(url, KEY_OR_HASH)).toEqual([])
  const [first, second, underWay] = await jobsOf(team)
  expect((await team.ended(underWay.id)).summary).toMatchObject({ passed: 12 })
  expect(keysSent()).toEqual(keysOf(2))
  const [refused, echoed] = await expectConsistent(team, first.id)
  expect([refused.error, echoed.output]).toEqual(Array(2).fill(expect.stringContaining('code=en&token=[secret]')))

  const { agentVersion, datasetVersion, profileVersion } = first
  const ids = `agentVersionId: "${agentVersion.id}", datasetVersionId: "${datasetVersion.id}", profileVersionId: "${profileVersion.id}"`
  await team.ended((await team.run(`mutation { startEvaluation(input: { ${ids}, spanWaitMs: 0 }) { id } }`)).id)
  expect(keysSent()).toEqual(keysOf(1))
  await team.run(`mutation { checkAgentHealth(id: "${first.agent.id}") { state } }`)
  expect(keysSent()).toEqual(['hunter-header-0123456789', 'hunter-health'])

  // The same description as before finds the same versions, and the export by 0.4.0 is still a fair baseline.
  const again = await team.evaluate({
    url: `${ORIGIN}/chat?code=en&token=hunter-url-2`,
    agent: {
      label: '1',
      headers: [{ name: 'X-Key' }],
      body: '{"q":"{{input}}","secret_key":"hunter-body-1","more":"{{parameters.password}}"}',
      parameters: { password: 'hunter-parameter' },
    },
    dataset: {
      format: 'JSONL',
      text: jsonl((await team.runs(first.id)).map(({ input }) => ({ input }))),
    },
    profile: {
      name: 'cases',
      version: {
        metrics: [
          { type: 'CUSTOM', url: `${ORIGIN}/score?key=tone&sig=hunter-scorer-1`, headers: [{ name: 'X-Key' }] },
          { type: 'LLM_JUDGE', provider: 'judge', rubric: 'Right', parameters: { api_key: 'hunter-judge-parameter' } },
        ],
      },
    },
    gate: { baseline: (await team.upload('main.json', fs.readFileSync(`${FIXTURE}.json`, 'utf8') + '\n')).id },
  })
  expect(again).toMatchObject({ agentVersion: second.agentVersion, profileVersion: second.profileVersion })
  expect(keysSent()).toEqual(keysOf(2))
  expect(await compare(team, first, second, FINDINGS)).toEqual(UNCHANGED)
  expect(await comparisonOf(team, second, FINDINGS)).toEqual(UNCHANGED)
  expect(await comparisonOf(team, again, FINDINGS)).toEqual(UNCHANGED)
  expect(await tablesHolding(url, KEY_OR_HASH)).toEqual([])
})

test('a backup by 0.4.0 is restored with its keys sealed, and its job resumes with them', async () => {
  const [{ env }, keysSent] = [await createInstall(), await farSide()]
  const { cancelledJobs } = await restore(readConfig(env), BACKUP, { signal })
  expect(await tablesHolding(env.FORGE_DATABASE_URL, KEY_OR_HASH)).toEqual([])
  const team = await serve(env)
  // Its agent has sent spans before, and this one sends none.
  await sql(env.FORGE_DATABASE_URL, 'UPDATE "EvaluationJob" SET "spanWaitMs" = 0')
  await team.act('resumeEvaluation', cancelledJobs[0])
  expect((await team.ended(cancelledJobs[0])).summary).toMatchObject({ passed: 12 })
  expect(keysSent()).toEqual(keysOf(2))
})

test('the spans in a backup by 0.4.0 are shown with their runs', async () => {
  const { env } = await createInstall()
  await restore(readConfig(env), BACKUP, { signal })
  const team = await serve(env, 'none')
  const [first, second] = await jobsOf(team)
  const request = '["/chat?code=en&token=[secret]","[secret]"]'
  const span = { name: 'POST', durationMs: 5, attributes: [{ key: 'request', value: request }] }
  const fields = '... on EvaluationJob { runs { nodes { spans { name durationMs attributes { key value } } } } }'
  // The call for the first item was refused, and sent no span.
  const expected = [{ spans: [] }, ...Array(11).fill({ spans: [span] })]
  for (const { id } of [first, second]) expect((await team.node(id, fields)).runs.nodes).toEqual(expected)
})
