// The items that `gate.mustPass` marks.
import { badInput } from '@broks-forge/sdk/errors'
import { formatQuotedList } from '@broks-forge/sdk/format'
import * as z from 'zod'
import { Prisma, type EvaluationJob, type Version } from '../../../generated/prisma/client.ts'
import { datasetContent, findVariableSource } from '../../datasets/items/item.ts'
import { COLUMNS_JSON } from '../../datasets/items/items.ts'
import { BLANKS } from '../../datasets/items/where.ts'
import type { Db } from '../../platform/database/database.ts'
import { isPart } from '../jobs/part.ts'

/** Any other value marks an item, since a mark that went unread would let a failure through. */
const UNMARKED = ['', 'false', 'no', 'n', '0', '0.0', 'f', 'off']

const selectMarkedItems = (versionId: string, column: string) => Prisma.sql`
  SELECT sequence FROM "DatasetItem" WHERE "versionId" = ${versionId}::uuid
    AND lower(btrim(${COLUMNS_JSON} ->> ${column}::text, ${BLANKS})) <> ALL (${UNMARKED}::text[])`

/** Gives the column's name as the dataset spells it. */
export async function requireMustPassColumn(db: Db, dataset: Version, column: string) {
  const content = datasetContent(dataset)
  const source = findVariableSource(column, content)
  if (source?.from !== 'column' || source.path) {
    const names = content.columns.map(({ name }) => name)
    const offered = names.length > 0 ? `Its other columns are ${formatQuotedList(names)}.` : 'It has no other column.'
    throw badInput(
      `Items that must pass (\`gate.mustPass\`) need a column "${column}" beside the dataset's input and expected value. ${offered}`,
      'gate.mustPass',
    )
  }
  if ((await db.$executeRaw`${selectMarkedItems(dataset.id, source.name)} LIMIT 1`) === 0)
    throw badInput(
      `The column "${source.name}" marks no item that must pass (\`gate.mustPass\`). Mark one with "yes".`,
      'gate.mustPass',
    )
  return source.name
}

export const mustPassCountsSchema = z.object({
  marked: z.number(),
  failed: z.number(),
  unscored: z.number(),
  /** Of a part: the marked items outside it, which `marked` leaves out. */
  notRun: z.number().optional(),
  /** The sequences of the first few that failed. */
  examples: z.array(z.number()),
})

export type MustPassCounts = z.output<typeof mustPassCountsSchema>

/** An item fails if any of its trials does. */
export async function countMustPass(db: Db, job: EvaluationJob, column: string) {
  const [counts] = await db.$queryRaw<[MustPassCounts]>`
    SELECT count(*)::int AS marked, count(*) FILTER (WHERE failed)::int AS failed,
      count(*) FILTER (WHERE unscored AND NOT failed)::int AS unscored,
      coalesce((array_agg(sequence ORDER BY sequence) FILTER (WHERE failed))[1:10], '{}') AS examples
    FROM (
      SELECT sequence, bool_or(outcome IN ('FAILED', 'ERRORED')) AS failed, bool_or(outcome = 'UNSCORED') AS unscored
      FROM "Run" WHERE "jobId" = ${job.id}::uuid AND sequence = ANY (ARRAY(${selectMarkedItems(job.datasetVersionId, column)}))
      GROUP BY sequence
    ) items`
  if (!isPart(job)) return counts
  const [{ all }] = await db.$queryRaw<[{ all: number }]>`
    SELECT count(*)::int AS all FROM (${selectMarkedItems(job.datasetVersionId, column)}) marked`
  return { ...counts, notRun: all - counts.marked }
}
