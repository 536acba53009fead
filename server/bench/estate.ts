// A large project, written straight into the tables, for benchmarks of what is derived from them.
import { once } from 'node:events'
import type pg from 'pg'
import { childUuid } from '../src/platform/ids.ts'
import { modelId } from '../src/record/graph/models.ts'
import { withDatabase } from './database.ts'
import { STRIDE } from './estate-outcomes.ts'
import { estateRows, type Shape } from './estate-rows.ts'
import type { Rig, Row } from './rig.ts'

export const ESTATE: Shape = {
  agents: 200,
  agentVersions: 20,
  prompts: 500,
  promptVersions: 20,
  datasets: 100,
  providers: 10,
  jobs: 10_000,
  items: 100,
}

export const TENTH: Shape = { ...ESTATE, agents: 20, prompts: 50, datasets: 10, providers: 1, jobs: 1000 }

const SAMPLES = 20

async function insert(db: pg.ClientBase, table: string, rows: object[]) {
  const { fields } = await db.query(`SELECT * FROM "${table}" LIMIT 0`)
  const columns = fields.flatMap(({ name }) => (name in (rows[0] ?? {}) ? `"${name}"` : [])).join()
  await db.query(
    `INSERT INTO "${table}" (${columns}) SELECT ${columns} FROM json_populate_recordset(NULL::"${table}", $1)`,
    [JSON.stringify(rows)],
  )
}

const ITEMS = `
  INSERT INTO "DatasetItem" ("versionId", sequence, input, "inputIsJson", expected, "expectedIsJson")
  SELECT id, n, 'What is the status of order ' || n || ' and when will it arrive?', false, 'Order ' || n || ' ships today', false
  FROM unnest($1::uuid[]) id, generate_series(1, $2) n`

const RUNS = `
  INSERT INTO "Run" ("jobId", sequence, trial, outcome, output, "latencyMs", "inputTokens", "outputTokens", "costUsd",
    "httpStatus", attempts, error, "errorClass", scores, "completedAt")
  SELECT j.id, n, 1, outcome::"RunOutcome", output, 400 + n % 100, input, tokens, cost, status, 1, error,
    CASE outcome WHEN 'ERRORED' THEN j."errorClass" END, scores::jsonb, j.at
  FROM json_to_recordset($1) AS j(id uuid, at timestamptz, items int, shift int, errored int, failed int, "errorClass" text),
    generate_series(1, j.items) n, LATERAL (SELECT (n::int8 * ${STRIDE} + j.shift) % j.items AS place) p,
    LATERAL (
      SELECT 'ERRORED', NULL, NULL::int, NULL::int, NULL::numeric, 503, 'The agent did not answer.', '{}' WHERE place < j.errored
      UNION ALL
      SELECT 'FAILED', 'I cannot find that order.', 80, 20, 0.0002, 200, NULL,
        '{"Right answer":{"score":0,"passed":false,"detail":"It differs."},"Helpful":{"score":0,"passed":false,"detail":"It does not help."}}'
      WHERE place >= j.errored AND place < j.errored + j.failed
      UNION ALL
      SELECT 'PASSED', 'Order ' || n || ' ships today', 80, 20, 0.0002, 200, NULL,
        '{"Right answer":{"score":1,"passed":true},"Helpful":{"score":1,"passed":true}}'
      WHERE place >= j.errored + j.failed
    ) run(outcome, output, input, tokens, cost, status, error, scores)`

/** Fills an empty project, and gives ids of each kind from across it. `db` must be a superuser's. */
export async function fillEstate(db: pg.ClientBase, project: string, shape: Shape) {
  const projectId = project.slice('project:'.length)
  const { rows: found } = await db.query<{ organizationId: string; actor: string }>(
    'SELECT "organizationId", "createdBy" AS actor FROM "Project" WHERE id = $1',
    [projectId],
  )
  if (!found[0]) throw new Error(`There is no ${project}`)
  const tables = estateRows(shape, { ...found[0], projectId })
  const jobs = tables.EvaluationJob

  // Artifacts and versions point at each other, and checking a million foreign keys would take most of the time.
  await db.query('BEGIN; SET LOCAL session_replication_role = replica')
  for (const [table, rows] of Object.entries(tables)) await insert(db, table, rows)
  await db.query(ITEMS, [tables.Version.filter(({ kind }) => kind === 'DATASET').map(({ id }) => id), shape.items])
  await db.query(RUNS, [
    JSON.stringify(jobs.map(({ id, completedAt, outcome }) => ({ id, at: completedAt, ...outcome }))),
  ])
  await db.query('COMMIT')

  // The newest troubled jobs have the most history behind them.
  const troubled = jobs.filter(({ passed }) => passed < shape.items * 0.8).slice(-SAMPLES)
  const artifactOf = new Map(tables.Version.map(({ id, artifactId }) => [id, artifactId]))
  const samples = troubled.map((job) => {
    const { items, shift } = job.outcome
    let sequence = 1
    while ((sequence * STRIDE + shift) % items !== job.errored + job.failed - 1) sequence++
    return {
      organization: `org:${job.organizationId}`,
      project,
      provider: job.pins.agent.provider,
      model: modelId({ ownerId: job.pins.agent.provider, name: job.pins.agent.model }),
      agent: `agent:${job.agentId}`,
      agentVersion: `agent-version:${job.agentVersionId}`,
      prompt: `prompt:${artifactOf.get(job.promptVersionId)}`,
      dataset: `dataset:${artifactOf.get(job.datasetVersionId)}`,
      datasetVersion: `dataset-version:${job.datasetVersionId}`,
      job: `evaluation:${job.id}`,
      item: `item:${childUuid(job.datasetVersionId, sequence)}`,
      run: `run:${childUuid(job.id, sequence)}`,
    }
  })
  return samples
}

/** A troubled job, what it pinned, and an item that did not pass in it with its run. */
export type Sample = Awaited<ReturnType<typeof fillEstate>>[number]

/** Builds the project `bench` on a rig's server. Without `analyze`, PostgreSQL never learns what its tables hold. */
export async function buildEstate(rig: Rig, shape: Shape, { analyze = true } = {}) {
  // A first job makes the project.
  await rig.evaluate(await rig.agent(), 1, 1)
  const { query } = await rig.api()
  const { project } = await query<{ project: { id: string } }>('{ project(slug: "bench") { id } }')
  return withDatabase(rig, async (db) => {
    await db.query('ALTER SYSTEM SET autovacuum = off')
    await db.query('SELECT pg_reload_conf()')
    const samples = await fillEstate(db, project.id, shape)
    if (analyze) await db.query('VACUUM ANALYZE')
    await db.query('CHECKPOINT')
    return { query, samples }
  })
}

export interface Estate<Of = Sample> {
  query: Awaited<ReturnType<Rig['api']>>['query']
  samples: Of[]
}

/** Serves the estate until Enter is pressed, for looking at its pages. */
export async function browseEstate(rig: Rig): Promise<Row[]> {
  await buildEstate(rig, ESTATE)
  console.error(`Open ${rig.setUpLink} and choose the project bench. Press Enter to stop.`)
  await once(process.stdin, 'data')
  process.stdin.pause()
  return []
}
