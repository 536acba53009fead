// OpenAI's chat completions, and the older completions that have `text` in place of a message.
import { dig, isJsonObject, member, textOf, type Json } from '@broks-forge/sdk/json'
import { UnreadableReply } from '../../../platform/send.ts'
import { readBlocks, readMessage } from '../blocks.ts'
import {
  cutOff,
  firstAt,
  listOr,
  messageBreak,
  reasoningPart,
  stringOr,
  textPart,
  type Format,
  type Part,
} from '../reading.ts'
import { isDone } from '../stream-events.ts'
import { callPart, indexedCalls, streamedCalls, toolCall } from '../tool-calls.ts'
import { mergeReports, readUsage } from '../usage.ts'

const USAGE = firstAt('usage', 'x_groq.usage')
const REASONING = firstAt('reasoning_content', 'reasoning')
/** Groq lists the tools that it ran itself apart, and may give one only a type. */
const executedIn = (message: Json | undefined) => listOr(member(message, 'executed_tools'))
const EXECUTED_NAME = firstAt('name', 'type')
const SAID = firstAt('message', 'delta', 'text', 'finish_reason', 'error')

/** With `n` above 1, the chunks of several choices take turns. */
function firstChoice(reply: Json | undefined) {
  const choice = listOr(member(reply, 'choices')).find((each) => !member(each, 'index'))
  // Some gateways report a failure inside a 200.
  const error = member(choice, 'error')
  if (error) throw new UnreadableReply('The reply reports an error.', textOf(error))
  return SAID(choice) === undefined ? undefined : choice
}

export const openAiChat: Format = {
  name: 'OpenAI chat',

  readDocument(document) {
    const choice = firstChoice(document)
    const [message, text] = [member(choice, 'message'), member(choice, 'text')]
    const finishReason = stringOr(member(choice, 'finish_reason'))
    if (!isJsonObject(message) && typeof text !== 'string' && finishReason !== 'content_filter') return null
    const spoken = member(message, 'audio') ? textPart(dig(message, 'audio', 'transcript')) : []
    const executed = executedIn(message).map((tool) =>
      callPart(toolCall(EXECUTED_NAME(tool), member(tool, 'arguments'))),
    )
    return {
      parts: [...executed, ...textPart(text), ...spoken, ...readMessage(message)],
      showsTools: text === undefined,
      usage: readUsage(USAGE(document), document),
      finishReason,
    }
  },

  readStream(events) {
    if (!events.some(({ json }) => firstChoice(json))) return null
    const parts: Part[] = []
    const addCalls = indexedCalls(parts)
    const executedCall = streamedCalls(parts)
    // An agent that passes on several of the model's turns sends a completion for each, with its own end and usage.
    const reports: (Json | undefined)[] = [undefined]
    let finishReason: string | null = null
    let finishedId: Json | undefined
    let isOpen = true
    let showsTools = false
    for (const event of events) {
      const choice = firstChoice(event.json)
      const [id, usage, delta] = [member(event.json, 'id'), USAGE(event.json), member(choice, 'delta')]
      const content = member(delta, 'content') || member(delta, 'refusal') || member(choice, 'text')
      const older = member(delta, 'function_call')
      const calls = older ? [older] : listOr(member(delta, 'tool_calls'))
      const saysMore = Boolean(content || REASONING(delta)) || calls.length > 0
      const isNext =
        id === finishedId ? content && finishReason === 'tool_calls' : saysMore || (member(delta, 'role') && !usage)
      if (finishReason && isNext) {
        parts.push(...messageBreak(parts))
        reports.push(undefined)
        finishReason = null
      }
      parts.push(...reasoningPart(REASONING(delta)))
      for (const tool of executedIn(delta))
        executedCall(`${reports.length} ${String(member(tool, 'index'))}`, EXECUTED_NAME(tool)).whole ||= member(
          tool,
          'arguments',
        )
      parts.push(...(Array.isArray(content) ? readBlocks(content) : textPart(content, event)))
      addCalls(calls)
      reports.push(mergeReports([reports.pop(), usage]))
      const reason = stringOr(member(choice, 'finish_reason'))
      if (reason) [finishReason, finishedId] = [reason, id]
      if (reason === 'tool_calls' && !parts.some(({ type }) => type === 'tool-call')) parts.push(callPart(null))
      isOpen = !reason && (isOpen || saysMore || !finishReason)
      showsTools ||= delta !== undefined
    }
    if (isOpen && !events.some(isDone)) throw cutOff('a finish_reason or [DONE]', events)
    return { parts, showsTools, finishReason, usage: readUsage(reports.map((report) => report ?? null)) }
  },
}
