import { truncate, formatList } from '@broks-forge/sdk/format'
import { jsonToText, type Json } from '@broks-forge/sdk/json'
import type { Metric } from '@broks-forge/sdk/schema/metric'
import { fillText, parseTemplate, listPlaceholders } from '@broks-forge/sdk/template'
import { CallFailed } from '../../platform/network/send.ts'
import { parseModelParameters } from '../../providers/calls/request.ts'
import { parseAlternatives } from '../expected-values.ts'
import { citeEvidence, findEvidence } from '../judge/evidence.ts'
import { createAttachmentCollector } from '../judge/images.ts'
import { buildJudgeMessages, reminder, VERDICT_SCHEMA, type JUDGE_TASKS } from '../judge/prompt.ts'
import { formatTranscript } from '../judge/transcript-text.ts'
import { parseJudgeVerdict } from '../judge/verdict.ts'
import { listSampleFiles } from '../sample-files.ts'
import { unscoredIfMissing, unscoredOnFailure, unscored, type Models, type Scorer } from '../scorer.ts'

export function judge(metric: Metric<keyof typeof JUDGE_TASKS>): Scorer {
  const { type, provider, model = '', parameters, threshold, context, of } = metric
  const rubric = parseTemplate(metric.rubric ?? '')
  const needs = [...listPlaceholders(rubric), ...(context ? [{ name: context, optional: false }] : [])]
  parseModelParameters(parameters)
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
    observes: type === 'LLM_JUDGE' || context ? [] : ['documents', 'toolCalls'],
    score: unscoredOnFailure('judge', async (sample) => {
      const { transcript, lookUp, models } = sample
      const missing = unscoredIfMissing(needs, sample)
      if (missing) return missing
      const evidence = findEvidence(metric, sample)
      if ('passed' in evidence) return evidence
      const { images, documents: files, others, take } = createAttachmentCollector(listSampleFiles(sample))
      const shown = (value: Json | undefined) => (value == null ? undefined : take(jsonToText(value)))
      const expected = lookUp('expected')
      const texts = {
        input: shown(transcript.input) ?? '',
        answer: take(transcript.output),
        ...formatTranscript(transcript, evidence.documents, take),
        context: shown(evidence.context),
        reference: shown(expected),
      }
      const filled = take(fillText(rubric, lookUp))
      if (others.size > 0)
        return unscored(`A judge takes text and images from a run's texts, and they hold ${formatList([...others])}.`)
      const hasAlternatives = parseAlternatives(expected ?? null) !== undefined
      const { system, user } = buildJudgeMessages(type, filled, texts, {
        images,
        files,
        hasAlternatives,
        hasResults: evidence.hasResults,
        of,
      })
      const reported = [texts.answer, texts.tool_calls, texts.conversation, texts.documents].join('')
      for (let isLastTry = false; ; isLastTry = true) {
        const { text, reasoning, finishReason } = await ask(models(provider), [system, user])
        if (finishReason === 'content_filter')
          return unscored(`The judge refused to grade it. ${truncate(text, 300)}`.trim())
        const reading =
          text === '' && reasoning
            ? { fault: 'it held only reasoning' }
            : parseJudgeVerdict(text, reported, finishReason === 'length')
        if ('score' in reading)
          return citeEvidence(
            { passed: reading.score >= threshold, score: reading.score, detail: reading.reasoning },
            evidence,
          )
        if (isLastTry)
          return unscored(
            `The judge's reply could not be used, because ${reading.fault}. It said: ${truncate(text, 300)}`,
          )
        system.content += reminder(reading.fault)
      }
    }),
  }
}
