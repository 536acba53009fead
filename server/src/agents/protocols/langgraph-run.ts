// A LangGraph run, as its server reports it: the final state and, in a stream, what each node wrote on the way.
import { getMember, isJsonObject, tryParseJson, type Json, type JsonObject } from '@broks-forge/sdk/json'
import { replyText, type Reply } from '../../platform/network/outbound.ts'
import { UnreadableReply } from '../../platform/network/send.ts'
import { parseStreamEvents, refuseBrokenJson, type StreamEvent } from '../replies/stream-events.ts'

export interface GraphRun {
  /** The final state's JSON. */
  text: string
  state: Json
  /** What the nodes returned, in order, those of subgraphs too. Undefined where the reply is only the state. */
  writes: JsonObject[] | undefined
  failure: Json | undefined
  /** A breakpoint, unlike a call of `interrupt`, leaves the list empty. */
  interrupts: Json | undefined
}

/** The JavaScript server labels its JSON as plain text, so the content type is not asked. */
function readState(text: string): GraphRun {
  const state = tryParseJson(text)
  if (state === undefined) throw new UnreadableReply("The reply is not valid JSON. Check the agent's URL.", text)
  const [failure, interrupts] = [getMember(state, '__error__'), getMember(state, '__interrupt__')]
  return { text, state, writes: undefined, failure, interrupts }
}

/** A subgraph's events are named `updates|` and its place. A node that gave several commands has a list. */
const listWrites = ({ name = '', data }: StreamEvent) => {
  const nodes = /^updates(\||$)/.test(name) ? tryParseJson(data) : undefined
  const returned = isJsonObject(nodes) ? Object.entries(nodes).filter(([node]) => !node.startsWith('__')) : []
  return returned.flatMap(([, write]) => write).filter(isJsonObject)
}

export function readGraphRun(reply: Reply): GraphRun {
  const events = parseStreamEvents(reply)
  if (!events) return readState(replyText(reply))
  refuseBrokenJson(events)
  // The server may try a run again, and starts each attempt with `metadata`.
  const attempt = events.slice(events.findLastIndex(({ name }) => name === 'metadata') + 1)
  const findLast = (wanted: string) => attempt.findLast(({ name }) => name === wanted)
  const run = readState(events.findLast(({ name }) => name === 'values')?.data ?? '{}')
  const status = getMember(findLast('end')?.json, 'status')
  const pause = attempt.find(({ name, json }) => name === 'updates' && getMember(json, '__interrupt__'))
  const interrupts = run.interrupts ?? getMember(pause?.json, '__interrupt__')
  const wasStopped = !interrupts && /^(error|timeout|interrupted)$/.test(String(status))
  return {
    ...run,
    writes: events.some(({ name }) => name === 'updates') ? events.flatMap(listWrites) : undefined,
    failure: findLast('error')?.data ?? (wasStopped ? findLast('end')?.data : undefined),
    interrupts,
  }
}
