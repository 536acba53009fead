import { spawnSync } from 'node:child_process'
import fs from 'node:fs'
import path from 'node:path'
import pg from 'pg'
import { expect, onTestFinished, test } from 'vitest'
import { getDatamodel } from '../../generated/pothos.ts'
import { toRunUuid } from '../../src/evaluations/runs/numbering.ts'
import { sha256 } from '../../src/platform/fingerprint.ts'
import { migrate } from '../../src/platform/database/migrate.ts'
import { packageFile } from '../../src/platform/package-root.ts'
import { createDatabase, scratchFolder, sql } from '../support/infrastructure.ts'

/** A landed migration never changes. Add each new one here. */
const LANDED = {
  '20270101000000_foundation': '2d8c2d86897bc39f',
  '20270102000000_accounts': '8ad3c63c5b43a881',
  '20270103000000_providers': '55ba7c9d6e290c9e',
  '20270104000000_comparisons': '855d49a02743c9c2',
  '20270105000000_record': '511600ec5205b235',
  '20270106000000_traces': '70890315a13d365f',
  '20270107000000_patterns': '94573e12591e929f',
  '20270108000000_reads': '9667936f53886f6e',
  '20270109000000_regrading': '6abe30945f661876',
  '20270110000000_comparisons_and_spend': '7f54f6ad93c1525a',
  '20270111000000_failed_attempts': '36849730272cc214',
  '20270112000000_drops': 'bd537905bdada688',
  '20270113000000_secrets': 'f8e9a1978dfb2346',
  '20270114000000_erasure': 'f0c07367fbb39ffb',
  '20270115000000_upload_quotas': '96ba75342b4c3c1f',
  '20270116000000_access': '25ae1877a8512b37',
  '20270117000000_interrupted_runs': 'fb2055f0d4a7b2df',
  '20270118000000_keyed_scores': '53b63f95966a920d',
  '20270119000000_traces_by_project': '9bd55005c3c32910',
  '20270120000000_named_cells': '2cceb008555aa357',
  '20270121000000_conversations': 'c3ac2d2b2f5caf24',
  '20270121500000_span_wait': '3ba4e561afece864',
  '20270122000000_attachments': '375132488f94e20d',
  '20270123000000_runners': '0f1c9b461ac88294',
  '20270123500000_matrix': 'e14a6e5aacd06838',
  '20270124000000_rounds': '7073a58a989e1319',
  '20270124100000_reuse': 'dec99d9f192f61fe',
  '20270124200000_parts': 'f9a4f28c01d52959',
  '20270124300000_slices': '764093091fa29b3e',
  '20270124500000_job_statistics': 'c6330f5fed15a283',
  '20270124600000_stopped_time': 'db914815927faec3',
  '20270124700000_cleared_drops': '8937e460c380f0d5',
}

async function migrateAt(url, folder?) {
  const client = new pg.Client(url)
  await client.connect()
  onTestFinished(() => client.end())
  await migrate(client, folder)
}

test('landed migrations are unchanged', () => {
  const folder = packageFile('prisma', 'migrations')
  const names = fs.readdirSync(folder).filter((name) => /^\d/.test(name))
  const hashOf = (name) => sha256(fs.readFileSync(path.join(folder, name, 'migration.sql'))).slice(0, 16)
  expect(Object.fromEntries(names.map((name) => [name, hashOf(name)]))).toEqual(LANDED)
})

test('the migrations and schema.prisma agree, even when several processes start at once', async () => {
  const url = await createDatabase()
  await Promise.all([migrateAt(url), migrateAt(url), migrateAt(url)])

  const stored = await sql(
    url,
    `SELECT table_name || '.' || column_name AS name FROM information_schema.columns WHERE table_schema = 'public' AND table_name <> '_prisma_migrations'`,
  )
  const declared = Object.entries(getDatamodel().datamodel.models).flatMap(([model, { fields }]) =>
    fields.filter(({ kind }) => kind !== 'object').map(({ name }) => `${model}.${name}`),
  )
  expect(stored.map(({ name }) => name).sort()).toEqual(declared.sort())

  // Where Prisma's schema engine is installed, it also compares types, defaults, indexes and foreign keys.
  const hasEngine = fs
    .readdirSync(packageFile('node_modules', '@prisma', 'engines'))
    .some((name) => name.startsWith('schema-engine'))
  const args = [
    'migrate',
    'diff',
    '--config',
    'prisma.config.ts',
    '--from-config-datasource',
    '--to-schema',
    'schema.prisma',
  ]
  const env = { ...process.env, CHECKPOINT_DISABLE: '1', FORGE_DATABASE_URL: url }
  const diff = () =>
    spawnSync(packageFile('node_modules', '.bin', 'prisma'), args, {
      cwd: packageFile('prisma'),
      env,
      encoding: 'utf8',
    }).stdout
  expect(!hasEngine || diff().trim()).toEqual(!hasEngine || 'No difference detected.')
})

const uuid = (number) => `00000000-0000-7000-8000-00000000000${number}`
const id = uuid(0)

/** A database with the first few migrations, and one project. */
async function olderDatabase(migrations) {
  const [url, folder] = [await createDatabase(), scratchFolder()]
  for (const name of Object.keys(LANDED).slice(0, migrations))
    fs.cpSync(packageFile('prisma', 'migrations', name), path.join(folder, name), { recursive: true })
  await migrateAt(url, folder)
  await sql(
    url,
    `INSERT INTO "Organization" (id, name, slug, "createdBy", "updatedAt", "updatedBy") VALUES ('${id}', 'x', 'x', 'x', now(), 'x');
     INSERT INTO "Project" (id, "organizationId", name, slug, "createdBy", "updatedAt", "updatedBy")
       VALUES ('${id}', '${id}', 'x', 'x', 'x', now(), 'x')`,
  )
  return url
}

const inserterAt = (url) => (table, row) => {
  const columns = Object.keys(row).map((name) => `"${name}"`)
  const values = columns.map((_, index) => `$${index + 1}`)
  return sql(url, `INSERT INTO "${table}" (${columns}) VALUES (${values})`, Object.values(row))
}
const owned = { organizationId: id, projectId: id, createdBy: 'x', updatedAt: new Date(), updatedBy: 'x' }
const OPTIONS = {
  gate: {},
  concurrency: 1,
  trials: 1,
  retries: 0,
  timeoutMs: 1,
  planned: 1,
  requestHash: 'x',
  correlationId: 'x',
}

async function insertAgent(insert) {
  await insert('Artifact', { id, ...owned, kind: 'AGENT', name: 'x', slug: 'x' })
  await insert('Version', {
    id,
    artifactId: id,
    kind: 'AGENT',
    number: 1,
    content: {},
    fingerprint: id,
    createdBy: 'x',
  })
}

test("keys from before there were accounts become the machine's owner's", async () => {
  const url = await olderDatabase(1)
  await sql(
    url,
    `INSERT INTO "User" (id, name, "isMachineOwner", "updatedAt") VALUES ('${id}', 'x', true, now());
     INSERT INTO "ApiKey" (id, "projectId", name, role, sha256, hint, "createdBy") VALUES ('${id}', '${id}', 'x', 'MEMBER', 'x', 'x', 'x')`,
  )
  await migrateAt(url)
  expect(await sql(url, 'SELECT "makerId" FROM "ApiKey"')).toEqual([{ makerId: id }])
})

test("an earlier job that pinned another model than its agent version's is known to have overridden it", async () => {
  const url = await olderDatabase(3)
  const provided = (model) => ({ agent: { provider: 'p', model }, providers: { p: { model: 'default' } } })
  const cases = [
    [{}, { agent: {} }, null],
    [{}, { agent: { model: 'large' } }, 'large'],
    [{ model: 'small' }, { agent: { model: 'small' } }, null],
    [{ model: 'small' }, { agent: { model: 'large' } }, 'large'],
    [{ provider: 'p' }, provided('default'), null],
    [{ provider: 'p' }, provided('large'), 'large'],
    [{ provider: 'p', model: 'small' }, provided('default'), 'default'],
  ]
  const insert = inserterAt(url)
  await insert('Artifact', { id, ...owned, kind: 'AGENT', name: 'x', slug: 'x' })
  for (const [number, [content, pins]] of cases.entries()) {
    const own = uuid(number)
    await insert('Version', {
      id: own,
      artifactId: id,
      kind: 'AGENT',
      number,
      content,
      fingerprint: own,
      createdBy: 'x',
    })
    const subjects = { agentId: id, agentVersionId: own, datasetVersionId: own, pins }
    await insert('EvaluationJob', { id: own, ...owned, ...subjects, ...OPTIONS })
  }
  await migrateAt(url)
  expect(await sql(url, 'SELECT "modelOverride" FROM "EvaluationJob" ORDER BY id')).toEqual(
    cases.map(([, , modelOverride]) => ({ modelOverride })),
  )
})

test('failures that were saved earlier are known as such, in their jobs with no floor too', async () => {
  const url = await olderDatabase(8)
  const insert = inserterAt(url)
  const saved = `The items of cases v12 that failed or errored in evaluation:${id}.`
  const cases = [
    [saved, {}, true],
    [saved, { minPassRate: 0.5 }, undefined],
    ['The items of last week', {}, undefined],
  ]
  for (const [number, [notes, gate]] of cases.entries()) {
    const own = uuid(number)
    await insert('Artifact', { id: own, ...owned, kind: 'DATASET', name: own, slug: own })
    const version = { artifactId: own, kind: 'DATASET', number: 1, content: {}, fingerprint: own, createdBy: 'x' }
    await insert('Version', { id: own, ...version, notes })
    const subjects = { agentId: id, agentVersionId: id, datasetVersionId: own, pins: {} }
    await insert('EvaluationJob', { id: own, ...owned, ...subjects, ...OPTIONS, gate, summary: { passed: 3 } })
  }
  await migrateAt(url)
  expect(await sql(url, 'SELECT summary FROM "EvaluationJob" ORDER BY id')).toEqual(
    cases.map(([, , ofKnownFailures]) => ({ summary: { passed: 3, ofKnownFailures } })),
  )
})

test('earlier audit entries get the name and the address of who made them', async () => {
  const url = await olderDatabase(12)
  const insert = inserterAt(url)
  await insert('User', { id, name: 'Maker', email: 'maker@example.com', updatedAt: new Date() })
  const key = { name: 'CI', role: 'MEMBER', sha256: 'x', hint: 'x', createdBy: 'x', revokedAt: new Date() }
  await insert('ApiKey', { id, projectId: id, makerId: id, ...key })
  for (const [number, createdBy] of [`user:${id}`, `api-key:${id}`, 'unknown'].entries())
    await insert('AuditEntry', {
      id: uuid(number),
      organizationId: id,
      action: 'x',
      targetName: 'x',
      requestId: 'x',
      createdBy,
    })
  await migrateAt(url)
  expect(await sql(url, 'SELECT "actorName", "actorEmail" FROM "AuditEntry" ORDER BY id')).toEqual([
    { actorName: 'Maker', actorEmail: 'maker@example.com' },
    { actorName: 'CI', actorEmail: 'maker@example.com' },
    { actorName: 'unknown', actorEmail: null },
  ])
})

test('what was deleted earlier is erased 30 days after the upgrade, and earlier copies of items are traced', async () => {
  const url = await olderDatabase(8)
  const insert = inserterAt(url)
  const notes = [
    null,
    `The items of a v1 that failed in evaluation:${id}.`,
    'The items of a re-scored job, with the corrections of v1.',
  ]
  for (const [number, text] of notes.entries()) {
    const own = uuid(number)
    await insert('Artifact', { id: own, ...owned, kind: 'DATASET', name: own, slug: own, deletedAt: new Date(0) })
    const version = { artifactId: own, kind: 'DATASET', number: 1, content: {}, fingerprint: own, createdBy: 'x' }
    await insert('Version', { id: own, ...version, notes: text })
  }
  const job = { ...owned, agentId: id, agentVersionId: id, pins: {}, ...OPTIONS }
  await insert('EvaluationJob', { id, ...job, datasetVersionId: id })
  await insert('EvaluationJob', { id: uuid(2), ...job, datasetVersionId: uuid(2), sourceId: id })
  await sql(url, `UPDATE "Project" SET "deletedAt" = 'epoch'; UPDATE "Organization" SET "deletedAt" = 'epoch'`)
  await migrateAt(url)
  const column = async (value, table) =>
    (await sql(url, `SELECT ${value} AS value FROM "${table}" ORDER BY id`)).map((row) => row.value)
  const daysLeft = (table) => column('round(extract(epoch FROM "eraseAt" - now()) / 86400)::int', table)
  expect(await Promise.all(['Organization', 'Project', 'Artifact'].map(daysLeft))).toEqual([
    [30],
    [30],
    [null, 30, null],
  ])
  expect(await column('"copiedFromId"', 'Version')).toEqual([null, id, id])
})

test('scores that were stored by their place get the labels of their metrics', async () => {
  const url = await olderDatabase(17)
  const insert = inserterAt(url)
  const profile = { metrics: [{ label: 'z' }, { label: `it's "a"` }] }
  await insertAgent(insert)
  const subjects = { agentId: id, agentVersionId: id, datasetVersionId: id, pins: { profile } }
  await insert('EvaluationJob', { id, ...owned, ...subjects, ...OPTIONS })
  const file = { projectId: id, sha256: 'x', fileName: 'x', header: { pins: { profile } }, createdBy: 'x' }
  await insert('ImportedBaseline', { id: uuid(1), ...file })
  const [passed, failed] = [
    { passed: true, score: 1 },
    { passed: false, score: 0.25, detail: 'No.', list: 'ANY' },
  ]
  const lists = [[{ ...passed, detail: null }, failed], [failed, null], []]
  for (const [sequence, list] of lists.entries()) {
    const run = { sequence, trial: 1, outcome: 'PASSED', results: JSON.stringify(list) }
    await insert('Run', { jobId: id, ...run, attempts: 1, completedAt: new Date() })
    await insert('ImportedRun', { baselineId: uuid(1), ...run, identity: id, rest: id, answer: id })
  }
  await insert('UngradedRun', { jobId: id, position: 3, run: JSON.stringify({ output: 'a', results: [null, failed] }) })
  await migrateAt(url)
  const keyed = [{ z: passed, [`it's "a"`]: failed }, { z: failed, [`it's "a"`]: null }, {}].map((scores) => ({
    scores,
  }))
  expect(await sql(url, 'SELECT scores FROM "Run" ORDER BY sequence')).toEqual(keyed)
  expect(await sql(url, 'SELECT scores FROM "ImportedRun" ORDER BY sequence')).toEqual(keyed)
  expect(await sql(url, 'SELECT run::json FROM "UngradedRun"')).toEqual([
    { run: { output: 'a', scores: { [`it's "a"`]: failed } } },
  ])
})

test("earlier spans move whole into their run's trace, whose id is the run's UUID", async () => {
  const url = await olderDatabase(17)
  const insert = inserterAt(url)
  await insertAgent(insert)
  const jobs = [1, 3].map((trials) => ({ id: `0190000${trials}-abcd-7000-8000-abcd00000000`, trials }))
  const subjects = { agentId: id, agentVersionId: id, datasetVersionId: id, pins: { profile: { metrics: [] } } }
  for (const job of jobs) await insert('EvaluationJob', { ...owned, ...subjects, ...OPTIONS, ...job })
  const runs = [
    [jobs[0], { sequence: 1, trial: 1 }],
    [jobs[1], { sequence: 1, trial: 2 }],
    [jobs[1], { sequence: 70_000, trial: 3 }],
  ]
  const spans = ['a', 'b'].map((spanId) => ({
    spanId,
    parentSpanId: 'c',
    name: 'search',
    startNanos: '1800000000000000001',
    endNanos: '1800000000000000002',
    error: 'No index',
    attributes: { query: 'long '.repeat(3000) },
    documents: [{ id: 'd', score: 0.25 }],
    documentCount: 1,
    bestScore: 0.25,
    size: 15_200,
    createdAt: new Date(1000),
  }))
  for (const [job, place] of runs)
    for (const span of spans)
      await insert('Span', { jobId: job.id, ...place, ...span, documents: JSON.stringify(span.documents) })
  await migrateAt(url)
  expect(await sql(url, 'SELECT * FROM "Trace" ORDER BY id')).toEqual(
    runs.map(([job, place]) => ({
      projectId: id,
      id: toRunUuid(job, place),
      jobId: job.id,
      ...place,
      hasLostSpans: false,
    })),
  )
  expect(await sql(url, 'SELECT * FROM "Span" ORDER BY "traceId", "spanId"')).toEqual(
    runs.flatMap(([job, place]) =>
      spans.map((span) => ({ projectId: id, traceId: toRunUuid(job, place), ...span, arrival: null })),
    ),
  )
})

test('an earlier job of several trials gets the counts that pass^k needs', async () => {
  const url = await olderDatabase(8)
  const insert = inserterAt(url)
  await insertAgent(insert)
  const subjects = { agentId: id, agentVersionId: id, datasetVersionId: id, pins: {} }
  await insert('EvaluationJob', {
    id,
    ...owned,
    ...subjects,
    ...OPTIONS,
    trials: 2,
    summary: { trials: { flakyItems: 2 } },
  })
  const items = ['PASSED PASSED', 'PASSED ERRORED', 'FAILED PASSED', 'PASSED UNSCORED', 'PASSED']
  for (const [sequence, outcomes] of items.entries())
    for (const [trial, outcome] of outcomes.split(' ').entries())
      await insert('Run', {
        jobId: id,
        sequence,
        trial,
        outcome,
        latencyMs: 1,
        attempts: 1,
        results: '[]',
        completedAt: new Date(),
      })
  await migrateAt(url)
  const itemsByPasses = [
    { passes: 1, items: 2 },
    { passes: 2, items: 1 },
  ]
  expect(await sql(url, 'SELECT summary FROM "EvaluationJob"')).toEqual([
    { summary: { trials: { flakyItems: 2, count: 2, itemsByPasses } } },
  ])
})

test('a failing migration leaves the database as it was, and a newer database is refused', async () => {
  const url = await createDatabase()
  const folder = scratchFolder()
  function add(name, text) {
    fs.mkdirSync(path.join(folder, name), { recursive: true })
    fs.writeFileSync(path.join(folder, name, 'migration.sql'), text)
  }
  add('1_first', 'CREATE TABLE first (id int)')
  await migrateAt(url, folder)
  add('2_second', 'CREATE TABLE second (id int)')
  add('3_broken', 'SELECT nothing')
  await expect(migrateAt(url, folder)).rejects.toThrow(/nothing/)
  expect(await sql(url, `SELECT to_regclass('first')::text AS first, to_regclass('second') AS second`)).toEqual([
    { first: 'first', second: null },
  ])
  await expect(migrateAt(url)).rejects.toThrow(/"1_first", from a newer Forge/)
})

test("the cells of earlier jobs' counts get names, and nothing else in a summary changes", async () => {
  const url = await olderDatabase(17)
  const insert = inserterAt(url)
  const summariesWith = (...cells) => [
    null,
    { passed: 1 },
    { passed: 1, paired: { apart: {}, cells: [], metrics: [] } },
    {
      paired: {
        cells,
        regradedCells: cells.slice(1),
        metrics: [
          { label: 'B', cells },
          { label: 'A', cells: [], regradedCells: cells },
        ],
      },
    },
  ]
  await insertAgent(insert)
  const subjects = { agentId: id, agentVersionId: id, datasetVersionId: id, pins: { profile: { metrics: [] } } }
  for (const [number, summary] of summariesWith([1, 2, 3, 4, 5, 6, 7], [0, 1, 0, 1, 0, 0, 9]).entries())
    await insert('EvaluationJob', { id: uuid(number), ...owned, ...subjects, ...OPTIONS, summary })
  await migrateAt(url)
  const rows = await sql(url, 'SELECT summary FROM "EvaluationJob" ORDER BY id')
  expect(rows.map(({ summary }) => summary)).toEqual(
    summariesWith(
      { before: { passed: 1, failed: 2, unscored: 3 }, after: { passed: 4, failed: 5, unscored: 6 }, items: 7 },
      { before: { passed: 0, failed: 1, unscored: 0 }, after: { passed: 1, failed: 0, unscored: 0 }, items: 9 },
    ),
  )
})
