// What erasure and retention do to runs. The `erasure` folder says when.
import { Prisma } from '../../../generated/prisma/client.ts'
import { findNextRange, inRange, type SequenceRange } from '../../datasets/sequence-ranges.ts'
import type { Db } from '../../platform/database/database.ts'
import { replaceTextSql } from '../../platform/erased.ts'
import { TRUNCATING_REASONS } from '../../providers/backends/finish-reason.ts'

const { sql } = Prisma

/** Any other finish reason is the agent's own text. */
const USUAL_REASONS = ['stop', 'end_turn', 'tool_calls', 'content_filter', ...TRUNCATING_REASONS]

/** A source for `findNextRange`. */
export const jobRuns = (jobId: string) => sql`"Run" WHERE "jobId" = ${jobId}::uuid`

/** `labels` gives the keys of scores that get another. */
export const scrubRuns = (
  db: Db,
  jobId: string,
  range: SequenceRange,
  mark: string,
  labels: Record<string, string>,
) => db.$executeRaw`
  UPDATE "Run" SET prompt = ${replaceTextSql('prompt', mark)}, output = ${replaceTextSql('output', mark)},
    reasoning = ${replaceTextSql('reasoning', mark)}, error = ${replaceTextSql('error', mark)}, "toolCalls" = NULL,
    "finishReason" = CASE WHEN "finishReason" = ANY (${USUAL_REASONS}::text[]) THEN "finishReason" ELSE ${replaceTextSql('finishReason', mark)} END,
    transcript = NULL, scores = (
      SELECT coalesce(jsonb_object_agg(coalesce(${JSON.stringify(labels)}::jsonb ->> key, key), CASE WHEN value ->> 'detail' IS NULL THEN value
        ELSE value || jsonb_build_object('detail', ${mark}::text) END), '{}') FROM jsonb_each(scores))
  WHERE "jobId" = ${jobId}::uuid AND ${inRange(range)}`

export const deleteRuns = (db: Db, jobId: string, range: SequenceRange) =>
  db.$executeRaw`DELETE FROM ${jobRuns(jobId)} AND ${inRange(range)}`

export const deleteUngradedRuns = (db: Db, jobIds: string[]) =>
  db.$executeRaw`DELETE FROM "UngradedRun" WHERE "jobId" = ANY (${jobIds}::uuid[])`

/** Those of up to `items` items beyond the sequence `after`. Gives the sequence that it reached, or null if none was left. */
export async function deleteImportedRuns(db: Db, baselineId: string, after: number, items: number) {
  const rows = sql`"ImportedRun" WHERE "baselineId" = ${baselineId}::uuid`
  const range = await findNextRange(db, [rows], after, items)
  if (range) await db.$executeRaw`DELETE FROM ${rows} AND ${inRange(range)}`
  return range?.last ?? null
}

/** By table, the condition for a project's runs. Ungraded ones are deleted with their job. */
export const PROJECT_RUNS = {
  Run: (id: string) => sql`"jobId" = ANY (ARRAY(SELECT id FROM "EvaluationJob" WHERE "projectId" = ${id}::uuid))`,
  ImportedRun: (id: string) =>
    sql`"baselineId" = ANY (ARRAY(SELECT id FROM "ImportedBaseline" WHERE "projectId" = ${id}::uuid))`,
}
