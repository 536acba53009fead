// What a run's nodes wrote. It holds every call, whatever the graph has since trimmed or kept inside a subgraph.
import { getMember, isJsonObject, stringifyJson, type Json, type JsonObject } from '@broks-forge/sdk/json'
import { hasResultWithoutCall, isToolMessage, isUserMessage, messageRole } from '../replies/blocks.ts'
import { listOrEmpty } from '../replies/parsed-reply.ts'
import { describeMessage, type AddedMessages } from './langgraph-messages.ts'

/** A node may give one message, a list, or a list in a wrapper that tells the reducer to overwrite. */
function unwrapMessages(value: Json): Json[] {
  if (Array.isArray(value)) return value
  return messageRole(value) || !isJsonObject(value) ? [value] : Object.values(value).filter(Array.isArray).flat()
}

/** A subgraph often keeps its own under another name, such as `researcher_messages`. */
const listMessageLists = (write: JsonObject) =>
  Object.entries(write).flatMap(([key, value]) => (/messages$/i.test(key) ? [unwrapMessages(value)] : []))

const findQuestion = (messages: Json[], question: string | undefined) =>
  messages.findLastIndex((message) => isUserMessage(message) && describeMessage(message) === question)

const listCalls = (message: Json) => listOrEmpty(getMember(message, 'tool_calls'))

/** Stays the same when the reducer gives a message its id and its full form. */
const fingerprint = (message: Json) =>
  stringifyJson([
    describeMessage(message),
    getMember(message, 'tool_call_id') ?? null,
    listCalls(message).map((call) => getMember(call, 'id') ?? getMember(call, 'name') ?? null),
  ])

/** Takes lists that may repeat each other, and keeps each message once. */
function createMessageLog() {
  const messages: Json[] = []
  const placeById = new Map<Json, number>()
  const placesWithoutId = new Map<string, number[]>()
  let lastResult = -1

  function add(list: Json[]) {
    const taken = new Set<number>()
    for (const message of list.filter((entry) => messageRole(entry) === 'agent' || isToolMessage(entry))) {
      const [id, key] = [getMember(message, 'id'), fingerprint(message)]
      const alike = placesWithoutId.get(key) ?? []
      const place = (id ? placeById.get(id) : undefined) ?? alike.find((at) => !taken.has(at)) ?? messages.length
      taken.add(place)
      // A guard may edit a call before it is made. An edit after a result is only trimming.
      if (place > lastResult) messages[place] = message
      if (isToolMessage(message)) lastResult = Math.max(lastResult, place)
      if (id) placeById.set(id, place)
      const others = alike.filter((at) => at !== place)
      placesWithoutId.set(key, id ? others : [...others, place])
    }
  }
  return { messages, add }
}

/** The agent's and the tools' messages of this run. `earlier` are those of the thread's earlier turns. */
export function findWrittenMessages(
  writes: JsonObject[],
  inState: Json[],
  sent: Json[],
  earlier: Json[],
): AddedMessages {
  const log = createMessageLog()
  log.add(earlier)
  const start = log.messages.length
  const question = sent.map(describeMessage).at(-1)
  // A subgraph returns the history that it was given, and a node may load one.
  for (const list of writes.flatMap(listMessageLists)) log.add(list.slice(findQuestion(list, question) + 1))
  log.add(inState)
  const added = log.messages.slice(start)
  return { added, isWhole: !hasResultWithoutCall(added) }
}

const isSame = (a: Json | undefined, b: Json | undefined) => stringifyJson(a ?? null) === stringifyJson(b ?? null)

/**
 * The keys that a thread's state has only carried over from its `last` turn. A subgraph, or a node that returns the whole
 * state, writes every key without having set it, and shows that by repeating the input.
 */
export function listCarriedKeys(state: JsonObject, last: Json | undefined, writes: JsonObject[], input: Json) {
  const question = listOrEmpty(getMember(input, 'messages')).map(describeMessage).at(-1)
  const repeatsInput = (write: JsonObject) =>
    listMessageLists(write).some((list) => findQuestion(list, question) >= 0) ||
    Object.entries(write).some(([key, value]) => value && isSame(value, getMember(input, key)))
  const wasSet = (key: string) =>
    writes.some((write) => key in write && !(isSame(write[key], state[key]) && repeatsInput(write)))
  const isUnchanged = (key: string) => getMember(last, key) != null && isSame(state[key], getMember(last, key))
  return Object.keys(state).filter((key) => key !== 'messages' && isUnchanged(key) && !wasSet(key))
}
