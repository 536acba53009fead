// Some fields of every run of a job, in dataset order and in pages of bounded size.
import type { EvaluationJob } from '../../../generated/prisma/client.ts'
import type { ExportedRun } from '../../evaluations/export.ts'
import type { Services } from '../../platform/context.ts'

const PAGE_ROWS = 1000
const PAGE_BYTES = 8_000_000
const LONG_TEXTS = ['input', 'expected', 'columns', 'prompt', 'output', 'reasoning', 'toolCalls', 'error']

/** Most of the work is parsing results, so they come as text: of every run, or only of those that did not pass. */
const RESULTS = { scores: 'results::text', misses: `CASE WHEN outcome <> 'PASSED' THEN results::text END` }

export type RunFields = Omit<ExportedRun, 'results'> & Record<keyof typeof RESULTS, string | null>

type Place = Pick<RunFields, 'sequence' | 'trial'>

// PostgreSQL's statistics know nothing of a new job. The range of sequences keeps it from sorting all the remaining runs
// for each page, and the full join from choosing a nested loop.
function pageQuery(fields: readonly string[]) {
  const selected = fields.map((field) => `${RESULTS[field as keyof typeof RESULTS] ?? `"${field}"`} AS "${field}"`)
  const sizes = fields
    .filter((field) => LONG_TEXTS.includes(field))
    .map((text) => `coalesce(octet_length("${text}"), 0)`)
  return `SELECT sequence, trial, ${selected.join()}, CASE WHEN upto >= ${PAGE_BYTES} THEN true END AS "fillsPage" FROM (
    SELECT *, sum(${sizes.join(' + ')}) OVER (ORDER BY sequence, trial ROWS UNBOUNDED PRECEDING) AS upto FROM (
      SELECT * FROM (
        SELECT * FROM "Run" WHERE "jobId" = $1 AND sequence BETWEEN $3 AND $5 AND (sequence > $3 OR trial > $4)
      ) r FULL JOIN (
        SELECT sequence, input, expected, columns FROM "DatasetItem" WHERE "versionId" = $2 AND sequence BETWEEN $3 AND $5
      ) i USING (sequence) ORDER BY sequence, trial OFFSET 0
    ) joined WHERE trial IS NOT NULL
  ) sized WHERE upto - (${sizes.join(' + ')}) < ${PAGE_BYTES} ORDER BY sequence, trial`
}

/** Reads the next page while the one before is being sent. */
export async function* pagesOfFields<Field extends Exclude<keyof RunFields, keyof Place>>(
  { pool }: Services,
  job: EvaluationJob,
  fields: readonly Field[],
) {
  const [query, span] = [pageQuery(fields), Math.ceil(PAGE_ROWS / job.trials)]
  function read({ sequence, trial }: Place) {
    if (sequence > job.planned / job.trials) return null
    const values = [job.id, job.datasetVersionId, sequence, trial, sequence + span - 1]
    const reading = pool.query<Pick<RunFields, Field> & Place & { fillsPage: true | null }>(query, values)
    reading.catch(() => {})
    return { reading, beyond: { sequence: sequence + span, trial: 0 } }
  }
  for (let page = read({ sequence: 1, trial: 0 }); page;) {
    const { rows } = await page.reading
    const last = rows.at(-1)
    page = read(last?.fillsPage ? last : page.beyond)
    if (last) yield rows
  }
}
