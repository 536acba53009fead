import { stringifyJson, textOf, type Json } from '../../platform/json.ts'
import { CallFailed } from '../../platform/send.ts'
import { fillText, parseTemplate, placeholdersOf } from '../../platform/template.ts'
import { clip } from '../../platform/text.ts'
import { readParameters } from '../../providers/request.ts'
import { judgeMessages, reminder, VERDICT_SCHEMA, type JUDGE_TASKS } from '../judge-prompt.ts'
import { readVerdict } from '../judge-reply.ts'
import type { Metric } from '../metric-schema.ts'
import { remotely, unscored, type Models, type Scorer } from '../scorer.ts'

const optionalText = (value: Json | undefined) => (value == null ? undefined : textOf(value))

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
        if (!(error instanceof CallFailed && [400, 422].includes(error.reply?.status ?? 0))) throw error
      }
    }
    const completion = await client.generate({ model, messages, parameters })
    takesSchema = false
    return completion
  }

  return {
    needs,
    score: remotely('judge', async ({ input, answer, lookUp, models }) => {
      const missing = needs.find(({ name, optional }) => !optional && lookUp(name) === undefined)
      if (missing) return unscored(`The item has no "${missing.name}" value.`)
      const texts = {
        input: optionalText(input) ?? '',
        answer: answer.output,
        tool_calls: answer.toolCalls?.length ? stringifyJson(answer.toolCalls) : undefined,
        context: optionalText(lookUp(context ?? 'context')),
        reference: optionalText(lookUp('expected')),
      }
      const messages = judgeMessages(type, fillText(rubric, lookUp), texts)
      for (let isLastTry = false; ; isLastTry = true) {
        const { text, reasoning, finishReason } = await ask(models(provider), messages)
        const reading =
          text === '' && reasoning
            ? { fault: 'it held only reasoning' }
            : readVerdict(text, texts.answer + (texts.tool_calls ?? ''), finishReason === 'length')
        if ('score' in reading)
          return { passed: reading.score >= threshold, score: reading.score, detail: reading.reasoning }
        if (isLastTry)
          return unscored(`The judge's reply could not be used, because ${reading.fault}. It said: ${clip(text, 300)}`)
        for (const message of messages.slice(0, 1)) message.content += reminder(reading.fault)
      }
    }),
  }
}
