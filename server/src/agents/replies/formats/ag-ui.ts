// The Agent-User Interaction protocol's events.
import { getMember, jsonToText, type Json } from '@broks-forge/sdk/json'
import { UnreadableReply } from '../../../platform/network/send.ts'
import { finalText } from '../../../providers/backends/final-text.ts'
import { readBlocks } from '../blocks.ts'
import {
  cutOffError,
  listOrEmpty,
  messageBreak,
  partsOfType,
  agentPausedError,
  reasoningPart,
  stringOrNull,
  textPart,
  typeField,
} from '../parsed-reply.ts'
import type { ReplyFormat, ReplyPart } from '../parsed-reply.ts'
import { createCallCollector, UNSEEN_CALL } from '../tool-calls.ts'
import { listedApart, resultPart } from '../tool-results.ts'
import { readUsage } from '../usage.ts'

const OWN_TYPES = /^(RUN_(STARTED|FINISHED)|TEXT_MESSAGE_\w+|TOOL_CALL_(START|CHUNK))$/

/**
 * An agent may give its messages only as a snapshot of the whole thread, or its answer only as the run's result. A
 * snapshot replaces the text that was streamed before it.
 */
function mergeSnapshot(streamed: ReplyPart[], snapshot: Json[], isSnapshotLast: boolean, result: Json | undefined) {
  const listed = readBlocks(
    snapshot.filter((message) => /^(user|assistant|tool)$/.test(String(getMember(message, 'role')))),
  )
  const [streamedText, listedText] = [finalText(streamed), finalText(listed)]
  const text = (isSnapshotLast && listedText) || streamedText || listedText || jsonToText(result ?? '')
  const [seen, inSnapshot] = [partsOfType(streamed, 'tool-call').length, partsOfType(listed, 'tool-call').length]
  const [fuller, other] = inSnapshot > seen ? [listed, streamed] : [streamed, listed]
  const calls = [...partsOfType(fuller, 'tool-call', 'tool-result'), ...listedApart(other)]
  if (text === streamedText && fuller === streamed) return [...streamed, ...listedApart(listed)]
  if (text === streamedText && seen === 0) return [...calls, ...streamed]
  const others = text === listedText ? partsOfType(listed, 'unknown') : []
  return [...partsOfType([...streamed, ...listed], 'reasoning'), ...others, ...calls, ...textPart(text)]
}

export const agUi: ReplyFormat = {
  name: 'AG-UI',

  readStream(events) {
    const own = events.filter(({ json }) => OWN_TYPES.test(typeField(json)))
    if (own.length === 0) return null
    const finished = own.at(-1)?.json
    if (typeField(finished) !== 'RUN_FINISHED') throw cutOffError('RUN_FINISHED', events)
    const outcome =
      typeField(getMember(finished, 'outcome')) || (stringOrNull(getMember(finished, 'outcome')) ?? 'success')
    if (outcome !== 'success') throw new UnreadableReply(`The run's outcome is "${outcome}".`, own.at(-1)?.data)

    // LangGraph's adapter reports an interrupt so, and then finishes the run as usual.
    const interrupt = events.find(
      ({ json }) => typeField(json) === 'CUSTOM' && getMember(json, 'name') === 'on_interrupt',
    )
    if (interrupt) throw agentPausedError(interrupt.data)

    const parts: ReplyPart[] = []
    const callWith = createCallCollector(parts)
    const othersMessages = new Set<Json | undefined>()
    // A chunk names its message or its call only where that changes.
    let messageId: Json | undefined
    let callId: Json | undefined
    const called = new Set<Json | undefined>()
    let snapshot: Json[] = []
    let isSnapshotLast = false
    for (const event of events) {
      const { json } = event
      const [type, delta] = [typeField(json), getMember(json, 'delta')]
      if (/^TEXT_MESSAGE_(START|CONTENT|CHUNK)$/.test(type)) {
        const id = getMember(json, 'messageId') ?? messageId
        if (getMember(json, 'subagentRunId') || (getMember(json, 'role') ?? 'assistant') !== 'assistant')
          othersMessages.add(id)
        if (!othersMessages.has(id))
          parts.push(...(id === messageId ? [] : messageBreak(parts)), ...textPart(delta, event))
        messageId = id
        isSnapshotLast &&= !delta || othersMessages.has(id)
      } else if (/^TOOL_CALL_(START|ARGS|CHUNK)$/.test(type)) {
        callId = getMember(json, 'toolCallId') ?? callId
        called.add(callId)
        callWith(callId, getMember(json, 'toolCallName')).text += jsonToText(delta ?? '')
      } else if (type === 'TOOL_CALL_RESULT') parts.push(resultPart(json))
      else if (/^(REASONING|THINKING)_/.test(type)) parts.push(...reasoningPart(delta))
      else if (type === 'MESSAGES_SNAPSHOT')
        [snapshot, isSnapshotLast] = [listOrEmpty(getMember(json, 'messages')), true]
    }
    const all = mergeSnapshot(parts, snapshot, isSnapshotLast, getMember(finished, 'result'))
    if (!all.some((part) => part.type === 'text' || (part.type === 'tool-call' && part.call)))
      all.push({ type: 'no-answer', state: events.findLast(({ json }) => typeField(json) === 'STATE_SNAPSHOT') })
    for (const call of snapshot.flatMap((message) => listOrEmpty(getMember(message, 'toolCalls'))))
      called.add(getMember(call, 'id'))
    if (events.some(({ json }) => typeField(json) === 'TOOL_CALL_RESULT' && !called.has(getMember(json, 'toolCallId'))))
      all.unshift(UNSEEN_CALL)
    return { parts: all, showsTools: true, usage: readUsage(getMember(finished, 'usage')), finishReason: null }
  },
}
