import { truncate } from '@broks-forge/sdk/format'
import { tryParseJsonFast } from '@broks-forge/sdk/json'
import type { Metric } from '@broks-forge/sdk/schema/metric'
import { share } from '@broks-forge/sdk/schema/validation'
import * as z from 'zod'
import { unscored, type Scorer } from '../scorer.ts'
import { NOT_APPLICABLE, type Score } from '../scores.ts'

const verdictSchema = z.object({ score: share.nullish(), passed: z.boolean().nullish(), detail: z.string().nullish() })

const SHAPES = 'true or false, a score from 0 to 1, { score, passed, detail }, or null where it does not apply'

/** Null for a value that is no verdict. */
function readVerdict(value: unknown, threshold: number): Score | null {
  if (value === null) return NOT_APPLICABLE
  const named = typeof value === 'boolean' ? { passed: value } : typeof value === 'number' ? { score: value } : value
  const { score, passed, detail } = verdictSchema.safeParse(named).data ?? {}
  // Other tools call it `pass`. To go by the score alone would pass what the scorer has failed.
  if (passed == null && (score == null || 'pass' in (named as object))) return null
  return { passed: passed ?? (score as number) >= threshold, score: score ?? Number(passed), detail }
}

export const code = ({ label, threshold }: Metric<'CODE'>): Scorer => ({
  mayObserve: ['toolCalls', 'documents'],
  async score(sample) {
    const result = await sample.callCode(label, sample)
    if ('error' in result) return unscored(`The scorer failed. ${result.error}`)
    return (
      readVerdict(tryParseJsonFast(result.json), threshold) ??
      unscored(`The scorer must return ${SHAPES}. It returned ${truncate(result.json, 200) || 'nothing'}.`)
    )
  },
})
