// What one job made of one item of a comparison.
import { clip } from '@broks-forge/sdk/format'
import { Prisma, type RunOutcome } from '../../generated/prisma/client.ts'
import type { Trials } from '../evaluations/cells.ts'
import type { SideName } from '../evaluations/pairing.ts'
import { runUuid } from '../evaluations/runs.ts'
import type { Side } from '../evaluations/sides.ts'
import { listScores, type ListedScore, type Scores } from '../metrics/scores.ts'
import type { Context } from '../platform/context.ts'
import { uuidOf } from '../platform/ids.ts'
import { batchedBy, loadRows } from '../platform/loaders.ts'
import type { ComparedItem } from './items.ts'

export const MAX_SHOWN_LENGTH = 20_000

interface Row extends Record<'input' | 'expected' | 'output' | 'error', string | null> {
  trial: number | null
  outcome: RunOutcome | null
  latencyMs: number | null
  scores: Scores | null
}

export interface ItemResult extends Trials, Omit<Row, 'scores' | 'trial'> {
  sequence: number
  runId: string | null
  results: ListedScore[]
}

interface Request {
  side: Side
  length: number
  sequence: number
  /** Which trial to show, where they differ. */
  wantsPass: boolean
}

const loadRow = batchedBy(
  ({ side, length }: Request) => `${side.id} ${length}`,
  (ctx, requests, { side, length }) =>
    loadRows<Row>(
      ctx,
      Prisma.sql`
    SELECT substr(t.input, 1, ${length + 1}::int) AS input, substr(t.expected, 1, ${length + 1}::int) AS expected,
      substr(r.output, 1, ${length + 1}::int) AS output, r.error, r.trial, r.outcome, r."latencyMs", r.scores
    FROM unnest(${requests.map(({ sequence }) => sequence)}::int[], ${requests.map(({ wantsPass }) => wantsPass)}::bool[])
      WITH ORDINALITY AS k(sequence, pass, position)
    LEFT JOIN LATERAL (SELECT * FROM (${side.texts}) t WHERE sequence = k.sequence LIMIT 1) t ON true
    LEFT JOIN LATERAL (SELECT * FROM (${side.runs}) r WHERE sequence = k.sequence
      ORDER BY outcome = 'UNSCORED', (outcome = 'PASSED') <> k.pass, trial LIMIT 1) r ON true
    ORDER BY position`,
    ),
)

/** Of several trials it gives the one that shows the change: for a regression, a pass before and a failure after. */
export async function itemResult(ctx: Context, item: ComparedItem, which: SideName, length: number) {
  const [place, side] = [item[which], item.comparison.sides[which]]
  if (!place) return null
  const { sequence, trials } = place
  const wantsPass = (item.kind === 'IMPROVED') === (which === 'after')
  const { trial, scores, input, expected, output, ...row } = await loadRow(ctx, { side, length, sequence, wantsPass })
  const jobId = uuidOf('evaluation', side.id)
  const cut = (text: string | null) => text && clip(text, length)
  return {
    ...row,
    ...trials,
    sequence,
    input: cut(input),
    expected: cut(expected),
    output: cut(output),
    runId: jobId && trial ? `run:${runUuid({ id: jobId, trials: side.trials }, { sequence, trial })}` : null,
    results: listScores(side.profile.metrics, scores ?? {}),
  } satisfies ItemResult
}
