// Dify's chat apps, agent apps and workflows.
import { dig, getMember, tryParseJsonFast, jsonToText, type Json } from '@broks-forge/sdk/json'
import { UnreadableReply } from '../../../platform/network/send.ts'
import { cutOffError, stringOrNull, textPart, type ReplyFormat, type ReplyPart } from '../parsed-reply.ts'
import type { StreamEvent } from '../stream-events.ts'
import { callPart, createToolCall } from '../tool-calls.ts'
import { readUsage } from '../usage.ts'

const eventKind = ({ json }: StreamEvent) => stringOrNull(getMember(json, 'event')) ?? ''

const isOwn = (event: StreamEvent) =>
  /^(agent_message|agent_thought|message_end|message_replace|text_chunk|workflow_\w+)$/.test(eventKind(event)) ||
  (eventKind(event) === 'message' && getMember(event.json, 'answer') !== undefined)

/** A thought names its tools as `a;b`, and keys their inputs by those names. */
function readThoughtCalls(thought: Json | undefined) {
  const given = getMember(thought, 'tool_input') ?? null
  const inputs = typeof given === 'string' ? (tryParseJsonFast(given) ?? given) : given
  const names = stringOrNull(getMember(thought, 'tool'))?.split(';') ?? []
  return names.map((name) => callPart(createToolCall(name, getMember(inputs, name) ?? inputs)))
}

function refuseFailed(workflow: Json | undefined) {
  const status = dig(workflow, 'data', 'status')
  if (status === 'failed' || status === 'stopped')
    throw new UnreadableReply(`The workflow ${status}.`, jsonToText(dig(workflow, 'data', 'error') ?? ''))
}

export const dify: ReplyFormat = {
  name: 'Dify',

  /** A whole reply is read as plain JSON, once it is known not to be a failed workflow's. */
  readDocument(document) {
    if (dig(document, 'data', 'outputs') !== undefined) refuseFailed(document)
    return null
  },

  readStream(events) {
    if (!events.some(isOwn)) return null
    const last = (kind: string) => events.findLast((event) => eventKind(event) === kind)
    const [end, finished] = [last('message_end'), last('workflow_finished')]
    if (!end && !finished) throw cutOffError('message_end or workflow_finished', events)
    refuseFailed(finished?.json)

    const isAgent = events.some((event) => eventKind(event) === 'agent_message' && getMember(event.json, 'answer'))
    // A thought is sent again each time it grows.
    const thoughts = new Set<Json | undefined>()
    let parts: ReplyPart[] = []
    for (const event of events) {
      const { json } = event
      const kind = eventKind(event)
      if (kind === 'message_replace') parts = parts.filter(({ type }) => type !== 'text')
      // An agent's closing message repeats its whole answer.
      if (kind === 'message' ? !isAgent : kind.includes('message'))
        parts.push(...textPart(getMember(json, 'answer'), event))
      else if (kind === 'text_chunk') parts.push(...textPart(dig(json, 'data', 'text'), event))
      else if (kind === 'agent_thought' && getMember(json, 'tool') && !thoughts.has(getMember(json, 'id'))) {
        thoughts.add(getMember(json, 'id'))
        parts.push(...readThoughtCalls(json))
      }
    }
    if (parts.length === 0) parts.push({ type: 'no-answer', state: finished })
    const showsTools = isAgent || last('agent_thought') !== undefined
    return { parts, showsTools, usage: readUsage(dig(end?.json, 'metadata', 'usage')), finishReason: null }
  },
}
