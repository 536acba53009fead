// Conditions on a row `j` of "EvaluationJob" that filter out the many jobs with plainly nothing wrong. They have
// false positives and no false negatives, so `assessJob` still decides.
import { Prisma } from '../../generated/prisma/client.ts'
import { FENCE } from '../platform/database/planner.ts'
import { ALPHA } from '../statistics/paired-test.ts'
import { DEFAULT_MIN_PASS_RATE } from './states/job-state.ts'

const { sql, raw } = Prisma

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
    FROM jsonb_array_elements(j.summary #> '{paired,cells}') cell ${FENCE}) cells) IS TRUE)`

export const HAS_A_DROP = sql`(j.summary -> 'drop' IS NOT NULL)`

export const MAY_BE_TROUBLED = sql`(j.errored > 0 OR j.status = 'FAILED' OR j.gate -> 'metricFloors' IS NOT NULL
  OR ${HAS_A_DROP}
  OR j.passed < 1e-6 + (j.passed + j.failed) * coalesce((j.gate -> 'minPassRate')::float8, ${DEFAULT_MIN_PASS_RATE}::float8) AND j.failed > 0
  OR ${MAY_HAVE_REGRESSED})`
