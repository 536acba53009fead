// Stored runs that a job starts from: its source's, and its own answers that were not graded.
import DataLoader from 'dataloader'
import type pg from 'pg'
import type { Item } from '../../../datasets/items/item.ts'
import { FENCE } from '../../../platform/database/planner.ts'
import { reserveMemory } from '../../../platform/network/outbound.ts'
import type { RunKey } from '../../runs/numbering.ts'
import type { FinishedRun } from './finished-run.ts'
import { FREE_BYTES } from '../lanes/reply-memory.ts'
import { RunAbandoned, type ClaimedRun } from '../lanes/claimed-run.ts'

type Locate = (position: number) => RunKey

/** `rows` selects the `bytes` and the `run` of the job `$1` for `p`, which has a `position`, `sequence` and `trial`. */
function createRunReader<Stored>(pool: pg.Pool, jobId: string, locate: Locate, rows: string) {
  async function load(positions: readonly number[], mostBytes: number | null) {
    const keys = positions.map(locate)
    const result = await pool.query<{ bytes: number; run: Stored | null }>(
      `SELECT bytes, CASE WHEN bytes > $3 THEN NULL ELSE run END AS run
       FROM unnest($2::int[], $4::int[], $5::int[]) WITH ORDINALITY AS p(position, sequence, trial, place)
       LEFT JOIN LATERAL (${rows}) r ON true ORDER BY place`,
      [jobId, positions, mostBytes, keys.map(({ sequence }) => sequence), keys.map(({ trial }) => trial)],
    )
    return result.rows
  }
  const small = new DataLoader((positions: readonly number[]) => load(positions, FREE_BYTES), { cache: false })

  /** Read as each run starts and not ahead. A large one waits for memory as a reply would. */
  async function read({ position, memory }: ClaimedRun) {
    const { bytes, run } = await small.load(position)
    if (run || !bytes) return run
    await reserveMemory(memory, bytes)
    return (await load([position], null))[0]?.run ?? null
  }
  return (work: ClaimedRun) => read(work).catch(() => Promise.reject(new RunAbandoned()))
}

const BYTES = ['prompt', 'output', 'reasoning', 'toolCalls', 'transcript'].map(
  (text) => `coalesce(octet_length("${text}"), 0)`,
)

const ITEM_BYTES = ['input', 'expected', 'columns'].map((text) => `coalesce(octet_length(i.${text}), 0)`)

interface SourceSelection {
  /** SQL over the run `r`: whether it is wanted, and the number to give as its `callerIndex`. */
  condition: string
  callerIndex: string
  /** The dataset version whose item comes with each run, if any. */
  itemsOf: string | null
}

export const createSourceRunReader = (pool: pg.Pool, sourceId: string, locate: Locate, selection: SourceSelection) =>
  createRunReader<{ run: FinishedRun; item: Item | null; callerIndex: number }>(
    pool,
    sourceId,
    locate,
    `SELECT ${[...BYTES, ...ITEM_BYTES].join(' + ')} AS bytes,
       json_build_object('run', r, 'item', i, 'callerIndex', ${selection.callerIndex}) AS run
     FROM "Run" r LEFT JOIN "DatasetItem" i
       ON ${selection.itemsOf ? `i."versionId" = '${selection.itemsOf}' AND i.sequence = p.sequence` : 'false'}
     WHERE "jobId" = $1 AND r.sequence = p.sequence AND trial = p.trial AND ${selection.condition} ${FENCE.sql}`,
  )

export const createUngradedRunReader = (pool: pg.Pool, jobId: string, locate: Locate) =>
  createRunReader<FinishedRun>(
    pool,
    jobId,
    locate,
    `SELECT octet_length(run) AS bytes, run::json FROM "UngradedRun" WHERE "jobId" = $1 AND position = p.position`,
  )
