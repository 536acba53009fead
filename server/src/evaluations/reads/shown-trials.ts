// The items of one side of a comparison, each with the one trial that is shown for it.
import { Prisma, type RunOutcome } from '../../../generated/prisma/client.ts'
import type { Scores } from '../../metrics/scores.ts'
import type { Context } from '../../platform/context.ts'
import { defineGroupedLoader, loadRows } from '../../platform/graphql/loaders.ts'
import { inBulkQueue, tenantKey } from '../../platform/concurrency/request-queues.ts'
import type { Side } from '../pairing/sides.ts'

const { sql, raw } = Prisma

/** A graded trial comes before an unscored one, and then one with the wanted outcome. */
const trialOrder = (wantsPass: Prisma.Sql) => sql`outcome = 'UNSCORED', (outcome = 'PASSED') <> ${wantsPass}, trial`

export interface ShownTrial extends Record<'input' | 'expected' | 'output' | 'error', string | null> {
  trial: number | null
  outcome: RunOutcome | null
  latencyMs: number | null
  scores: Scores | null
}

interface Request {
  side: Side
  length: number
  sequence: number
  /** Which trial to show, where they differ. */
  wantsPass: boolean
}

/** An item with one of its trials. Long texts are cut to one character more than `length`. */
export const loadShownTrial = defineGroupedLoader(
  ({ side, length }: Request) => `${side.id} ${length}`,
  (ctx, requests, { side, length }) =>
    loadRows<ShownTrial>(
      ctx,
      sql`
    SELECT substr(t.input, 1, ${length + 1}::int) AS input, substr(t.expected, 1, ${length + 1}::int) AS expected,
      substr(r.output, 1, ${length + 1}::int) AS output, r.error, r.trial, r.outcome, r."latencyMs", r.scores
    FROM unnest(${requests.map(({ sequence }) => sequence)}::int[], ${requests.map(({ wantsPass }) => wantsPass)}::bool[])
      WITH ORDINALITY AS k(sequence, pass, position)
    LEFT JOIN LATERAL (SELECT * FROM (${side.texts}) t WHERE sequence = k.sequence LIMIT 1) t ON true
    LEFT JOIN LATERAL (SELECT * FROM (${side.runs}) r WHERE sequence = k.sequence
      ORDER BY ${trialOrder(sql`k.pass`)} LIMIT 1) r ON true
    ORDER BY position`,
    ),
)

type Sized<Text extends string> = Record<'sequence' | 'bytes', number> & Record<Text, string | null>

/** A row's size, and its texts unless they are over `maxBytes`. `octet_length` does not fetch a long value. */
function sizedColumns(texts: string[], maxBytes: number) {
  const bytes = texts.map((text) => `coalesce(octet_length(${text}), 0)`).join(' + ')
  const columns = texts.map((text) => `CASE WHEN ${bytes} <= ${maxBytes} THEN ${text} END AS ${text}`)
  return raw(`sequence, ${bytes} AS bytes, ${columns.join()}`)
}

function isAmong(sequences: number[]) {
  const [first, last] = [Math.min(...sequences), Math.max(...sequences)]
  const isListed = sql`sequence = ANY (${`{${sequences.join()}}`}::int[])`
  // Where they lie close together, one pass over the index costs less than a search for each.
  return last - first < 4 * sequences.length
    ? sql`sequence BETWEEN ${first} AND ${last} AND (${isListed}) IS TRUE`
    : isListed
}

const loadInBulk = async <Row extends { sequence: number }>(ctx: Context, { text, values }: Prisma.Sql) =>
  (await inBulkQueue(ctx, tenantKey(ctx), () => ctx.pool.query<Row>(text, values))).rows

function indexBySequence<Row extends { sequence: number }>(rows: Row[]) {
  const index = new Map<number, Row>()
  for (const row of rows) index.set(row.sequence, row)
  return index
}

export const loadItemTexts = (ctx: Context, side: Side, sequences: number[], maxBytes: number) =>
  loadInBulk<Sized<'input' | 'expected'>>(
    ctx,
    sql`SELECT ${sizedColumns(['input', 'expected'], maxBytes)} FROM (${side.texts}) t WHERE ${isAmong(sequences)}`,
  ).then(indexBySequence)

/** `scores` is JSON text. */
type ShownRun = Sized<'output' | 'error' | 'scores'> &
  Pick<ShownTrial, 'outcome' | 'latencyMs'> & { trial: number; hasTranscript: boolean }

/** Empty where they are those of the row before, as most are. `*=` compares the stored bytes, and parses nothing. */
const CHANGED_SCORES = raw(
  `CASE WHEN scores IS NOT NULL AND ROW(scores)::record *= ROW(lag(scores) OVER ())::record THEN '' ELSE scores::text END`,
)

/** The trials of `loadShownTrial` for many items, with their texts whole. */
export async function loadShownRuns(
  ctx: Context,
  side: Side,
  sequences: number[],
  { wantsPass, withScores, maxBytes }: { wantsPass: boolean; withScores: boolean; maxBytes: number },
) {
  const all = sql`* FROM (${side.runs}) r WHERE ${isAmong(sequences)}`
  const chosen = sql`SELECT DISTINCT ON (sequence) ${all} ORDER BY sequence, ${trialOrder(sql`${wantsPass}`)}`
  const runs = await loadInBulk<ShownRun>(
    ctx,
    sql`SELECT ${sizedColumns(['output', 'error'], maxBytes)}, trial, outcome, "latencyMs",
      transcript IS NOT NULL AS "hasTranscript", ${withScores ? CHANGED_SCORES : raw('NULL')} AS scores
    FROM (${side.trials > 1 ? chosen : sql`SELECT ${all}`}) shown`,
  )
  let scores: string | null = null
  for (const run of runs) scores = run.scores = run.scores === '' ? scores : run.scores
  return indexBySequence(runs)
}
