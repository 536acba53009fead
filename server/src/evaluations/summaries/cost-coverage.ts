// Which of a job's calls its `maxCostUsd` counts.
import { formatList } from '@broks-forge/sdk/format'
import * as z from 'zod'
import { createJsonParser } from '../../platform/database/stored-json.ts'

/** The targets that have answered a call of known cost, and those that have answered one of unknown cost. */
const costCoverageSchema = z.object({ priced: z.array(z.string()), unpriced: z.array(z.string()) })

export type CostCoverage = z.output<typeof costCoverageSchema>

/** Null for a job with no budget. */
export const parseCostCoverage = createJsonParser('EvaluationJob', 'costCoverage', costCoverageSchema.nullable())

/** Null if every call had a known cost. */
export function describeCostCoverage({ priced, unpriced }: CostCoverage) {
  if (unpriced.length === 0) return null
  if (priced.length === 0)
    return `The cost limit (\`maxCostUsd\`) covers nothing: no call to ${formatList(unpriced, 'or')} had a known cost.`
  const whole = priced.filter((target) => !unpriced.includes(target))
  const covered = whole.length === priced.length ? `the calls to ${formatList(whole)}` : 'the calls whose cost is known'
  const left = unpriced.map((target) => `${priced.includes(target) ? 'some' : 'the'} calls to ${target}`)
  return `The cost limit (\`maxCostUsd\`) covers only ${covered}. It leaves out ${formatList(left)}, which reported no cost.`
}
