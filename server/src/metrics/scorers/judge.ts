import { clip, listed } from '@broks-forge/sdk/format'
import { textOf, type Json } from '@broks-forge/sdk/json'
import type { Metric } from '@broks-forge/sdk/schema/metric'
import { fillText, parseTemplate, placeholdersOf } from '@broks-forge/sdk/template'
import { CallFailed } from '../../platform/send.ts'
import { readParameters } from '../../providers/request.ts'
import { entriesOf } from '../expected-values.ts'
import { attachments } from '../judge-images.ts'
import { judgeMessages, reminder, VERDICT_SCHEMA, type JUDGE_TASKS } from '../judge-prompt.ts'
import { readVerdict } from '../judge-reply.ts'
import { missingValue, remotely, unscored, type Models, type Scorer } from '../scorer.ts'

export function judge(metric: Metric<keyof typeof JUDGE_TASKS>): Scorer {
  const { type, provider, model = '', parameters, threshold, context } = metric
  const rubric = parseTemplate(metric.rubric ?? '')
  const needs = [...placeholdersOf(rubric), ...(context ? [{ name: context, optional: false }] : [])]
  readParameters(parameters)
  let takesSchema = true

  /** Many compatible servers refuse structured output. Once one has answered without it, it is not offered again. */
  async function ask(client: Models, messages: Json[]) {
    if (takesSchema) {
      try {
        return await client.generate({ model, messages, parameters, schema: VERDICT_SCHEMA })
      } catch (error) {
        const isAboutRequest = error instanceof CallFailed && error.failure.errorClass === 'OTHER_HTTP'
        if (!(isAboutRequest && [400, 422].includes(error.reply?.status ?? 0))) throw error
      }
    }
    const completion = await client.generate({ model, messages, parameters })
    takesSchema = false
    return completion
  }

  return {
    needs,
    score: remotely('judge', async (sample) => {
      const { transcript, lookUp, models } = sample
      const missing = missingValue(needs, sample)
      if (missing) return missing
      const { images, others, take } = attachments()
      const shown = (value: Json | undefined) => (value == null ? undefined : take(textOf(value)))
      const expected = lookUp('expected')
      const texts = {
        input: shown(transcript.input) ?? '',
        answer: take(transcript.output),
        tool_calls: transcript.toolCalls?.length ? shown(transcript.toolCalls) : undefined,
        context: shown(lookUp(context ?? 'context')),
        reference: shown(expected),
      }
      const filled = take(fillText(rubric, lookUp))
      if (others.size > 0) return unscored(`A judge takes text and images, and this run has ${listed([...others])}.`)
      const hasAlternatives = entriesOf(expected ?? null) !== undefined
      const { system, user } = judgeMessages(type, filled, texts, { images, hasAlternatives })
      for (let isLastTry = false; ; isLastTry = true) {
        const { text, reasoning, finishReason } = await ask(models(provider), [system, user])
        if (finishReason === 'content_filter')
          return unscored(`The judge refused to grade it. ${clip(text, 300)}`.trim())
        const reading =
          text === '' && reasoning
            ? { fault: 'it held only reasoning' }
            : readVerdict(text, texts.answer + (texts.tool_calls ?? ''), finishReason === 'length')
        if ('score' in reading)
          return { passed: reading.score >= threshold, score: reading.score, detail: reading.reasoning }
        if (isLastTry)
          return unscored(`The judge's reply could not be used, because ${reading.fault}. It said: ${clip(text, 300)}`)
        system.content += reminder(reading.fault)
      }
    }),
  }
}
