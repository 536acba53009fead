// The part of two jobs' paired counts that a list of their items needs, with the start of that list.
import { Prisma } from '../../../generated/prisma/client.ts'
import type { Context } from '../../platform/context.ts'
import { HASH_GROUPS } from '../../platform/database/planner.ts'
import { loadJson } from '../../platform/graphql/loaders.ts'
import { toCell, type CellRow } from './cells.ts'
import { findGradingMismatch } from './grading-match.ts'
import {
  computePairedCounts,
  findLostTexts,
  NOTHING_COMPARED,
  OUTCOME_COLUMN,
  OUTPUT_SIZE_COLUMN,
  selectPairedRuns,
  type ExclusionReason,
  type PairedCounts,
  type Sides,
} from './pairing.ts'
import { passRateDiffersSql } from './regraded-items.ts'
import type { Side } from './sides.ts'

const { sql, raw } = Prisma

/** A page of the web app, and one more to tell whether there is another. */
const FIRST_ITEMS = 101

type ItemPair = [before: number, after: number]

export interface OutcomeTally extends PairedCounts {
  /** By `formatCellKey`, in the candidate's order. The items that passed every trial of both jobs are not among them. */
  firstItems?: Map<string, ItemPair[]>
}

interface Counted extends CellRow {
  apart: ExclusionReason | null
  first: ItemPair[]
  /** Those whose outcome changed and whose outputs are of one size, so that the grader may have moved. */
  mayBeRegraded: ItemPair[]
}

/** An item is gathered as one number: its two sequences, and a last bit that says whether its outputs are of one size. */
const PACKED_ITEM = raw('after::int8 << 32 | (before << 1) | (b1 = a1)::int')
const UNPACKED_PAIR = raw('ARRAY[(item & 4294967295) >> 1, item >> 32]')

/** Then each item has one pair, and the pairs that are not counted are those that passed every trial. */
const arePairedBySequence = ({ before, after }: Sides) =>
  before.fingerprint === after.fingerprint &&
  [before, after].every((side) => side.isWhole && !side.part && !side.hasReusedAnswers)

const formatAllPassed = ({ trials }: Side) => 'P'.repeat(trials)

function selectOutcomeCounts(sides: Sides) {
  const passedAll = raw(`(b0 = '${formatAllPassed(sides.before)}' AND a0 = '${formatAllPassed(sides.after)}')`)
  return sql`
    SELECT coalesce(json_agg(cells ORDER BY before, after), '[]') FROM (
      SELECT apart, b0 AS before, a0 AS after, items,
        ARRAY(SELECT ${UNPACKED_PAIR} FROM (SELECT unnest(listed) AS item ORDER BY 1 LIMIT ${FIRST_ITEMS}) first) AS first,
        ARRAY(SELECT ${UNPACKED_PAIR} FROM (SELECT unnest(listed) AS item WHERE ${raw(passRateDiffersSql(0))}) changed
          WHERE item & 1 = 1) AS "mayBeRegraded"
      FROM (
        SELECT apart, b0, a0, count(*) AS items, array_agg(${PACKED_ITEM}) FILTER (WHERE NOT ${passedAll} AND apart IS NULL) AS listed
        FROM (${selectPairedRuns(sides, () => [OUTCOME_COLUMN, OUTPUT_SIZE_COLUMN])}) pairs
        ${arePairedBySequence(sides) ? sql`WHERE ${passedAll} IS NOT TRUE` : Prisma.empty}
        GROUP BY ${HASH_GROUPS}, apart, b0, a0
      ) alike
    ) cells`
}

async function countRegraded({ db }: Context, sides: Sides, pairs: ItemPair[]) {
  if (pairs.length === 0) return { regradedCells: [], regradedOnly: 0 }
  const keepPairs = (side: Side, place: 0 | 1) => ({
    ...side,
    runs: sql`${side.runs} AND sequence = ANY (${`{${pairs.map((pair) => pair[place]).join()}}`}::int[])`,
  })
  const few = { ...sides, before: keepPairs(sides.before, 0), after: keepPairs(sides.after, 1) }
  const [{ regradedCells, regradedOnly }] = (await computePairedCounts(db, [few])) as [PairedCounts]
  return { regradedCells, regradedOnly }
}

/** What `computePairedCounts` gives, without its metrics and measures, which take most of its time. */
export async function loadOutcomeTally(ctx: Context, sides: Sides): Promise<OutcomeTally> {
  const withoutTexts = findLostTexts(sides)
  if (withoutTexts) return { ...NOTHING_COMPARED, withoutTexts }
  const rows = await loadJson<Counted[]>(ctx, selectOutcomeCounts(sides))
  const items = rows.reduce((rest, row) => rest - row.items, sides.after.itemCount)
  if (arePairedBySequence(sides) && items > 0) {
    const [before, after] = [formatAllPassed(sides.before), formatAllPassed(sides.after)]
    rows.push({ apart: null, before, after, items, first: [], mayBeRegraded: [] })
  }
  const compared = rows.filter(({ apart }) => apart === null)
  const apart: PairedCounts['apart'] = {}
  for (const row of rows) if (row.apart) apart[row.apart] = (apart[row.apart] ?? 0) + row.items
  const suspects = compared.flatMap(({ mayBeRegraded }) => mayBeRegraded)
  return {
    ...NOTHING_COMPARED,
    mismatch: findGradingMismatch(sides.before.profile, sides.after.profile),
    apart,
    cells: compared.map(toCell),
    ...(await countRegraded(ctx, sides, suspects)),
    isRegraded: sides.isRegraded,
    firstItems: new Map(compared.map(({ before, after, first }) => [`${before}>${after}`, first])),
  }
}
