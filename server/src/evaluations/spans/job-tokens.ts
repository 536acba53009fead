import { Prisma } from '../../../generated/prisma/client.ts'
import { defineLoader } from '../../platform/graphql/loaders.ts'
import { FENCE } from '../../platform/database/planner.ts'
import { INPUT_TOKENS, OUTPUT_TOKENS, parseTokenCount } from '../../traces/conventions.ts'
import { firstAttribute, selectJobTraces, TRACE_SPANS } from './job-spans.ts'
import { hasTokens, sumKnown, sumSpanTokens, type TokenTotals } from '../../traces/token-totals.ts'

export const MAX_TOKEN_SPANS = 100_000

type Row = { spanId: string; parentSpanId: string | null; input: string | null; output: string | null }

/** By the UUID of a job that the caller may see. Null if no span reports tokens, or if there are too many to read. */
export const loadJobTokens = defineLoader(async ({ db }, jobIds: readonly string[]) => {
  const jobs = await db.$queryRaw<{ runs: Row[][] | null }[]>`
    SELECT (
      SELECT CASE WHEN sum(size) <= ${MAX_TOKEN_SPANS}::int THEN json_agg(spans) FILTER (WHERE reports) END FROM (
        SELECT count(*) AS size, count(coalesce(input, output)) > 0 AS reports,
          json_agg(json_build_object('spanId', "spanId", 'parentSpanId', "parentSpanId", 'input', input, 'output', output)) AS spans
        FROM (
          SELECT sequence, trial, "spanId", "parentSpanId", left(${firstAttribute('s', INPUT_TOKENS)}, 10) AS input,
            left(${firstAttribute('s', OUTPUT_TOKENS)}, 10) AS output
          FROM (${selectJobTraces(Prisma.raw('wanted.id'))} ${FENCE}) t, LATERAL (${TRACE_SPANS}) s LIMIT ${MAX_TOKEN_SPANS + 1}
        ) counted GROUP BY sequence, trial) runs
    ) AS runs FROM unnest(${jobIds}::uuid[]) WITH ORDINALITY wanted(id, position) ORDER BY position`
  const read = ({ input, output, ...ids }: Row) => ({
    ...ids,
    inputTokens: parseTokenCount(input),
    outputTokens: parseTokenCount(output),
  })
  return jobs.map(({ runs }) => {
    const totals = (runs ?? []).map((rows) => sumSpanTokens(rows.map(read))).filter(hasTokens)
    const sum = (key: keyof TokenTotals) => sumKnown(totals.map((total) => total[key]))
    return totals.length > 0
      ? { inputTokens: sum('inputTokens'), outputTokens: sum('outputTokens'), runs: totals.length }
      : null
  })
})
