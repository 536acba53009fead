// Reading many jobs' states cheaply. A whole row costs several times as much to read, and one page may need hundreds.
import { Prisma, type EvaluationJob } from '../../generated/prisma/client.ts'
import { defineIdLoader } from '../platform/graphql/loaders.ts'
import { FENCE } from '../platform/database/planner.ts'
import { ALPHA } from '../statistics/paired-test.ts'
import { DEFAULT_MIN_PASS_RATE, type AssessableJob } from './states/job-state.ts'

const { sql, raw } = Prisma

/** The columns of an `AssessableJob`, from a row `j`. Its summary lacks the paired counts of each metric. */
export const ASSESSABLE_COLUMNS = sql`j.id, j.status, j."stopCause", j."stopReason", j."stoppedAfter", j."partItems", j.gate, j."erasedAt", j."expiredAt",
  j.passed, j.failed, j.errored, j.unscored, jsonb_set(j.summary, '{paired,metrics}', '[]', false) AS summary`

export type JobHead = AssessableJob & Pick<EvaluationJob, 'id' | 'modelOverride' | 'completedAt'>

export const loadJobHead = defineIdLoader(
  ({ db }, ids) => db.$queryRaw<JobHead[]>`
    SELECT j."modelOverride", j."completedAt", ${ASSESSABLE_COLUMNS} FROM "EvaluationJob" j WHERE j.id = ANY (${ids}::uuid[])`,
)

// The conditions below, on a row `j`, filter out the many jobs with plainly nothing wrong. They have false positives and
// no false negatives, so `assessJob` still decides.

function share(side: 'before' | 'after') {
  const [passed, failed] = ['passed', 'failed'].map((part) => `(cell -> '${side}' -> '${part}')::float8`)
  return raw(`${passed} / nullif(${passed} + ${failed}, 0)`)
}

/** With fewer items doing worse, chance alone gives such a drop too often. */
const FEWEST_WORSE = raw(String(Math.ceil(1 - Math.log2(ALPHA))))

/** Nor is a drop of under one standard error ever significant. */
export const MAY_HAVE_REGRESSED = sql`(j."stoppedAfter" IS NOT NULL OR j.failed + j.errored >= ${FEWEST_WORSE} AND (
  SELECT sum(items) FILTER (WHERE change < 0) >= ${FEWEST_WORSE} AND sum(change * items) < -sqrt(sum(change * change * items)) FROM (
    SELECT ${share('after')} - ${share('before')} AS change, (cell -> 'items')::float8 AS items
    FROM jsonb_array_elements(j.summary #> '{paired,cells}') cell WHERE cell -> 'after' <> cell -> 'before' ${FENCE}) cells) IS TRUE)`

export const HAS_A_DROP = sql`(j.summary -> 'drop' IS NOT NULL)`

export const MAY_BE_TROUBLED = sql`(j.errored > 0 OR j.status = 'FAILED' OR j.gate -> 'metricFloors' IS NOT NULL
  OR j.gate -> 'sliceFloors' IS NOT NULL
  OR j.passed < 1e-6 + (j.passed + j.failed) * coalesce((j.gate ->> 'minPassRate')::float8, ${DEFAULT_MIN_PASS_RATE}::float8) AND j.failed > 0
  OR ${HAS_A_DROP} OR ${MAY_HAVE_REGRESSED})`
