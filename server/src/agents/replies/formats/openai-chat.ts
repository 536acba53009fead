// OpenAI's chat completions, and the older completions that have `text` in place of a message.
import { dig, isJsonObject, getMember, jsonToText, type Json } from '@broks-forge/sdk/json'
import { UnreadableReply } from '../../../platform/network/send.ts'
import { readBlocks, readMessage } from '../blocks.ts'
import {
  cutOffError,
  firstAt,
  listOrEmpty,
  messageBreak,
  reasoningPart,
  stringOrNull,
  textPart,
  type ReplyFormat,
  type ReplyPart,
} from '../parsed-reply.ts'
import { isDoneEvent } from '../stream-events.ts'
import {
  callPart,
  createIndexedCallCollector,
  createCallCollector,
  createToolCall,
  withOwnResult,
} from '../tool-calls.ts'
import { STEP_END } from '../tool-results.ts'
import { mergeUsageReports, readUsage } from '../usage.ts'

const USAGE = firstAt('usage', 'x_groq.usage')
const REASONING = firstAt('reasoning_content', 'reasoning')
/** Groq lists the tools that it ran itself apart, and may give one only a type. */
const executedTools = (message: Json | undefined) => listOrEmpty(getMember(message, 'executed_tools'))
const EXECUTED_NAME = firstAt('name', 'type')
const SAID = firstAt('message', 'delta', 'text', 'finish_reason', 'error')

/** An agent that has finished may list the calls of all its steps in one message. */
const endStep = (finishReason: string | null) => (finishReason === 'tool_calls' ? [STEP_END] : [])

/** With `n` above 1, the chunks of several choices take turns. */
function firstChoice(reply: Json | undefined) {
  const choice = listOrEmpty(getMember(reply, 'choices')).find((each) => !getMember(each, 'index'))
  // Some gateways report a failure inside a 200.
  const error = getMember(choice, 'error')
  if (error) throw new UnreadableReply('The reply reports an error.', jsonToText(error))
  return SAID(choice) === undefined ? undefined : choice
}

export const openAiChat: ReplyFormat = {
  name: 'OpenAI chat',

  readDocument(document) {
    const choice = firstChoice(document)
    const [message, text] = [getMember(choice, 'message'), getMember(choice, 'text')]
    const finishReason = stringOrNull(getMember(choice, 'finish_reason'))
    if (!isJsonObject(message) && typeof text !== 'string' && finishReason !== 'content_filter') return null
    const spoken = getMember(message, 'audio') ? textPart(dig(message, 'audio', 'transcript')) : []
    const executed = executedTools(message).flatMap((tool) => [
      callPart(withOwnResult(createToolCall(EXECUTED_NAME(tool), getMember(tool, 'arguments')), tool)),
      STEP_END,
    ])
    return {
      parts: [...executed, ...textPart(text), ...spoken, ...readMessage(message), ...endStep(finishReason)],
      showsTools: text === undefined,
      usage: readUsage(USAGE(document), document),
      finishReason,
    }
  },

  readStream(events) {
    if (!events.some(({ json }) => firstChoice(json))) return null
    const parts: ReplyPart[] = []
    const addCalls = createIndexedCallCollector(parts)
    const executedCall = createCallCollector(parts)
    // An agent that passes on several of the model's turns sends a completion for each, with its own end and usage.
    const reports: (Json | undefined)[] = [undefined]
    let finishReason: string | null = null
    let finishedId: Json | undefined
    let isOpen = true
    let showsTools = false
    for (const event of events) {
      const choice = firstChoice(event.json)
      const [id, usage, delta] = [getMember(event.json, 'id'), USAGE(event.json), getMember(choice, 'delta')]
      const content = getMember(delta, 'content') || getMember(delta, 'refusal') || getMember(choice, 'text')
      const older = getMember(delta, 'function_call')
      const calls = older ? [older] : listOrEmpty(getMember(delta, 'tool_calls'))
      const saysMore = Boolean(content || REASONING(delta)) || calls.length > 0
      const isNext =
        id === finishedId ? content && finishReason === 'tool_calls' : saysMore || (getMember(delta, 'role') && !usage)
      if (finishReason && isNext) {
        parts.push(...messageBreak(parts))
        reports.push(undefined)
        finishReason = null
      }
      parts.push(...reasoningPart(REASONING(delta)))
      for (const tool of executedTools(delta))
        executedCall(`${reports.length} ${String(getMember(tool, 'index'))}`, EXECUTED_NAME(tool)).whole ||= getMember(
          tool,
          'arguments',
        )
      parts.push(...(Array.isArray(content) ? readBlocks(content) : textPart(content, event)))
      addCalls(calls)
      reports.push(mergeUsageReports([reports.pop(), usage]))
      const reason = stringOrNull(getMember(choice, 'finish_reason'))
      if (reason) [finishReason, finishedId] = [reason, id]
      if (reason === 'tool_calls' && !parts.some(({ type }) => type === 'tool-call')) parts.push(callPart(null))
      parts.push(...endStep(reason))
      isOpen = !reason && (isOpen || saysMore || !finishReason)
      showsTools ||= delta !== undefined
    }
    if (isOpen && !events.some(isDoneEvent)) throw cutOffError('a finish_reason or [DONE]', events)
    return { parts, showsTools, finishReason, usage: readUsage(reports.map((report) => report ?? null)) }
  },
}
