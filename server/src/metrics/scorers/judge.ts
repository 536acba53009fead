import { truncate, formatList } from '@broks-forge/sdk/format'
import { jsonToText, type Json } from '@broks-forge/sdk/json'
import type { Metric } from '@broks-forge/sdk/schema/metric'
import { fillText, parseTemplate, listPlaceholders } from '@broks-forge/sdk/template'
import { listTurns, summarizeConversation } from '../../agents/transcript.ts'
import { CallFailed } from '../../platform/network/send.ts'
import { parseModelParameters } from '../../providers/calls/request.ts'
import { parseAlternatives } from '../expected-values.ts'
import { citeEvidence, findEvidence } from '../judge/evidence.ts'
import { createAttachmentCollector } from '../judge/images.ts'
import { buildJudgeMessages, buildVerdictSchema, reminder, type JUDGE_TASKS } from '../judge/prompt.ts'
import { formatTranscript, hidesCalls } from '../judge/transcript-text.ts'
import { parseJudgeVerdict } from '../judge/verdict.ts'
import { listSampleFiles } from '../sample-files.ts'
import {
  negateIf,
  unscoredIfMissing,
  unscoredOnFailure,
  unscored,
  type Models,
  type Sample,
  type Scorer,
} from '../scorer.ts'

const CANNOT_TELL =
  "The judge cannot tell, because the run does not show all of the agent's tool calls. Have the agent list them as `tool_calls`, or send spans and have the job wait for spans (`spanWaitMs`)."

/** What was sent, retrieved or looked up before a turn is evidence for it too. */
function withEarlierTurns(sample: Sample): Sample {
  const { earlierTurns, transcript } = sample
  if (!earlierTurns?.length) return sample
  return {
    ...sample,
    transcript: summarizeConversation({ turns: [...earlierTurns, transcript], ending: 'SCRIPT_ENDED' }),
  }
}

export function judge(metric: Metric<keyof typeof JUDGE_TASKS>): Scorer {
  const { type, provider, model = '', parameters, threshold, context, of } = metric
  const negate = 'negate' in metric && metric.negate
  const rubric = parseTemplate(metric.rubric ?? '')
  const needs = [...listPlaceholders(rubric), ...(context ? [{ name: context, optional: false }] : [])]
  const namesExpected = listPlaceholders(rubric).some(({ name }) => name === 'expected')
  parseModelParameters(parameters)
  let takesSchema = true

  /** Many compatible servers refuse structured output. Once one has answered without it, it is not offered again. */
  async function ask(client: Models, messages: Json[], mayAbstain: boolean) {
    if (takesSchema) {
      try {
        return await client.generate({ model, messages, parameters, schema: buildVerdictSchema(mayAbstain) })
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
    mayObserve: type === 'LLM_JUDGE' ? ['documents', 'toolCalls'] : ['toolCalls'],
    score: unscoredOnFailure('judge', async (sample) => {
      const { transcript, earlierTurns, hasLaterTurns, lookUp, models } = sample
      const missing = unscoredIfMissing(needs, sample)
      if (missing) return missing
      const soFar = withEarlierTurns(sample)
      const evidence = findEvidence(metric, soFar)
      if ('passed' in evidence) return evidence
      const { images, documents: files, others, take } = createAttachmentCollector(listSampleFiles(soFar))
      const shown = (value: Json | undefined) => (value == null ? undefined : take(jsonToText(value)))
      const expected = hasLaterTurns && !namesExpected ? undefined : lookUp('expected')
      const texts = {
        input: shown(transcript.input) ?? '',
        answer: take(transcript.output),
        ...formatTranscript(transcript, earlierTurns, evidence.documents, take),
        context: shown(evidence.context),
        reference: shown(expected),
      }
      const filled = take(fillText(rubric, lookUp))
      if (others.size > 0)
        return unscored(`A judge takes text and images from a run's texts, and they hold ${formatList([...others])}.`)
      const hasAlternatives = parseAlternatives(expected ?? null) !== undefined
      const mayAbstain = filled !== '' && listTurns(soFar.transcript).some(hidesCalls)
      const { system, user } = buildJudgeMessages(type, filled, texts, {
        images,
        files,
        hasAlternatives,
        hasResults: evidence.hasResults,
        showsCalls: transcript.conversation ? undefined : transcript.toolCalls !== null,
        mayAbstain,
        isOfTurn: earlierTurns !== undefined,
        of,
      })
      const reported = [texts.answer, texts.tool_calls, texts.conversation, texts.documents].join('')
      for (let isLastTry = false; ; isLastTry = true) {
        const { text, reasoning, finishReason } = await ask(models(provider), [system, user], mayAbstain)
        if (finishReason === 'content_filter')
          return unscored(`The judge refused to grade it. ${truncate(text, 300)}`.trim())
        const reading =
          text === '' && reasoning
            ? { fault: 'it held only reasoning' }
            : parseJudgeVerdict(text, reported, finishReason === 'length', mayAbstain)
        if ('score' in reading) {
          const { score, reasoning: detail, saysFailed } = reading
          const mayPass = !saysFailed || threshold === 0
          return score === null
            ? unscored(`${CANNOT_TELL} ${detail ? `It said: ${detail}` : ''}`.trim())
            : negateIf(negate, citeEvidence({ passed: mayPass && score >= threshold, score, detail }, evidence))
        }
        if (isLastTry)
          return unscored(
            `The judge's reply could not be used, because ${reading.fault}. It said: ${truncate(text, 300)}`,
          )
        system.content += reminder(reading.fault, mayAbstain)
      }
    }),
  }
}
