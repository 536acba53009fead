// Some fields of every run of a job, in dataset order and in pages of bounded size.
import { setImmediate } from 'node:timers/promises'
import type { TurnExcerpt } from '@broks-forge/sdk/turn-wording'
import type { EvaluationJob, Run } from '../../../generated/prisma/client.ts'
import { IDENTITY_HASHES } from '../../datasets/items/identity.ts'
import type { Item } from '../../datasets/items/item.ts'
import type { Services } from '../../platform/context.ts'
import type { Scores } from '../../metrics/scores.ts'
import { FENCE } from '../../platform/database/planner.ts'
import { memoize } from '../../platform/memoize.ts'
import { inBulkQueue } from '../../platform/concurrency/request-queues.ts'
import { turnExcerptSql } from '../reads/turn-excerpts.ts'
import { findLastSequence } from '../jobs/part.ts'

const PAGE_ROWS = 1000
const PAGE_BYTES = 8_000_000
const LONG_TEXTS = ['input', 'expected', 'columns', 'prompt', 'output', 'reasoning', 'toolCalls', 'transcript', 'error']

/** Most of the work is parsing scores, so they come as text: of every run, or only of those that did not pass. */
const SCORES = { scores: 'scores::text', misses: `CASE WHEN outcome <> 'PASSED' THEN scores::text END` }

type Cost = 'costUsd' | 'judgeCostUsd' | 'simulatorCostUsd'

const COMPUTED: Partial<Record<string, string>> = { ...SCORES, excerpt: turnExcerptSql().sql }

export type RunFields = Omit<Run, Cost | 'scores'> &
  Item &
  Record<Cost | keyof typeof SCORES, string | null> &
  Record<'identity' | 'rest' | 'answer', string> & { excerpt: TurnExcerpt | null }

type Place = Pick<RunFields, 'sequence' | 'trial'>

// PostgreSQL's statistics know nothing of a new job. The range of sequences keeps it from sorting all the remaining runs
// for each page, and the full join from choosing a nested loop. It computes no column that is not asked for.
function buildPageQuery(fields: readonly string[]) {
  const selected = fields.map((field) => `${COMPUTED[field] ?? `"${field}"`} AS "${field}"`)
  const sizes = fields
    .filter((field) => LONG_TEXTS.includes(field))
    .map((text) => `coalesce(octet_length("${text}"), 0)`)
  return `SELECT sequence, trial, ${selected.join()}, CASE WHEN upto >= ${PAGE_BYTES} THEN true END AS "fillsPage" FROM (
    SELECT *, sum(${sizes.join(' + ')}) OVER (ORDER BY sequence, trial ROWS UNBOUNDED PRECEDING) AS upto FROM (
      SELECT * FROM (
        SELECT * FROM "Run" WHERE "jobId" = $1 AND sequence BETWEEN $3 AND $5 AND (sequence > $3 OR trial > $4)
      ) r FULL JOIN (
        SELECT *, ${IDENTITY_HASHES} FROM "DatasetItem" WHERE "versionId" = $2 AND sequence BETWEEN $3 AND $5
      ) i USING (sequence) ORDER BY sequence, trial ${FENCE.sql}
    ) joined WHERE trial IS NOT NULL
  ) sized WHERE upto - (${sizes.join(' + ')}) < ${PAGE_BYTES} ORDER BY sequence, trial`
}

/** Reads the next page while the one before is being sent. */
export async function* streamRunPages<Field extends Exclude<keyof RunFields, keyof Place>>(
  services: Services,
  job: EvaluationJob,
  fields: readonly Field[],
) {
  const [query, span] = [buildPageQuery(fields), Math.ceil(PAGE_ROWS / job.trials)]
  function read({ sequence, trial }: Place) {
    if (sequence > findLastSequence(job)) return null
    const values = [job.id, job.datasetVersionId, sequence, trial, sequence + span - 1]
    const reading = inBulkQueue(services, job.projectId, () =>
      services.pool.query<Pick<RunFields, Field> & Place & { fillsPage: true | null }>(query, values),
    )
    reading.catch(() => {})
    return { reading, beyond: { sequence: sequence + span, trial: 0 } }
  }
  for (let page = read({ sequence: 1, trial: 0 }); page;) {
    const { rows } = await page.reading
    const last = rows.at(-1)
    page = read(last?.fillsPage ? last : page.beyond)
    // The pool sends a query on a later tick, which would otherwise come only after this page is written.
    await setImmediate()
    if (last) yield rows
  }
}

/** Most runs have the same scores as some other, so `read` is called once for each of the texts seen lately. */
export function memoizeByScores<Value extends object | string>(read: (scores: Scores) => Value) {
  const known = memoize((scores) => read(JSON.parse(scores)))
  return (scores: string | null) => known(scores ?? '{}')
}
