// The Agent-User Interaction protocol's events.
import { member, textOf, type Json } from '@broks-forge/sdk/json'
import { UnreadableReply } from '../../../platform/send.ts'
import { finalText } from '../../../providers/final-text.ts'
import { readBlocks } from '../blocks.ts'
import {
  cutOff,
  listOr,
  messageBreak,
  partsOfType,
  paused,
  reasoningPart,
  stringOr,
  textPart,
  typeOf,
} from '../reading.ts'
import type { Format, Part } from '../reading.ts'
import { streamedCalls, UNSEEN_CALL } from '../tool-calls.ts'
import { readUsage } from '../usage.ts'

const OWN_TYPES = /^(RUN_(STARTED|FINISHED)|TEXT_MESSAGE_\w+|TOOL_CALL_(START|CHUNK))$/

/**
 * An agent may give its messages only as a snapshot of the whole thread, or its answer only as the run's result. A
 * snapshot replaces the text that was streamed before it.
 */
function completed(streamed: Part[], snapshot: Json[], isSnapshotLast: boolean, result: Json | undefined) {
  const listed = readBlocks(snapshot.filter((message) => /^(user|assistant)$/.test(String(member(message, 'role')))))
  const [streamedText, listedText] = [finalText(streamed), finalText(listed)]
  const text = (isSnapshotLast && listedText) || streamedText || listedText || textOf(result ?? '')
  const [seen, listedCalls] = [partsOfType(streamed, 'tool-call'), partsOfType(listed, 'tool-call')]
  const calls = listedCalls.length > seen.length ? listedCalls : seen
  if (text === streamedText && calls === seen) return streamed
  if (text === streamedText && seen.length === 0) return [...calls, ...streamed]
  const others = text === listedText ? partsOfType(listed, 'unknown') : []
  return [...partsOfType([...streamed, ...listed], 'reasoning'), ...others, ...calls, ...textPart(text)]
}

export const agUi: Format = {
  name: 'AG-UI',

  readStream(events) {
    const own = events.filter(({ json }) => OWN_TYPES.test(typeOf(json)))
    if (own.length === 0) return null
    const finished = own.at(-1)?.json
    if (typeOf(finished) !== 'RUN_FINISHED') throw cutOff('RUN_FINISHED', events)
    const outcome = typeOf(member(finished, 'outcome')) || (stringOr(member(finished, 'outcome')) ?? 'success')
    if (outcome !== 'success') throw new UnreadableReply(`The run's outcome is "${outcome}".`, own.at(-1)?.data)

    // LangGraph's adapter reports an interrupt so, and then finishes the run as usual.
    const interrupt = events.find(({ json }) => typeOf(json) === 'CUSTOM' && member(json, 'name') === 'on_interrupt')
    if (interrupt) throw paused(interrupt.data)

    const parts: Part[] = []
    const callWith = streamedCalls(parts)
    const othersMessages = new Set<Json | undefined>()
    // A chunk names its message or its call only where that changes.
    let messageId: Json | undefined
    let callId: Json | undefined
    const called = new Set<Json | undefined>()
    let snapshot: Json[] = []
    let isSnapshotLast = false
    for (const event of events) {
      const { json } = event
      const [type, delta] = [typeOf(json), member(json, 'delta')]
      if (/^TEXT_MESSAGE_(START|CONTENT|CHUNK)$/.test(type)) {
        const id = member(json, 'messageId') ?? messageId
        if (member(json, 'subagentRunId') || (member(json, 'role') ?? 'assistant') !== 'assistant')
          othersMessages.add(id)
        if (!othersMessages.has(id))
          parts.push(...(id === messageId ? [] : messageBreak(parts)), ...textPart(delta, event))
        messageId = id
        isSnapshotLast &&= !delta || othersMessages.has(id)
      } else if (/^TOOL_CALL_(START|ARGS|CHUNK)$/.test(type)) {
        callId = member(json, 'toolCallId') ?? callId
        called.add(callId)
        callWith(callId, member(json, 'toolCallName')).text += textOf(delta ?? '')
      } else if (/^(REASONING|THINKING)_/.test(type)) parts.push(...reasoningPart(delta))
      else if (type === 'MESSAGES_SNAPSHOT') [snapshot, isSnapshotLast] = [listOr(member(json, 'messages')), true]
    }
    const all = completed(parts, snapshot, isSnapshotLast, member(finished, 'result'))
    if (!all.some((part) => part.type === 'text' || (part.type === 'tool-call' && part.call)))
      all.push({ type: 'no-answer', state: events.findLast(({ json }) => typeOf(json) === 'STATE_SNAPSHOT') })
    for (const call of snapshot.flatMap((message) => listOr(member(message, 'toolCalls'))))
      called.add(member(call, 'id'))
    if (events.some(({ json }) => typeOf(json) === 'TOOL_CALL_RESULT' && !called.has(member(json, 'toolCallId'))))
      all.unshift(UNSEEN_CALL)
    return { parts: all, showsTools: true, usage: readUsage(member(finished, 'usage')), finishReason: null }
  },
}
