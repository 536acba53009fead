import { spawnSync } from 'node:child_process'
import fs from 'node:fs'
import path from 'node:path'
import pg from 'pg'
import { expect, onTestFinished, test } from 'vitest'
import { getDatamodel } from '../../generated/pothos.ts'
import { sha256 } from '../../src/platform/fingerprint.ts'
import { migrate } from '../../src/platform/migrate.ts'
import { packageFile } from '../../src/platform/package-root.ts'
import { createDatabase, scratchFolder, sql } from '../support/infrastructure.ts'

/** A landed migration never changes. Add each new one here. */
const LANDED = {
  '20270101000000_foundation': '2d8c2d86897bc39f',
  '20270102000000_accounts': '8ad3c63c5b43a881',
  '20270103000000_providers': '55ba7c9d6e290c9e',
  '20270104000000_comparisons': 'b2455be020c56bb1',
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

test("keys from before there were accounts become the machine's owner's", async () => {
  const [url, folder] = [await createDatabase(), scratchFolder()]
  const [first] = Object.keys(LANDED)
  fs.cpSync(packageFile('prisma', 'migrations', first), path.join(folder, first), { recursive: true })
  await migrateAt(url, folder)
  const id = '00000000-0000-7000-8000-000000000000'
  await sql(
    url,
    `INSERT INTO "User" (id, name, "isMachineOwner", "updatedAt") VALUES ('${id}', 'x', true, now());
     INSERT INTO "Organization" (id, name, slug, "createdBy", "updatedAt", "updatedBy") VALUES ('${id}', 'x', 'x', 'x', now(), 'x');
     INSERT INTO "Project" (id, "organizationId", name, slug, "createdBy", "updatedAt", "updatedBy")
       VALUES ('${id}', '${id}', 'x', 'x', 'x', now(), 'x');
     INSERT INTO "ApiKey" (id, "projectId", name, role, sha256, hint, "createdBy") VALUES ('${id}', '${id}', 'x', 'MEMBER', 'x', 'x', 'x')`,
  )
  await migrateAt(url)
  expect(await sql(url, 'SELECT "makerId" FROM "ApiKey"')).toEqual([{ makerId: id }])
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
