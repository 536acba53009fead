// Finds the items that two jobs answered alike and that were graded differently, so that the change is the grader's.
import type { MetricType } from '@broks-forge/sdk/schema/metric'
import { Prisma } from '../../../generated/prisma/client.ts'
import { textAsJsonSql } from '../../datasets/items/items.ts'
import { listScoreKeys, type ScoreKey } from '../../metrics/score-keys.ts'
import { onlyLetterSql } from './cells.ts'
import type { SharedMetric } from './grading-match.ts'
import type { Side } from './sides.ts'

const { sql, raw } = Prisma

/** They grade the call, which differs even where the answer does not. */
const CEILINGS: MetricType[] = ['LATENCY', 'COST', 'TOKEN_COUNT']

const gradesAnswer = ({ type }: ScoreKey) => !CEILINGS.includes(type)

/** Whether the share of scored trials that passed differs, in a column of letters. */
function passRateDiffersSql(column: number) {
  const [b, a] = [`b${column}`, `a${column}`]
  const count = (letters: string, letter: string) => `length(${onlyLetterSql(letters, letter)})`
  return `(${b} <> ${a} AND ${count(b, 'P')} * ${count(a, 'F')} <> ${count(a, 'P')} * ${count(b, 'F')})`
}

const listPartsSql = (turn: string) =>
  raw(
    `json_build_array(${['input', 'output', 'toolCalls', 'documents', 'extracted'].map((part) => `${turn} -> '${part}'`)})`,
  )

/** What else a metric or a check may read of a run: each turn, and what was retrieved or extracted. Not what it took. */
const REST_OF_ANSWER = sql`(SELECT concat(${listPartsSql('rest')},
    (SELECT json_agg(${listPartsSql('turn')}) FROM json_array_elements(rest #> '{conversation,turns}') turn))
  FROM (SELECT ${textAsJsonSql(raw('transcript'))} AS rest) stored)`

/**
 * A condition on a row `pairs` of `pairedRuns`, whose columns are the outcome and then each shared metric. Outputs are
 * read only for the items whose outcome changed.
 */
export function isRegradedOnlySql(before: Side, after: Side, shared: SharedMetric[]) {
  const anyDiffers = (wanted: boolean) =>
    shared
      .flatMap(({ after: metric }, index) => (gradesAnswer(metric) === wanted ? passRateDiffersSql(index + 1) : []))
      .join(' OR ') || 'false'
  // A check that only one side has is of an item that was edited or added, which is not compared.
  const hasOwnGraders = ({ profile }: Side, which: keyof SharedMetric) =>
    listScoreKeys(profile).some((key) => key.metric && gradesAnswer(key) && !shared.some((pair) => pair[which] === key))
  const hasOtherGraders = hasOwnGraders(before, 'before') || hasOwnGraders(after, 'after')
  const byGrader = `${anyDiffers(true)} OR ${hasOtherGraders} AND NOT (${anyDiffers(false)})`
  const answers = (side: Side, which: string) => sql`
    SELECT ${raw(String(which === 'after'))} AS later, output, coalesce("toolCalls", '[]') AS calls, outcome,
      ${REST_OF_ANSWER} AS rest
    FROM (${side.runs}) r WHERE sequence = pairs.${raw(which)}`
  return sql`CASE WHEN apart IS NULL AND ${raw(`${passRateDiffersSql(0)} AND (${byGrader})`)} THEN (
    SELECT bool_and(is_alike) FROM (
      SELECT bool_and(outcome <> 'ERRORED') AND count(*) FILTER (WHERE later) * ${before.trials}::int
        = count(*) FILTER (WHERE NOT later) * ${after.trials}::int AS is_alike
      FROM (${answers(before, 'before')} UNION ALL ${answers(after, 'after')}) runs GROUP BY output COLLATE "C", calls COLLATE "C", rest COLLATE "C"
    ) answers) ELSE false END`
}
