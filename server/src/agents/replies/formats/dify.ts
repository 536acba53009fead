// Dify's chat apps, agent apps and workflows.
import { dig, getMember, tryParseJsonFast, jsonToText, type Json } from '@broks-forge/sdk/json'
import { UnreadableReply } from '../../../platform/network/send.ts'
import { cutOffError, stringOrNull, textPart, type ReplyFormat, type ReplyPart } from '../parsed-reply.ts'
import type { StreamEvent } from '../stream-events.ts'
import { callPart, createToolCall, withOwnResult } from '../tool-calls.ts'
import { STEP_END } from '../tool-results.ts'
import { readUsage } from '../usage.ts'

const eventKind = ({ json }: StreamEvent) => stringOrNull(getMember(json, 'event')) ?? ''

const isOwn = (event: StreamEvent) =>
  /^(agent_message|agent_thought|message_end|message_replace|text_chunk|workflow_\w+)$/.test(eventKind(event)) ||
  (eventKind(event) === 'message' && getMember(event.json, 'answer') !== undefined)

const parseIfText = (given: Json = null) => (typeof given === 'string' ? (tryParseJsonFast(given) ?? given) : given)

/** A thought names its tools as `a;b`, and keys their inputs and its observation by those names. */
function readThoughtCalls(thought: Json | undefined, observation: Json | undefined) {
  const [inputs, results] = [parseIfText(getMember(thought, 'tool_input')), parseIfText(observation || null)]
  const names = stringOrNull(getMember(thought, 'tool'))?.split(';') ?? []
  const calls = names.map((name) => {
    const result = getMember(results, name) ?? (names.length === 1 ? results : null)
    return callPart(withOwnResult(createToolCall(name, getMember(inputs, name) ?? inputs), { result }))
  })
  return [...calls, STEP_END]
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
    const observations = new Map(
      events
        .filter(({ json }) => getMember(json, 'observation'))
        .map(({ json }) => [getMember(json, 'id'), getMember(json, 'observation')]),
    )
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
        parts.push(...readThoughtCalls(json, observations.get(getMember(json, 'id'))))
      }
    }
    if (parts.length === 0) parts.push({ type: 'no-answer', state: finished })
    const showsTools = isAgent || last('agent_thought') !== undefined
    return { parts, showsTools, usage: readUsage(dig(end?.json, 'metadata', 'usage')), finishReason: null }
  },
}
