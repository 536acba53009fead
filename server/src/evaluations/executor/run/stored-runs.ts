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

/** What is read ahead of a job's lanes: at most 16 MB. */
const AHEAD = { positions: 256, bytes: 4000, blocks: 16 }

type Locate = (position: number) => RunKey

/** SQL over the job `$1` and a row `p`, which has a `position`, a `sequence` and a `trial`. */
interface Selection {
  bytes: string
  run: string
  from: string
}

function createRunReader<Stored>(pool: pg.Pool, jobId: string, locate: Locate, { bytes, run, from }: Selection) {
  const text = `SELECT r.* FROM unnest($2::int[], $4::int[], $5::int[]) WITH ORDINALITY AS p(position, sequence, trial, place)
    LEFT JOIN LATERAL (
      SELECT ${bytes} AS bytes, CASE WHEN ${bytes} > $3 THEN NULL ELSE ${run} END AS run FROM ${from} ${FENCE.sql}
    ) r ON true ORDER BY place`

  async function load(positions: readonly number[], mostBytes: number | null) {
    const keys = positions.map(locate)
    const values = [jobId, positions, mostBytes, keys.map(({ sequence }) => sequence), keys.map(({ trial }) => trial)]
    return (await pool.query<{ bytes: number | null; run: Stored | null }>(text, values)).rows
  }
  const small = new DataLoader((positions: readonly number[]) => load(positions, FREE_BYTES), { cache: false })
  const blocks = new Map<number, ReturnType<typeof load>>()

  /** Otherwise a job's few slots would each wait for a round trip at every run. */
  async function loadAhead(position: number) {
    const first = position - (position % AHEAD.positions)
    let block = blocks.get(first)
    if (!block) {
      const positions = Array.from({ length: AHEAD.positions }, (_, index) => first + index)
      blocks.set(first, (block = load(positions, AHEAD.bytes)))
      block.catch(() => blocks.delete(first))
      const [oldest = first] = blocks.keys()
      if (blocks.size > AHEAD.blocks) blocks.delete(oldest)
    }
    return (await block)[position - first]
  }

  /** Only short ones are read ahead. A large one waits for memory as a reply would. */
  async function read({ position, memory }: ClaimedRun, readsAhead: boolean) {
    const ahead = readsAhead ? await loadAhead(position) : undefined
    const found = ahead && (ahead.run || !ahead.bytes) ? ahead : await small.load(position)
    if (found.run || !found.bytes) return found.run
    await reserveMemory(memory, found.bytes)
    return (await load([position], null))[0]?.run ?? null
  }
  return (work: ClaimedRun, { readsAhead = false } = {}) =>
    read(work, readsAhead).catch(() => Promise.reject(new RunAbandoned()))
}

const LONG_TEXTS = ['prompt', 'output', 'reasoning', '"toolCalls"', 'transcript', 'i.input', 'i.expected', 'i.columns']

interface SourceSelection {
  /** SQL over the run `r`: whether it is wanted, and the number to give as its `callerIndex`. */
  condition: string
  callerIndex: string
  /** The dataset version whose item comes with each run, if any. */
  itemsOf: string | null
}

export const createSourceRunReader = (pool: pg.Pool, sourceId: string, locate: Locate, wanted: SourceSelection) =>
  createRunReader<{ run: FinishedRun; item: Item | null; callerIndex: number }>(pool, sourceId, locate, {
    bytes: `pg_column_size(scores) + ${LONG_TEXTS.map((text) => `coalesce(octet_length(${text}), 0)`).join(' + ')}`,
    run: `json_build_object('run', r, 'item', i, 'callerIndex', ${wanted.callerIndex})`,
    from: `"Run" r LEFT JOIN "DatasetItem" i
        ON ${wanted.itemsOf ? `i."versionId" = '${wanted.itemsOf}' AND i.sequence = p.sequence` : 'false'}
      WHERE "jobId" = $1 AND r.sequence = p.sequence AND trial = p.trial AND ${wanted.condition}`,
  })

export const createUngradedRunReader = (pool: pg.Pool, jobId: string, locate: Locate) =>
  createRunReader<FinishedRun>(pool, jobId, locate, {
    bytes: 'octet_length(run)',
    run: 'run::json',
    from: '"UngradedRun" WHERE "jobId" = $1 AND position = p.position',
  })
