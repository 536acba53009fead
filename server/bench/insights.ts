// Analytics and search over a large project. One real job is copied in SQL to fill it.
import { count } from '../src/platform/text.ts'
import { uuidIn, withDatabase } from './database.ts'
import { median, rounds, seconds, timed, type Rig, type Row } from './rig.ts'

const idOf = (kind: string, number: string) => `md5('${kind}' || (${number}))::uuid`

/** Inserts `times` copies of a row. `changes` are pairs of a column and its SQL, in which `n` counts from 0. */
const copies = (table: string, id: string, times: number, changes: string) => `
  INSERT INTO "${table}" SELECT copy.* FROM "${table}" original, generate_series(0, ${times - 1}) n,
    jsonb_populate_record(original, jsonb_build_object(${changes})) copy WHERE original.id = ${id}`

function estateOf(job: string) {
  const pinned = (column: string) => `(SELECT "${column}" FROM "EvaluationJob" WHERE id = '${uuidIn(job)}')`
  const artifacts = (kind: string, times: number) =>
    copies(
      'Artifact',
      pinned('agentId'),
      times,
      `'id', ${idOf(kind, 'n')}, 'kind', '${kind}', 'activeVersionId', NULL,
      'name', 'Support ${kind.toLowerCase()} ' || n, 'slug', 'support-' || n`,
    )
  const versions = (kind: string, times: number, each: number) =>
    copies(
      'Version',
      pinned('agentVersionId'),
      times * each,
      `'id', ${idOf(`${kind} version`, 'n')}, 'kind', '${kind}',
      'artifactId', ${idOf(kind, `n / ${each}`)}, 'number', n % ${each} + 1, 'fingerprint', n, 'notes', 'Change ' || n`,
    )
  const at = `now() - n * interval '365 days' / 10000`
  return [
    artifacts('AGENT', 200),
    versions('AGENT', 200, 1),
    artifacts('PROMPT', 500),
    versions('PROMPT', 500, 20),
    copies(
      'EvaluationJob',
      `'${uuidIn(job)}'`,
      10_000,
      `'id', ${idOf('job', 'n')}, 'idempotencyKey', NULL,
      'agentId', ${idOf('AGENT', 'n % 200')}, 'agentVersionId', ${idOf('AGENT version', 'n % 200')},
      'createdAt', ${at}, 'completedAt', ${at}`,
    ),
    'ANALYZE',
  ]
}

const analytics = (days: number) => `analytics(days: ${days}) {
  totals { count: jobs runs passRate spentUsd } days { date runs passRate meanLatencyMs }
  groups(by: AGENT) { nodes { name totals { runs passRate } } } }`

const QUERIES = {
  'Analytics: totals, days and groups over 30 days': analytics(30),
  'The same over 366 days': analytics(366),
  'A search of all kinds with its count': 'search(text: "support") { totalCount nodes { id title detail } }',
}

export async function insights(rig: Rig): Promise<Row[]> {
  const { job } = await rig.evaluate(await rig.agent(), 100, 8)
  await withDatabase(rig, (db) => db.query(estateOf(job.id).join(';')))
  const api = await rig.api()
  const rows: Row[] = []
  for (const [work, field] of Object.entries(QUERIES)) {
    type Reply = { project: { answer: { totalCount?: number; totals?: { count: number } } } }
    const ask = () => api.query<Reply>(`{ project(id: "bench") { answer: ${field} } }`)
    const { totalCount, totals } = (await ask()).project.answer
    const took = median(await rounds(11, () => timed(ask)))
    rows.push([work, seconds(took), '', totals ? `${count(totals.count)} jobs` : `${count(totalCount ?? 0)} hits`])
  }
  return rows
}
