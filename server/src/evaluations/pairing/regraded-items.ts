// Finds the items that two jobs answered alike and that were graded differently, so that the change is the grader's.
import type { MetricType, Profile } from '@broks-forge/sdk/schema/metric'
import { Prisma } from '../../../generated/prisma/client.ts'
import { listMetricTypes, listScoreKeys, type ScoreKey } from '../../metrics/score-keys.ts'
import { answerKeySql } from '../runs/answer-sql.ts'
import { onlyLetterSql } from './cells.ts'
import type { SharedMetric } from './grading-match.ts'
import type { Side } from './sides.ts'

const { sql, raw } = Prisma

/** They grade the call, which differs even where the answer does not. */
const CEILINGS: MetricType[] = ['LATENCY', 'COST', 'TOKEN_COUNT']

const gradesAnswer = ({ type }: ScoreKey) => !CEILINGS.includes(type)

/** A call's result or step makes another answer only for a metric that it decides: a judge of evidence, or a rule of order. */
function listGradedPartsOfCalls(profiles: Profile[]) {
  const hasEvidence = profiles
    .flatMap(listMetricTypes)
    .some((type) => type === 'HALLUCINATION_DETECTION' || type === 'CITATION_VERIFICATION')
  const hasOrder = profiles.some(
    ({ metrics, checks }) =>
      checks?.types.includes('TOOL_CALL_MATCH') ||
      metrics.some((metric) => metric.type === 'TOOL_CALL_MATCH' && (metric.mode ?? metric.before)),
  )
  return [...(hasEvidence ? ['result' as const] : []), ...(hasOrder ? ['withPrevious' as const] : [])]
}

/** Whether the share of scored trials that passed differs, in a column of letters. */
export function passRateDiffersSql(column: number) {
  const [b, a] = [`b${column}`, `a${column}`]
  const count = (letters: string, letter: string) => `length(${onlyLetterSql(letters, letter)})`
  return `(${b} <> ${a} AND ${count(b, 'P')} * ${count(a, 'F')} <> ${count(a, 'P')} * ${count(b, 'F')})`
}

/**
 * A condition on a row `pairs` of `pairedRuns`, whose columns are the outcome and then each shared metric. `sizeColumn`
 * is the place of `OUTPUT_SIZE_COLUMN`. Outputs are read only where the outcome changed and their size did not.
 */
export function isRegradedOnlySql(before: Side, after: Side, shared: SharedMetric[], sizeColumn: number) {
  const anyDiffers = (wanted: boolean) =>
    shared
      .flatMap(({ after: metric }, index) => (gradesAnswer(metric) === wanted ? passRateDiffersSql(index + 1) : []))
      .join(' OR ') || 'false'
  // A check that only one side has is of an item that was edited or added, which is not compared.
  const hasOwnGraders = ({ profile }: Side, which: keyof SharedMetric) =>
    listScoreKeys(profile).some((key) => key.metric && gradesAnswer(key) && !shared.some((pair) => pair[which] === key))
  const hasOtherGraders = hasOwnGraders(before, 'before') || hasOwnGraders(after, 'after')
  const byGrader = `${anyDiffers(true)} OR ${hasOtherGraders} AND NOT (${anyDiffers(false)})`
  const alsoOfCalls = listGradedPartsOfCalls([before.profile, after.profile])
  const answers = (side: Side, which: string) => sql`
    SELECT ${raw(String(which === 'after'))} AS later, ${answerKeySql(alsoOfCalls)} AS answer, outcome
    FROM (${side.runs}) r WHERE sequence = pairs.${raw(which)}`
  const mayBeRegraded = `${passRateDiffersSql(0)} AND b${sizeColumn} = a${sizeColumn} AND (${byGrader})`
  return sql`CASE WHEN apart IS NULL AND ${raw(mayBeRegraded)} THEN (
    SELECT bool_and(is_alike) FROM (
      SELECT bool_and(outcome <> 'ERRORED') AND count(*) FILTER (WHERE later) * ${before.trials}::int
        = count(*) FILTER (WHERE NOT later) * ${after.trials}::int AS is_alike
      FROM (${answers(before, 'before')} UNION ALL ${answers(after, 'after')}) runs GROUP BY answer COLLATE "C"
    ) answers) ELSE false END`
}
