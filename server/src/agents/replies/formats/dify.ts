// Dify's chat apps, agent apps and workflows.
import { dig, member, quickParse, textOf, type Json } from '@broks-forge/sdk/json'
import { UnreadableReply } from '../../../platform/send.ts'
import { cutOff, stringOr, textPart, type Format, type Part } from '../reading.ts'
import type { StreamEvent } from '../stream-events.ts'
import { callPart, toolCall } from '../tool-calls.ts'
import { readUsage } from '../usage.ts'

const kindOf = ({ json }: StreamEvent) => stringOr(member(json, 'event')) ?? ''

const isOwn = (event: StreamEvent) =>
  /^(agent_message|agent_thought|message_end|message_replace|text_chunk|workflow_\w+)$/.test(kindOf(event)) ||
  (kindOf(event) === 'message' && member(event.json, 'answer') !== undefined)

/** A thought names its tools as `a;b`, and keys their inputs by those names. */
function callsOfThought(thought: Json | undefined) {
  const given = member(thought, 'tool_input') ?? null
  const inputs = typeof given === 'string' ? (quickParse(given) ?? given) : given
  const names = stringOr(member(thought, 'tool'))?.split(';') ?? []
  return names.map((name) => callPart(toolCall(name, member(inputs, name) ?? inputs)))
}

function refuseFailed(workflow: Json | undefined) {
  const status = dig(workflow, 'data', 'status')
  if (status === 'failed' || status === 'stopped')
    throw new UnreadableReply(`The workflow ${status}.`, textOf(dig(workflow, 'data', 'error') ?? ''))
}

export const dify: Format = {
  name: 'Dify',

  /** A whole reply is read as plain JSON, once it is known not to be a failed workflow's. */
  readDocument(document) {
    if (dig(document, 'data', 'outputs') !== undefined) refuseFailed(document)
    return null
  },

  readStream(events) {
    if (!events.some(isOwn)) return null
    const last = (kind: string) => events.findLast((event) => kindOf(event) === kind)
    const [end, finished] = [last('message_end'), last('workflow_finished')]
    if (!end && !finished) throw cutOff('message_end or workflow_finished', events)
    refuseFailed(finished?.json)

    const isAgent = events.some((event) => kindOf(event) === 'agent_message' && member(event.json, 'answer'))
    // A thought is sent again each time it grows.
    const thoughts = new Set<Json | undefined>()
    let parts: Part[] = []
    for (const event of events) {
      const { json } = event
      const kind = kindOf(event)
      if (kind === 'message_replace') parts = parts.filter(({ type }) => type !== 'text')
      // An agent's closing message repeats its whole answer.
      if (kind === 'message' ? !isAgent : kind.includes('message'))
        parts.push(...textPart(member(json, 'answer'), event))
      else if (kind === 'text_chunk') parts.push(...textPart(dig(json, 'data', 'text'), event))
      else if (kind === 'agent_thought' && member(json, 'tool') && !thoughts.has(member(json, 'id'))) {
        thoughts.add(member(json, 'id'))
        parts.push(...callsOfThought(json))
      }
    }
    if (parts.length === 0) parts.push({ type: 'no-answer', state: finished })
    const showsTools = isAgent || last('agent_thought') !== undefined
    return { parts, showsTools, usage: readUsage(dig(end?.json, 'metadata', 'usage')), finishReason: null }
  },
}
