// The tools that a model called, those that its provider ran included.
import { getAtPath, dig, isJsonObject, getMember, stringifyJson, tryParseJson, type Json } from '@broks-forge/sdk/json'
import type { ModelToolCall } from '../model-client.ts'
import type { ChatResult } from '../calls/request.ts'

const listAt = (document: Json | undefined, path: (string | number)[]) => [getAtPath(document, path) ?? []].flat()

const parseArguments = (given: Json | undefined) =>
  typeof given === 'string' ? (tryParseJson(given) ?? given) : (given ?? null)

/** Where Anthropic, Bedrock and Google list the parts of an answer, and where a part has a tool's arguments. */
const ARGUMENT_PLACES = [
  { parts: ['content'], within: ['input'] },
  { parts: ['output', 'message', 'content'], within: ['toolUse', 'input'] },
  { parts: ['candidates', 0, 'content', 'parts'], within: ['functionCall', 'args'] },
]

/** These providers give arguments as objects, whose long integers the SDK rounds. So they are read from the reply. */
function callsReadBySdk(content: ChatResult['content'], document: Json | undefined): ModelToolCall[] {
  const calls = content.filter((part) => part.type === 'tool-call')
  if (calls.length === 0) return []
  const stated = ARGUMENT_PLACES.flatMap(({ parts, within }) =>
    listAt(document, parts).map((part) => getAtPath(part, within)),
  )
    .filter(isJsonObject)
    .map((exact) => ({ exact, rounded: JSON.stringify(JSON.parse(stringifyJson(exact))) }))
  return calls.map(({ toolName, input }) => {
    const index = stated.findIndex(({ rounded }) => rounded === input)
    const exact = index < 0 ? parseArguments(input) : (stated.splice(index, 1)[0]?.exact ?? null)
    return { name: toolName, arguments: exact }
  })
}

/** Groq's own tools, and the `function_call` that answers the older `functions` parameter. */
const callsMissedBySdk = (message: Json | undefined): ModelToolCall[] =>
  [...listAt(message, ['executed_tools']), ...listAt(message, ['function_call'])].flatMap((call) => {
    const name = getMember(call, 'name') ?? getMember(call, 'type')
    return typeof name === 'string' && name ? [{ name, arguments: parseArguments(getMember(call, 'arguments')) }] : []
  })

/** A web search that is not listed as a call, and shows only in grounding metadata or citations. */
function findImplicitSearches(document: Json | undefined, message: Json | undefined): ModelToolCall[] {
  const queries = listAt(document, ['candidates', 0, 'groundingMetadata', 'webSearchQueries'])
  if (queries.length > 0) return [{ name: 'google_search', arguments: { queries } }]
  const hasCited = listAt(message, ['annotations']).some((note) => getMember(note, 'type') === 'url_citation')
  return hasCited ? [{ name: 'web_search', arguments: {} }] : []
}

export function readModelToolCalls({ content }: ChatResult, document: Json | undefined) {
  const message = dig(document, 'choices', 0, 'message')
  const calls = [...callsMissedBySdk(message), ...callsReadBySdk(content, document)]
  const hasListedSearch = calls.some(({ name }) => /^server:.*search/i.test(name))
  return hasListedSearch ? calls : [...findImplicitSearches(document, message), ...calls]
}
