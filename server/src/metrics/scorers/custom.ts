import { truncate } from '@broks-forge/sdk/format'
import { tryParseJsonFast } from '@broks-forge/sdk/json'
import type { Metric } from '@broks-forge/sdk/schema/metric'
import { share } from '@broks-forge/sdk/schema/validation'
import * as z from 'zod'
import { toScorerRequest } from '../scorer-request.ts'
import { unscoredOnFailure, unscored, type Scorer } from '../scorer.ts'

const replySchema = z.object({ score: share, passed: z.boolean().nullish(), detail: z.string().nullish() })

export const custom = (metric: Metric<'CUSTOM'>): Scorer => ({
  score: unscoredOnFailure('scorer', async (sample) => {
    const text = await sample.post(metric, toScorerRequest(sample))
    const reply = replySchema.safeParse(tryParseJsonFast(text)).data
    if (!reply) return unscored(`The scorer must answer {"score": 0 to 1}. It said: ${truncate(text, 200)}`)
    return { passed: reply.passed ?? reply.score >= metric.threshold, score: reply.score, detail: reply.detail ?? null }
  }),
})
