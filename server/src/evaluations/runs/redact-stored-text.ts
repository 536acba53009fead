// Removes keys from text that was stored before they were known as secrets.
import { parseJson, stringifyJson, type JsonObject } from '@broks-forge/sdk/json'
import type { Db } from '../../platform/database/database.ts'
import { toRedactorEntries, type PlainSecret } from '../../platform/secrets/inline-secrets.ts'
import { createRedactor, redactJson, type Redact } from '../../platform/secrets/redact.ts'

const PAGE = 200

/** `json` is JSON that is stored as text, and `keyed` is a `jsonb` object whose keys must stay. */
type Columns = Record<string, 'text' | 'json' | 'jsonb' | 'keyed'>

const ANSWER = { output: 'text', error: 'text', toolCalls: 'json', transcript: 'json', scores: 'keyed' } as const

const ownedBy = (column: string) => `"${column}" = $1::uuid`
const IN_JOB_TRACES = `("projectId", "traceId") IN (SELECT "projectId", id FROM "Trace" WHERE ${ownedBy('jobId')})`

/** The tables that hold text from agents and providers: the rows of the owner `$1`, and the columns to redact. */
const REDACTED_COLUMNS = {
  EvaluationJob: [ownedBy('id'), { stopReason: 'text' }],
  Run: [ownedBy('jobId'), { ...ANSWER, reasoning: 'text', finishReason: 'text' }],
  Span: [IN_JOB_TRACES, { name: 'text', error: 'text', attributes: 'jsonb', documents: 'jsonb' }],
  ImportedRun: [ownedBy('baselineId'), ANSWER],
  HealthCheck: [ownedBy('agentId'), { probe: 'text', detail: 'text' }],
} satisfies Record<string, [rows: string, Columns]>

function redactColumn(redact: Redact, text: string | null, type: Columns[string]) {
  if (text === null || type === 'text') return text && redact(text)
  if (!text.includes('\\') && redact(text) === text) return text
  const before = parseJson(text)
  const redactValues = (object: JsonObject) =>
    Object.fromEntries(Object.entries(object).map(([key, value]) => [key, redactJson(redact, value)]))
  const after = stringifyJson(type === 'keyed' ? redactValues(before as JsonObject) : redactJson(redact, before))
  return after === stringifyJson(before) ? text : after
}

const TABLES = { job: ['EvaluationJob', 'Run', 'Span'], baseline: ['ImportedRun'], agent: ['HealthCheck'] } as const

/** Call it inside a transaction. */
export async function redactStoredText(db: Db, owner: keyof typeof TABLES, ownerId: string, keys: PlainSecret[]) {
  if (keys.length === 0) return
  const redact = createRedactor(toRedactorEntries(keys))
  for (const table of TABLES[owner]) await scrubTable(db, table, ownerId, redact)
}

async function scrubTable(db: Db, table: keyof typeof REDACTED_COLUMNS, ownerId: string, redact: Redact) {
  const [isOwned, types] = REDACTED_COLUMNS[table]
  const columns = Object.entries(types)
  const selected = columns.map(([name]) => `"${name}"::text`)
  const assigned = columns.map(
    ([name, type], at) =>
      `"${name}" = (clean.cells ->> ${at})::${type === 'text' || type === 'json' ? 'text' : 'jsonb'}`,
  )
  await db.$executeRawUnsafe(
    `DECLARE echoes NO SCROLL CURSOR FOR
     SELECT ctid::text AS at, json_build_array(${selected}) AS cells FROM "${table}" WHERE ${isOwned}`,
    ownerId,
  )
  for (;;) {
    const rows = await db.$queryRawUnsafe<{ at: string; cells: (string | null)[] }[]>(`FETCH ${PAGE} FROM echoes`)
    const changed = rows.flatMap(({ at, cells }) => {
      const clean = columns.map(([, type], index) => redactColumn(redact, cells[index] ?? null, type))
      return clean.some((cell, index) => cell !== cells[index]) ? { at, cells: clean } : []
    })
    if (changed.length > 0) {
      await db.$executeRawUnsafe(
        `UPDATE "${table}" t SET ${assigned} FROM json_to_recordset($1::json) AS clean(at tid, cells json)
         WHERE t.ctid = clean.at AND t.ctid = ANY ($2::text[]::tid[])`,
        JSON.stringify(changed),
        changed.map(({ at }) => at),
      )
    }
    if (rows.length < PAGE) break
  }
  await db.$executeRawUnsafe('CLOSE echoes')
}
