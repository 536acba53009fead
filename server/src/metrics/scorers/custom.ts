import { toReference } from '@broks-forge/sdk/attachments'
import { truncate } from '@broks-forge/sdk/format'
import type { Metric } from '@broks-forge/sdk/schema/metric'
import { share } from '@broks-forge/sdk/schema/validation'
import * as z from 'zod'
import { toBase64 } from '../../datasets/attachments/content-parts.ts'
import { parseItemColumns, parseItemExpected } from '../../datasets/items/item.ts'
import { listMessages } from '../messages.ts'
import { listSampleFiles } from '../sample-files.ts'
import { unscoredOnFailure, unscored, type Scorer } from '../scorer.ts'

const replySchema = z.object({ score: share, passed: z.boolean().nullish(), detail: z.string().nullish() })

function readReply(text: string) {
  try {
    return replySchema.parse(JSON.parse(text))
  } catch {
    return null
  }
}

export const custom = (metric: Metric<'CUSTOM'>): Scorer => ({
  score: unscoredOnFailure('scorer', async ({ item, transcript, reply: said, post }) => {
    const files = listSampleFiles({ item, transcript }).map((file) => ({ ...toReference(file), data: toBase64(file) }))
    const text = await post(metric, {
      input: transcript.input,
      output: transcript.output,
      expected: parseItemExpected(item),
      columns: parseItemColumns(item),
      toolCalls: transcript.toolCalls,
      documents: transcript.documents,
      extracted: transcript.extracted,
      messages: listMessages({ ...transcript, output: said ?? transcript.output }),
      ...(files.length > 0 && { files }),
    })
    const reply = readReply(text)
    if (!reply) return unscored(`The scorer must answer {"score": 0 to 1}. It said: ${truncate(text, 200)}`)
    return { passed: reply.passed ?? reply.score >= metric.threshold, score: reply.score, detail: reply.detail ?? null }
  }),
})
