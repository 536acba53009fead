// Streams every run of a job, in dataset order, in memory that does not grow with the job.
import type { EvaluationJob, Run } from '../../generated/prisma/client.ts'
import { IDENTITY } from '../datasets/identity.ts'
import type { Item } from '../datasets/item.ts'
import type { Services } from '../platform/context.ts'
import { documentWithList } from '../platform/json.ts'
import { stoppedEarly } from './pins.ts'
import { resultsOf, uuidOfRun } from './runs.ts'
import type { Setup } from './setup.ts'

const PAGE_ROWS = 2000
const PAGE_BYTES = 8_000_000

/** A change that an older Forge would misread raises the version, and every older version stays readable. */
export const EXPORT_FORMAT = { name: 'broks-forge/job', version: 1 }

export type ExportedRun = Omit<Run, 'costUsd' | 'judgeCostUsd'> &
  Item & { costUsd: string | null; judgeCostUsd: string | null } & Partial<
    Record<'identity' | 'rest' | 'answer', string>
  >

// `octet_length` reads a long value's size without fetching the value.
const pageQuery = (withIdentity: boolean) => `
  SELECT * FROM (
    SELECT *, sum(bytes) OVER (ORDER BY sequence, trial) - bytes AS "bytesBefore" FROM (
      SELECT r.*, i.input, i."inputIsJson", i.expected, i."expectedIsJson", i.columns, ${withIdentity ? `${IDENTITY},` : ''}
        ${['r.prompt', 'r.output', 'r.reasoning', 'r."toolCalls"', 'i.input', 'i.expected', 'i.columns']
          .map((column) => `coalesce(octet_length(${column}), 0)`)
          .join(' + ')} AS bytes
      FROM "Run" r JOIN "DatasetItem" i ON i."versionId" = $2 AND i.sequence = r.sequence AND i.sequence >= $3
      WHERE r."jobId" = $1 AND (r.sequence, r.trial) > ($3, $4) ORDER BY r.sequence, r.trial LIMIT ${PAGE_ROWS}
    ) sized
  ) page WHERE "bytesBefore" < ${PAGE_BYTES} ORDER BY sequence, trial`

/** Reads the next page while the one before is being sent. */
export async function* pagesOfRuns({ pool }: Services, job: EvaluationJob, { withIdentity = false } = {}) {
  const page = pageQuery(withIdentity)
  function read({ sequence, trial }: { sequence: number; trial: number }) {
    const reading = pool.query<ExportedRun>(page, [job.id, job.datasetVersionId, sequence, trial])
    reading.catch(() => {})
    return reading
  }
  let reading = read({ sequence: 0, trial: 0 })
  for (;;) {
    const { rows } = await reading
    const last = rows.at(-1)
    if (!last) return
    reading = read(last)
    yield rows
  }
}

/** Stored JSON goes out as it is, so its numbers keep their digits. */
const asJson = (text: string | null, isJson: boolean) => (isJson ? (text ?? 'null') : JSON.stringify(text))

function jsonOf(job: EvaluationJob, row: ExportedRun) {
  const { sequence, trial } = row
  const rest = JSON.stringify({
    output: row.output,
    outcome: row.outcome,
    error: row.error,
    latencyMs: row.latencyMs,
    results: resultsOf({ job, results: row.results }),
    id: `run:${uuidOfRun({ job, sequence, trial })}`,
    prompt: row.prompt,
    reasoning: row.reasoning,
    errorClass: row.errorClass,
    httpStatus: row.httpStatus,
    attempts: row.attempts,
    finishReason: row.finishReason,
    firstTokenMs: row.firstTokenMs,
    inputTokens: row.inputTokens,
    outputTokens: row.outputTokens,
    cachedTokens: row.cachedTokens,
    reasoningTokens: row.reasoningTokens,
    costUsd: row.costUsd === null ? null : Number(row.costUsd),
    judgeCostUsd: row.judgeCostUsd === null ? null : Number(row.judgeCostUsd),
    identity: row.identity && { item: row.identity, columns: row.rest, expected: row.answer },
  })
  const item = `"input":${asJson(row.input, row.inputIsJson)},"expected":${asJson(row.expected, row.expectedIsJson)}`
  const extras = `"toolCalls":${row.toolCalls ?? 'null'},"columns":${row.columns ?? '{}'}`
  return `{"sequence":${sequence},"trial":${trial},${item},${rest.slice(1, -1)},${extras}}`
}

export async function* exportJsonLines(services: Services, job: EvaluationJob) {
  for await (const rows of pagesOfRuns(services, job)) yield rows.map((row) => `${jsonOf(job, row)}\n`).join('')
}

/** One document, which also serves as a baseline. `about` is more to say of the job. */
export function exportJson(services: Services, job: EvaluationJob, pins: Setup, about: object) {
  const { status, createdAt, completedAt } = job
  const head = {
    format: EXPORT_FORMAT.name,
    formatVersion: EXPORT_FORMAT.version,
    job: { id: `evaluation:${job.id}`, status, stoppedEarly: stoppedEarly(job), createdAt, completedAt, ...about },
    pins,
  }
  return documentWithList(head, 'runs', pagesOfRuns(services, job, { withIdentity: true }), (row) => jsonOf(job, row))
}
