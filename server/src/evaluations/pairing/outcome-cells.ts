import { Prisma } from '../../../generated/prisma/client.ts'
import { HASH_GROUPS } from '../../platform/database/planner.ts'
import { OUTCOME_COLUMN, selectPairedRuns, type PairedColumn, type SideName, type Sides } from './pairing.ts'

/** A `CellRow` for each cell of one column of letters. That is all that a verdict needs, and it reads no run's text. */
export const selectOutcomeCells = (sides: Sides, toColumn: (which: SideName) => PairedColumn = () => OUTCOME_COLUMN) =>
  Prisma.sql`
    SELECT b0 AS before, a0 AS after, count(*)::int AS items FROM (${selectPairedRuns(sides, (_side, which) => [toColumn(which)])}) pairs
    WHERE apart IS NULL GROUP BY ${HASH_GROUPS}, b0, a0`
